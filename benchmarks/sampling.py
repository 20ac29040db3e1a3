"""Whole fits, against the time that gwpopulation's calls alone would take."""

import sys

from common import measured, row
from likelihood import peer_grids

PEER_CALLS = 107_300
"""The calls that nautilus 1.0.6 makes for 10,000 effective samples of GWTC-3's posterior."""
LIBRARY = "import gwcensus, sys; gwcensus.Analysis.load(*sys.argv[1:]).fit(progress=False)"


def against_baseline(project, peers, title):
    """Each way to a posterior of 10,000 effective samples, on two cores."""
    call = peer_grids(project, peers, "fastest")[0]["seconds"]
    baseline = call * PEER_CALLS
    row(f"{title}: the baseline", f"{baseline:.0f} s", f"{call * 1e3:.2f} ms a call")

    def compare(what, seconds, memory=None):
        detail = f"{seconds:.1f} s" + (f", {memory:.0f} MB a process" if memory else "")
        row(f"{title}: {what}", f"{baseline / seconds:.0f}×", detail)

    two, one = (project.on_ranks(count, "sample") for count in (2, 1))
    compare("sampling", two["seconds"])
    detail = f"{1 - one['shared'] / one['seconds']:.1%} of the work is not shared"
    row(f"{title}: two ranks against one", f"{one['seconds'] / two['seconds']:.2f}×", detail)

    compare("from sample files to report, with refits", *project.afresh())
    no_refits = "--config", f"analyses={ {project.name: {'max_refits': 0}} }"
    target = f"results/{project.name}/summary.json"
    compare("with start-up and diagnostics", *project.afresh(target, *no_refits, prepared=True))
    library = measured(sys.executable, "-c", LIBRARY, project.folder, project.name)
    compare("the same from Python", *library)
