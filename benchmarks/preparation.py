"""Time the way from sample files to the start of sampling, for catalogs of many sizes."""

import shutil
import sys

from common import COMMAND, LARGE, Project, measured, row

TRIGGERS = 100, 1000, 5000
SAMPLES, INJECTIONS = 1000, 41_000
LOAD = "import gwcensus, sys; gwcensus.Analysis.load(sys.argv[1], 'mock')"


def costs(project):
    """Seconds to prepare everything, to do so after one event's change, and to load; and MB."""
    folder, table = project.folder, project.folder / "config/events.csv"
    shutil.rmtree(folder / "work", ignore_errors=True)
    whole = measured(COMMAND, "run", "-d", folder, "inputs")
    load = measured(sys.executable, "-c", LOAD, folder)
    rows = table.read_text()
    table.write_text(rows.replace("\nmock", "\nrenamed", 1))
    try:
        again = measured(COMMAND, "run", "-d", folder, "inputs")
    finally:
        table.write_text(rows)
    return whole[0], again[0], load[0], max(whole[1], again[1], load[1])


def by_count(root):
    """Print the costs at each size, with the ratio to those of the smallest."""
    row("Catalog", "Target `inputs`", "Ratio", "After one change", "Loading", "Largest process")
    row(*["---"] * 6)
    smallest = None
    for sizes in [*((count, SAMPLES, INJECTIONS) for count in TRIGGERS), LARGE]:
        whole, again, load, memory = costs(Project.mock(root, *sizes))
        smallest = smallest or whole
        row(
            "{:,} × {:,} samples, {:,} injections".format(*sizes),
            f"{whole:.1f} s", f"{whole / smallest:.1f}×", f"{again:.1f} s", f"{load:.1f} s",
            f"{memory:.0f} MB",
        )  # fmt: skip


def by_length(root):
    """Whole runs on long lists in which one trigger in fifty is real."""
    shortest = None
    for count in TRIGGERS[1:]:
        project = Project.mock(root, count // 50, SAMPLES, 200_000, noise=count - count // 50)
        seconds, memory = project.afresh()
        shortest = shortest or seconds
        size = sum(path.stat().st_size for path in project.folder.glob("results/**/*.*")) / 2**20
        detail = f"{seconds:.0f} s, {memory:.0f} MB a process, {size:.0f} MB of results"
        row(f"{count:,} triggers, from files to report", f"{seconds / shortest:.1f}×", detail)
