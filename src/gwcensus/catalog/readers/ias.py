"""The IAS group's aligned-spin samples: a numpy array with unnamed columns."""

from pathlib import Path

import numpy as np

from gwcensus.catalog.readers.columns import take
from gwcensus.catalog.readers.stored import StoredSamples, release_priors
from gwcensus.errors import InputError

WIDTHS = (11, 12)
"""Some arrays have a twelfth column after the usual eleven, which is not needed."""
POSITIONS = {
    "chirp_mass": 0,
    "symmetric_mass_ratio": 1,
    "spin_1z": 2,
    "spin_2z": 3,
    "luminosity_distance": 10,
}


def read(path: Path) -> StoredSamples:
    """The samples of an IAS array, whose chirp mass is in the detector frame."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim != 2 or array.shape[1] not in WIDTHS:
        raise InputError(
            f"its array has the shape {array.shape}, where IAS samples have 11 or 12 columns; "
            "save other arrays as a plain table with named columns."
        )
    columns = take({name: array[:, i] for name, i in POSITIONS.items()})
    priors = release_priors("the IAS release", "detector_flat", "euclidean", "flat_chi_eff")
    return StoredSamples("IAS", columns, priors=priors)
