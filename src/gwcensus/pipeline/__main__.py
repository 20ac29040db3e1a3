"""Run one job from its stamp. Every rule of the workflow calls this."""

import argparse
import gc
import importlib
import os
import sys
from pathlib import Path

from gwcensus.errors import InputError
from gwcensus.pipeline import layout, takeover, versions
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.terminal.logs import ERROR


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stamp", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--ranks", type=int, default=1)
    args = parser.parse_args()
    # Set before numpy loads. Threaded linear algebra would oversubscribe cores and reorder sums.
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    )
    os.environ["NUMBA_NUM_THREADS"] = str(args.threads)

    job = Job.load(
        args.stamp.parents[3], args.stamp.parent.name, args.stamp.stem, args.ranks, args.threads
    )
    kind, code = job.stamp.kind, job.stamp.code
    takeover.exit_if_replaced(job.folder)
    takeover.watch_owner(job.folder)
    job.path(layout.RECEIPT).unlink(missing_ok=True)
    try:
        versions.check_running(code, job.surroundings["source"], job.surroundings["conda"])
        importlib.import_module(f"gwcensus.pipeline.steps.{kind}").run(job)
    except InputError as error:
        sys.exit("\n".join(ERROR + line for line in str(error).splitlines()))
    job.finish(versions.machine() if "numba" in code else "")
    gc.freeze()  # collecting garbage at exit would take a seventh of a short job's time


if __name__ == "__main__":
    main()
