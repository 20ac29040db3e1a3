"""The pieces from which models are built, for the built-in ones and for yours.

Each is plain numpy, so it evaluates arrays directly and also compiles into the likelihood.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre, polynomial
from scipy.special import erfc, gammaln

Value = Any
"""A number, an array, or the compiler's stand-in for either."""

_TINY = 1e-30  # a normal with less than this inside its range fades out, and is never 0/0


def _within(x: Value, low: Value, high: Value, density: Value) -> Value:
    return np.where((x >= low) & (x <= high), density, 0)


def _power_integral(index: Value, ratio: Value) -> tuple[Value, Value]:
    """g and A, with ∫ x^index dx = ratio^g·A from 1 to `ratio`, exact through index = -1.

    A is small, and the power can cancel against the density's before single precision overflows.
    """
    k = np.maximum(np.abs(index + 1), 1e-9)
    return np.maximum(index + 1, 0), np.expm1(-k * np.log(ratio)) / -k


def power_law(x: Value, index: Value, low: Value, high: Value) -> Value:
    """p(x) ∝ x^index on [low, high]."""
    growth, area = _power_integral(index, high / low)
    return _within(x, low, high, (x / low) ** index * (high / low) ** -growth / (low * area))


def normal(x: Value, mean: Value, sd: Value, low: Value, high: Value) -> Value:
    """A normal density cut to [low, high] and normalised there."""
    # Measured from the nearer tail, which keeps its precision when the mean is outside.
    offset, half = np.abs(mean - (low + high) / 2), (high - low) / 2
    width = np.sqrt(2) * sd
    kept = np.maximum(erfc((offset - half) / width) - erfc((offset + half) / width), _TINY) / 2
    return _within(
        x, low, high, np.exp(-(((x - mean) / width) ** 2)) / (np.sqrt(np.pi) * width * kept)
    )


def beta_shapes(mean: Value, variance: Value, high: Value) -> tuple[Value, Value]:
    """The α and β of a Beta variable on [0, high] with this mean and variance."""
    total = mean * (high - mean) / variance - 1
    return total * mean / high, total * (1 - mean / high)


def beta_density(x: Value, mean: Value, variance: Value, high: Value) -> Value:
    """A Beta density on [0, high], given the mean and variance of x itself."""
    a, b = beta_shapes(mean, variance, high)
    u = x / high
    ln_norm = gammaln(a + b) - gammaln(a) - gammaln(b)
    return np.where(
        x < high, np.exp(ln_norm + (a - 1) * np.log(u) + (b - 1) * np.log(1 - u)) / high, 0
    )


def _progress(m: Value, low: Value, width: Value) -> Value:
    return np.clip((m - low) / width, 1e-6, 1 - 1e-6)


def _depth(x: Value) -> Value:
    """1/x - 1/(1 - x), so that S = 1/(1 + exp(depth))."""
    return (1 - 2 * x) / (x * (1 - x))


def taper(m: Value, low: Value, width: Value) -> Value:
    """S(m): 0 below `low`, 1 above low + width, and between them 1/(1 + exp(1/x - 1/(1-x))),
    with x = (m - low)/width."""
    rising = 1 / (1 + np.exp(_depth(_progress(m, low, width))))
    return np.where(m >= low, np.where(m >= low + width, 1, rising), 0)


def _taper_ratio(t: Value, x: Value) -> Value:
    """S(t)/S(x) for t ≤ x, also where both underflow."""
    shift = np.maximum(_depth(x) - 20, 0)
    return (1 + np.exp(_depth(x) - shift)) / (1 + np.exp(_depth(t) - shift))


def _gauss(count: int) -> tuple[Any, Any]:
    nodes, weights = legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


_NODES, _WEIGHTS = _gauss(32)


def integrate(function: Callable[[Value], Value], low: Value, high: Value) -> Value:
    """∫ function(x) dx for 0 < low ≤ high, by 32-point Gauss-Legendre quadrature in ln x.

    The function must be smooth in between, and may depend on hyper-parameters but not on a source.
    """
    if isinstance(low, int | float) and low <= 0:
        raise ValueError("`integrate` needs a range above 0; otherwise use np.sum over a grid")
    span = np.log(high / low)
    try:
        x = low * np.exp(span * _NODES)
        return span * np.sum(_WEIGHTS * x * function(x))
    except ValueError as error:  # numpy's words for sources that meet the nodes
        raise ValueError(f"nothing in `integrate` may depend on a source ({error})") from None


def _taper_rules(count: int = 14) -> tuple[list[tuple[Any, Any]], Any]:
    """Quadrature rules for ∫_0^x f(t)·S(t) dt / (x²·S(x)) at Chebyshev points x, and the matrix
    that turns values at those points into the coefficients of a polynomial in 2x - 1."""
    points = chebyshev.chebpts1(count)
    nodes, weights = _gauss(16)
    rules = []
    for x in (points + 1) / 2:
        start = 1 / (1 / x + 14)  # S is a millionth of S(x) there
        t = start + (x - start) * nodes
        rules.append((t, (x - start) * weights * _taper_ratio(t, x) / x**2))
    return rules, np.linalg.inv(polynomial.polyvander(points, count - 1))


_TAPER_RULES, _TO_COEFFICIENTS = _taper_rules()


def tapered_power_law(m: Value, index: Value, low: Value, width: Value, high: Value) -> Value:
    """p(m) ∝ m^index·S(m) up to `high`, which may differ from source to source; m ≤ high.

    The normalisation has a closed form above the taper. Inside, it is x²·S(x) times a smooth
    factor whose logarithm a polynomial follows to 2e-4.
    """
    top = low + width
    logs = [np.log(np.sum(w * ((low + width * t) / top) ** index)) for t, w in _TAPER_RULES]
    coefficients = [sum(c * y for c, y in zip(row, logs, strict=True)) for row in _TO_COEFFICIENTS]

    def ln_factor(x: Value) -> Value:
        u, total = 2 * x - 1, coefficients[-1]
        for coefficient in coefficients[-2::-1]:
            total = total * u + coefficient
        return total

    x = _progress(high, low, width)
    inside = _taper_ratio(_progress(m, low, width), x) * np.exp(-ln_factor(x)) / (width * x**2)
    # The area is divided by (high/top)^growth, which is 1/(1 - growth·above).
    growth, above = _power_integral(index, high / top)
    below = width * np.exp(ln_factor(1.0))
    area = below + above * (top - below * growth)
    shape = np.where(high >= top, taper(m, low, width) / area, inside * (high / top) ** growth)
    return np.where(m >= low, (m / top) ** index * (high / top) ** -growth * shape, 0)
