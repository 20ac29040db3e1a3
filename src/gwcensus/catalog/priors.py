"""Sampling priors: which one made a file's samples, and its density in θ."""

import numpy as np

from gwcensus.catalog.event import PRIORS, Event
from gwcensus.catalog.frames import release_cosmology
from gwcensus.catalog.readers.stored import SamplingPrior, StoredSamples
from gwcensus.catalog.spins import SMALLEST_SPIN
from gwcensus.errors import InputError, suggest
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import SPINS, Columns, FloatArray


def resolve(posterior: StoredSamples, event: Event, has_spins: bool) -> dict[str, SamplingPrior]:
    """Each factor of the prior: the event's cell, else what the file fixes, else an error."""
    cells = {column: getattr(event, column) for column in PRIORS}
    if "prior" in posterior.columns:
        if named := [column for column, cell in cells.items() if cell]:
            raise InputError(f"it has its own prior column; leave {', '.join(named)} blank.")
        return dict.fromkeys(PRIORS, SamplingPrior("tabulated", "the file's prior column"))

    priors, problems = {}, []
    for column, cell in cells.items():
        known = posterior.priors.get(column)
        if cell and cell not in PRIORS[column]:
            problems.append(f"there is no {column} '{cell}'. {suggest(cell, PRIORS[column])}")
        elif column == "spin_prior" and not has_spins:
            priors[column] = SamplingPrior(None, "not needed, as no spin varies")
        elif known and known.name and cell in (None, known.name):
            priors[column] = known
        elif cell:
            overruled = f", overruling {known.origin}" if known else ""
            priors[column] = SamplingPrior(cell, f"set by the user{overruled}")
        else:
            cause = f"it cannot be named from {known.origin}" if known else "the file does not say"
            problems.append(
                f"its {column} is unknown: {cause}. Set {column} to the one that was used "
                f"({', '.join(PRIORS[column])}), or give a plain table with a prior column."
            )
    if problems:
        raise InputError(*problems)
    return priors


def mass_distance_density(
    theta: Columns, mass_prior: str | None, distance_prior: str | None, cosmology: Cosmology
) -> FloatArray:
    """The prior in source-frame (m1, q, z), up to a constant.

    Each factor is written in the measured (detector-frame m1, q, d), where it holds in any
    cosmology, and the Jacobian (1+z)·dd/dz brings their product to θ. A prior that was itself
    stated through a redshift keeps Planck15's.
    """
    z, q = theta["redshift"], theta["mass_ratio"]
    mass, distance = theta["mass_1"] * (1 + z), cosmology.luminosity_distance(z)
    density = (1 + z) * cosmology.distance_slope(z)
    density *= q**0.6 / (1 + q) ** 0.2 if mass_prior == "chirp_q_flat" else mass
    if mass_prior == "source_flat":
        density /= (1 + release_cosmology(cosmology).redshift(distance)) ** 2
    if distance_prior == "euclidean":
        return density * distance**2
    release = release_cosmology(cosmology)
    z = release.redshift(distance)
    volume = release.volume_element if distance_prior == "comoving" else release.spacetime_element
    return density * volume(z) / release.distance_slope(z)


def spin_density(theta: Columns, spin_prior: str | None, aligned: bool) -> FloatArray:
    """The prior in (a1, a2, cos t1, cos t2) given q, up to a constant.

    Completing aligned spins s = a·cos t turns p(s1, s2) into p(s1, s2)/(ln|s1|·ln|s2|), which is
    constant for the projection of an isotropic prior. Where a spin is missing only a model without
    spins applies, and the rest stay marginalised over their sampling prior.
    """
    q = theta["mass_ratio"]
    if spin_prior != "flat_chi_eff" or not theta.keys() >= set(SPINS):
        return np.ones_like(q)
    if not aligned:
        raise InputError("its spins precess, but flat_chi_eff is for aligned ones; correct it.")
    s1, s2 = (theta[f"a_{i}"] * theta[f"cos_tilt_{i}"] for i in (1, 2))
    size = np.abs(s1 + q * s2) / (1 + q)
    # Flat in chi_eff, and then flat along the part of that line which lies inside |s| ≤ 1.
    density = np.maximum(1 / (4 * (1 + q)), q / (2 * (1 + q) ** 2 * (1 - size)))
    log_1, log_2 = (np.log(np.abs(s).clip(SMALLEST_SPIN)) for s in (s1, s2))
    return density / np.abs(log_1 * log_2)
