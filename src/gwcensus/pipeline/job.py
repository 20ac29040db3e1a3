"""A job, as its stamp describes it.

A stamp is a small file with everything that decides a job's output: its slice of the settings,
checksums in place of the user's files, the version of its code, and the digests of the stamps that
it needs. A job that finishes leaves its stamp's digest as a receipt. An output is current exactly
when the two agree, whatever has happened to time stamps or to `.snakemake/`.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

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
        """Write the stamp, dated so that Snakemake runs the job just when its receipt differs."""
        path = folder / layout.STAMP.format(kind=self.kind, name=self.name)
        if not path.exists() or path.read_bytes() != self.text.encode():
            write_text(path, self.text)
        os.utime(path, (1, 1) if receipt(folder, self.kind, self.name) == self.digest else None)


def receipt(folder: Path, kind: str, name: str) -> str | None:
    path = folder / layout.RECEIPT.format(kind=kind, name=name)
    return path.read_text() if path.exists() else None


@dataclass(frozen=True)
class Job:
    """A stamp in its project folder: all that a step needs."""

    folder: Path
    stamp: Stamp
    ranks: int = 1

    @classmethod
    def load(cls, folder: Path, kind: str, name: str, ranks: int = 1) -> Self:
        path = folder / layout.STAMP.format(kind=kind, name=name)
        return cls(folder, Stamp(**json.loads(path.read_bytes())), ranks)

    @property
    def settings(self) -> dict[str, Any]:
        return self.stamp.settings

    def path(self, pattern: str) -> Path:
        return self.folder / pattern.format(kind=self.stamp.kind, name=self.stamp.name)

    @property
    def output(self) -> Path:
        return self.path(layout.OUTPUTS[self.stamp.kind])

    @property
    def is_current(self) -> bool:
        return receipt(self.folder, self.stamp.kind, self.stamp.name) == self.stamp.digest

    def input(self, kind: str, name: str | None = None) -> Path:
        """The output of a job that this one needs; by default, of the only one of its kind."""
        name = name or next(iter(self.stamp.needs[kind]))
        path = self.folder / layout.OUTPUTS[kind].format(name=name)
        if receipt(self.folder, kind, name) != self.stamp.needs[kind][name] or not path.exists():
            raise InputError(
                f"{path} is missing or was made from other settings. "
                f"Bring it up to date with `gwcensus run -d {self.folder}`."
            )
        return path

    @cached_property
    def surroundings(self) -> dict[str, Any]:
        """What no result depends on: where the user's files are, `mirror`, `checkpoint_seconds`."""
        return dict(json.loads((self.folder / layout.PLAN).read_bytes())["surroundings"])

    def locate(self, file: dict[str, str]) -> Path:
        """The user's file that a stamp names, checked to be as it was when planned."""
        path = self.folder / self.surroundings["files"].get(file["sha256"], file.get("name", ""))
        if not path.is_file() or checksum(path) != file["sha256"]:
            raise InputError(f"{path} has moved or changed since the run began. Run it again.")
        return path

    def located(self, settings: Any) -> Any:
        """Settings with each file's checksum replaced by its path."""
        if isinstance(settings, dict) and settings.keys() == {"name", "sha256"}:
            return self.locate(settings)
        if isinstance(settings, dict):
            return {key: self.located(value) for key, value in settings.items()}
        return list(map(self.located, settings)) if isinstance(settings, list) else settings


def planned(folder: Path, kind: str) -> list[str]:
    """The names of the jobs of one kind in a project's last plan."""
    if not (folder / layout.PLAN).exists():
        raise InputError(f"{folder} holds no run; start one with `gwcensus run -d {folder}`.")
    return list(json.loads((folder / layout.PLAN).read_bytes())["needs"].get(kind, ()))
