"""PyCBC Inference files, such as those of the Open Gravitational-wave Catalogs."""

import re
from typing import Any

import numpy as np

from gwcensus.catalog.readers.stored import (
    SamplingPrior,
    StoredSamples,
    as_text,
    release_priors,
    take,
)
from gwcensus.errors import InputError

NAMES = {
    "distance": "luminosity_distance",
    "redshift": "redshift",
    "logwt": "weights",
    **{f"srcmass{i}": f"mass_{i}_source" for i in "12"},
    **{f"spin{i}_a": f"a_{i}" for i in "12"},
    **{f"spin{i}_polar": f"tilt_{i}" for i in "12"},
    **{f"spin{i}{axis}": f"spin_{i}{axis}" for i in "12" for axis in "xyz"},
}
POLAR_ANGLES = ("spin1_polar", "spin2_polar", "inclination")
FLAT = {"srcmass1", "srcmass2", "comoving_volume", "spin1_a", "spin2_a"}
FLAT_TO = 0.05
"""Range of ln π that counts as flat; 2-OGC's stored values scatter by up to 0.012."""


def read(file: Any) -> StoredSamples:
    columns = take(file["samples"], NAMES | _mass_names(file))
    if "weights" in columns:
        columns["weights"] = np.exp(columns["weights"] - columns["weights"].max())
    return StoredSamples("PyCBC", columns, priors=_priors(file))


def _mass_names(file: Any) -> dict[str, str]:
    """`mass1` and `mass2` are detector-frame, unless they were renamed from source-frame ones."""
    if "srcmass1" in file["samples"]:
        return {}
    origin = _origin(file, "mass1")
    if re.fullmatch(r"srcmass1|primary_mass\(srcmass1, ?srcmass2\)", origin):
        return {"mass1": "mass_1_source", "mass2": "mass_2_source"}
    if re.search("src|redshift|distance", origin):
        raise InputError(
            f"mass1 was computed as {origin}, so its frame is unknown; "
            "extract the samples again with srcmass1 and srcmass2."
        )
    return {"mass1": "mass_1", "mass2": "mass_2"}


def _origin(file: Any, name: str) -> str:
    """The expression from which a column was extracted, if it was renamed."""
    pairs = file.attrs.get("remapped_params", ())
    return next((as_text(old) for old, new in pairs if as_text(new) == name != as_text(old)), "")


def _priors(file: Any) -> dict[str, SamplingPrior]:
    """2-OGC's priors, where the stored log prior proves them; PyCBC names none in the file.

    That prior is flat in every sampled parameter but the isotropic angles. `logprior` includes
    the Jacobian of the sampler's own coordinates.
    """
    sampled = {as_text(name) for name in file.attrs.get("variable_params", ())}
    needed = ("logprior", "logjacobian", "dec", *POLAR_ANGLES)
    stored = take(file["samples"], {name: name for name in needed})
    if not (sampled >= FLAT and len(stored) == len(needed)):
        return {}
    isotropic = np.cos(stored["dec"]) * np.prod([np.sin(stored[a]) for a in POLAR_ANGLES], axis=0)
    if not np.ptp(stored["logprior"] - stored["logjacobian"] - np.log(isotropic)) < FLAT_TO:
        return {}
    return release_priors("the file's logprior", "source_flat", "comoving", "isotropic")
