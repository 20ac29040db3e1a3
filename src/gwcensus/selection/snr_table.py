"""The optimal SNR of aligned-spin binaries in each detector, tabulated once from lalsuite."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gwcensus.config.selection import Simulation
from gwcensus.files import write_arrays
from gwcensus.selection.noise import FREQUENCIES, STEP, inverse_psd
from gwcensus.sources.samples import FloatArray

WAVEFORM_END = 0.3
"""The M·f by which the waveforms have stopped, with G = c = 1."""
SOLAR_SECONDS = 4.925490947641267e-6
LOG_Q_STEP = 0.12
NODES = (31, 7, 256)
"""The number of the table's nodes along χ1z, χ2z and ln M."""
BINS = 256
"""The number of bins of the SNR integral, along ln(M·f)."""


@dataclass(frozen=True)
class SnrTable:
    """Everything that the simulation needs from lalsuite, so that its jobs need not import it."""

    log_snr: NDArray[np.float32]
    """ln SNR of a face-on source overhead at 1 Mpc, by noise curve, ln q, χ1z, χ2z and ln M,
    where M is the detector-frame total mass in solar masses."""
    bounds: FloatArray
    """The first and last node of those four axes, which are evenly spaced."""
    run: NDArray[np.int64]
    """Each detector's observing run, counted in order of name."""
    curve: NDArray[np.int64]
    """Each detector's noise curve."""
    response: FloatArray
    """Each detector's response tensor, in Earth-fixed coordinates."""

    @classmethod
    def tabulate(cls, settings: Simulation) -> Self:
        """Tabulate SNR² = 4∫|h(f)|²/S(f) df, from `low_frequency` up.

        |h|²·f^(7/3) is M^(5/3) times a smooth function of M·f, so one waveform per mass ratio and
        pair of spins serves every mass. The noise, which is not smooth, is integrated in each bin.
        """
        import lal  # slow to import, and loading a table does not need it

        detectors = [
            (index, site, noise)
            for index, name in enumerate(sorted(settings.runs))
            for site, noise in sorted(settings.runs[name].detectors.items())
        ]
        curves = list(dict.fromkeys(noise for *_, noise in detectors))
        spectra = [inverse_psd(noise, settings.low_frequency) for noise in curves]

        low, high = settings.mass_range
        lowest = 2 * low * SOLAR_SECONDS * settings.low_frequency
        silent = WAVEFORM_END / (SOLAR_SECONDS * settings.low_frequency)
        bounds = np.array([(np.log(low / high), 0), (-1, 1), (-1, 1), np.log([2 * low, silent])])
        nodes = (2 + int(np.log(high / low) / LOG_Q_STEP), *NODES)
        log_q, chi_1, chi_2, log_mass = map(np.linspace, *bounds.T, nodes)

        # Frequencies are those of a binary of one solar mass.
        edges = np.geomspace(lowest, WAVEFORM_END, BINS + 1) / SOLAR_SECONDS
        shapes = _shapes(
            settings.waveform, np.exp(log_q), chi_1, chi_2, np.sqrt(edges[1:] * edges[:-1])
        )
        power = np.array(
            [shapes @ _noise_weights(each, edges, np.exp(log_mass)) for each in spectra]
        )
        return cls(
            (np.log(power + 1e-30) / 2).astype(np.float32).reshape(-1, *nodes),
            bounds,
            np.array([index for index, *_ in detectors]),
            np.array([curves.index(noise) for *_, noise in detectors]),
            np.array([lal.cached_detector_by_prefix[s].response for _, s, _ in detectors], float),
        )

    def at(self, q: FloatArray, chi_1: FloatArray, chi_2: FloatArray) -> Callable[..., FloatArray]:
        """A function that gives these binaries' face-on SNR at 1 Mpc, with a row per noise curve.

        It takes their detector-frame total masses, and optionally the rows that they are for. The
        table is interpolated linearly in ln SNR.
        """
        shape, flat = self.log_snr.shape[1:], self.log_snr.reshape(len(self.log_snr), -1)
        corners, weights = np.zeros((1, len(q)), int), np.ones((1, len(q)), np.float32)
        for axis, values in enumerate((np.log(q), chi_1, chi_2)):
            node, way = self._locate(axis, values)
            stride = np.prod(shape[axis + 1 :])
            corners = np.vstack([corners + node * stride, corners + (node + 1) * stride])
            weights = np.vstack([weights * (1 - way), weights * way])

        def face_on(mass: FloatArray, rows: NDArray[np.intp] | slice = slice(None)) -> FloatArray:
            node, way = self._locate(3, np.log(mass))
            index, weight = corners[:, rows] + node, weights[:, rows]
            below, above = (
                np.array([sum(weight * curve[step:].take(index)) for curve in flat])
                for step in (0, 1)
            )
            return np.exp(below + way * (above - below), dtype=float)

        return face_on

    def _locate(
        self, axis: int, values: FloatArray
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The node below each value along one axis, and the share of the way to the next node."""
        (low, high), last = self.bounds[axis], self.log_snr.shape[axis + 1] - 1
        position = np.clip((values - low) / (high - low), 0, 1) * last
        node = np.minimum(position.astype(int), last - 1)
        return node, (position - node).astype(np.float32)

    def save(self, path: Path) -> None:
        write_arrays(path, vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(**file)


def _shapes(
    waveform: str,
    mass_ratios: FloatArray,
    chi_1: FloatArray,
    chi_2: FloatArray,
    frequencies: FloatArray,
) -> FloatArray:
    """|h₊|²·f^(7/3) of face-on binaries of one solar mass at 1 Mpc, one row per binary."""
    import lal
    import lalsimulation

    sequence = lal.CreateREAL8Vector(len(frequencies))
    sequence.data = frequencies
    approximant = getattr(lalsimulation, waveform)
    rows = []
    for q, s1, s2 in product(mass_ratios, chi_1, chi_2):
        masses = lal.MSUN_SI / (1 + q), lal.MSUN_SI * q / (1 + q)
        plus, _ = lalsimulation.SimInspiralChooseFDWaveformSequence(
            0, *masses, 0, 0, s1, 0, 0, s2, 0, 1e6 * lal.PC_SI, 0, None, approximant, sequence
        )
        rows.append(np.abs(plus.data.data) ** 2)
    return np.array(rows) * frequencies ** (7 / 3)


def _noise_weights(spectrum: FloatArray, edges: FloatArray, masses: FloatArray) -> FloatArray:
    """4·M^(5/3)·∫f^(-7/3)/S(f) df over each bin (rows), for each total mass (columns)."""
    frequencies = FREQUENCIES[1:]
    terms = frequencies ** (-7 / 3) * spectrum[1:] * STEP
    integral = np.interp(edges[:, None] / masses, frequencies + STEP / 2, np.cumsum(terms))
    return 4 * masses ** (5 / 3) * np.diff(integral, axis=0)
