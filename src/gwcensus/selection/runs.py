"""Which observing runs a file of injections holds, and which of its rows lie in them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gwcensus.config.selection import RUNS, Span
from gwcensus.sources.samples import FloatArray

Times = tuple[FloatArray, FloatArray]
"""The earliest and the latest GPS time that each injection may have."""

OBSERVING = [(name, *RUNS[name]) for name in RUNS if name != "O3"]
"""The known runs in order, with O3 as its two halves."""
ENGINEERING = 30 * 86400
"""Rows that typically lie within this many seconds of a known run are its engineering time."""


def within(times: Times, spans: Sequence[Span]) -> NDArray[np.bool_]:
    """Which injections lie in these spans. The month's break in O3 is part of none."""
    start, end = times
    inside = np.any([(start >= first) & (end <= last) for _, first, last in spans], axis=0)
    return inside & ~((start > RUNS["O3a"][1]) & (end < RUNS["O3b"][0]))


def held_runs(times: Times) -> list[Span]:
    """The runs that a random sample of a file's rows lies in, engineering time left out.

    Rows that are far from every known run belong to some other run, which is named by its times.
    """
    start, end = times
    known = [run for run in OBSERVING if ((start <= run[2]) & (end >= run[1])).any()]
    return known + list(_other_runs(start[start == end], beside_known=bool(known)))


def counted_spans(held: list[Span]) -> list[Span]:
    """The spans whose rows count: any known run, however few its rows, and the others held."""
    return [*held, *((name, *RUNS[name]) for name in RUNS)]


def _other_runs(times: FloatArray, beside_known: bool) -> Iterator[Span]:
    """At most one span for each stretch of time before, between and after the known runs."""
    edges = [-np.inf, *(edge for _, *ends in OBSERVING for edge in ends), np.inf]
    for opens, closes in zip(edges[::2], edges[1::2], strict=True):
        rows = times[(times > opens) & (times < closes)]
        if not len(rows):
            continue
        if beside_known and np.median(np.minimum(rows - opens, closes - rows)) < ENGINEERING:
            continue
        # The sample's first and last rows lie a few of its spacings inside the file's.
        margin = 10 * np.ptp(rows) / len(rows)
        first, last = max(rows.min() - margin, opens), min(rows.max() + margin, closes)
        yield f"GPS {first:.0f} to {last:.0f}", float(first), float(last)
