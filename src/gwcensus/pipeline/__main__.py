"""Run one job from its stamp. Every rule of the workflow calls this."""

import argparse
import gc
import importlib
import os
import sys
from pathlib import Path

from gwcensus.errors import InputError
from gwcensus.pipeline import layout, takeover, versions
from gwcensus.pipeline.imports import uncollected
from gwcensus.pipeline.job import ERROR, Job


def main() -> None:
    """Run the step that a stamp names, and leave the job's receipt if it succeeds."""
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

    folder, kind = args.stamp.parents[3], args.stamp.parent.name
    takeover.exit_if_replaced(folder)
    takeover.watch_owner(folder)
    try:
        job = Job.load(folder, kind, args.stamp.stem, args.ranks, args.threads)
        job.path(layout.RECEIPT).unlink(missing_ok=True)
        code = job.stamp.code
        versions.check_running(code, job.surroundings["source"], job.surroundings["conda"])
        with uncollected():
            step = importlib.import_module(f"gwcensus.pipeline.steps.{kind}")
        step.run(job)
    except InputError as error:
        sys.exit("\n".join(ERROR + line for line in str(error).splitlines()))
    job.finish(versions.machine() if "numba" in code else "")
    gc.freeze()  # collecting garbage at exit would take a seventh of a short job's time


if __name__ == "__main__":
    main()
