"""Whether a reproduction gave the archive's results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError
from gwcensus.pipeline import layout
from gwcensus.pipeline.archive.contents import describe_jobs
from gwcensus.pipeline.archive.migration import archived_jobs
from gwcensus.pipeline.job import Job, planned
from gwcensus.result import Result
from gwcensus.results.diff import Difference


def verdict(folder: Path, record: dict[str, Any]) -> tuple[bool, list[str]]:
    """Whether every analysis was reproduced, and lines that say how that was judged."""
    analyses = planned(folder, "update_events")
    if not all(Job.load(folder, "update_events", name).is_current for name in analyses):
        raise InputError("the analyses have not all run; repeat the command to finish them.")
    changes = sorted(set(_changes(archived_jobs(record), describe_jobs(folder))))
    lines = ["Compared exactly, since the software and the CPU type are the archive's."]
    if changes:
        lines = ["Compared statistically, since the software or the CPU type differs:"]
        lines += [f"  {change}" for change in changes]

    reproduced = True
    for name in analyses:
        both = Difference(Result.load(folder / layout.UNPACKED, name), Result.load(folder, name))
        if both.identical:
            lines.append(f"{name}: identical numbers.")
        elif faults := list(both.disagreements() if changes else both.lines()):
            lines += [f"{name}: NOT reproduced.", *(f"  {fault}" for fault in faults)]
            reproduced = False
        else:
            shift = both.parameters["shift"].abs().max()
            lines.append(f"{name}: agrees within sampling error (largest shift {shift:.2f} sd).")
    return reproduced, lines


def _changes(archived: dict[str, Any], repeated: dict[str, Any]) -> Iterator[str]:
    """Yield words for each version or machine that differs between archived and repeated jobs."""
    for name, now in repeated.items():
        then = archived.get(name, {})
        for key in {*then, *now}:
            if then.get(key) != now.get(key):
                change = f"{key} was {then.get(key, 'absent')}, and is {now.get(key, 'absent')}"
                yield "the code of gwcensus has changed" if key == "gwcensus" else change
