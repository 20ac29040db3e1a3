"""Projects to time, and ways to time them."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

import gwcensus
from gwcensus.config.sampler import Sampler
from gwcensus.pipeline import layout
from gwcensus.pipeline.prepared import inputs_of
from gwcensus.samplers.nested import sample
from gwcensus.samplers.ranks import Team
from gwcensus.samplers.walk import Walker
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import COORDINATES

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent


def best(work, repeats=5):
    """Seconds that the quickest of several calls took."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def run(*words, **options):
    """A command's standard output."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def last_json(*words, **options):
    return json.loads(run(*words, **options).splitlines()[-1])


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


@dataclass
class Project:
    """A folder with one analysis of the power law + peak model, in which every event is real."""

    folder: Path
    configfile: Path | None = None

    @classmethod
    def mock(cls, root, events, samples, injections):
        folder = root / f"mock-{events}-{samples}-{injections}"
        if not folder.exists():
            sizes = ["--signals", events, "--samples", samples, "--injections", injections]
            run(BIN / "gwcensus", "simulate", folder, "--exact", "--noise", 0, *sizes)
        return cls(folder)

    def run(self, *words):
        own = ["--configfile", self.configfile] if self.configfile else []
        return run(BIN / "gwcensus", "run", "-d", self.folder, *own, *words)

    @cached_property
    def name(self):
        self.run("inputs")
        return next(
            iter(json.loads((self.folder / layout.PLAN).read_text())["needs"]["update_events"])
        )

    @cached_property
    def analysis(self):
        return gwcensus.Analysis.load(self.folder, self.name)

    @cached_property
    def points(self):
        """Posterior samples from a rough fit, since a sampler spends its time near them."""
        likelihood = replace(self.analysis.likelihood, max_variance=1000)
        rough = sample(Team(Walker(likelihood)), Sampler(nlive=30, walks=16), seed=0)
        return [likelihood.prior.point(values) for values in rough.values[:20].tolist()]

    @cached_property
    def export(self):
        """The same samples and points, for the peer."""
        job, likelihood = self.analysis.job, self.analysis.likelihood
        cosmology = Cosmology.load(job.input("tabulate_cosmology"))
        # Uncut, so that events keep equal sample counts, which gwpopulation handles faster.
        events = inputs_of(job).events.values()
        sets = {
            f"set{i}": [
                *(s.columns[name] for name in COORDINATES),
                cosmology.spacetime_element(s.columns["redshift"]) / (s.weight * s.drawn),
            ]
            for i, s in enumerate([*events, likelihood.selection])
        }
        about = {
            "columns": [*COORDINATES, "prior"],
            "events": len(events),
            "drawn": likelihood.selection.drawn,
            "max_redshift": job.settings["max_redshift"],
            "max_variance": likelihood.max_variance,
            "points": self.points,
            "priors": {k: getattr(v, "uniform", v) for k, v in likelihood.prior.settings.items()},
        }
        np.savez(self.folder / "peer.npz", about=json.dumps(about), **sets)
        return self.folder / "peer.npz"

    def on_ranks(self, count, *task, env=None):
        """The figures that `ranks.py` prints."""
        launcher = [BIN / "mpiexec", "-n", count] if count > 1 else []
        script = sys.executable, HERE / "ranks.py", self.export, self.name, count
        return last_json(*launcher, *script, *task, env=env)
