"""The plan of a run: its jobs, and which of them need which."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job, Stamp
from gwcensus.pipeline.records import require_record, write_record

Key = tuple[str, str]
"""A job's kind and name."""


@dataclass
class Plan:
    """The graph of jobs. Jobs on a cluster read it from its file, and never plan again."""

    needs: dict[str, dict[str, dict[str, list[str]]]] = field(default_factory=dict)
    """By kind and name of a job, the names of those that it needs, by kind."""
    makers: dict[str, list[str]] = field(default_factory=dict)
    """By main output, the kind and name of the job that writes it."""
    ranks: dict[str, int] = field(default_factory=dict)
    """For each sampling job, the MPI ranks that it gets if there are cores enough."""
    costs: dict[str, int] = field(default_factory=dict)
    """For each sampling job whose `ranks` were not set, likelihood calls times events."""
    surroundings: dict[str, Any] = field(default_factory=dict)
    """What jobs need to know although no result depends on it; see `Job.surroundings`."""
    project: dict[str, Any] = field(default_factory=dict)
    """What an archive records: the `config` after any overrides, and the `events` in use."""
    stamps: dict[Key, Stamp] = field(default_factory=dict)
    """Every job's stamp, after those of the jobs that it needs. They have files of their own, which
    `load` skips."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**require_record(folder, layout.PLAN))

    def write(self, folder: Path) -> None:
        for stamp in self.stamps.values():
            stamp.write(folder)
        write_record(folder / layout.PLAN, vars(self) | {"stamps": {}})

    def enter(self, stamp: Stamp, batches: Collection[str] = ()) -> Stamp:
        """Add a job, after all that it needs. `batches` are those that prepare its events."""
        needs = {kind: list(names) for kind, names in stamp.needs.items()}
        needs |= {"prepare_events": sorted(batches)} if batches else {}
        self.needs.setdefault(stamp.kind, {})[stamp.name] = needs
        self.makers[stamp.outputs[0]] = [stamp.kind, stamp.name]
        self.stamps[stamp.kind, stamp.name] = stamp
        return stamp

    def needed_by(self, kind: str, name: str) -> set[Key]:
        """The jobs whose outputs the given job reads."""
        return {(k, n) for k, names in self.needs[kind][name].items() for n in names}

    def with_later(self, jobs: set[Key]) -> set[Key]:
        """The given jobs, and every job that depends on one."""
        found = set(jobs)
        for key in self.stamps:
            if not found.isdisjoint(self.needed_by(*key)):
                found.add(key)
        return found

    def result_jobs(self, folder: Path) -> list[Job]:
        """The jobs that write into results/, from their stamps in the project folder."""
        makers = (key for path, key in self.makers.items() if layout.is_result(path))
        return [Job.load(folder, kind, name) for kind, name in makers]
