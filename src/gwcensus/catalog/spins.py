"""Spin magnitudes and tilts, from precessing, aligned or absent spins."""

import numpy as np

from gwcensus.catalog.checks import ROUNDING, is_fixed
from gwcensus.catalog.readers.names import accepted
from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns, FloatArray

SMALLEST_SPIN = 1e-12
"""This stands in for an aligned component of exactly 0, whose logarithm is needed."""


def read_spin(stored: Columns, body: int) -> Columns:
    """One body's spin as `a` and `cos_tilt`, or as `aligned` if it has no in-plane part."""
    a, cosine = stored.get(f"a_{body}"), stored.get(f"cos_tilt_{body}")
    x, y, z = (stored.get(f"spin_{body}{axis}") for axis in "xyz")
    in_plane = (x, y) if x is not None or y is not None else (stored.get(f"in_plane_{body}"),)
    if cosine is None and f"tilt_{body}" in stored:
        cosine = np.cos(stored[f"tilt_{body}"])
    if z is not None and (a is None or cosine is None):
        if a is None:
            a = np.sqrt(sum(part**2 for part in (*in_plane, z) if part is not None))
        if np.any((a > 1 + ROUNDING) | (np.abs(z) > a + ROUNDING)):
            raise InputError(f"the components of spin {body} are impossible; repair the file.")
        cosine = np.divide(z, a, out=np.ones_like(a), where=a > 0).clip(-1, 1)
    if a is not None and cosine is not None:
        if np.all(a * (1 - np.abs(cosine)) < ROUNDING) and not is_fixed(a):
            return {"aligned": a * cosine}
        return {"a": a, "cos_tilt": cosine if a.any() else np.ones_like(a)}
    return {key: part for key, part in (("a", a), ("cos_tilt", cosine)) if part is not None}


def complete(aligned: FloatArray, limit: float, rng: np.random.Generator) -> Columns:
    """Draw `a` and `cos_tilt` given s = a·cos t, under an isotropic prior flat in a ≤ limit.

    That conditional density is ∝ 1/a, so a = limit·(|s|/limit)^u with u uniform on (0, 1).
    """
    size = np.abs(aligned).clip(SMALLEST_SPIN, limit)
    a = limit * (size / limit) ** rng.random(len(size))
    return {"a": a, "cos_tilt": (aligned / a).clip(-1, 1)}


def _accepted(key: str, body: int) -> str:
    """The columns from which a body's `a` or `cos_tilt` could have been read."""
    polar = (f"a_{body}",) if key == "a" else (f"cos_tilt_{body}", f"tilt_{body}")
    return f"it needs a column named {accepted(*polar, f'spin_{body}z')}"


def convert_spins(
    stored: Columns, limits: tuple[float, float], seed: int
) -> tuple[Columns, dict[str, str], bool]:
    """Convert both spins to magnitudes and tilts, completing aligned ones with seeded draws.

    This returns the coordinates that vary, the reason why each of the others is unusable, and
    whether either spin was aligned.
    """
    rng = np.random.default_rng(seed)
    columns, unavailable, aligned = {}, {}, False
    for body, limit in enumerate(limits, 1):
        spin = read_spin(stored, body)
        if "aligned" in spin:
            spin, aligned = complete(spin["aligned"], limit, rng), True
        for key in ("a", "cos_tilt"):
            if key not in spin:
                unavailable[f"{key}_{body}"] = f"the file lacks it ({_accepted(key, body)})"
            elif is_fixed(spin[key]):
                unavailable[f"{key}_{body}"] = f"the file holds it fixed at {spin[key][0]:.3g}"
            else:
                columns[f"{key}_{body}"] = spin[key]
    return columns, unavailable, aligned
