"""Passes over every sample's share of its integral. Set k begins at position `starts[k]`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcensus.jit import jit
from gwcensus.sources.samples import FloatArray


@jit(nogil=True)
def add_scaled(total: FloatArray, shares: Any, factors: FloatArray, starts: Any) -> None:
    """Add each set's shares to `total`, times that set's factor."""
    for k, factor in enumerate(factors):
        into, part = total[starts[k] : starts[k + 1]], shares[starts[k] : starts[k + 1]]
        for i in range(len(part)):
            into[i] += factor * part[i]


@jit(nogil=True, fastmath={"reassoc"})
def dots(shares: Any, quantity: Any, starts: Any) -> FloatArray:
    """For each set, Σ share·quantity over its samples."""
    found = np.zeros(len(starts) - 1)
    for k in range(len(found)):
        a, b, total = shares[starts[k] : starts[k + 1]], quantity[starts[k] : starts[k + 1]], 0.0
        for i in range(len(a)):
            total += a[i] * b[i]
        found[k] = total
    return found


@jit(nogil=True)
def invert(shares: Any, starts: Any, levels: FloatArray, last: FloatArray) -> NDArray[np.intp]:
    """Draw samples: for each random level, the first at which the running share exceeds it.

    `levels` has one number for each set but the last, and `last` has the last set's in rising
    order.
    """
    found, done = np.zeros(len(levels) + len(last), np.intp), 0
    for k in range(len(starts) - 1):
        wanted, total, latest, i = levels[k : k + 1] if k < len(levels) else last, 0.0, 0, starts[k]
        for level in wanted:
            while total <= level and i < starts[k + 1]:
                total, latest, i = total + shares[i], i - starts[k] if shares[i] else latest, i + 1
            found[done], done = latest, done + 1
    return found
