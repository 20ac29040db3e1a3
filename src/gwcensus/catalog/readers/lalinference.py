"""LALInference's `posterior_samples.dat`, which does not store its priors."""

import numpy as np

from gwcensus.catalog.readers.stored import StoredSamples, take
from gwcensus.sources.samples import Columns

NAMES = {
    "mc": "chirp_mass",
    "q": "mass_ratio",
    "dist": "luminosity_distance",
    "distance": "luminosity_distance",
    "logdistance": "log_distance",
    **{f"m{i}": f"mass_{i}" for i in "12"},
    **{f"a{i}": f"a_{i}" for i in "12"},
    **{f"a{i}z": f"spin_{i}z" for i in "12"},
    **{f"tilt{i}": f"tilt_{i}" for i in "12"},
    **{f"costilt{i}": f"cos_tilt_{i}" for i in "12"},
}


def read(table: Columns) -> StoredSamples:
    columns = take(table, NAMES)
    if "log_distance" in columns:
        columns.setdefault("luminosity_distance", np.exp(columns.pop("log_distance")))
    return StoredSamples("LALInference", columns)
