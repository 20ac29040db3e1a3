"""Each command, call and job on its own, at two sizes."""

import os
import shutil
import sys
import tempfile
import tracemalloc
from pathlib import Path

from common import COMMAND, Project, best, measured, row, run

import gwcensus

JOBS = ("gather_injections", "sample_population", "update_events", "draw_figures", "write_report")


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


def finish(project):
    """Run a project to its end, whatever its Monte Carlo error."""
    project.run("--config", f"analyses={ {project.name: {'max_variance': 1000, 'max_refits': 0}} }")


def costs(project):
    """By step, seconds and MB."""
    found = {"target `inputs`": project.afresh("inputs")}
    finish(project)
    found |= {f"job `{kind}`": job(project, kind) for kind in JOBS}
    found["`inspect`"] = measured(COMMAND, "inspect", max(project.folder.glob("data/*.h5")))
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "a.zip")
        found["`archive`"] = measured(COMMAND, "archive", "-d", project.folder, "-o", target)

    def load():
        return gwcensus.Analysis.load(project.folder, project.name)

    analysis, point = load(), gwcensus.Result.load(project.folder, project.name).samples.iloc[0]
    calls = {
        "`Analysis.load`": load,
        "that and a first `evaluate`": lambda: load().evaluate(point),
        "1,000 calls of `evaluate`": lambda: [analysis.evaluate(point).vt for _ in range(1000)],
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


def start_up(small):
    row("`--help`", f"{best(lambda: run(COMMAND, '--help')):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        row("`init`", f"{best(lambda: run(COMMAND, 'init', scratch), 1):.2f} s")
        cold = os.environ | {"GWCENSUS_CACHE": scratch}
        finish(small)
        first, again = (sum(job(small, kind, env=cold)[0] for kind in JOBS[1:3]) for _ in range(2))
        row("First compile of a model, for sampling and updates", f"{first - again:.1f} s")


def default_run(root):
    """The paper's analyses from an empty folder, once compiled code is cached."""
    project = Project(root / "default")
    for _ in range(2):
        shutil.rmtree(project.folder, ignore_errors=True)
        seconds, memory = project.afresh()
    row("The default run on two cores", f"{seconds:.0f} s", f"{memory:.0f} MB a process")
