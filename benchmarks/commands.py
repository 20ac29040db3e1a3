"""Each command, call and job on its own, at two sizes."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import BIN, Project, best, row, run

import gwcensus
from gwcensus.inference.sampler import Posterior
from gwcensus.updates.leave_one_out import leave_each_out
from gwcensus.updates.monte_carlo import error_statistics, mean_weights
from gwcensus.updates.terms import Terms

COMMAND = BIN / "gwcensus"


def measured(*words, **options):
    """Seconds, and the peak memory of the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def job(project, kind, **options):
    stamp = min((project.folder / "work/stamps" / kind).iterdir())
    return measured(sys.executable, "-P", "-m", "gwcensus.pipeline", stamp, **options)


def finished(project, nlive=30):
    """Run a project to its end with a rough posterior, which is all that these timings need."""
    rough = {project.name: {"sampler": {"nlive": nlive, "walks": 8}, "max_variance": 1000}}
    project.run("--config", f"analyses={rough}")
    return project


def costs(project):
    """By step, seconds and MB."""
    finished(project)
    with tempfile.TemporaryDirectory() as scratch:
        found = {
            f"job `{kind}`": job(project, kind)
            for kind in ("reweight", "selection", "update", "figures", "report")
        }
        found["`inspect`"] = measured(COMMAND, "inspect", max(project.folder.glob("data/*.h5")))
        found["`archive`"] = measured(
            COMMAND, "archive", "-d", project.folder, "-o", Path(scratch, "a.zip")
        )
    analysis = gwcensus.Analysis.load(project.folder, project.name)
    likelihood, rng = analysis.likelihood, np.random.default_rng(0)
    values = np.resize(
        Posterior.load(analysis.job.input("sample", project.name)).values,
        (1500, len(analysis.parameters)),
    )
    terms = Terms.at(likelihood, values)
    calls = {
        "`Analysis.load` and a first `evaluate`": lambda: gwcensus.Analysis.load(
            project.folder, project.name
        ).evaluate(likelihood.prior.point(values[0])),
        "leave-one-out": lambda: leave_each_out(likelihood, values, terms, {}, rng),
        "error statistics": lambda: error_statistics(
            likelihood, values, terms, mean_weights(likelihood, values, terms.counts)
        ),
    }
    return found | {name: (best(call, 1), None) for name, call in calls.items()}


def by_size(small, larger):
    table = [costs(project) for project in (small, *larger.values())]
    for name, (seconds, memory) in table[0].items():
        growth = [
            f"{what} {each[name][0] / seconds:.1f}×"
            + (f" ({each[name][1] / memory:.1f}× memory)" if memory else "")
            for what, each in zip(larger, table[1:], strict=True)
        ]
        row(name, f"{seconds:.2f} s" + (f", {memory:.0f} MB" if memory else ""), "; ".join(growth))


def start_up(root, small):
    row("`--help`", f"{best(lambda: run(COMMAND, '--help')):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        row("`init`", f"{best(lambda: run(COMMAND, 'init', scratch), 1):.2f} s")
        cold = os.environ | {"NUMBA_CACHE_DIR": scratch}
        finished(small)
        first, again = (
            sum(job(small, kind, env=cold)[0] for kind in ("sample", "update")) for _ in range(2)
        )
        row("First compile of a model, for sampling and updates", f"{first - again:.1f} s")
    many = Project.mock(root, 1000, 100, 5000)
    row("A dry run with 1,000 events", f"{best(lambda: many.run('-n'), 2):.1f} s")


def default_run(root):
    """The paper's analyses from an empty folder, once compiled code is cached."""
    folder = root / "default"
    names = ("gwtc1", "gwtc1_certain", "gwtc1_ias", "gwtc1_ias_certain")
    rough = {name: {"sampler": {"nlive": 25, "walks": 5}} for name in names}
    Project(folder).run("--config", f"analyses={rough}")
    shutil.rmtree(folder)
    seconds, memory = measured(COMMAND, "run", "-d", folder, "--cores", "2")
    sampling = sum(
        measured(sys.executable, "-P", "-m", "gwcensus.pipeline", stamp)[0]
        for stamp in folder.glob("work/stamps/sample/*")
    )
    detail = (
        f"{seconds:.0f} s, {memory:.0f} MB; sampling takes {sampling:.0f} core-seconds on one rank"
    )
    row(
        "The default run on two cores", f"{seconds / (sampling / 2):.2f}× half its sampling", detail
    )
