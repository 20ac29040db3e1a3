"""Snakemake's events, turned into what a run shows."""

import sys
from logging import WARNING, Handler, LogRecord
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from gwcensus.pipeline.terminal.logs import causes
from gwcensus.pipeline.terminal.stages import Stages

_NEEDLESS = "Assuming unrestricted shared filesystem"
_ECHOES = (
    "returned non-zero exit status",
    "died with <Signals",
    "Exiting because a job",
    "At least one job did not",
)
"""Parts of the messages that repeat a job's failure without giving its cause."""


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
        self._executing = self._finished = self._interrupted = False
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
        if event == LogEvent.JOB_ERROR and not self._interrupted:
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
            case _ if text.startswith("Terminating processes"):
                self._interrupted = True
                self._say("Stopping. Run the same command again to carry on.", "yellow")
            case _ if text.startswith("Will exit after"):
                self._say("Stopping as soon as the running jobs have ended.", "yellow")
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
    from gwcensus.pipeline.job import Job, planned
    from gwcensus.report.console import print_results

    def current(kind: str) -> list[str]:
        jobs = [Job.load(folder, kind, name) for name in planned(folder, kind)]
        return [job.stamp.name for job in jobs if job.is_current]

    if analyses := current("update"):
        print_results(folder, analyses)
    if current("calibration"):
        print(f"Calibration: {folder / 'results/calibration'}")
    if current("report"):
        print(f"Report: {folder / 'results/report.html'}")
