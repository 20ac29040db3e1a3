"""A run taking over a project folder from whatever ran there before."""

import atexit
import fcntl
import os
import shutil
import signal
import sys
import threading
import time
import uuid
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import BinaryIO

from gwcensus.errors import InputError
from gwcensus.files import write_text
from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job, Stamp

LOCK, OWNER = Path("work/lock"), Path("work/owner.txt")
RUN_VARIABLE = "GWCENSUS_RUN"
"""The run that a job belongs to. `OWNER` holds the run that the folder belongs to."""
_THIS_RUN = uuid.uuid4().hex
WATCH_SECONDS = 0.5


def lock(folder: Path) -> BinaryIO:
    """Hold the folder until the file is closed. Unlike Snakemake's lock, a kill releases it."""
    (folder / LOCK).parent.mkdir(parents=True, exist_ok=True)
    held = (folder / LOCK).open("ab")
    with suppress(OSError):  # on a file system without locks, the newer run ends the older's jobs
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            held.close()
            raise InputError(f"another run is using {folder}; wait for it, or stop it.") from None
    return held


@cache
def claim(folder: Path) -> BinaryIO:
    """Lock the folder for the life of this process, and end any jobs that a killed run left."""
    held = lock(folder)
    write_text(folder / OWNER, _THIS_RUN)
    os.environ[RUN_VARIABLE] = _THIS_RUN
    # Only a killed run leaves the lock file with a length.
    if held.tell():
        time.sleep(3 * WATCH_SECONDS)
    held.truncate(1)
    atexit.register(held.truncate, 0)
    return held


def stop_on_signals(folder: Path) -> None:
    """From now on, let SIGTERM or SIGINT to this process end its jobs, as Ctrl-C does.

    Snakemake alone would wait for them, and a fit may take hours. Checkpoints are kept.
    """
    import psutil  # only the main process needs it

    def stop(*_: object) -> None:
        write_text(folder / OWNER, "nobody")  # ends any job that is just starting
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        raise KeyboardInterrupt  # on which Snakemake cancels its jobs on a cluster

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)


def exit_if_replaced(folder: Path) -> None:
    """End this job if it belongs to a run that another has since replaced."""
    with suppress(OSError):  # a network file system may miss a file just as it is replaced
        if os.environ.get(RUN_VARIABLE) not in (None, (folder / OWNER).read_text("latin-1")):
            print("A newer run has taken over this folder.", file=sys.stderr, flush=True)
            os._exit(1)


def watch_owner(folder: Path) -> None:
    """Keep checking in the background that this job's run still owns the folder."""

    def watch() -> None:
        while True:
            exit_if_replaced(folder)
            time.sleep(WATCH_SECONDS)

    threading.Thread(target=watch, daemon=True).start()


def retire(folder: Path, stamps: list[Stamp], forced: list[Stamp]) -> Path | None:
    """Make Snakemake redo every job that is forced or not current; return where results went."""
    for stamp, state in product(forced, (layout.RECEIPT, layout.CHECKPOINT)):
        Job(folder, stamp).path(state).unlink(missing_ok=True)
    jobs = [Job(folder, stamp) for stamp in stamps]
    current = [job for job in jobs if job.is_current]
    stale = [job for job in jobs if not job.is_current]
    for partial in [*folder.glob("work/*/**/.*.partial"), *folder.glob("results/**/.*.partial")]:
        partial.unlink(missing_ok=True)

    # Any analysis's folder has a summary.json, also if it was since renamed or removed.
    found = {path.parent for path in folder.glob("results/*/summary.json")}
    found |= {path for job in stale for path in job.results}
    moved = _set_aside(folder, found - {path for job in current for path in job.results})

    for job in stale:
        job.path(layout.STAMP).touch()
        if job.output.is_file() and job.receipt.digest:
            # Kept until the job starts, in case the settings change back.
            os.utime(job.output, (1, 1))
        else:
            job.output.unlink(missing_ok=True)
    return moved


def _set_aside(folder: Path, paths: set[Path]) -> Path | None:
    """Move results into a new folder of outdated/, and return it if there were any."""
    name = time.strftime("%Y-%m-%dT%H-%M-%S")
    while (target := folder / layout.OUTDATED / name).exists():
        name += "+"
    for path in filter(Path.exists, sorted(paths)):  # a folder goes before the files in it
        if path.is_dir() and all(each.is_dir() for each in path.rglob("*")):
            shutil.rmtree(path)  # as a job that failed leaves it
        else:
            (place := target / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, place)
    return target if target.exists() else None
