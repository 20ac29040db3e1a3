"""The coefficients, lowest power first, from which the kernel makes elementary functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from scipy.special import erfcx, exprel


def _fit(function: Callable[[Any], Any], degree: int, low: float, high: float) -> list[float]:
    fit = Chebyshev.interpolate(function, degree, domain=[low, high])
    # Rounded, so that the last bits of a linear-algebra library cannot change the kernel.
    return [round(float(c), 9) for c in fit.convert(kind=Polynomial).coef]


LN2 = float(np.log(2))
EXP2 = _fit(lambda f: LN2 * exprel(LN2 * f), 3, -0.5, 0.5)  # (2^f - 1)/f
LOG = _fit(lambda f: np.log1p(f) / f, 7, np.sqrt(0.5) - 1, np.sqrt(2) - 1)  # ln(1 + f)/f
ERFC = _fit(lambda t: erfcx(2 / t - 2) / t, 9, 0.15, 1)  # erfc(x)·exp(x²)/t at t = 2/(2 + x)

ERFC_RANGE = 0.06, 1.0
"""The range of t in double precision, in which erfc underflows before x = 31."""
ERFC_DOUBLE: list[float] = chebyshev.cheb2poly(
    Chebyshev.interpolate(lambda t: erfcx(2 / t - 2) / t, 20, domain=ERFC_RANGE).coef
).tolist()
"""The same function as `ERFC`, in powers of a variable that runs from -1 to 1 over that range."""
