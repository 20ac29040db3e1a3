"""Checksums of the user's files, remembered so that large ones are read once."""

import json
import os
import time
from pathlib import Path

from gwcensus.errors import InputError
from gwcensus.files import checksum, write_text

REMEMBERED = Path("work/checksums.json")
SETTLED_SECONDS = 2
"""A file changed more recently than this could change again without a new time stamp."""


class Checksums:
    def __init__(self, folder: Path) -> None:
        self.folder, store = folder.resolve(), folder / REMEMBERED
        self._known: dict[str, str] = json.loads(store.read_bytes()) if store.exists() else {}
        self._used: dict[str, str] = {}
        self.places: dict[str, str] = {}
        """By checksum, each file's path: relative if it is inside the project folder."""

    def identify(self, path: Path) -> dict[str, str]:
        """What stands for a file in a stamp."""
        try:
            # The change time moves with the content, even where the modification time is set back.
            stat = path.stat()
            state = f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
            digest = self._used.get(state) or self._known.get(state) or checksum(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path.") from None
        if time.time() - stat.st_ctime > SETTLED_SECONDS:
            self._used[state] = digest
        inside = path.is_relative_to(self.folder)
        self.places[digest] = os.fspath(path.relative_to(self.folder) if inside else path)
        return {"name": path.name, "sha256": digest}

    def save(self) -> None:
        write_text(self.folder / REMEMBERED, json.dumps(self._used))
