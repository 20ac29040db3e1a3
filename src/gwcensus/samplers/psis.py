"""Pareto-smoothed importance sampling (Vehtari et al., arXiv:1507.02646)."""

import numpy as np
from scipy.special import exprel, softmax

from gwcensus.sources.samples import FloatArray

MAX_PARETO_K = 0.7
"""The highest Pareto k at which importance weights can be trusted."""


def fit_pareto(excess: FloatArray) -> tuple[float, float]:
    """Shape k and scale of a generalised Pareto distribution, from sorted positive values.

    This is Zhang and Stephens's posterior mean over a grid of θ = -k/scale.
    """
    n = len(excess)
    size = 30 + int(np.sqrt(n))
    quartile = excess[max(int(n / 4 + 0.5) - 1, 0)]
    thetas = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(thetas, excess)).mean(axis=1)
    theta = thetas @ softmax(n * (np.log(-thetas / shapes) - shapes - 1))
    shape = np.log1p(-theta * excess).mean()
    # A weak prior, worth ten values at k = 0.5, steadies short tails.
    return float((n * shape + 5) / (n + 10)), float(-shape / theta)


def smooth(weights: FloatArray) -> tuple[FloatArray, float]:
    """Normalised weights with their tail replaced by its fit, and the fit's Pareto k."""
    order = np.argsort(weights, kind="stable")
    cutoff = weights[order[-int(min(len(weights) / 5, 3 * np.sqrt(len(weights)))) - 1]]
    tail = order[weights[order] > cutoff * (1 + 1e-9)]
    weights, k = weights.copy(), 0.0  # weights that have no tail need no smoothing
    if len(tail) >= 5:
        k, scale = fit_pareto(weights[tail] - cutoff)
        depth = -np.log1p(-(np.arange(len(tail)) + 0.5) / len(tail))
        weights[tail] = np.minimum(cutoff + scale * depth * exprel(k * depth), weights.max())
    return weights / weights.sum(), k
