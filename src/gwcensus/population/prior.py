"""The hyper-prior, as a map from the unit cube that compiled code can follow."""

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ValidationError
from scipy.special import betainc, ndtr

from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.calibration import Calibration
from gwcensus.config.messages import explain
from gwcensus.config.priors import Distribution, parse_priors
from gwcensus.errors import InputError, suggest
from gwcensus.population.model import SOURCE_ARGUMENTS
from gwcensus.population.population import Point, Population
from gwcensus.population.shapes import Value
from gwcensus.sources.samples import FloatArray

_STEPS = np.linspace(0, 1, 8193)
_ENDS = np.array([0.0, 1.0])

Bound = dict[str, float]
"""A linear function of other parameters; the key "" holds the constant."""


class Axis(NamedTuple):
    """One free parameter: low + (high - low)·x, where x has the tabulated distribution."""

    low: Bound
    high: Bound
    x: FloatArray = _ENDS
    cdf: FloatArray = _ENDS


def _axes(names: Sequence[str], prior: Distribution) -> list[Axis]:
    """The axes of the parameters that share one distribution, which is usually a single one."""

    def bound(value: float | str) -> Bound:
        return {value: 1.0} if isinstance(value, str) else {"": value}

    if prior.uniform:
        return [Axis(*map(bound, prior.uniform))]  # type: ignore[arg-type]
    if prior.log_uniform:
        low, high = prior.log_uniform
        x = np.expm1(_STEPS * np.log(high / low)) / (high / low - 1)
        return [Axis(bound(low), bound(high), x, _STEPS)]
    if prior.truncated_normal:
        mean, sd, low, high = prior.truncated_normal
        centre = np.clip(mean, low, high)
        low, high = max(low, centre - 8 * sd), min(high, centre + 8 * sd)
        side = 1 if mean > low else -1  # the nearer tail keeps its precision
        cdf = ndtr(side * (low + (high - low) * _STEPS - mean) / sd)
        return [Axis(bound(low), bound(high), _STEPS, (cdf - cdf[0]) / (cdf[-1] - cdf[0]))]
    # Dirichlet, by stick-breaking: each share is a Beta fraction of what the earlier ones left.
    counts, x = prior.dirichlet or (), np.sin(np.pi / 2 * _STEPS) ** 2
    return [
        Axis({}, {"": 1.0} | dict.fromkeys(names[:i], -1.0), x, betainc(c, sum(counts[i + 1 :]), x))
        for i, c in enumerate(counts[:-1])
    ]


def _names(key: str) -> list[str]:
    return [name.strip() for name in key.split(",")]


def check_names(names: Sequence[str], population: Population) -> None:
    """Refuse any name that no model of the population has."""
    problems = []
    for name in names:
        if name.startswith("sigma_chi") and name not in population.parameters:
            problems.append(
                f"'{name}' is ambiguous: LVK files use it for a variance. Write 'var_chi' for the "
                "variance of Beta spin magnitudes, or 'sd_chi' for the width of normal ones."
            )
        elif name not in population.parameters:
            problems.append(
                f"no chosen model has a parameter '{name}'. {suggest(name, population.parameters)}"
            )
    if problems:
        raise InputError(*problems)


@dataclass(frozen=True)
class Prior:
    """A population's models, together with a prior or a fixed value for each hyper-parameter."""

    population: Population
    settings: dict[str, float | Distribution]
    """Every prior in force, the models' defaults included."""
    fixed: dict[str, float]
    axes: dict[str, Axis]
    """The free parameters, each after those that its bounds name."""
    orderings: tuple[tuple[str, ...], ...]
    """Chains of parameters that must increase."""

    @classmethod
    def build(
        cls, population: Population, priors: Mapping[str, Any], orderings: Sequence[str] = ()
    ) -> Self:
        """Lay the given priors over the models' defaults."""
        chains = tuple(tuple(name.strip() for name in text.split("<")) for text in orderings)
        given = [name for key in priors for name in _names(key)]
        defaults = population.default_priors.items()
        kept = {key: prior for key, prior in defaults if set(given).isdisjoint(_names(key))}
        try:
            settings = parse_priors({**kept, **priors})
        except ValidationError as error:
            raise InputError(*explain(error, Distribution, "a model's default priors")) from None
        fixed = {key: prior for key, prior in settings.items() if isinstance(prior, float)}
        axes: dict[str, Axis] = {}
        for key, prior in settings.items():
            if isinstance(prior, Distribution):
                axes.update(zip(_names(key), _axes(_names(key), prior), strict=True))
        needs = {name: [n for n in {**a.low, **a.high} if n] for name, a in axes.items()}
        if any(name[0].isdigit() for chain in chains for name in chain):
            raise InputError(
                "`constraints` order parameters; put a bound in the parameter's prior."
            )
        check_names(
            [*given, *(n for names in (*chains, *needs.values()) for n in names)], population
        )
        if twice := sorted({name for name in given if given.count(name) > 1}):
            raise InputError(f"{', '.join(twice)} has more than one prior. Keep one.")
        if missing := [name for name in population.parameters if name not in {*fixed, *axes}]:
            raise InputError(
                f"{', '.join(missing)} has no prior. Give it one under `priors`, unless it is a "
                f"source's property; a model can take only {', '.join(SOURCE_ARGUMENTS)}."
            )
        for name, (low, high) in (d for model in population.models for d in model.domains.items()):
            if not low <= fixed.get(name, low) <= high:
                raise InputError(
                    f"{name} is fixed at {fixed[name]:g}, where the model is no density."
                )
        return cls(population, settings, fixed, _in_order(axes, needs, population), chains)

    @classmethod
    def of(cls, settings: AnalysisSettings | Calibration) -> Self:
        """The prior that an analysis's or a calibration's settings describe."""
        population = Population.choose(settings.population)
        return cls.build(population, settings.priors, settings.constraints)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The free parameters, in the order of every row of values."""
        return tuple(self.axes)

    def point(self, values: Any) -> dict[str, Value]:
        """Λ from the free parameters' values, in the order of `names`."""
        return {**self.fixed, **dict(zip(self.names, values, strict=True))}

    def allows(self, point: Point) -> Value:
        """Whether the point meets the models' constraints and the orderings."""
        allowed = self.population.allows(point)
        for axis in self.axes.values():
            if any({**axis.low, **axis.high}):  # bounds that name parameters may cross
                low, high = (sum(c * point.get(n, 1.0) for n, c in b.items()) for b in axis[:2])
                allowed = allowed & (low <= high)
        for chain in self.orderings:
            for smaller, larger in pairwise(chain):
                allowed = allowed & (point[smaller] < point[larger])
        return allowed

    def bounds(self) -> FloatArray:
        """B, such that parameter i runs from B[i, 0]·(Λ, 1) to B[i, 1]·(Λ, 1)."""
        matrix = np.zeros((len(self.axes), 2, len(self.axes) + 1))
        for i, axis in enumerate(self.axes.values()):
            for side, bound in enumerate((axis.low, axis.high)):
                for name, coefficient in bound.items():
                    column = self.names.index(name) if name in self.axes else -1
                    matrix[i, side, column] += coefficient * self.fixed.get(name, 1.0)
        return matrix

    def transform(self, cube: FloatArray) -> FloatArray:
        """Rows of free parameters from rows of the unit cube, before any constraint."""
        values = np.ones((len(cube), len(self.axes) + 1))
        for i, (axis, bounds) in enumerate(zip(self.axes.values(), self._bounds, strict=True)):
            low, high = bounds @ values.T
            values[:, i] = low + (high - low) * np.interp(cube[:, i], axis.cdf, axis.x)
        return values[:, :-1].copy()

    def invert(self, values: FloatArray) -> FloatArray:
        """Rows of the unit cube from rows of free parameters: the inverse of `transform`."""
        low, high = self._limits(values)
        shares = ((values - low) / (high - low)).T
        return np.column_stack(
            [np.interp(x, a.x, a.cdf) for x, a in zip(shares, self.axes.values(), strict=True)]
        )

    @np.errstate(all="ignore")
    def log_density(self, values: FloatArray) -> FloatArray:
        """ln of the density that `transform` gives each row, or -inf where it is not allowed."""
        low, high = self._limits(values)
        shares = (values - low) / (high - low)
        total = -np.log(high - low).sum(axis=1)
        for x, axis in zip(shares.T, self.axes.values(), strict=True):
            cell = np.searchsorted(axis.x[1:-1], x)
            total += np.log(
                (axis.cdf[cell + 1] - axis.cdf[cell]) / (axis.x[cell + 1] - axis.x[cell])
            )
        inside = ((low <= values) & (values <= high) & (low < high)).all(axis=1)
        return np.where(inside & self.keeps(values), total, -np.inf)

    def _limits(self, values: FloatArray) -> FloatArray:
        """The lower and the upper bound of every parameter in every row."""
        return np.column_stack([values, np.ones(len(values))]) @ self._bounds.transpose(1, 2, 0)

    @cached_property
    def _bounds(self) -> FloatArray:
        return self.bounds()

    @cached_property
    def box(self) -> tuple[FloatArray, FloatArray]:
        """The least and greatest value of each free parameter."""
        flips = np.eye(len(self.axes))
        corners = self.transform(np.vstack([flips, 1 - flips, 0 * flips, 1 + 0 * flips]))
        return corners.min(axis=0), corners.max(axis=0)

    def evolutions(self, redshifts: FloatArray, values: FloatArray) -> FloatArray:
        """R(z)/R(0) at these redshifts, for each row of free parameters."""
        if self.population.redshift.is_built_in:  # a user's model may not broadcast
            curves = self.population.evolution(redshifts, self.point(values.T[..., None]))
            return np.broadcast_to(curves, (len(values), len(redshifts)))
        # Rows that differ only in other parameters share a curve.
        own = np.isin(self.names, self.population.redshift.parameters)
        _, first, inverse = np.unique(values * own, return_index=True, return_inverse=True, axis=0)
        each = [self.population.evolution(redshifts, self.point(row)) for row in values[first]]
        return np.array(each)[inverse]

    def keeps(self, values: FloatArray) -> Any:
        """Which rows of free parameters meet the constraints."""
        return np.broadcast_to(self.allows(self.point(values.T)), len(values))

    def share_kept(self, rng: np.random.Generator, draws: int = 100_000) -> float:
        """The share of the unit cube that meets the constraints, estimated from random draws."""
        return float(self.keeps(self.transform(rng.random((draws, len(self.axes))))).mean())

    def draw(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Points of the unit cube that meet the constraints."""
        kept, tried = np.empty((0, len(self.axes))), 0
        while len(kept) < count:
            if tried >= 1e6 and len(kept) < 1e-4 * tried:
                raise InputError(
                    "the constraints reject nearly all of the prior. Narrow the priors to where "
                    "they hold. Besides any `constraints`, mmin must lie below mmax, and Beta "
                    "spins need var_chi below about mu_chi²."
                )
            cube = rng.random((max(count, 500, tried), len(self.axes)))
            kept = np.vstack([kept, cube[self.keeps(self.transform(cube))]])
            tried += len(cube)
        return kept[:count]


def _in_order(
    axes: dict[str, Axis], needs: dict[str, list[str]], population: Population
) -> dict[str, Axis]:
    """The axes in the models' order, but each after the parameters that its bounds name."""
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        raise InputError(
            f"the priors of {' and '.join(error.args[1][1:])} bound each other."
        ) from None
    ordered: dict[str, Axis] = {}

    def add(name: str) -> None:
        if name in axes:
            for other in needs[name]:
                add(other)
            ordered.setdefault(name, axes[name])

    for name in population.parameters:
        add(name)
    return ordered
