"""What a run shows: its stages, why a job failed, and the results.

Snakemake loads this logger plugin for every command, so anything slow is imported when needed.
"""

import sys
import threading
import time
from collections import Counter
from logging import WARNING, Handler, LogRecord
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

SAMPLING = "iteration "
"""How the progress lines in a sampling job's log begin."""
PLAIN_SECONDS, TERMINAL_SECONDS = 15, 0.5
MOST_LINES = 30

_NEEDLESS = "Assuming unrestricted shared filesystem"
_ECHOES = (
    "returned non-zero exit status",
    "died with <Signals",
    "Exiting because a job",
    "At least one job did not",
)
"""Parts of the messages that repeat a job's failure without giving its cause."""


def read_lines(log: str) -> list[str]:
    """A log's lines, with a progress bar's redrawings as lines of their own."""
    try:
        text = Path(log).read_text(encoding="utf-8", errors="replace")
    except OSError:  # the job has not started, or never did
        return []
    return [line for line in text.splitlines() if line.strip()]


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
            self._tasks[rule] = self._bars.add_task(_title(rule), total=total, detail="")
            self._line(f"{_title(rule)}: {total} {'job' if total == 1 else 'jobs'}")
        self._running[job] = rule, log

    def end(self, job: int, succeeded: bool) -> None:
        rule, _ = self._running.pop(job, ("", ""))
        if rule and succeeded:
            self._done[rule] += 1
            self._bars.update(self._tasks[rule], advance=1, detail="")
            if self._done[rule] == self._totals.get(rule, 1) > 1:
                self._line(f"{_title(rule)}: done")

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
                self._line(f"{_title(rule)}: {name}, {last}")
        for rule, lines in details.items():
            self._bars.update(self._tasks[rule], detail="\n".join(lines[:8]))


def _title(rule: str) -> str:
    return rule.replace("_", " ").capitalize()


def causes(rule: str, logs: list[str], reason: str | None) -> list[str]:
    """Why a job failed: the messages in its log, or else one block with the end of a crash."""
    lines = [line for line in read_lines(logs[0]) if not line.startswith(SAMPLING)] if logs else []
    crashed = any(line.startswith("Traceback") for line in lines)
    if lines and not crashed:
        return [*lines, *([reason] if reason else [])]
    where = f" ({Path(logs[0]).absolute()})" if logs else ""
    if crashed:
        return ["\n".join([f"{_title(rule)} failed{where}:", *lines[-MOST_LINES:]])]
    # A cluster adds its own log, and says whether the job ran out of time or memory.
    lines = [line for log in logs[1:] for line in read_lines(log)[-5:]]
    reason = reason or "It was probably killed, as for lack of memory; run again to carry on."
    return ["\n".join([f"{_title(rule)} stopped with no message{where}. {reason}", *lines])]


class LogHandler(LogHandlerBase):
    """Dry runs, verbose runs and commands that run no job keep Snakemake's own output."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings: Any = self.common_settings
        self._snakemake = _snakemake_handler(settings)
        self._verbose = settings.verbose or settings.printshellcmds or settings.debug_dag
        self._quiet = {str(each) for each in settings.quiet or ()}
        self._stages: Stages | None = None
        self._executing = self._finished = False
        self._causes: set[str] = set()

    def emit(self, record: LogRecord) -> None:
        fields, text = vars(record), record.getMessage()
        event = fields.get("event")
        if event == LogEvent.WORKFLOW_STARTED:
            self._executing = not self.common_settings.dryrun
        elif event == LogEvent.PROGRESS:
            self._finished = fields["done"] == fields["total"]
        elif text.startswith("Nothing to be done"):
            self._finished = True

        if self._verbose or not (self._executing or text.startswith(_NEEDLESS)):
            self._snakemake.handle(record)
        elif self._executing:
            self._follow(record)
        if event == LogEvent.JOB_ERROR:
            for cause in causes(fields["rule_name"], fields["log"], fields["rule_msg"]):
                if cause not in self._causes:
                    self._causes.add(cause)
                    self._say(cause, "red")

    def _follow(self, record: LogRecord) -> None:
        fields, text, stages = vars(record), record.getMessage(), self._stages
        match fields.get("event"):
            case LogEvent.RUN_INFO if not stages and not self._quiet:
                self._stages = Stages(fields["stats"], self.common_settings.nocolor)
            case LogEvent.JOB_INFO if stages and fields["log"]:
                stages.start(fields["jobid"], fields["rule_name"], fields["log"][0])
            case LogEvent.JOB_FINISHED if stages:
                stages.end(fields["job_id"], succeeded=True)
            case LogEvent.JOB_ERROR | LogEvent.GROUP_ERROR:
                if stages:
                    stages.end(fields.get("jobid", -1), succeeded=False)
            case _ if record.levelno >= WARNING and not any(echo in text for echo in _ECHOES):
                self._say(text, "yellow" if record.levelno == WARNING else "red")
            case _ if text.startswith(("Terminating processes", "Will exit after")):
                self._say("Stopping. Run the same command again to carry on.", "yellow")
            case _ if text.startswith("Nothing to be done") and not self._quiet:
                self._say("Everything is up to date.", "")

    def _say(self, text: str, style: str) -> None:
        if self._stages:
            self._stages.console.print(text, style=style, soft_wrap=True)
        else:
            print(text, file=sys.stderr)

    def close(self) -> None:
        """Snakemake calls this before it leaves the project folder, and Python again at exit."""
        stages, self._stages = self._stages, None
        executed, self._executing = self._executing, False
        if stages:
            stages.stop()
        if executed and self._finished and "all" not in self._quiet:
            show_results(Path.cwd())
        super().close()


def _snakemake_handler(settings: Any) -> Handler:
    from snakemake.logging import ColorizingTextHandler, DefaultFilter, DefaultFormatter

    return ColorizingTextHandler(
        settings.nocolor,
        sys.stdout if settings.stdout else sys.stderr,
        DefaultFormatter(settings.quiet, settings.show_failed_logs),
        DefaultFilter(
            settings.quiet,
            settings.debug_dag,
            settings.verbose,
            settings.dryrun,
            settings.printshellcmds,
        ),
    )


def show_results(folder: Path) -> None:
    """Only what is current: other targets may leave results that earlier settings gave."""
    from gwcensus.outputs.console import print_results
    from gwcensus.pipeline.job import Job, planned

    def current(kind: str) -> list[str]:
        jobs = [Job.load(folder, kind, name) for name in planned(folder, kind)]
        return [job.stamp.name for job in jobs if job.is_current and job.output.exists()]

    if analyses := current("update"):
        print_results(folder, analyses)
    if current("calibration"):
        print(f"Calibration: {folder / 'results/calibration'}")
    if current("report"):
        print(f"Report: {folder / 'results/report.html'}")
