"""PyCBC Inference files, such as those of the Open Gravitational-wave Catalogs."""

import re
from typing import Any

import numpy as np

from gwcensus.catalog.readers.columns import read_columns, take
from gwcensus.catalog.readers.names import MASSES, quantity
from gwcensus.catalog.readers.stored import SamplingPrior, StoredSamples, as_text, release_priors
from gwcensus.errors import InputError

POLAR_ANGLES = ("spin1_polar", "spin2_polar", "inclination")
FLAT = {"srcmass1", "srcmass2", "comoving_volume", "spin1_a", "spin2_a"}
FLAT_TO = 0.05
"""A ln π whose range is below this counts as flat; 2-OGC's stored values scatter by up to 0.012."""
OGC_NAME = re.compile(r"GW\d{6}_\d{6}-PYCBC-POSTERIOR-(IMRPhenom\w+|XPHM)\.hdf")
OGC_SAMPLED = {"srcmchirp", "q", "comoving_volume", "spin1_a", "spin2_a", *POLAR_ANGLES}
OGC_EXCEPTION = "GW190521_030229-PYCBC-POSTERIOR-XPHM.hdf"
"""3-OGC sampled this event under another mass prior than the rest."""


def read(file: Any, file_name: str) -> StoredSamples:
    """The samples of a PyCBC file, in which `q` is m1/m2."""
    meanings = {"mass_ratio": "inverse_mass_ratio"} | _source_frame_masses(file)
    priors = _priors(file) or _ogc_priors(file, file_name)
    return StoredSamples("PyCBC", take(file["samples"], meanings), priors=priors)


def _source_frame_masses(file: Any) -> dict[str, str]:
    """The masses that were renamed from source-frame ones, and so lost the `src` of their names."""
    meanings = {}
    for name in file["samples"]:
        if (mass := str(quantity(name))) not in MASSES:
            continue
        origin = _origin(file, name)
        if re.fullmatch(r"src\w+|\w+\(srcmass1, ?srcmass2\)", origin):
            meanings[mass] = f"{mass}_source"
        # Beside srcmass1 it is taken to be detector-frame, which is checked later.
        elif re.search("src|redshift|distance", origin) and "srcmass1" not in file["samples"]:
            raise InputError(
                f"{name} was computed as {origin}, so its frame is unknown; "
                "extract the samples again with srcmass1 and srcmass2."
            )
    return meanings


def _origin(file: Any, name: str) -> str:
    """The expression from which a column was extracted, if it was renamed."""
    pairs = file.attrs.get("remapped_params", ())
    return next((as_text(old) for old, new in pairs if as_text(new) == name != as_text(old)), "")


def _ogc_priors(file: Any, file_name: str) -> dict[str, SamplingPrior]:
    """The priors of 3-OGC and 4-OGC, for a file that is named and was sampled as theirs are."""
    sampled = {as_text(name) for name in file.attrs.get("variable_params", ())}
    if not (OGC_NAME.fullmatch(file_name) and sampled >= OGC_SAMPLED) or file_name == OGC_EXCEPTION:
        return {}
    return release_priors("OGC's file name", "source_flat", "comoving", "isotropic")


def _priors(file: Any) -> dict[str, SamplingPrior]:
    """2-OGC's priors, where the stored log prior proves them; PyCBC names none in the file.

    That prior is flat in every sampled parameter but the isotropic angles. `logprior` includes
    the Jacobian of the sampler's own coordinates.
    """
    sampled = {as_text(name) for name in file.attrs.get("variable_params", ())}
    needed = ("logprior", "logjacobian", "dec", *POLAR_ANGLES)
    if not (sampled >= FLAT and all(name in file["samples"] for name in needed)):
        return {}
    stored = read_columns(file["samples"], needed)
    isotropic = np.cos(stored["dec"]) * np.prod([np.sin(stored[a]) for a in POLAR_ANGLES], axis=0)
    if not np.ptp(stored["logprior"] - stored["logjacobian"] - np.log(isotropic)) < FLAT_TO:
        return {}
    return release_priors("the file's logprior", "source_flat", "comoving", "isotropic")
