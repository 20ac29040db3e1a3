"""Deciding which file of the `mirror` folder, if any, belongs to a remote event."""

from collections import defaultdict
from pathlib import Path

from gwcensus.catalog.event import Event
from gwcensus.errors import InputError
from gwcensus.files import checksum


class Mirror:
    """A folder of files under their published names, which several events may share."""

    def __init__(self, folder: Path | None, events: list[Event]) -> None:
        self._folder = folder
        self._namesakes: dict[str, list[Event]] = defaultdict(list)
        for event in events:  # some file systems ignore case
            self._namesakes[event.file_name.casefold()].append(event)

    def find(self, event: Event) -> Path | None:
        """The event's file, from the subfolder with the event's name or else from the top."""
        if not self._folder:
            return None
        own, shared = self._folder / event.name / event.file_name, self._folder / event.file_name
        if own.is_file():
            return own
        if not shared.is_file():
            return None
        namesakes = self._namesakes[event.file_name.casefold()]
        if len(namesakes) == 1:
            return shared
        if event.sha256 or event.md5:
            return shared if _is_pinned_to(event, shared) else None
        if any(_is_pinned_to(other, shared) for other in namesakes):
            return None
        other = next(each for each in namesakes if each != event)
        raise InputError(
            f"{shared} could be its file or that of {other.name}, whose source ends in the same "
            f"name. Give the events' checksums in the table, or move each file into a subfolder "
            f"with its event's name, such as {own.parent}."
        )


def _is_pinned_to(event: Event, path: Path) -> bool:
    """Whether the event table gives a checksum for the event, and the file has it."""
    if event.sha256:
        return checksum(path) == event.sha256
    return bool(event.md5) and checksum(path, "md5") == event.md5
