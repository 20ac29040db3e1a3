"""The workflow's bookkeeping files: JSON with a checksum of its own, so that damage shows."""

import hashlib
import json
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError
from gwcensus.files import write_text


def seal(content: dict[str, Any]) -> str:
    """The SHA-256 checksum of a record's content. The order of its keys counts."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def write_record(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps(content | {"seal": seal(content)}, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any] | None:
    """A record's content, or None if the file is missing or damaged."""
    try:
        content = dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return content if content.pop("seal", None) == seal(content) else None


def require_record(folder: Path, name: str | Path) -> dict[str, Any]:
    """The content of a record that every run writes into its project folder."""
    if (content := read_record(folder / name)) is None:
        raise InputError(
            f"{folder / name} is missing, damaged or from an older gwcensus. "
            f"`gwcensus run -d {folder}` writes it again."
        )
    return content
