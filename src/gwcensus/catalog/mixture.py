"""Gaussian mixtures, with a fit to weighted points and evenly spread draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gwcensus.sources.samples import FloatArray
from gwcensus.sources.sobol import sobol

ITERATIONS = 200
RIDGE = 1e-4
"""This share of the data's variance is added to each component's, so that none can collapse."""


@dataclass(frozen=True)
class Mixture:
    """The density Σ_k shares[k]·N(means[k], factors[k]·factors[k]ᵀ).

    The factors are lower triangular.
    """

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

    def _log_terms(self, points: FloatArray) -> FloatArray:
        """ln(share·density) of each component (rows) at each point (columns)."""
        whitened = np.linalg.inv(self.factors) @ (points.T - self.means[:, :, None])
        heights = self.shares / np.linalg.det(self.factors * np.sqrt(2 * np.pi))
        with np.errstate(divide="ignore"):  # a share may be zero
            return np.log(heights)[:, None] - (whitened**2).sum(axis=1) / 2

    def _memberships(self, points: FloatArray) -> FloatArray:
        """The probability that each point came from each component, with a row per component."""
        logs = self._log_terms(points)
        odds = np.exp(logs - logs.max(axis=0))
        return odds / odds.sum(axis=0)

    def log_density(self, points: FloatArray) -> FloatArray:
        """The logarithm of the mixture's density at each row of `points`."""
        return np.logaddexp.reduce(self._log_terms(points)) - np.log(self.shares.sum())

    def times(self, slope: FloatArray, precision: FloatArray) -> Self:
        """This mixture times exp(Σ slope·x - precision·x²/2), normalised again."""
        old = np.linalg.inv(self.factors @ self.factors.mT)
        covariances = np.linalg.inv(old + np.diag(precision))
        pull = np.einsum("kij,kj->ki", old, self.means)
        means = np.einsum("kij,kj->ki", covariances, pull + slope)
        logs = ((pull + slope) * means - pull * self.means).sum(axis=1)
        logs += np.linalg.slogdet(covariances @ old).logabsdet
        shares = self.shares * np.exp((logs - logs.max()) / 2)
        return type(self)(shares / shares.sum(), means, np.linalg.cholesky(covariances))

    def blend(self, other: Self, share: float) -> Self:
        """The mixture of this one and another, which gets this `share`."""
        shares = [(1 - share) * self.shares / self.shares.sum(), share * other.shares]
        means, factors = [self.means, other.means], [self.factors, other.factors]
        return type(self)(*map(np.concatenate, (shares, means, factors)))

    def draw(self, count: int, seed: int, order: Sequence[int] = ()) -> FloatArray:
        """Rows that each follow the mixture, and together cover it more evenly than chance.

        They are scrambled Sobol points, whose first dimension chooses the component. The earlier
        a coordinate comes in `order`, the more evenly it is covered.
        """
        from scipy.special import ndtri  # slow to import, and released samples do not need it

        u = sobol(np.arange(count), self.means.shape[1] + 1, seed)
        edges = np.cumsum(self.shares) / self.shares.sum()
        component, normal = np.searchsorted(edges[:-1], u[0]), ndtri(u[1:].T)
        axes = np.array(order or range(self.means.shape[1]))
        covariances = (self.factors @ self.factors.mT)[:, axes[:, None], axes]
        factors = np.linalg.cholesky(covariances)[:, np.argsort(axes)]
        return self.means[component] + np.einsum("nij,nj->ni", factors[component], normal)
