"""Scrambled Sobol points: each is uniform, and together they fill a cube far better than chance.

scipy.stats.qmc makes the same points, but importing it takes longer than the jobs that need them,
and it can reach a later part of the sequence only by stepping through the earlier one.
"""

import numpy as np
from numpy.typing import NDArray

from gwcensus.sources.samples import FloatArray

BITS = 32
RECURRENCES = (
    (3, (1,)), (7, (1, 3)), (11, (1, 3, 1)), (13, (1, 1, 1)), (19, (1, 1, 3, 3)),
    (25, (1, 3, 5, 13)), (37, (1, 1, 5, 5, 17)), (41, (1, 1, 5, 5, 5)), (47, (1, 1, 7, 11, 19)),
    (55, (1, 1, 5, 1, 1)), (59, (1, 1, 1, 3, 11)),
)  # fmt: skip
"""Joe and Kuo's (2008) primitive polynomial and first direction numbers, from dimension 2 on."""


def directions(dimensions: int) -> NDArray[np.int64]:
    """The direction numbers as `BITS`-bit fractions, by dimension and by bit of a point's index."""
    rows = [[1] * BITS]
    for polynomial, first in RECURRENCES[: dimensions - 1]:
        m, degree = list(first), len(first)
        while len(m) < BITS:
            value = m[-degree]
            for lag in range(1, degree + 1):
                value ^= (polynomial >> (degree - lag) & 1) * m[-lag] << lag
            m.append(value)
        rows.append(m)
    return np.array(rows) << np.arange(BITS)[::-1]


def sobol(index: NDArray[np.int64], dimensions: int, seed: int) -> FloatArray:
    """The points with these numbers, strictly inside the unit cube, with a row per dimension.

    A point depends only on its number and the seed. The first 2^k are spread most evenly, and
    more so in the earlier dimensions. The scrambling is Matoušek's, with a random digital shift.
    """
    rng, place = np.random.default_rng(seed), 1 << np.arange(BITS)
    # Each bit of a direction number flips itself and a random set of the less significant bits.
    flips = place + rng.integers(place, size=(dimensions, 1, BITS))
    scrambled = np.bitwise_xor.reduce(flips * (directions(dimensions)[..., None] & place > 0), -1)
    points = rng.integers(1 << BITS, size=(dimensions, 1))
    byte_bits = np.arange(256)[:, None] & place[:8] > 0
    for low in range(0, BITS, 8):
        table = np.bitwise_xor.reduce(scrambled[:, None, low : low + 8] * byte_bits, -1)
        points = points ^ table.take(index >> low & 255, axis=1)
    return (points + 0.5) / (1 << BITS)
