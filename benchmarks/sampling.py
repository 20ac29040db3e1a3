"""Whole fits: against gwpopulation with bilby, and on more ranks."""

import json
import shutil
import time

from common import HERE, Project, last_json, row

NLIVE = 40
LATENCY, BANDWIDTH = 5e-6, 1e9
"""Assumed for a cluster's network: seconds per message, and bytes per second."""


def against_peer(project, peers, grid):
    start = time.perf_counter()
    peer = last_json(
        peers, HERE / "peers/population.py", project.export, "sample", NLIVE, json.dumps(grid)
    )
    peer_whole = time.perf_counter() - start

    ours = project.on_ranks(2, "sample", NLIVE)
    fresh = Project(
        project.folder.with_name("fresh"),
        project.configfile or project.folder / "config/config.yaml",
    )
    shutil.rmtree(fresh.folder, ignore_errors=True)
    settings = f"analyses={{{project.name}: {{sampler: {{nlive: {NLIVE}}}}}}}"
    start = time.perf_counter()
    fresh.run(f"work/posteriors/{project.name}.npz", "--config", settings)
    whole = time.perf_counter() - start

    yields = ours["effective_samples"] / peer["effective_samples"]
    for what, theirs, seconds in (
        ("aside", peer["seconds"], ours["seconds"]),
        ("included", peer_whole, whole),
    ):
        detail = f"{seconds:.1f} s against {theirs:.0f} s, {NLIVE} live points"
        row(f"Per effective sample, start-up {what}", f"{yields * theirs / seconds:.0f}×", detail)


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
