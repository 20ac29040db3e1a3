"""A job, as its stamp describes it.

A stamp is a small file with everything that decides a job's output: its slice of the settings,
checksums in place of the user's files, the version of its code, and the digests of the stamps that
it needs. A job that finishes leaves a receipt with its stamp's digest and its files. It is current
exactly when the digests agree and the files exist, whatever has happened to time stamps.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from gwcensus.errors import InputError
from gwcensus.files import checksum, write_text
from gwcensus.pipeline import layout


@dataclass(frozen=True)
class Stamp:
    kind: str
    name: str
    settings: dict[str, Any]
    code: dict[str, str]
    needs: dict[str, dict[str, str]]
    """By kind and name, the digests of the jobs whose outputs this one reads."""

    @cached_property
    def text(self) -> str:
        return json.dumps(asdict(self), indent=1, sort_keys=True) + "\n"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def write(self, folder: Path) -> None:
        path = folder / layout.STAMP.format(kind=self.kind, name=self.name)
        if not path.exists() or path.read_bytes() != self.text.encode():
            write_text(path, self.text)


class Receipt(NamedTuple):
    """Blank if the job has not finished."""

    digest: str
    machine: str
    files: list[str]
    """What the job left in results/, relative to the project folder."""

    @classmethod
    def load(cls, folder: Path, kind: str, name: str) -> Self:
        try:
            text = (folder / layout.RECEIPT.format(kind=kind, name=name)).read_text("utf-8")
        except FileNotFoundError:
            text = ""
        digest, machine, *files = f"{text}\n".split("\n")
        return cls(digest, machine, list(filter(None, files)))


def is_file_entry(value: Any) -> bool:
    """Whether a value among a stamp's settings stands for one of the user's files."""
    return isinstance(value, dict) and value.keys() - {"uses"} == {"name", "sha256"}


def file_key(file: dict[str, Any]) -> str:
    return json.dumps(file, sort_keys=True)


def with_files(settings: Any, convert: Callable[[dict[str, Any]], Any]) -> Any:
    """A copy of the settings, with each file's entry converted."""
    if is_file_entry(settings):
        return convert(settings)
    if isinstance(settings, dict):
        return {key: with_files(value, convert) for key, value in settings.items()}
    if isinstance(settings, list):
        return [with_files(value, convert) for value in settings]
    return settings


@dataclass(frozen=True)
class Job:
    """A stamp in its project folder: all that a step needs."""

    folder: Path
    stamp: Stamp
    ranks: int = 1
    threads: int = 1

    @classmethod
    def load(cls, folder: Path, kind: str, name: str, ranks: int = 1, threads: int = 1) -> Self:
        path = folder / layout.STAMP.format(kind=kind, name=name)
        return cls(folder, Stamp(**json.loads(path.read_bytes())), ranks, threads)

    @property
    def settings(self) -> dict[str, Any]:
        return self.stamp.settings

    def path(self, pattern: str) -> Path:
        return self.folder / pattern.format(kind=self.stamp.kind, name=self.stamp.name)

    @property
    def output(self) -> Path:
        return self.path(layout.OUTPUTS[self.stamp.kind])

    @property
    def results(self) -> list[Path]:
        """Its files and folders in results/."""
        return [self.path(pattern) for pattern in layout.RESULTS.get(self.stamp.kind, ())]

    @property
    def receipt(self) -> Receipt:
        return Receipt.load(self.folder, self.stamp.kind, self.stamp.name)

    @property
    def is_current(self) -> bool:
        digest, _, files = self.receipt
        made = (self.output, *(self.folder / file for file in files))
        return digest == self.stamp.digest and all(map(Path.exists, made))

    def finish(self, machine: str = "") -> None:
        """Leave the receipt."""
        made = {path for top in self.results for path in (top, *top.rglob("[!.]*"))}
        files = sorted(path.relative_to(self.folder).as_posix() for path in made)
        write_text(self.path(layout.RECEIPT), "\n".join([self.stamp.digest, machine, *files]))

    def input(self, kind: str, name: str | None = None) -> Path:
        """The output of a job that this one needs; by default, of the only one of its kind."""
        name = name or next(iter(self.stamp.needs[kind]))
        path = self.folder / layout.OUTPUTS[kind].format(name=name)
        made = Receipt.load(self.folder, kind, name).digest
        if made != self.stamp.needs[kind][name] or not path.exists():
            raise InputError(
                f"{path} is missing or was made from other settings. "
                f"Bring it up to date with `gwcensus run -d {self.folder}`."
            )
        return path

    @cached_property
    def surroundings(self) -> dict[str, Any]:
        """What no result depends on: where the user's files are, `mirror`, `checkpoint_seconds`."""
        return dict(json.loads((self.folder / layout.PLAN).read_bytes())["surroundings"])

    def locate(self, file: dict[str, Any]) -> Path:
        """The user's file that a stamp names, checked to be as it was when planned."""
        path = self.folder / self.surroundings["files"][file_key(file)]
        used = {path.parent / name: digest for name, digest in file.get("uses", {}).items()}
        for each, digest in ({path: file["sha256"]} | used).items():
            if not each.is_file() or checksum(each) != digest:
                raise InputError(f"{each} has moved or changed since the run began. Run it again.")
        return path

    def located(self, settings: Any) -> Any:
        """Settings with each file's checksum replaced by its path."""
        return with_files(settings, self.locate)


def planned(folder: Path, kind: str) -> list[str]:
    """The names of the jobs of one kind in a project's last plan."""
    if not (folder / layout.PLAN).exists():
        raise InputError(f"{folder} holds no run; start one with `gwcensus run -d {folder}`.")
    return list(json.loads((folder / layout.PLAN).read_bytes())["needs"].get(kind, ()))
