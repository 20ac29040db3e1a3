"""The GWTC-1 release (LIGO-P1800370): one compound dataset per waveform."""

from typing import Any

from gwcensus.catalog.readers.columns import take
from gwcensus.catalog.readers.stored import StoredSamples, choose_label, release_priors

COMBINED = "Overall_posterior"


def labels(file: Any) -> list[str]:
    """The names of the file's sets of posterior samples, without its samples of the prior."""
    return [
        name
        for name in file
        if name.endswith("_posterior")
        and "m1_detector_frame_Msun" in str(getattr(file[name], "dtype", ""))
    ]


def read(file: Any, label: str | None) -> StoredSamples:
    """One waveform's samples, or by default the combined ones."""
    label = choose_label(labels(file), label or (COMBINED if COMBINED in file else None))
    priors = release_priors("the GWTC-1 release", "detector_flat", "euclidean", "isotropic")
    credit = "LIGO Scientific and Virgo Collaborations, GWTC-1 (arXiv:1811.12907)"
    return StoredSamples("GWTC-1", take(file[label]), label, priors, credit=credit)
