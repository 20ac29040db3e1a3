"""Whole fits: against gwpopulation with bilby, and on more ranks."""

import json
import shutil
import time

from common import HERE, Project, best, last_json, row
from mixing import equal_steps

from gwcensus.config.sampler import Sampler

NLIVE = 40
LATENCY, BANDWIDTH = 5e-6, 1e9
"""Assumed for a cluster's network: seconds per message, and bytes per second."""


def against_peer(project, peers, grid):
    """With the same number of steps in each walk, and with as many as mix equally well."""
    ours = project.on_ranks(2, "sample", NLIVE)
    fresh = Project(
        project.folder.with_name("fresh"),
        project.configfile or project.folder / "config/config.yaml",
    )
    shutil.rmtree(fresh.folder, ignore_errors=True)
    settings = f"analyses={{{project.name}: {{sampler: {{nlive: {NLIVE}}}}}}}"
    whole = best(lambda: fresh.run(f"work/posteriors/{project.name}.npz", "--config", settings), 1)

    likelihood = project.analysis.likelihood
    same = Sampler().steps(len(likelihood.prior.names))
    for title, steps in {"same steps": same, "same mixing": equal_steps(likelihood)}.items():
        start = time.perf_counter()
        task = "sample", NLIVE, steps, json.dumps(grid)
        peer = last_json(peers, HERE / "peers/population.py", project.export, *task)
        peer_whole = time.perf_counter() - start
        yields = ours["effective_samples"] / peer["effective_samples"]
        for what, theirs, seconds in (
            ("aside", peer["seconds"], ours["seconds"]),
            ("included", peer_whole, whole),
        ):
            row(
                f"Per effective sample, {title}, start-up {what}",
                f"{yields * theirs / seconds:.0f}×",
                f"{seconds:.1f} s for {ours['effective_samples']}, against {theirs:.0f} s for "
                f"{peer['effective_samples']:.0f} with {steps} steps; {NLIVE} live points",
            )


def by_ranks(project, nlive=1000):
    one, two = (project.on_ranks(count, "sample", nlive) for count in (1, 2))
    serial = 1 - one["shared"] / one["seconds"]
    detail = f"{nlive} live points; serial share {serial:.1%}; {one['bytes']:.0f} bytes per walk"
    row("Sampling on two ranks", f"{one['seconds'] / two['seconds']:.2f}× one rank", detail)

    # Amdahl's law, with each rank's messages passing through rank 0, and four walks per rank.
    walk = one["seconds"] / one["iterations"]
    overhead = serial + (one["bytes"] / BANDWIDTH + 2 * LATENCY / 4) / walk
    estimates = [f"{1 / (overhead + (1 - serial) / ranks):.0f}×" for ranks in (8, 16, 32, 64, 128)]
    row("Estimate, not measured: 8, 16, 32, 64 and 128 ranks", ", ".join(estimates), "at best")
