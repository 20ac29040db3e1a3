"""What every sampler returns."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gwcensus.files import write_arrays
from gwcensus.sources.samples import FloatArray

_ARRAYS = ("values", "trace", "sums")


@dataclass(frozen=True)
class Posterior:
    """Equally weighted samples of the free parameters, in random order. Some rows repeat."""

    names: tuple[str, ...]
    values: FloatArray
    log_evidence: float
    """The Bayes factor against the reference population, with the prior normalised after its
    constraints but before the variance cut."""
    log_evidence_error: float
    """The sampler's own error, which leaves out that of the Monte Carlo integrals."""
    diagnostics: dict[str, Any]
    """Plain data for summary.json. It must hold `method` and `effective_samples`."""
    trace: FloatArray
    """Rows of (ln X, ln L, posterior weight) in order of rising likelihood, where X is the share
    of the usable prior that has a higher one."""
    sums: FloatArray | None = None
    """Σw and Σw² of every integral at each row, as [row, set, 2], if the sampler has kept them."""

    def save(self, path: Path) -> None:
        arrays = {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}
        rest = {name: value for name, value in vars(self).items() if name not in _ARRAYS}
        write_arrays(path, arrays | {"rest": json.dumps(rest)})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            rest = json.loads(str(file["rest"]))
            arrays = {name: file[name] for name in _ARRAYS if name in file}
        return cls(tuple(rest.pop("names")), **arrays, **rest)


def resample(weights: FloatArray, count: int, offset: float) -> NDArray[np.intp]:
    """Choose rows in proportion to their weights, with as few repeats as can be.

    This is systematic resampling, which needs one uniform random number, `offset`.
    """
    edges = np.cumsum(weights)
    return np.searchsorted(edges, (np.arange(count) + offset) / count * edges[-1], side="right")


def normalised(log_weights: FloatArray) -> tuple[FloatArray, float]:
    """Weights that sum to 1, and the logarithm of their mean before they were scaled so."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    return weights / weights.sum(), float(top + np.log(weights.mean()))
