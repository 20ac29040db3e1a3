"""Tables with no release behind them, in HDF5 or text."""

from typing import Any

import numpy as np

from gwcensus.catalog.readers.stored import BILBY_NAMES, StoredSamples, take
from gwcensus.errors import InputError
from gwcensus.sources.samples import SPINS

NAMES = {
    "mass_1": "mass_1_source",
    "mass_2": "mass_2_source",
    **{name: name for name in ("mass_ratio", "redshift", *SPINS, "prior", "ln_prior")},
    **{name: name for name in ("tilt_1", "tilt_2")},
}
"""gwpopulation's convention, in which `mass_1` is source-frame."""
KNOWN = (*NAMES, *BILBY_NAMES, "weight")


def read(table: Any) -> StoredSamples:
    has_prior = "prior" in table or "ln_prior" in table
    if "mass_1_source" in table and not has_prior:
        return StoredSamples("bilby table", take(table, BILBY_NAMES))
    if "mass_1_source" in table or ("luminosity_distance" in table and not has_prior):
        raise InputError(
            "the frame of mass_1 is unclear: it is source-frame in gwpopulation's tables, which "
            "have a prior column, and detector-frame in bilby's, which have mass_1_source. "
            "Give it exactly one of those columns."
        )
    if "weight" in table or "weights" in table:
        raise InputError("a plain table takes no weights; divide its prior column by them.")
    columns = take(table, NAMES)
    if "ln_prior" in columns:
        columns.setdefault("prior", np.exp(columns.pop("ln_prior")))
    return StoredSamples("plain table", columns)
