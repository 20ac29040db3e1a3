"""The proposal of importance sampling: a mixture of Student t distributions.

It lives in the probit of the unit cube, where the prior is a unit normal and has no faces.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import gammaln

from gwcensus.sources.samples import FloatArray, effective_count

FREEDOM = 14
"""The degrees of freedom of each part, which give it heavier tails than the posterior's."""
BROAD, BROAD_SCALE = 0.03, 1.5
"""The share of draws from one broad part that covers all the others, and its relative width."""


def _quadratic(points: FloatArray) -> FloatArray:
    """The products of all pairs of (1, x), one in each row. Any normal's ln p is linear in them."""
    rows = np.vstack([np.ones(len(points)), points.T])
    return np.concatenate([rows[i] * rows[i:] for i in range(len(rows))])


@dataclass(frozen=True)
class Mixture:
    """Each part's share, centre and covariance-like scale matrix."""

    shares: FloatArray
    means: FloatArray
    scales: FloatArray

    @classmethod
    def fit(
        cls,
        points: FloatArray,
        weights: FloatArray,
        parts: int,
        iterations: int,
        rng: np.random.Generator,
    ) -> Self:
        """Fit normals to weighted points by expectation-maximisation, and add a broad part."""
        weights, size = weights / weights.sum(), points.shape[1]
        centre = weights @ points
        whole = np.atleast_2d(np.cov(points.T, aweights=weights)) + 1e-12 * np.eye(size)
        root = np.linalg.cholesky(whole)
        white = (points - centre) @ np.linalg.inv(root).T
        features, pairs = _quadratic(white), np.triu_indices(size + 1)
        belonging, count = _clusters(white, weights, parts, rng), effective_count(weights)
        for _ in range(iterations):
            moments = np.zeros((len(belonging), size + 1, size + 1))
            moments[:, *pairs] = moments[:, *pairs[::-1]] = (belonging * weights) @ features.T
            moments = moments[moments[:, 0, 0] * count > 1]
            shares = moments[:, 0, 0]
            means = moments[:, 0, 1:] / shares[:, None]
            scales = moments[:, 1:, 1:] / shares[:, None, None] - means[:, None] * means[..., None]
            # A part that rests on few points borrows from the others, as if it had `size` more.
            pull = (size / (size + count * shares))[:, None, None]
            scales = (
                (1 - pull) * scales + pull * np.average(scales, 0, shares) + 1e-9 * np.eye(size)
            )
            logs = -0.5 * _coefficients(means, scales) @ features
            logs += (np.log(shares) - 0.5 * np.linalg.slogdet(scales)[1])[:, None]
            belonging = np.exp(logs - logs.max(axis=0))
            belonging /= belonging.sum(axis=0)
        return cls(
            np.append((1 - BROAD) * shares / shares.sum(), BROAD),
            np.vstack([centre + means @ root.T, centre]),
            np.vstack([root @ scales @ root.T, [BROAD_SCALE**2 * whole]]),
        )

    @classmethod
    def average(cls, mixtures: Sequence[Self]) -> Self:
        """All the parts of several mixtures. Each covers holes that chance left in the others."""
        return cls(
            np.concatenate([each.shares for each in mixtures]) / len(mixtures),
            np.concatenate([each.means for each in mixtures]),
            np.concatenate([each.scales for each in mixtures]),
        )

    @cached_property
    def _forms(self) -> tuple[Any, FloatArray, FloatArray]:
        """Each part's Cholesky factor, its `_coefficients`, and the logarithm of its peak."""
        size, roots = self.means.shape[1], np.linalg.cholesky(self.scales)
        peaks = np.log(self.shares) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        peaks += gammaln((FREEDOM + size) / 2) - gammaln(FREEDOM / 2)
        peaks -= size / 2 * np.log(FREEDOM / 2)
        return roots, _coefficients(self.means - self.means[-1], self.scales), peaks

    def draw(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Independent draws, in order of their part."""
        points = rng.standard_normal((count, self.means.shape[1]))
        points *= np.sqrt(FREEDOM / rng.chisquare(FREEDOM, (count, 1)))
        groups = np.split(points, np.cumsum(rng.multinomial(count, self.shares))[:-1])
        parts = zip(groups, self.means, self._forms[0], strict=True)
        return np.vstack([mean + group @ root.T for group, mean, root in parts])

    def log_density(self, points: FloatArray) -> FloatArray:
        """ln of the density at each point, over that of the unit normal."""
        _, coefficients, peaks = self._forms
        logs = np.log(1 + coefficients @ _quadratic(points - self.means[-1]) / FREEDOM)
        logs = peaks[:, None] - (FREEDOM + points.shape[1]) / 2 * logs
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0)) + (points**2).sum(axis=1) / 2


def _coefficients(means: FloatArray, scales: FloatArray) -> FloatArray:
    """For each part, the factors on `_quadratic` that give the squared Mahalanobis distance."""
    size = means.shape[1]
    shift = np.concatenate([-means[..., None], np.tile(np.eye(size), (len(means), 1, 1))], axis=2)
    forms = shift.swapaxes(1, 2) @ np.linalg.inv(scales) @ shift
    return (forms * (2 - np.eye(size + 1)))[:, *np.triu_indices(size + 1)]


def _clusters(
    points: FloatArray, weights: FloatArray, parts: int, rng: np.random.Generator
) -> FloatArray:
    """Give each point to the nearest of some seeds, which are drawn far apart (k-means++)."""
    distances, chances = np.empty((parts, len(points))), weights
    for i in range(parts):
        seed = points[rng.choice(len(points), p=chances / chances.sum())]
        distances[i] = ((points - seed) ** 2).sum(axis=1)
        chances = weights * (distances[: i + 1].min(axis=0) + 1e-12)
    return np.eye(parts)[:, distances.argmin(axis=0)]
