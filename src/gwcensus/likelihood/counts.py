"""The expected numbers of signals and of noise triggers, as nodes of a quadrature.

A published p_astro holds at the counts that the search assumed. `free_counts` says which of them
the likelihood integrates over instead (Roulet et al., arXiv:2008.07014):

    none      no integral, which is Eq. 40 of arXiv:1912.09708
    signal    ∫ dN N^(a-1)·exp(-N), with the signal terms scaled by N/N0
    both      ∫ dξ Beta(ξ; a, 1/2), with them scaled by ξ/ξ0 and the noise terms by (1-ξ)/(1-ξ0)

The search's own values are N0 = Σp + 1/2 and ξ0 = N0/(n + 1), for n triggers.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gwcensus.sources.samples import FloatArray

STEP = 0.5
"""The spacing of the nodes in √N. No integrand is narrower than 0.5, so the error is below 1e-8."""
LOWEST = -16.0
"""The nodes end at √N = exp(LOWEST). Under the Jeffreys prior, 1e-7 of the weight lies below."""


class Counts(NamedTuple):
    """A quadrature over the expected counts. Its nodes are in order of the number of signals."""

    signal: FloatArray
    """The factor on every trigger's signal term."""
    noise: FloatArray
    """The factor on every trigger's noise term."""
    log_weight: FloatArray
    """The logarithm of the node's weight, the certain events' signal factors included."""
    start: int
    """The index of the node nearest to the search's own counts."""


def count_nodes(free_counts: str, published: FloatArray, certain: int, rate_power: float) -> Counts:
    """The quadrature for one choice of `free_counts`.

    Args:
        free_counts: `signal`, `both` or `none`.
        published: The p_astro of all the triggers that the search's counts are estimated from.
        certain: How many events of the likelihood have p_astro 1.
        rate_power: a, for a prior on the rate proportional to R^(a-1).
    """
    # With no trigger in doubt, the integral is the same for every population.
    if free_counts == "none" or (published == 1).all():
        return Counts(np.ones(1), np.ones(1), np.zeros(1), 0)
    assumed, size = published.sum() + 0.5, len(published) + 1
    if free_counts == "signal":
        root, slope = _stretched(np.sqrt(size) + 5)
        signal, noise = root**2 / assumed, np.ones_like(root)
        log_weight = (2 * rate_power - 1) * np.log(root) - root**2
    else:  # ξ = sin²(angle), which is about root²/size
        top = np.pi / 2 * max(np.sqrt(size), 12)
        root, slope = _stretched(top)
        angle = np.pi / 2 * root / top
        signal = np.sin(angle) ** 2 * size / assumed
        noise = np.cos(angle) ** 2 * size / (size - assumed)
        log_weight = (2 * rate_power - 1) * np.log(np.sin(angle))
    log_weight += np.log(slope) + certain * np.log(signal)
    return Counts(signal, noise, log_weight, int(np.argmin(np.abs(signal - 1))))


def divergence(p_astro: Collection[float | None], rate_prior: str, free_counts: str) -> str | None:
    """A message if the integral over the number of signals diverges under these settings."""
    if rate_prior == "log_uniform" and free_counts != "none" and 1 not in p_astro:
        return (
            "no event has p_astro 1, so the rate may be 0, where `rate_prior: log_uniform` has "
            "infinite weight. Choose `jeffreys`, or give p_astro 1 to the events beyond doubt."
        )
    return None


def _stretched(top: float) -> tuple[FloatArray, FloatArray]:
    """Midpoints from 0 to `top` and their widths. They crowd towards 0, where a prior may peak."""
    even = np.arange(top - STEP / 2, LOWEST, -STEP)[::-1]
    return np.logaddexp(0, even), STEP * expit(even)
