"""Running the code in a user's model file, and quoting the line at which it fails."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError


@contextmanager
def running(file: str, doing: str) -> Iterator[None]:
    """Turn an exception in the block into an InputError that quotes the file's failing line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f", line {frames[-1].lineno} (`{frames[-1].line}`)" if frames else ""
        cause = str(error) or type(error).__name__
        raise InputError(f"{Path(file).name}{where}: cannot {doing}: {cause}") from None


def run_file(file: Path) -> dict[str, Any]:
    """The names that a file defines. Like a script it can import its neighbours, always afresh."""
    path, before, no_bytecode = list(sys.path), set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(file.parent))
    # Cached bytecode would hide an edit that keeps a neighbour's size and comes within a second.
    sys.dont_write_bytecode = True
    try:
        with running(str(file), "load this model file"):
            return runpy.run_path(str(file))
    finally:
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        for name in set(sys.modules) - before:
            home = str(file.parent / name.partition(".")[0])
            if str(getattr(sys.modules[name], "__file__", "")).startswith(home):
                del sys.modules[name]
