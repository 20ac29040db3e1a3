"""Random expressions, compiled, against numpy."""

import numpy as np
import pytest
from scipy import special
from toy import SIMPLE, cloud, prior_of

from gwcensus.compiler.sums import Sums
from gwcensus.population import shapes

PRIOR = prior_of({"alpha": {"uniform": [-2, 5]}, "mmin": 4, "mmax": 70, "lamb": 0}, **SIMPLE)
SETS = [cloud(np.random.default_rng(m), m, size) for m, size in [(8, 50), (20, 300), (45, 7)]]
NAMES = {"np": np, "special": special, **vars(shapes)}
_UNARY = [
    "np.exp({})", "np.expm1({})", "np.log({})", "np.log(np.abs({}))", "np.log1p(({})**2)",
    "np.sqrt({})", "np.abs({})", "(-{})", "({})**2", "({})**-3", "np.abs({})**0.7", "np.tanh({})",
    "np.sin({})", "special.erfc({})", "special.ndtr({})", "special.expit({})", "np.exp(-({})**2)",
]  # fmt: skip
_BINARY = [
    "({} + {})", "({} - {})", "({} * {})", "({} / {})", "np.abs({})**({})", "np.power({}, {})",
    "np.minimum({}, {})", "np.maximum({}, {})", "np.logaddexp({}, {})",
]  # fmt: skip
_SHAPES = [
    "power_law(m, {s}, 5 + b, 60)", "power_law(m * q, {s}, 3 + b / 2, m)", "taper(m, 4 + b, {s})",
    "power_law(q, {s}, 0, 1)", "normal(m, 30 + {s}, 1 + b**2, 3, 100)", "normal(q, {x}, 0.3, 0, 1)",
    "normal({x}, {s}, {s}, -9, np.inf)", "beta_density(q, 0.6, 0.01 * {s}, 1)",
    "tapered_power_law(m, {s}, 4, 2 + b, 50 + a)", "tapered_power_law(m * q, a, 3, {s}, m)",
]  # fmt: skip


def _number(rng, depth, leaves):
    """Any value at all, which may well be negative, huge or NaN."""
    kind = rng.choice(4, p=[0.15, 0.3, 0.45, 0.1]) if depth else 0
    if kind == 0:
        return rng.choice(leaves)
    parts = [_number(rng, depth - 1, leaves) for _ in range(kind)]
    if kind == 3:
        return f"np.where({_test(rng, parts[0], leaves)}, {parts[1]}, {parts[2]})"
    return rng.choice(_UNARY if kind == 1 else _BINARY).format(*parts)


def _test(rng, value, leaves):
    test = f"({value} {rng.choice(['<', '>=', '!='], p=[0.45, 0.45, 0.1])} {rng.choice(leaves)})"
    first, second = rng.choice(leaves, 2)
    joined = f"({test} & ({first} < 9 * b))", f"({test} | ({second} > a))"
    return rng.choice([test, f"~{test}", *joined])


def density(rng, depth=3):
    """The source of an expression in the columns m and q and the parameters a and b."""
    scalars = ["a", "b", "np.float64(2)", "np.float64(0.3)"]
    leaves = [*scalars, "m", "q", "q", "(a * q)"]
    kind = rng.choice(9) if depth else rng.choice(3)
    if kind < 2:
        scalar = _number(rng, 1, scalars)
        return rng.choice(_SHAPES).format(s=scalar, x=_number(rng, 2, leaves))
    if kind == 2:
        return rng.choice(["np.abs({})", "np.exp({})", "{}"]).format(_number(rng, 3, leaves))
    first, second = density(rng, depth - 1), density(rng, depth - 1)
    test = _test(rng, _number(rng, 1, leaves), leaves)
    nodes = _number(rng, 2, [*scalars, "x"])
    return [
        f"({first} * {second})",
        f"({_number(rng, 1, scalars)} * {first} + {second})",
        f"np.where({test}, {first}, {rng.choice([second, '0'])})",
        f"({first} * {test})",
        f"({first} / integrate(lambda x: x**a + np.abs({nodes}), 1, 3 + b))",
        rng.choice(_BINARY[:4]).format(first, second),
    ][kind - 3]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_expression_gives_numpys_sums_or_nan_where_it_is_no_density(seed):
    rng = np.random.default_rng(seed)
    source = density(rng)

    def function(columns, point):
        given = {"m": columns["mass_1"], "q": columns["mass_ratio"]}
        with np.errstate(all="ignore"):
            value = eval(source, NAMES | given | {"a": point["alpha"], "b": point["beta"]})
        return value + 0.0

    sums = Sums(SETS, PRIOR, function)
    for a, b in rng.uniform([-2, -1], [5, 5], (8, 2)) * rng.choice([1, 1, 8], (8, 1)):
        for found, held in zip(sums(np.array([a, b])), sums.sets, strict=True):
            w = held.weight * function(held.columns, {"alpha": a, "beta": b})
            if not (np.isfinite(w) & (w >= 0)).all():
                assert np.isnan(found).all(), (source, a, b)
            elif w.sum() < 1e150:  # Beyond that, the squares overflow.
                expected = pytest.approx([w.sum(), w @ w], rel=1e-3, abs=1e-290)
                assert found == expected, (source, a, b)
