"""Timings on several MPI ranks. `common.Project.on_ranks` starts this.

python ranks.py PEER.npz ANALYSIS RANKS calls|sample
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the workflow's jobs

import json
import sys
import time
from pathlib import Path

import numpy as np
from common import best

import gwcensus
from gwcensus.config.sampler import TASKS, Sampler
from gwcensus.likelihood.target import CatalogTarget
from gwcensus.samplers.fit import fit
from gwcensus.samplers.ranks import run_team
from gwcensus.samplers.stand_in import EXACT


def calls(team):
    """The seconds for each call of the full likelihood."""
    prior = team.worker.prior
    points = json.loads(str(np.load(export)["about"]))["points"]
    cubes = prior.invert(np.array([[point[name] for name in prior.names] for point in points]))
    cubes = np.tile(cubes, (TASKS, 1))
    return {"seconds": best(lambda: EXACT.log_likelihoods(team, cubes), 8) / len(cubes)}


def sampling(team):
    """The seconds of a default fit, and how many of them went into work that is shared."""
    shared, original = [], team.map

    def timed(function, tasks):
        start = time.perf_counter()
        results = original(function, tasks)
        shared.append(time.perf_counter() - start)
        return results

    team.map, start = timed, time.perf_counter()
    posterior = fit(team.worker.likelihood, Sampler(), seed=1, workers=team)
    return {"seconds": time.perf_counter() - start, "shared": sum(shared), **posterior.diagnostics}


export, name, ranks, task = sys.argv[1:]
run_team(
    int(ranks),
    lambda: CatalogTarget(gwcensus.Analysis.load(Path(export).parent, name).likelihood),
    lambda team: print(json.dumps({"calls": calls, "sample": sampling}[task](team))),
)
