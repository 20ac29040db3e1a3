"""What a run shows on the terminal."""

import sys
from logging import WARNING, LogRecord
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        if str(getattr(record, "event", "")) == "job_error":
            print(Path(vars(record)["log"][0]).read_text(), file=sys.stderr)
        elif record.levelno >= WARNING or self.common_settings.dryrun:
            print(self.format(record), file=sys.stderr)
