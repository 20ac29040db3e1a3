"""Finding events that the table lists twice."""

import filecmp
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from gwcensus.catalog.event import Event
from gwcensus.errors import InputError

SAME_EVENT_SECONDS = 1.0
"""Catalogs give one merger's time to within this."""


def repeats(events: list[Event], table: Path) -> Iterator[tuple[Event, Event, str]]:
    """Yield each event that repeats an earlier one, with that earlier one and what they share."""
    seen: dict[tuple[str, Any], Event] = {}
    for event in events:
        # Names that differ only in case are one file name on some systems.
        keys: list[tuple[str, Any]] = [("name", event.name.casefold())]
        if event.is_remote:
            keys.append(("file", event.source))
        elif event.is_present(table):
            keys.append(("file", event.local_path(table).resolve()))
        keys += [("checksum", event.sha256), ("checksum", event.md5)]
        shared = [key for key in keys if key[1] and seen.setdefault(key, event) is not event]
        if shared:
            yield event, seen[shared[0]], " and ".join(dict.fromkeys(key[0] for key in shared))

    timed = sorted((event.gps, i) for i, event in enumerate(events) if event.gps)
    for (time, i), (next_time, j) in pairwise(timed):
        if next_time - time < SAME_EVENT_SECONDS:
            yield events[max(i, j)], events[min(i, j)], "GPS time"

    alike: dict[tuple[int, bytes], Path] = {}
    for (_, file), event in seen.items():
        if isinstance(file, Path):
            first = alike.setdefault(_fingerprint(file), file)
            if first != file and filecmp.cmp(first, file, shallow=False):
                yield event, seen["file", first], "file content"


def _fingerprint(path: Path) -> tuple[int, bytes]:
    """A file's size and a middle block, which tell large files apart without reading them."""
    size = path.stat().st_size
    try:
        with path.open("rb") as file:
            file.seek(size // 2)
            return size, file.read(4096)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make it readable.") from None
