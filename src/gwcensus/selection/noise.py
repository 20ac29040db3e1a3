"""Detector noise, from LALSimulation's curves or the user's files."""

import warnings
from pathlib import Path

import numpy as np

from gwcensus.config.selection import Detector
from gwcensus.errors import InputError, suggest
from gwcensus.sources.samples import FloatArray

STEP = 1 / 16
FREQUENCIES = np.arange(0, 4096, STEP)
"""In Hz; fine enough to resolve the lines in measured spectra."""

ASD_FLOOR = 1e-34
"""Every detector's best ASD lies far above this number, and its best PSD far below."""


def inverse_psd(detector: Detector, low_frequency: float) -> FloatArray:
    """1/S(f) in Hz on `FREQUENCIES`; zero below `low_frequency` and wherever the curve ends."""
    if detector.psd:
        psd = _from_file(detector.psd, "psd")
    elif detector.asd:
        psd = _from_file(detector.asd, "asd") ** 2
    else:
        psd = _from_lal(str(detector.curve), low_frequency)
    band = (psd > 0) & np.isfinite(psd) & (low_frequency <= FREQUENCIES)
    if not band.any():
        raise InputError(
            f"{detector.psd or detector.asd}: no frequency lies between {low_frequency:g} and "
            f"{FREQUENCIES[-1]:.0f} Hz; the first column must be frequency in Hz."
        )
    return np.divide(1, psd, out=np.zeros_like(psd), where=band)


def _from_lal(name: str, low_frequency: float) -> FloatArray:
    import lal  # slow to import, and only tabulating needs it
    import lalsimulation

    # LAL has two kinds of curve: tables that fill a series, and formulas passed by pointer.
    members = {
        key.removeprefix("SimNoisePSD"): getattr(lalsimulation, key)
        for key in dir(lalsimulation)
        if key.startswith("SimNoisePSD")
    }
    tables = [key for key in members if "psd, double flow)" in (members[key].__doc__ or "")]
    formulas = [key for key in members if f"{key}Ptr" in members]
    series = lal.CreateREAL8FrequencySeries(
        name, 0, 0, STEP, lal.DimensionlessUnit, len(FREQUENCIES)
    )
    if name in tables:
        members[name](series, low_frequency)
    elif name in formulas:
        lalsimulation.SimNoisePSD(series, low_frequency, members[f"{name}Ptr"])
    else:
        raise InputError(
            f"LALSimulation has no noise curve '{name}'. {suggest(name, tables + formulas)}"
        )
    return series.data.data


def _from_file(path: Path, kind: str) -> FloatArray:
    try:
        lines = path.read_text(encoding="utf-8-sig").replace(",", " ").splitlines()
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused below
            frequency, value = np.loadtxt(lines, ndmin=2, unpack=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; correct the path given as '{kind}'.") from None
    except ValueError:
        raise InputError(
            f"{path}: not a noise curve. It needs two columns of numbers, frequency and "
            f"{kind.upper()}, and a '#' before any other line."
        ) from None
    if not ((np.diff(frequency) > 0).all() and (value >= 0).all() and value.any()):
        raise InputError(
            f"{path}: frequencies must increase and the noise must be positive, with no NaN; "
            "correct the file."
        )
    looks_like = "asd" if value[value > 0].min() > ASD_FLOOR else "psd"
    if looks_like != kind:
        raise InputError(
            f"{path}: given as '{kind}', but its lowest value, {value[value > 0].min():.1e}, "
            f"is of the size of {'an' if looks_like == 'asd' else 'a'} {looks_like.upper()}; "
            f"give it as '{looks_like}'."
        )
    # Spectra are often padded with 0 or inf where they were not measured.
    log_value = np.log(np.where(value > 0, value, np.inf))
    return np.exp(np.interp(FREQUENCIES, frequency, log_value, left=np.inf, right=np.inf))
