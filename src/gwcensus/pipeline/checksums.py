"""Checksums of files, remembered between runs so that each file is read only once."""

import time
from functools import cache
from pathlib import Path

from gwcensus.files import checksum
from gwcensus.pipeline import layout
from gwcensus.pipeline.records import read_record, write_record

SETTLED_SECONDS = 2
"""A file changed more recently than this could change again without a new time stamp."""


class Checksums:
    """The SHA-256 checksums that a project knows, by each file's inode, size and times."""

    def __init__(self, folder: Path) -> None:
        self._store = folder / layout.CHECKSUMS
        self._known: dict[str, str] = read_record(self._store) or {}
        self._used: dict[str, str] = {}

    def of(self, path: Path) -> str:
        """A file's checksum. The file is read only if it has changed since it last was."""
        # The change time moves with the content, even where the modification time is set back.
        stat = path.stat()
        state = f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
        settled = time.time() - stat.st_ctime > SETTLED_SECONDS
        digest = self._used.get(state) or self._known.get(state) or checksum(path)
        if settled:
            self._used[state] = digest
        return digest

    def save(self) -> None:
        """Remember the checksums that this process has asked for, and forget all others."""
        if self._used != self._known:
            write_record(self._store, self._used)


_by_folder = cache(Checksums)


def checksums(folder: Path) -> Checksums:
    """A project's checksums, shared by all code in this process."""
    return _by_folder(folder.absolute())
