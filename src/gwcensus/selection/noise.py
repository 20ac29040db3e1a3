"""Detector noise, from LALSimulation's curves or the user's files."""

import warnings
from pathlib import Path

import numpy as np

from gwcensus.config.selection import Detector
from gwcensus.errors import InputError, suggest
from gwcensus.sources.samples import FloatArray

STEP = 1 / 16
FREQUENCIES = np.arange(0, 4096, STEP)
"""The frequencies of the SNR integral in Hz, fine enough to resolve measured spectral lines."""

POSSIBLE = {"asd": (1e-27, 1e-18), "psd": (1e-54, 1e-36)}
"""Where a ground-based detector's noise can lie at its better frequencies. The ASD is near 1e-21
per √Hz for the first interferometers, and near 2e-25 for Cosmic Explorer."""


def inverse_psd(detector: Detector, low_frequency: float) -> FloatArray:
    """1/S(f) in Hz on `FREQUENCIES`. It is zero below `low_frequency` and beyond the curve."""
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
    """The PSD of a LALSimulation curve on `FREQUENCIES`, in 1/Hz."""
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


def _columns(path: Path) -> FloatArray:
    """The columns of a text file, or of a .npy array, which may also hold them as two rows."""
    content = path.read_bytes()
    if content.startswith(b"\x93NUMPY"):
        array = np.load(path, allow_pickle=False).astype(float, casting="same_kind")
        if array.ndim != 2:
            raise ValueError("not a table")
        return array.T if array.shape[1] == 2 else array
    lines = content.decode("utf-8-sig").replace(",", " ").splitlines()
    with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused later
        return np.loadtxt(lines, ndmin=2, unpack=True)


def _from_file(path: Path, kind: str) -> FloatArray:
    """A file's PSD or ASD on `FREQUENCIES`. It is infinite where it was not measured.

    A frequency may repeat, as where it was rounded for printing; the curve has a step there.
    """
    try:
        frequency, value = _columns(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; correct the path given as '{kind}'.") from None
    except (ValueError, TypeError, EOFError):
        raise InputError(
            f"{path}: not a noise curve. It needs two columns of numbers, frequency and "
            f"{kind.upper()}, as a .npy array or as text with a '#' before any other line."
        ) from None
    if not ((np.diff(frequency) >= 0).all() and (value >= 0).all() and value.any()):
        raise InputError(
            f"{path}: frequencies must increase and the noise must be positive, with no NaN; "
            "correct the file."
        )
    _check_size(path, kind, frequency[value > 0], value[value > 0])
    # Spectra are often padded with 0 or inf where they were not measured.
    log_value = np.log(np.where(value > 0, value, np.inf))
    return np.exp(np.interp(FREQUENCIES, frequency, log_value, left=np.inf, right=np.inf))


def _check_size(path: Path, kind: str, frequency: FloatArray, value: FloatArray) -> None:
    """Refuse a curve that is in other units, or that is a PSD given as an ASD or the reverse."""
    # Filters may push a measured spectrum far down at its ends, and padding far up.
    central = value[(frequency >= 20) & (frequency <= 500)]
    size = np.quantile(central if len(central) else value, 0.1, method="lower")
    fits = [name for name, (low, high) in POSSIBLE.items() if low <= size <= high]
    if fits == [kind]:
        return
    if fits:
        raise InputError(
            f"{path}: given as '{kind}', but its values near {size:.1e} are of the size of "
            f"{'an' if fits == ['asd'] else 'a'} {fits[0].upper()}; give it as '{fits[0]}'."
        )
    raise InputError(
        f"{path}: its values are near {size:.1e}, but no detector has an ASD far from 1e-23 per "
        "√Hz, or a PSD far from 1e-46 per Hz; give the curve in strain, with no scale factor."
    )
