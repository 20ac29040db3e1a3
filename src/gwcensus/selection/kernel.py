"""The compiled loop that draws sources and observes them.

Every jitted function stays in this file, since numba's cache does not notice edits to other files.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from gwcensus.sources.samples import COORDINATES, FloatArray

OUTPUTS = (*COORDINATES, "snr", "optimal_snr", "density")
"""What `observe` gives for a found source. `density` is p_draw(z, run | m1, q)/T_run, per year."""

SLOTS = 32
"""Random numbers set aside for each draw: 13 for the source and 2 for each of up to 9 detectors."""

# A call that is not inlined counts references to every array of the survey.
inlined = njit(forceinline=True, error_model="numpy")


class Survey(NamedTuple):
    """What the loop reads. The first five are the fields of an `SnrTable`."""

    log_snr: NDArray[np.float32]
    bounds: FloatArray
    run: NDArray[np.int64]
    curve: NDArray[np.int64]
    response: FloatArray
    quantiles: FloatArray
    """Of the proposal for m1, q, a1, a2, cos t1 and cos t2, by component."""
    component_share: FloatArray
    redshift_scale: FloatArray
    """The median of the proposal for z, by run and the table's nodes in ln q and ln M."""
    run_share: FloatArray
    years: FloatArray
    distance_per_redshift: FloatArray
    """d/z in Mpc, at even steps from z = 0 to `max_redshift`."""
    max_redshift: float
    min_mass: float
    min_snr: float


@inlined
def uniform(key: np.uint64, counter: int) -> float:
    """Number `counter` of the SplitMix64 stream `key`, in the open interval (0, 1)."""
    x = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return (float(x >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def _cell(fraction: float, nodes: int) -> tuple[int, float]:
    """The node below a point, given as a fraction of an even axis, and the way to the next."""
    position = min(max(fraction, 0.0), 1.0) * (nodes - 1)
    index = min(int(position), nodes - 2)
    return index, position - index


@inlined
def _locate(survey: Survey, axis: int, value: float) -> tuple[int, float]:
    low, high = survey.bounds[axis, 0], survey.bounds[axis, 1]
    return _cell((value - low) / (high - low), survey.log_snr.shape[axis + 1])


@inlined
def _choose(shares: FloatArray, u: float) -> int:
    """An index drawn with the given probabilities."""
    index = 0
    while index < len(shares) - 1 and u > shares[index]:
        u -= shares[index]
        index += 1
    return index


@inlined
def _draw(survey: Survey, component: int, coordinate: int, u: float) -> float:
    index, way = _cell(u, survey.quantiles.shape[2])
    below = survey.quantiles[component, coordinate, index]
    return below + way * (survey.quantiles[component, coordinate, index + 1] - below)


@inlined
def face_on_snr(
    survey: Survey, curve: int, log_q: float, chi_1: float, chi_2: float, log_mass: float
) -> float:
    """The table's SNR at 1 Mpc, interpolated linearly in its logarithm."""
    i, x = _locate(survey, 0, log_q)
    j, y = _locate(survey, 1, chi_1)
    k, z = _locate(survey, 2, chi_2)
    m, t = _locate(survey, 3, log_mass)
    total = 0.0
    for corner in range(8):
        a, b, c = corner >> 2, corner >> 1 & 1, corner & 1
        weight = (x if a else 1 - x) * (y if b else 1 - y) * (z if c else 1 - z)
        below = survey.log_snr[curve, i + a, j + b, k + c, m]
        above = survey.log_snr[curve, i + a, j + b, k + c, m + 1]
        total += weight * (below + t * (above - below))
    return math.exp(total)


@inlined
def wave_frame(cos_theta: float, phi: float, psi: float) -> tuple[tuple[float, ...], ...]:
    """The polarisation axes X and Y of a wave from Earth-fixed colatitude θ and longitude φ."""
    sin_theta = math.sqrt(1 - cos_theta**2)
    cos_phi, sin_phi, c, s = math.cos(phi), math.sin(phi), math.cos(psi), math.sin(psi)
    north_x, north_y = -cos_theta * cos_phi, -cos_theta * sin_phi
    return (
        (c * sin_phi + s * north_x, s * north_y - c * cos_phi, s * sin_theta),
        (c * north_x - s * sin_phi, c * north_y + s * cos_phi, c * sin_theta),
    )


@inlined
def projection(
    survey: Survey, detector: int, frame: tuple[tuple[float, ...], ...], cos_iota: float
) -> float:
    """SNR relative to a face-on source overhead: √(F₊²(1 + cos²ι)²/4 + F×²·cos²ι)."""
    x, y = frame
    plus = cross = 0.0
    for i in range(3):
        for j in range(3):
            plus += survey.response[detector, i, j] * (x[i] * x[j] - y[i] * y[j])
            cross += survey.response[detector, i, j] * 2 * x[i] * y[j]
    return math.sqrt((plus * (1 + cos_iota**2) / 2) ** 2 + (cross * cos_iota) ** 2)


@inlined
def _observe_one(survey: Survey, key: np.uint64, draw: int, out: FloatArray, row: int) -> bool:
    n = draw * SLOTS
    component = _choose(survey.component_share, uniform(key, n))
    mass_1 = _draw(survey, component, 0, uniform(key, n + 1))
    q = _draw(survey, component, 1, uniform(key, n + 2))
    if mass_1 * q < survey.min_mass:
        return False

    run = _choose(survey.run_share, uniform(key, n + 3))
    # z is log-logistic: p ∝ z² nearby, like the volume, with a tail that no horizon escapes.
    log_q, log_mass = math.log(q), math.log(mass_1 * (1 + q))
    scale = survey.redshift_scale[
        run, _locate(survey, 0, log_q)[0], _locate(survey, 3, log_mass)[0]
    ]
    u = uniform(key, n + 4)
    z = scale * (u / (1 - u)) ** (1 / 3)
    if z > survey.max_redshift:
        return False
    ratios = survey.distance_per_redshift
    index, way = _cell(z / survey.max_redshift, len(ratios))
    distance = z * (ratios[index] + way * (ratios[index + 1] - ratios[index]))
    log_mass += math.log1p(z)

    a_1 = _draw(survey, component, 2, uniform(key, n + 5))
    a_2 = _draw(survey, component, 3, uniform(key, n + 6))
    cos_1 = _draw(survey, component, 4, uniform(key, n + 7))
    cos_2 = _draw(survey, component, 5, uniform(key, n + 8))
    cos_iota, cos_theta = uniform(key, n + 9), 2 * uniform(key, n + 10) - 1
    frame = wave_frame(
        cos_theta, 2 * math.pi * uniform(key, n + 11), math.pi * uniform(key, n + 12)
    )

    n += 13
    curve, face_on, optimal, observed = -1, 0.0, 0.0, 0.0
    for detector in range(len(survey.run)):
        if survey.run[detector] != run:
            continue
        if survey.curve[detector] != curve:
            curve = survey.curve[detector]
            face_on = face_on_snr(survey, curve, log_q, a_1 * cos_1, a_2 * cos_2, log_mass)
        snr = face_on * projection(survey, detector, frame, cos_iota) / distance
        noise = math.sqrt(-2 * math.log(uniform(key, n))) * math.cos(math.pi * uniform(key, n + 1))
        optimal += snr**2
        observed += (snr + noise) ** 2
        n += 2
    if observed <= survey.min_snr**2:
        return False

    density = 3 * u * (1 - u) / z * survey.run_share[run] / survey.years[run]
    values = (mass_1, q, z, a_1, a_2, cos_1, cos_2, observed**0.5, optimal**0.5, density)
    for column in range(len(values)):
        out[row, column] = values[column]
    return True


@njit(cache=True, parallel=True)
def observe(
    survey: Survey, key: np.uint64, first: int, out: FloatArray, found: NDArray[np.bool_]
) -> None:
    """Observe the draws numbered from `first`; mark those `found`, and give their `OUTPUTS`.

    A draw's random numbers depend on its number alone, whichever thread or shard takes it.
    """
    for row in prange(len(found)):
        found[row] = _observe_one(survey, key, first + row, out, row)
