"""Snakemake's log records, translated into calls on a display.

Snakemake loads its logger plugins for every command, so anything slow is imported when needed.
"""

import sys
from abc import abstractmethod
from functools import cached_property
from logging import WARNING, Handler, LogRecord
from typing import Any, Protocol

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_NEEDLESS = "Assuming unrestricted shared filesystem"
_ECHOES = (
    "returned non-zero exit status",
    "died with <Signals",
    "Exiting because a job",
    "At least one job did not",
)
"""Parts of the messages that repeat a job's failure without giving its cause."""


class Display(Protocol):
    """What a run shows. `cli.terminal.display` implements it, and describes each method."""

    def begin(self, totals: dict[str, int]) -> None: ...
    def start(self, job: int, rule: str, log: str) -> None: ...
    def end(self, job: int, succeeded: bool) -> None: ...
    def explain(self, rule: str, logs: list[str], reason: str | None) -> None: ...
    def say(self, text: str, style: str = "") -> None: ...
    def close(self, show_results: bool) -> None: ...


class Translator(LogHandlerBase):
    """A log handler that turns Snakemake's records into calls on a `Display`.

    Dry runs, verbose runs and commands that run no job keep Snakemake's own output.
    """

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    @abstractmethod
    def open_display(self, no_color: bool) -> Display: ...

    def __post_init__(self) -> None:
        settings: Any = self.common_settings
        self._snakemake = _snakemake_handler(settings)
        self._verbose = settings.verbose or settings.printshellcmds or settings.debug_dag
        self._quiet = {str(each) for each in settings.quiet or ()}
        self._executing = self._finished = self._interrupted = False

    @cached_property
    def _display(self) -> Display:
        return self.open_display(self.common_settings.nocolor)

    def emit(self, record: LogRecord) -> None:
        """Pass a record to the display, or to Snakemake's own handler."""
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
            self._display.explain(fields["rule_name"], fields["log"], fields["rule_msg"])

    def _follow(self, record: LogRecord) -> None:
        """Show what a record says of the run's progress, or the warning that it holds."""
        fields, text, display = vars(record), record.getMessage(), self._display
        match fields.get("event"):
            case LogEvent.RUN_INFO if not self._quiet:
                display.begin(fields["stats"])
            case LogEvent.JOB_INFO if fields["log"]:
                display.start(fields["jobid"], fields["rule_name"], fields["log"][0])
            case LogEvent.JOB_FINISHED:
                display.end(fields["job_id"], succeeded=True)
            case LogEvent.JOB_ERROR | LogEvent.GROUP_ERROR:
                display.end(fields.get("jobid", -1), succeeded=False)
            case _ if record.levelno >= WARNING and not any(echo in text for echo in _ECHOES):
                display.say(text, "yellow" if record.levelno == WARNING else "red")
            case _ if text.startswith("Terminating processes"):
                self._interrupted = True
                display.say("Stopping. Run the same command again to carry on.", "yellow")
            case _ if text.startswith("Will exit after"):
                display.say("Stopping as soon as the running jobs have ended.", "yellow")
            case _ if text.startswith("Nothing to be done") and not self._quiet:
                display.say("Everything is up to date.")

    def close(self) -> None:
        """Close the display. Snakemake does so before it leaves the folder, and Python at exit."""
        executed, self._executing = self._executing, False
        if executed:
            self._display.close(show_results=self._finished and "all" not in self._quiet)
        super().close()


def _snakemake_handler(settings: Any) -> Handler:
    """The handler that Snakemake uses when no logger plugin is chosen."""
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
