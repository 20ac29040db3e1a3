"""The GWTC-1 release (LIGO-P1800370): one compound dataset per waveform."""

from typing import Any

from gwcensus.catalog.readers.stored import StoredSamples, choose_label, release_priors, take

NAMES = {
    "m1_detector_frame_Msun": "mass_1",
    "m2_detector_frame_Msun": "mass_2",
    "luminosity_distance_Mpc": "luminosity_distance",
    "spin1": "a_1",
    "spin2": "a_2",
    "costilt1": "cos_tilt_1",
    "costilt2": "cos_tilt_2",
}
COMBINED = "Overall_posterior"


def labels(file: Any) -> list[str]:
    """The file's sets of posterior samples; it holds samples of the prior too."""
    return [
        name
        for name in file
        if name.endswith("_posterior")
        and "m1_detector_frame_Msun" in str(getattr(file[name], "dtype", ""))
    ]


def read(file: Any, label: str | None) -> StoredSamples:
    label = choose_label(labels(file), label or (COMBINED if COMBINED in file else None))
    priors = release_priors("the GWTC-1 release", "detector_flat", "euclidean", "isotropic")
    credit = "LIGO Scientific and Virgo Collaborations, GWTC-1 (arXiv:1811.12907)"
    return StoredSamples("GWTC-1", take(file[label], NAMES), label, priors, credit=credit)
