"""What every reader returns, and the few steps that they share."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcensus.errors import InputError, suggest
from gwcensus.sources.samples import Columns

MAX_SAMPLES = 5_000_000


class DamagedFile(InputError):
    """A file that was cut short, or that is a server's stand-in for the samples."""

    def __init__(self, cause: str, remedy: str = "fetch or write it again") -> None:
        super().__init__(f"{cause}; {remedy}.")
        self.cause = cause


@dataclass(frozen=True)
class SamplingPrior:
    """A factor of the sampling prior, by its name in the event table, and how that is known."""

    name: str | None
    """This is None where the file does not settle the prior, or has one that has no name."""
    origin: str
    """The evidence, in words that can follow "from"."""
    candidates: tuple[str, ...] = ()
    """Where `name` is None, these are the priors that the evidence leaves possible."""


@dataclass(frozen=True)
class StoredSamples:
    """A file's samples before any change of coordinates, with what it says of their prior."""

    format: str
    columns: Columns
    """The quantities of `names.SPELLINGS`. Masses without `_source` are detector-frame, and
    `prior` is the sampling prior's density in θ."""
    label: str | None = None
    priors: dict[str, SamplingPrior] = field(default_factory=dict)
    """What the file or its release says of the prior, by column of the event table."""
    spin_limits: tuple[float, float] = (1.0, 1.0)
    """The largest magnitudes of the isotropic prior whose projection an aligned-spin run used."""
    credit: str | None = None


def release_priors(origin: str, mass: str, distance: str, spin: str) -> dict[str, SamplingPrior]:
    """The mass, distance and spin priors of a file, where one piece of evidence gives all three."""
    names = {"mass_prior": mass, "distance_prior": distance, "spin_prior": spin}
    return {column: SamplingPrior(name, origin) for column, name in names.items()}


def check_count(count: int) -> None:
    """Refuse too many samples, before they are read into memory."""
    if count > MAX_SAMPLES:
        raise InputError(f"it has more than {MAX_SAMPLES:,} samples; keep a random subset.")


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
