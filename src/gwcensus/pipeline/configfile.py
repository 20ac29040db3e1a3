"""Finding the configuration of a project folder, when the user has not named one."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from gwcensus.errors import InputError
from gwcensus.pipeline import layout
from gwcensus.pipeline.records import read_record

PAPER = layout.ROOT / layout.CONFIG
"""The packaged configuration, which repeats the paper's analyses."""

_REMEDY = "or name the configuration with --configfile; for the paper's analyses, use a new folder."


def find_configfile(folder: Path, overridden: Collection[str]) -> Path:
    """The folder's own configuration, or the paper's if nothing suggests that the user has one.

    `overridden` holds the names of the settings that were given on the command line.
    """
    expected = folder.absolute() / layout.CONFIG
    found = [p for p in (expected, expected.with_suffix(".yml")) if p.exists() or p.is_symlink()]
    if len(found) > 1:
        raise InputError(
            f"{expected.parent} holds both config.yaml and config.yml; remove one, or choose with "
            "--configfile."
        )
    if found:
        return found[0]
    if (folder / layout.REPRODUCED).exists():
        raise InputError("this folder holds a reproduction; carry on with `gwcensus reproduce`.")
    if near := next(_near_misses(folder.absolute(), overridden), None):
        raise InputError(
            f"{near} looks like part of a configuration, but there is no {expected}. "
            f"Put the configuration there, {_REMEDY}"
        )
    if (last := read_record(folder / layout.PLAN)) and not last["surroundings"].get("paper"):
        raise InputError(
            f"the last run in this folder had a configuration of its own, but there is no "
            f"{expected}. Put it there, {_REMEDY}"
        )
    return PAPER


def _near_misses(folder: Path, overridden: Collection[str]) -> Iterator[Path]:
    """The files that the user may have meant as the configuration, or as its event table."""
    for path in sorted([*folder.glob("*"), *folder.glob("[cC][oO][nN][fF]*/*")]):
        if not path.is_file():
            continue
        name = path.name.casefold()
        if name.startswith("config") or (_may_hold_settings(name) and _has_analyses(path)):
            yield path
    if "events" not in overridden:
        yield from folder.glob("config/*.csv")


def _may_hold_settings(name: str) -> bool:
    return bool(re.search(r"\.(ya?ml|json|toml)\b", name))


def _has_analyses(path: Path) -> bool:
    with path.open("rb") as file:
        return b"analyses" in file.read(1_000_000)
