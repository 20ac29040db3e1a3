"""The terminal's view of one run."""

import sys
from pathlib import Path

from gwcensus.cli.terminal.logs import causes
from gwcensus.cli.terminal.stages import Stages
from gwcensus.pipeline.checksums import checksums
from gwcensus.pipeline.job import Job, planned


class Display:
    """Shows progress once `begin` is called, each cause of failure once, and then the results."""

    def __init__(self, no_color: bool) -> None:
        self._no_color = no_color
        self._stages: Stages | None = None
        self._causes: set[str] = set()

    def begin(self, totals: dict[str, int]) -> None:
        """Start to show progress, given the number of jobs of each rule."""
        self._stages = self._stages or Stages(totals, self._no_color)

    def start(self, job: int, rule: str, log: str) -> None:
        if self._stages:
            self._stages.start(job, rule, log)

    def end(self, job: int, succeeded: bool) -> None:
        if self._stages:
            self._stages.end(job, succeeded)

    def explain(self, rule: str, logs: list[str], reason: str | None) -> None:
        """Say why a job failed, from its logs and from the reason that a cluster gave."""
        for cause in causes(rule, logs, reason):
            if cause not in self._causes:
                self._causes.add(cause)
                self.say(cause, "red")

    def say(self, text: str, style: str = "") -> None:
        """Print a message above the progress bars."""
        if self._stages:
            self._stages.console.print(text, style=style, soft_wrap=True)
        else:
            print(text, file=sys.stderr)

    def close(self, show_results: bool) -> None:
        """Stop showing progress. The working directory must still be the project folder."""
        stages, self._stages = self._stages, None
        if stages:
            stages.stop()
        if show_results:
            _show_results(Path.cwd())


def _show_results(folder: Path) -> None:
    """Print the results that are current, and where the calibration and the report are."""
    from gwcensus.report.console import print_results  # slow to import

    def current(kind: str) -> list[str]:
        return [name for name in planned(folder, kind) if Job.load(folder, kind, name).is_current]

    if analyses := current("update_events"):
        print_results(folder, analyses)
    if current("score_calibration"):
        print(f"Calibration: {folder / 'results/calibration'}")
    if current("write_report"):
        print(f"Report: {folder / 'results/report.html'}")
    checksums(folder).save()  # so that the next run need not read the new results again
