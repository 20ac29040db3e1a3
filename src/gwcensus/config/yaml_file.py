"""Reading YAML 1.2 so that every value means what was written.

Only nulls and ordinary numbers get a type here. Every other scalar stays text, and the setting
that receives it converts it: `no` is false for a switch but a name for a catalog, `010` and `1_000`
are ten and a thousand where a number is wanted, and `20:50` or a date is no number anywhere.
"""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from gwcensus.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
"""Aliases of aliases can make a small file unfold into more values than memory holds."""

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99}|0x[0-9a-fA-F]+|0o[0-7]+)")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_TEXT_TAGS = ("str", "bool", "timestamp", "value", "merge")


def read_yaml(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, with merge keys (`<<`) applied and repeated keys refused."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over 1 MB, so it is not a configuration.")
        root = YAML(typ="safe", pure=True).compose(path.read_text(encoding="utf-8-sig"))
        if not isinstance(root, MappingNode):
            raise InputError(f"{path.name} holds no settings; `gwcensus init` writes an example.")
        return _Builder().mapping(root)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the configuration's path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name}: this is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path.name}: a block contains itself; check its aliases (*).") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path.name}, line {mark.line + 1}" if mark else path.name
        parts = (getattr(error, part, None) for part in ("context", "problem"))
        problem = ", ".join(filter(None, parts)) or str(error).partition("\n")[0]
        raise InputError(f"{where}: {problem}; write plain YAML, indented with spaces.") from None


def number_or_text(text: str) -> int | float | str:
    """The number that a scalar spells in the ordinary way, or else the scalar unchanged."""
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text


class _Builder:
    """Turns the nodes of a parsed document into dictionaries, lists, numbers and text.

    ruamel.yaml's own constructor makes dates, and overlooks repeated keys beside a merge key.
    """

    def __init__(self) -> None:
        self.count = 0

    def value(self, node: Node) -> Any:
        """The Python value of any node."""
        self.count += 1
        if self.count > MAX_VALUES:
            raise _fault(node, f"its aliases unfold into more than {MAX_VALUES:,} values")
        tag = str(node.tag).removeprefix("tag:yaml.org,2002:")
        match node:
            case MappingNode() if tag == "map":
                return self.mapping(node)
            case SequenceNode() if tag == "seq":
                return [self.value(item) for item in node.value]
            case ScalarNode() if tag == "null":
                return None
            case ScalarNode() if tag in ("int", "float"):
                return number_or_text(node.value)
            case ScalarNode() if tag in _TEXT_TAGS:
                return str(node.value)
        raise _fault(node, f"the tag {tag} has no meaning here")

    def mapping(self, node: MappingNode) -> dict[str, Any]:
        """The dictionary of a mapping node, whose own keys override those merged in by `<<`."""
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, ScalarNode):
                raise _fault(key, "a key must be a name")
            if key.value in own:
                raise _fault(key, f"the key '{key.value}' appears twice")
            value = self.value(child)
            if key.value != "<<":
                own[key.value] = value
                continue
            for block in reversed(value if isinstance(value, list) else [value]):  # the first wins
                if not isinstance(block, dict):
                    raise _fault(key, "<< takes the alias of a block, such as *paper")
                merged |= block
        return merged | own


def _fault(node: Node, problem: str) -> YAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
