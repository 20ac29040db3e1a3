"""Gaussian mixtures: a weighted fit, and evenly spread draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gwcensus.sources.samples import FloatArray

ITERATIONS = 200
RIDGE = 1e-4
"""Added to each variance, in units of the data's own, so that no component can collapse."""


@dataclass(frozen=True)
class Mixture:
    """Σ_k shares[k]·N(means[k], factors[k]·factors[k]ᵀ), with lower-triangular factors."""

    shares: FloatArray
    means: FloatArray
    factors: FloatArray

    @classmethod
    def fit(cls, points: FloatArray, weights: FloatArray, components: int, seed: int) -> Self:
        """Maximise the weighted likelihood of the rows of `points` by expectation-maximisation."""
        weights = weights / weights.sum()
        covariance = np.cov(points.T, aweights=weights, bias=True)
        ridge = RIDGE * np.diag(np.diag(covariance))
        starts = np.random.default_rng(seed).choice(points, components, replace=False, p=weights)
        factors = np.array([np.linalg.cholesky(covariance + ridge)] * components)
        mixture = cls(np.full(components, 1 / components), starts, factors)
        for _ in range(ITERATIONS):
            claims = mixture._memberships(points) * weights
            shares = claims.sum(axis=1)
            means = claims @ points / shares[:, None]
            offsets = points - means[:, None]
            scatter = (offsets.mT * claims[:, None]) @ offsets / shares[:, None, None]
            mixture = cls(shares, means, np.linalg.cholesky(scatter + ridge))
        return mixture

    def _memberships(self, points: FloatArray) -> FloatArray:
        """P(component | point), with a row per component."""
        whitened = np.linalg.inv(self.factors) @ (points.T - self.means[:, :, None])
        heights = self.shares / np.linalg.det(self.factors)
        logs = np.log(heights)[:, None] - (whitened**2).sum(axis=1) / 2
        odds = np.exp(logs - logs.max(axis=0))
        return odds / odds.sum(axis=0)

    def draw(self, count: int, seed: int) -> FloatArray:
        """Rows that each follow the mixture, and together cover it more evenly than chance.

        Each component takes its share of a randomly shifted Kronecker sequence, k·√prime mod 1.
        """
        from scipy.special import ndtri  # slow to import, and released samples do not need it

        rng = np.random.default_rng(seed)
        steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][: self.means.shape[1]])
        normal = ndtri((rng.random(len(steps)) + np.outer(np.arange(count), steps)) % 1)
        edges = np.cumsum(self.shares) / self.shares.sum()
        component = np.searchsorted(edges[:-1], (np.arange(count) + rng.random()) / count)
        return self.means[component] + np.einsum("nij,nj->ni", self.factors[component], normal)
