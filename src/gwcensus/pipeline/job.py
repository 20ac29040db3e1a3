"""A job, as its stamp describes it.

A stamp is a small file with everything that decides a job's output: its slice of the settings,
checksums in place of the user's files, the version of its code, and the digests of the stamps that
it needs. A job that finishes leaves a receipt with its stamp's digest and its files' checksums. It
is current exactly when all of those still hold, whatever has happened to time stamps.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from gwcensus.errors import InputError
from gwcensus.files import checksum
from gwcensus.pipeline import layout
from gwcensus.pipeline.checksums import checksums
from gwcensus.pipeline.records import read_record, require_record, seal, write_record
from gwcensus.pipeline.user_files import Entry, all_own_models, entry_key, with_files

ERROR = "error: "
"""How the lines of a log begin in which a job says why it has refused its input."""
DAMAGED = "is damaged, or was edited after it was made"


@dataclass(frozen=True)
class Stamp:
    """The whole description of a job. The job runs again whenever its digest changes."""

    kind: str
    name: str
    settings: dict[str, Any]
    code: dict[str, str]
    """A digest of gwcensus's code for this kind of job, and the versions of its libraries."""
    needs: dict[str, dict[str, str]]
    """By kind and name, the digests of the jobs whose outputs this one reads."""
    outputs: list[str] = field(default_factory=list)
    """The files and folders that it writes, relative to the project folder; the main one first."""

    @cached_property
    def _content(self) -> dict[str, Any]:
        """The stamp as plain data with sorted keys, so that no order in the settings counts."""
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        return dict(json.loads(json.dumps(content, sort_keys=True)))

    @cached_property
    def digest(self) -> str:
        return seal(self._content)

    def write(self, folder: Path) -> None:
        """Write the stamp's file, unless it is right already."""
        path = folder / layout.STAMP.format(kind=self.kind, name=self.name)
        if seal(read_record(path) or {}) != self.digest:
            write_record(path, self._content)


class Receipt(NamedTuple):
    """What a job leaves when it finishes. It is blank if the job has not, or if it is damaged."""

    digest: str = ""
    machine: str = ""
    files: dict[str, str] = {}
    """The checksum of every file that the job wrote, by path relative to the project folder."""


@dataclass(frozen=True)
class Job:
    """A stamp in its project folder, which is all that a step needs."""

    folder: Path
    stamp: Stamp
    ranks: int = 1
    threads: int = 1

    @classmethod
    def load(cls, folder: Path, kind: str, name: str, ranks: int = 1, threads: int = 1) -> Self:
        content = require_record(folder, layout.STAMP.format(kind=kind, name=name))
        return cls(folder, Stamp(**content), ranks, threads)

    @property
    def settings(self) -> dict[str, Any]:
        return self.stamp.settings

    def path(self, pattern: str) -> Path:
        """This job's file under a pattern of `layout`, such as `CHECKPOINT`."""
        return self.folder / pattern.format(kind=self.stamp.kind, name=self.stamp.name)

    @property
    def output(self) -> Path:
        """The job's main output."""
        return self.folder / self.stamp.outputs[0]

    @property
    def results(self) -> list[Path]:
        """The job's files and folders in results/."""
        return [self.folder / path for path in self.stamp.outputs if layout.is_result(path)]

    @property
    def receipt(self) -> Receipt:
        return Receipt(**read_record(self.path(layout.RECEIPT)) or {})

    def fault(self, checksum_of: Callable[[Path], str]) -> str | None:
        """A clause that says why the job is not current, or None if it is."""
        receipt = self.receipt
        if receipt.digest != self.stamp.digest:
            return f"{self.output} has not been made with the present settings"
        for name, digest in receipt.files.items():
            try:
                if checksum_of(self.folder / name) != digest:
                    return f"{self.folder / name} {DAMAGED}"
            except OSError:
                return f"{self.folder / name} is missing or cannot be read"
        return None

    @property
    def is_current(self) -> bool:
        return not self.fault(checksums(self.folder).of)

    def finish(self, machine: str = "") -> None:
        """Write the receipt, which marks the job as done and holds the checksums of its files."""
        outputs = (self.folder / path for path in self.stamp.outputs)
        made = {path for top in outputs for path in (top, *top.rglob("[!.]*")) if not path.is_dir()}
        files = {path.relative_to(self.folder).as_posix(): checksum(path) for path in sorted(made)}
        write_record(
            self.path(layout.RECEIPT), Receipt(self.stamp.digest, machine, files)._asdict()
        )

    def input(self, kind: str, name: str | None = None) -> Path:
        """The main output of a job that this one needs; by default, of the only one of its kind."""
        name = name or next(iter(self.stamp.needs[kind]))
        maker = Job.load(self.folder, kind, name)
        fault = maker.fault(checksums(self.folder).of)
        if maker.stamp.digest != self.stamp.needs[kind][name]:
            fault = f"{maker.output} now belongs to a run with other settings"
        if fault:
            raise InputError(f"{fault}. Bring it up to date with `gwcensus run -d {self.folder}`.")
        return maker.output

    @cached_property
    def surroundings(self) -> dict[str, Any]:
        """What no result depends on, such as `checkpoint_seconds` and the places of files."""
        return dict(require_record(self.folder, layout.PLAN)["surroundings"])

    def locate(self, entry: Entry) -> Path:
        """The user's file that a stamp names, checked to be as it was when planned."""
        path = self.folder / self.surroundings["files"][entry_key(entry)]
        if not path.is_file() or checksums(self.folder).of(path) != entry["sha256"]:
            raise InputError(f"{path} has moved or changed since the run began. Run it again.")
        return path

    def located(self, settings: Any) -> Any:
        """Settings with paths for the user's files, whose models must compute as when planned."""
        located = with_files(settings, lambda entry: str(self.locate(entry)))
        if all_own_models(settings):
            # This imports scipy, which most jobs do without.
            from gwcensus.pipeline.fingerprints import Fingerprints, require_unchanged

            require_unchanged(settings, Fingerprints(self.settings["max_redshift"]).of(located))
        return located


def planned(folder: Path, kind: str) -> list[str]:
    """The names of the jobs of one kind in a project's last plan."""
    if not (folder / layout.PLAN).exists():
        raise InputError(f"{folder} holds no run; start one with `gwcensus run -d {folder}`.")
    return list(require_record(folder, layout.PLAN)["needs"].get(kind, ()))
