"""The progress of a run."""

import threading
import time
from collections import Counter
from pathlib import Path

from gwcensus.cli.terminal.logs import SAMPLING, read_lines, title

PLAIN_SECONDS, TERMINAL_SECONDS = 15, 0.5


class Stages:
    """Progress by rule: bars on a terminal, and plain lines elsewhere."""

    def __init__(self, totals: dict[str, int], no_color: bool) -> None:
        from rich import progress
        from rich.console import Console

        self.console = Console(
            stderr=True, no_color=no_color or None, markup=False, highlight=False, emoji=False
        )
        self._plain = not self.console.is_interactive
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=12),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", style="dim", markup=False),
            console=self.console,
            refresh_per_second=2,
            redirect_stdout=False,
        )
        self._totals, self._began = totals, time.monotonic()
        self._done: Counter[str] = Counter()
        self._tasks: dict[str, progress.TaskID] = {}
        self._running: dict[int, tuple[str, str]] = {}
        self._said: dict[str, str] = {}
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        if not self._plain:
            self._bars.start()

    def start(self, job: int, rule: str, log: str) -> None:
        if rule not in self._tasks:
            total = self._totals.get(rule, 1)
            self._tasks[rule] = self._bars.add_task(title(rule), total=total, detail="")
            self._line(f"{title(rule)}: {total} {'job' if total == 1 else 'jobs'}")
        self._running[job] = rule, log

    def end(self, job: int, succeeded: bool) -> None:
        """Take a job off the running ones, and count it if it succeeded."""
        rule, _ = self._running.pop(job, ("", ""))
        if rule and succeeded:
            self._done[rule] += 1
            self._bars.update(self._tasks[rule], advance=1, detail="")
            if self._done[rule] == self._totals.get(rule, 1) > 1:
                self._line(f"{title(rule)}: done")

    def stop(self) -> None:
        self._stopping.set()
        self._watcher.join()
        if not self._plain:
            self.refresh()
            self._bars.stop()

    def _line(self, text: str) -> None:
        if self._plain:
            minutes, seconds = divmod(round(time.monotonic() - self._began), 60)
            self.console.print(f"[{minutes:2}:{seconds:02}] {text}", soft_wrap=True)

    def _watch(self) -> None:
        while not self._stopping.wait(PLAIN_SECONDS if self._plain else TERMINAL_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        """Show the last line of each running job's log."""
        details: dict[str, list[str]] = {rule: [] for rule in list(self._tasks)}
        for rule, log in list(self._running.values()):
            name, last = Path(log).stem, "".join(read_lines(log)[-1:])
            details.setdefault(rule, []).append(f"{name}, {last}" if last else name)
            if last.startswith(SAMPLING) and last != self._said.get(log):
                self._said[log] = last
                self._line(f"{title(rule)}: {name}, {last}")
        for rule, lines in details.items():
            self._bars.update(self._tasks[rule], detail="\n".join(lines[:8]))
