"""What every reader returns, and the few steps that they share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcensus.errors import InputError, suggest
from gwcensus.sources.samples import Columns

MAX_SAMPLES = 5_000_000

BILBY_NAMES = {
    name: name
    for name in (
        *("mass_1", "mass_2", "mass_1_source", "mass_2_source", "chirp_mass", "mass_ratio"),
        *("symmetric_mass_ratio", "luminosity_distance", "redshift", "weights"),
        *(f"{spin}_{i}" for spin in ("a", "tilt", "cos_tilt") for i in "12"),
        *(f"spin_{i}{axis}" for i in "12" for axis in "xyz"),
    )
}
"""The names that readers translate into. Masses without `_source` are detector-frame."""


@dataclass(frozen=True)
class SamplingPrior:
    """A factor of the sampling prior, by its name in the event table, and how that is known."""

    name: str | None
    """None where the file has a prior for which there is no name; `origin` then describes it."""
    origin: str


@dataclass(frozen=True)
class StoredSamples:
    """A file's samples as stored."""

    format: str
    columns: Columns
    """Under `BILBY_NAMES`; also `prior`, the sampling prior's density in θ."""
    label: str | None = None
    priors: dict[str, SamplingPrior] = field(default_factory=dict)
    """What the file or its release fixes, by column of the event table."""
    spin_limits: tuple[float, float] = (1.0, 1.0)
    """Largest magnitudes of the isotropic prior whose projection an aligned-spin run used."""
    credit: str | None = None


def release_priors(origin: str, mass: str, distance: str, spin: str) -> dict[str, SamplingPrior]:
    """Three named priors that are known in the same way."""
    names = {"mass_prior": mass, "distance_prior": distance, "spin_prior": spin}
    return {column: SamplingPrior(name, origin) for column, name in names.items()}


def check_count(count: int) -> None:
    if count > MAX_SAMPLES:
        raise InputError(f"it has more than {MAX_SAMPLES:,} samples; keep a random subset.")


def take(table: Any, names: Mapping[str, str]) -> Columns:
    """Read and rename those of `names` that a mapping, HDF5 group or compound dataset has."""
    if hasattr(table, "dtype"):
        check_count(table.size)
        present = [name for name in names if name in (table.dtype.names or ())]
        records = table.fields(present)[()] if present else {}  # one pass over the rows
        table = {name: records[name] for name in present}
    columns = {}
    for name in names:
        if name in table:
            if len(shape := np.shape(table[name])) != 1:
                raise InputError(
                    f"{name} has the shape {shape}; extract one list of posterior samples."
                )
            check_count(shape[0])
            columns[names[name]] = np.asarray(table[name], dtype=np.float64)
    return columns


def choose_label(labels: Collection[str], wanted: str | None) -> str:
    """The analysis to read from a file that can hold several."""
    if wanted is None and len(labels) != 1:
        raise InputError(f"it holds several analyses; set label to one of: {', '.join(labels)}.")
    if wanted is not None and wanted not in labels:
        raise InputError(f"it has no label '{wanted}'. {suggest(wanted, labels)}")
    return wanted or next(iter(labels))


def as_text(value: Any) -> str:
    """An HDF5 string, whether stored as bytes or text, alone or in an array of one."""
    value = np.ravel(value)[0]
    return value.decode() if isinstance(value, bytes) else str(value)
