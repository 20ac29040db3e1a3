"""Masses and distance: from what a file stores to (m1, q, z) in the project's cosmology."""

from functools import cache

import numpy as np

from gwcensus.catalog.checks import check_varies, is_fixed
from gwcensus.catalog.readers.names import accepted
from gwcensus.errors import InputError
from gwcensus.sources.cosmology import MAX_REDSHIFT, Cosmology
from gwcensus.sources.samples import Columns, FloatArray

RELEASE_COSMOLOGY = "Planck15"
"""The cosmology behind published redshifts, source-frame masses and comoving priors."""


def release_cosmology(cosmology: Cosmology) -> Cosmology:
    """The Planck15 cosmology. If it is the project's own, astropy need not be imported."""
    return cosmology if cosmology.name == RELEASE_COSMOLOGY else _planck15()


@cache
def _planck15() -> Cosmology:
    return Cosmology.tabulate(RELEASE_COSMOLOGY)


def chirp_mass(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    """The chirp mass m1·q^0.6/(1+q)^0.2, in the frame and unit of m1."""
    return mass_1 * mass_ratio**0.6 / (1 + mass_ratio) ** 0.2


def to_source_frame(stored: Columns, cosmology: Cosmology) -> tuple[Columns, str]:
    """The source-frame `mass_1`, `mass_ratio` and `redshift`, and the frame that was read.

    Detector-frame masses and distance are what was measured, so they are kept, and the redshift
    follows from the cosmology. `mass_ratio` exceeds 1 where the file's second body is the heavier.
    A prior column is a density in source-frame mass and redshift, so beside one those are kept.
    """
    tabulated = "prior" in stored
    if "luminosity_distance" in stored and not tabulated:
        redshift = cosmology.redshift(stored["luminosity_distance"])
    elif "redshift" not in stored:
        raise InputError(
            "it has no distance or redshift; give samples with a column named "
            f"{accepted('luminosity_distance', 'ln_distance', 'redshift')}."
        )
    elif cosmology.name == RELEASE_COSMOLOGY:
        redshift = stored["redshift"]
    else:
        tie = "a prior column in terms of them" if tabulated else "no distances"
        raise InputError(
            f"it has redshifts, taken to be {RELEASE_COSMOLOGY}'s, and {tie}, so it cannot "
            f"be used in {cosmology.name}; give the released file, or use {RELEASE_COSMOLOGY}."
        )
    if not np.all(redshift <= MAX_REDSHIFT):
        raise InputError(f"it reaches past redshift {MAX_REDSHIFT:g}; distances must be in Mpc.")

    if not tabulated and (masses := _masses(stored, "")):
        frame, stretch = "detector", np.ones_like(redshift)
    elif masses := _masses(stored, "_source"):
        frame = "source"
        if "redshift" in stored:
            stretch = 1 + stored["redshift"]
        else:
            stretch = 1 + release_cosmology(cosmology).redshift(stored["luminosity_distance"])
    else:
        raise InputError(
            f"it lacks one or both masses. It needs {accepted('mass_1')} with "
            f"{accepted('mass_2')}; or else {accepted('mass_1', 'chirp_mass')} with "
            f"{accepted('mass_ratio', 'symmetric_mass_ratio')}. The masses must be in one frame."
        )

    mass_1, ratio = masses[0] * stretch, masses[1]
    measured = {"chirp mass": chirp_mass(mass_1, ratio), "mass ratio": ratio, "distance": redshift}
    check_varies(measured | {"first mass": masses[0], "second mass": masses[0] * ratio})
    # Dividing the factors first leaves a stored source-frame mass exactly as it was.
    source_mass = masses[0] * (stretch / (1 + redshift))
    return {"mass_1": source_mass, "mass_ratio": ratio, "redshift": redshift}, frame


def _masses(stored: Columns, suffix: str) -> tuple[FloatArray, FloatArray] | None:
    """The mass m1 and the ratio m2/m1, from any pair of columns in the frame of `suffix`."""
    first, second = stored.get(f"mass_1{suffix}"), stored.get(f"mass_2{suffix}")
    ratio = stored.get("mass_ratio")
    if first is not None and second is not None:
        return first, second / first
    if ratio is None and "symmetric_mass_ratio" in stored:
        asymmetry = np.sqrt(1 - 4 * stored["symmetric_mass_ratio"])
        ratio = (1 - asymmetry) / (1 + asymmetry)
    if ratio is None:
        return None
    if first is None and f"chirp_mass{suffix}" in stored:
        first = stored[f"chirp_mass{suffix}"] / chirp_mass(np.ones_like(ratio), ratio)
    if first is None:
        return None
    if ratio.min() >= 1 and not is_fixed(ratio):
        raise InputError(
            "its mass ratio is never below 1, so it may be m1/m2; give m2/m1, or both masses."
        )
    return first, ratio
