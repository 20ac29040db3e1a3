"""Dividing one machine's cores among several fits."""

import heapq
from collections.abc import Collection

SERIAL = 0.07
"""The share of a typical fit that more ranks do not shorten."""


def ranks_each(costs: Collection[float], cores: int) -> int:
    """The number of ranks per fit with which all fits end soonest, if the largest start first."""

    def duration(ranks: int) -> float:
        loads = [0.0] * (cores // ranks)
        for cost in sorted(costs, reverse=True):
            heapq.heapreplace(loads, loads[0] + cost)
        return max(loads) * (SERIAL + (1 - SERIAL) / ranks)

    return min(range(cores, 0, -1), key=duration)
