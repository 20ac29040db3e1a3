"""What can be learned of a population by probing it, before any data is read."""

from collections.abc import Iterator, Sequence

import numpy as np

from gwcensus.errors import InputError
from gwcensus.population.model import Model
from gwcensus.population.population import Point, Population, factor
from gwcensus.population.prior import Prior
from gwcensus.population.samples import SPINS, Columns, FloatArray, with_derived

LIGHTEST, HEAVIEST = 0.5, 1000.0
"""The masses that a population may reach, in solar masses."""
TOLERANCE = 0.03
"""On the integral of a user's model; about what the grids here can resolve."""

SPIN_RANGES = dict(zip(SPINS, [(0, 1), (0, 1), (-1, 1), (-1, 1)], strict=True))


def midpoints(low: float, high: float, count: int) -> FloatArray:
    return low + (high - low) * (np.arange(count) + 0.5) / count


def lattice(count: int, dimensions: int) -> FloatArray:
    """Evenly spread points of the unit cube: multiples of the generalised golden ratio's powers."""
    ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
    return (0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1.0, dimensions + 1))) % 1


def probes(prior: Prior, count: int, edges: float) -> list[Point]:
    """Points of the prior, with about the share `edges` of their parameters pushed to a bound."""
    rng = np.random.default_rng(0)
    cubes, _ = prior.draw(count, rng)
    for axis in range(cubes.shape[1]):
        moved = cubes.copy()
        moved[:, axis] = rng.choice([1e-9, 1 - 1e-9], count)
        accept = (rng.random(count) < edges) & prior.keeps(prior.transform(moved))
        cubes[accept] = moved[accept]
    return [prior.point(values) for values in prior.transform(cubes)]


def mass_reach(prior: Prior, points: Sequence[Point] = ()) -> tuple[float, float]:
    """The lowest m2 and highest m1 that any of these populations holds, or any of the prior's."""
    # Equal masses find the edges of most models, and a lattice those of the rest.
    u = np.vstack([np.column_stack([midpoints(0, 1, 1000), np.ones(1000)]), lattice(3000, 2)])
    mass_1, mass_ratio = LIGHTEST * (HEAVIEST / LIGHTEST) ** u[:, 0], 0.999 * u[:, 1]
    columns = with_derived({"mass_1": mass_1, "mass_ratio": mass_ratio})
    held, model = np.zeros(len(mass_1), bool), prior.population.mass
    for point in points or probes(prior, 32 if prior.names else 1, edges=0.7):
        for z in (0, 1, 2) if "redshift" in model.coordinates else (0,):
            held |= factor(model, columns | {"redshift": z + 0 * mass_1}, point) > 0
    if not held.any():
        raise InputError(
            f"the mass model is zero between {LIGHTEST} and {HEAVIEST:g} solar masses."
        )
    return float(columns["mass_2"][held].min()), float(mass_1[held].max())


def check_reach(reach: tuple[float, float], known: Sequence[float] | None) -> None:
    """Refuse a population with masses that the injections are known not to cover."""
    if known and (reach[0] < known[0] or reach[1] > known[1]):
        raise InputError(
            f"the population holds masses from {reach[0]:.3g} to {reach[1]:.3g}, but the "
            f"injections only from {known[0]:g} to {known[1]:g}; narrow it, or widen the selection."
        )


def check_user_models(prior: Prior) -> None:
    """Refuse a model of the user's that is negative, not finite, or not normalised."""
    population = prior.population
    for kind, model in vars(population).items():
        if model.is_built_in:
            continue
        for point in probes(prior, 8 if prior.names else 1, edges=0):
            for columns, cell in _grids(kind, prior):
                if fault := _fault(kind, population, columns, cell, point):
                    at = ", ".join(f"{name} = {point[name]:.4g}" for name in model.parameters)
                    raise InputError(f"the {kind} model '{model.name}' {fault} (at {at}).")


def _grids(kind: str, prior: Prior) -> Iterator[tuple[Columns, FloatArray]]:
    """Sources and weights whose weighted sum of the model should be 1."""
    if kind == "redshift":
        yield {"redshift": np.linspace(0, 2, 50)}, np.eye(50)[0]
    elif kind == "mass":
        low, high = np.log(mass_reach(prior)) + np.array([-0.2, 0.1])
        u = lattice(100_000, 2)
        mass_1 = np.exp(low + (high - low) * u[:, 0])
        span = 1 - np.exp(low) / mass_1
        for z in (0.0, 1.0) if "redshift" in prior.population.mass.coordinates else (0.0,):
            columns = {"mass_1": mass_1, "mass_ratio": 1 - span * u[:, 1], "redshift": z + 0 * span}
            yield with_derived(columns), mass_1 * span * (high - low) / len(u)
    else:
        u, model = lattice(50_000, 4), prior.population.spin
        for given in ((10.0, 0.9, 0.1), (40.0, 0.4, 0.8)):
            columns = {
                n: np.full(len(u), x)
                for n, x in zip(("mass_1", "mass_ratio", "redshift"), given, strict=True)
            }
            yield _spin_grid(model, columns, u)


def _spin_grid(model: Model, columns: Columns, u: FloatArray) -> tuple[Columns, FloatArray]:
    spins = {
        n: low + (high - low) * u[:, i] for i, (n, (low, high)) in enumerate(SPIN_RANGES.items())
    }
    columns = with_derived(columns | spins)
    if model.is_of_chi_eff:
        return columns | {"chi_eff": midpoints(-1, 1, len(u))}, np.full(len(u), 2 / len(u))
    volume = 2 ** len({"cos_tilt_1", "cos_tilt_2"} & set(model.coordinates))
    return columns, np.full(len(u), volume / len(u))


def _fault(
    kind: str, population: Population, columns: Columns, cell: FloatArray, point: Point
) -> str | None:
    values = np.asarray(factor(getattr(population, kind), columns, point))
    if values.shape not in ((), cell.shape) or values.dtype.kind not in "fiub":
        return "must return one number for each source"
    if not np.isfinite(values).all():
        return "is infinite or NaN for some sources; guard them with np.where"
    if (values < 0).any():
        return "is negative for some sources; a density cannot be"
    total = float(np.sum(values * cell))
    if abs(total - 1) <= (1e-6 if kind == "redshift" else TOLERANCE):
        return None
    if kind == "redshift":
        return f"is {total:.3g} at z = 0; return R(z)/R(0)"
    over = "mass_1 and mass_ratio" if kind == "mass" else "the spins that it names"
    return f"integrates to {total:.3g} over {over}, not to 1; divide by its integral"
