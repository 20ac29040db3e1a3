"""Checksums of the user's files, remembered so that large ones are read once."""

import json
import os
import time
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError
from gwcensus.files import checksum, write_text
from gwcensus.pipeline.companions import companions
from gwcensus.pipeline.job import file_key, with_files

REMEMBERED = Path("work/checksums.json")
SETTLED_SECONDS = 2
"""A file changed more recently than this could change again without a new time stamp."""


class Checksums:
    def __init__(self, folder: Path) -> None:
        self.folder, store = folder.resolve(), folder / REMEMBERED
        self._known: dict[str, str] = json.loads(store.read_bytes()) if store.exists() else {}
        self._used: dict[str, str] = {}
        self.places: dict[str, str] = {}
        """By `file_key`, each file's path: relative if it is inside the project folder."""

    def identify(self, path: Path) -> dict[str, Any]:
        """What stands for a file in a stamp. For a model, that includes the files it uses."""
        file: dict[str, Any] = {"name": path.name, "sha256": self._checksum(path)}
        if path.suffix == ".py" and (used := companions(path)):
            file["uses"] = {os.path.relpath(p, path.parent): self._checksum(p) for p in used}
        inside = path.is_relative_to(self.folder)
        self.places[file_key(file)] = os.fspath(path.relative_to(self.folder) if inside else path)
        return file

    def models(self, settings: Any) -> list[Path]:
        """The Python files that stand in some settings."""
        files: list[dict[str, Any]] = []
        with_files(settings, files.append)
        code = (file for file in files if file["name"].endswith(".py"))
        return [self.folder / self.places[file_key(file)] for file in code]

    def _checksum(self, path: Path) -> str:
        try:
            # The change time moves with the content, even where the modification time is set back.
            stat = path.stat()
            state = f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
            settled = time.time() - stat.st_ctime > SETTLED_SECONDS
            digest = self._used.get(state) or self._known.get(state) or checksum(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path.") from None
        if settled:
            self._used[state] = digest
        return digest

    def save(self) -> None:
        if self._used != self._known:
            write_text(self.folder / REMEMBERED, json.dumps(self._used))
