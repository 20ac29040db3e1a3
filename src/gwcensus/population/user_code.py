"""Running the code in a user's model file: quoting its faults, and noting what it reads."""

import os
import runpy
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError

OPENED: dict[str, set[Path]] = defaultdict(set)
"""By source file, what its code has opened for reading in this process."""
_RUNNING: ContextVar[str | None] = ContextVar("running", default=None)


@cache
def _note_opened_files() -> None:
    def note(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and (file := _RUNNING.get()):
            path, _, flags = details
            if not (isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR)):
                OPENED[file].add(Path(os.fsdecode(path)).absolute())

    sys.addaudithook(note)


@contextmanager
def running(file: str, doing: str) -> Iterator[None]:
    """Around a file's code. An exception becomes a message that quotes the line."""
    token = _RUNNING.set(file)
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f", line {frames[-1].lineno} (`{frames[-1].line}`)" if frames else ""
        cause = str(error) or type(error).__name__
        raise InputError(f"{Path(file).name}{where}: cannot {doing}: {cause}") from None
    finally:
        _RUNNING.reset(token)


def run_file(file: Path) -> dict[str, Any]:
    """What a file defines. Like a script, it can import its neighbours, and gets them afresh."""
    _note_opened_files()
    path, before = list(sys.path), set(sys.modules)
    sys.path.insert(0, str(file.parent))
    try:
        with running(str(file), "load this model file"):
            return runpy.run_path(str(file))
    finally:
        sys.path[:] = path
        for name in set(sys.modules) - before:
            home = str(file.parent / name.partition(".")[0])
            if str(getattr(sys.modules[name], "__file__", "")).startswith(home):
                OPENED[str(file)].add(Path(str(sys.modules.pop(name).__file__)))
