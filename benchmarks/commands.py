"""Each command, call and job on its own, at two sizes."""

import os
import shutil
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from common import BIN, Project, best, last_json, row, run

import gwcensus
from gwcensus.samplers.nested import Posterior
from gwcensus.updates.findings import MANY
from gwcensus.updates.leave_one_out import leave_each_out
from gwcensus.updates.monte_carlo import error_statistics, mean_weights

COMMAND = BIN / "gwcensus"
SIMULATING = "simulate_injections", "gather_injections"
# A child inherits its parent's peak memory, so a small process stands between them.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print([time.perf_counter() - start, peak / 2 ** (20 if sys.platform == "darwin" else 10)])
"""


def measured(*words, env=None):
    """Seconds, and the peak memory of the largest process in MB."""
    return last_json(sys.executable, "-c", MEASURE, *words, env=env)


def allocated(call):
    """The peak memory that a call allocates, in MB."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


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
    shutil.rmtree(project.folder / "work", ignore_errors=True)
    found = {"target `inputs`": measured(COMMAND, "run", "-d", project.folder, "inputs")}
    finished(project)
    for kind in (
        "prepare_events",
        "gather_injections",
        "update_events",
        "draw_figures",
        "write_report",
    ):
        found[f"job `{kind}`"] = job(project, kind)
    found["`inspect`"] = measured(COMMAND, "inspect", max(project.folder.glob("data/*.h5")))
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "a.zip")
        found["`archive`"] = measured(COMMAND, "archive", "-d", project.folder, "-o", target)

    def load():
        return gwcensus.Analysis.load(project.folder, project.name)

    analysis, rng = load(), np.random.default_rng(0)
    likelihood = analysis.likelihood
    values = Posterior.load(analysis.job.input("sample_population", project.name)).values
    values = np.resize(values, (MANY, values.shape[1]))
    terms, point = likelihood.terms(values), likelihood.prior.point(values[0])
    calls = {
        "`Analysis.load`": load,
        "that and a first `evaluate`": lambda: load().evaluate(point),
        "1,000 calls of `evaluate`": lambda: [analysis.evaluate(point).vt for _ in range(1000)],
        "leave-one-out": lambda: leave_each_out(likelihood, values, terms, {}, rng),
        "error statistics": lambda: error_statistics(
            likelihood, values, terms, mean_weights(likelihood, values, terms.counts)
        ),
    }
    return found | {name: (best(call, 1), allocated(call)) for name, call in calls.items()}


def by_size(small, larger):
    table = [costs(project) for project in (small, *larger.values())]
    print()
    row("Step", "Base", *(f"10× the {what}" for what in larger))
    row(*["---"] * (len(table) + 1))
    for name, (seconds, memory) in table[0].items():
        growth = (f"{t[name][0] / seconds:.1f}×, {t[name][1] / memory:.1f}×" for t in table[1:])
        row(name, f"{seconds:.2f} s, {memory:.3g} MB", *growth)


def simulated(root):
    """The default selection's jobs, at ten times the draws."""
    found = []
    for draws in (786_432, 7_864_320):
        project = Project(root / f"draws-{draws}")
        project.run("inputs", "--config", f"selections={{o1o2: {{simulate: {{draws: {draws}}}}}}}")
        found.append(np.array([job(project, kind) for kind in SIMULATING]))
    for kind, (seconds, memory) in zip(SIMULATING, found[1] / found[0], strict=True):
        row(
            f"Job `{kind}` at ten times the draws",
            f"{seconds:.1f}× the time",
            f"{memory:.1f}× memory",
        )


def start_up(root, small):
    row("`--help`", f"{best(lambda: run(COMMAND, '--help')):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        row("`init`", f"{best(lambda: run(COMMAND, 'init', scratch), 1):.2f} s")
        cold = os.environ | {"NUMBA_CACHE_DIR": scratch}
        finished(small)
        first, again = (
            sum(job(small, kind, env=cold)[0] for kind in ("sample_population", "update_events"))
            for _ in range(2)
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
        for stamp in folder.glob("work/stamps/sample_population/*")
    )
    detail = (
        f"{seconds:.0f} s, {memory:.0f} MB; sampling takes {sampling:.0f} core-seconds on one rank"
    )
    row(
        "The default run on two cores", f"{seconds / (sampling / 2):.2f}× half its sampling", detail
    )
