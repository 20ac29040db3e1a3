"""A result's files on disk: reading them when they are needed, and writing them safely."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gwcensus.files import replacing

SUMMARY = "summary.json"
PATTERNS = ("p_astro.csv", "events.csv", "events/*.h5", "posterior.h5", SUMMARY)
"""The files of a result, in the order of writing. Any other file in its folder is the user's."""


@dataclass(frozen=True, eq=False)
class Folder(Mapping[str, bytes]):
    """The contents of the result files in one folder, by their paths within it."""

    path: Path

    def __getitem__(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        for pattern in PATTERNS:
            for file in sorted(self.path.glob(pattern)):
                yield file.relative_to(self.path).as_posix()

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the contents, so that it outlives the folder."""
        return dict, (dict(self),)


def write_folder(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Replace the result in a folder with these files, of which summary.json must be the last.

    The old summary.json goes first, so a folder that has one is always complete.
    """
    for name in reversed(list(Folder(path))):
        (path / name).unlink()
    for name, content in files:
        with replacing(path / name) as partial:
            partial.write_bytes(content)
