"""Timings on several MPI ranks. `common.Project.on_ranks` starts this.

python ranks.py PEER.npz ANALYSIS RANKS calls | sample NLIVE
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the workflow's jobs

import json
import pickle
import sys
import time
from pathlib import Path

import dynesty  # noqa: F401, so that its import is not timed
import numpy as np
from common import best

import gwcensus
from gwcensus.config.sampler import Sampler
from gwcensus.samplers.nested import sample
from gwcensus.samplers.ranks import run_team
from gwcensus.samplers.walk import Walker


def evaluate_all(walker, cubes):
    """One call at each point, as a walk that refuses every step makes them."""
    return walker.follow(cubes[0], cubes[1:] - cubes[0], np.inf)


def calls(team):
    prior = team.worker.likelihood.prior
    points = json.loads(str(np.load(export)["about"]))["points"]
    cubes = prior.invert(np.array([[point[name] for name in prior.names] for point in points]))
    tasks = [np.vstack([cubes, cubes])] * 24  # each as long as a walk
    return {"seconds": best(lambda: team.map(evaluate_all, tasks), 8) / (24 * 2 * len(cubes))}


def sampling(team, nlive):
    """Also the time spent in shared work, and the bytes of one walk's two messages."""
    shared, sizes, original = [], {}, team.map

    def timed(method, tasks):
        start = time.perf_counter()
        results = original(method, tasks)
        shared.append(time.perf_counter() - start)
        sizes["last"] = tasks, results
        return results

    team.map, start = timed, time.perf_counter()
    posterior = sample(team, Sampler(nlive=int(nlive)), seed=1)
    seconds = time.perf_counter() - start
    size = len(pickle.dumps(sizes["last"])) / len(sizes["last"][0])
    return {"seconds": seconds, "shared": sum(shared), "bytes": size, **posterior.diagnostics}


export, name, ranks, task, *arguments = sys.argv[1:]
run_team(
    int(ranks),
    lambda: Walker(gwcensus.Analysis.load(Path(export).parent, name).likelihood),
    lambda team: print(json.dumps({"calls": calls, "sample": sampling}[task](team, *arguments))),
)
