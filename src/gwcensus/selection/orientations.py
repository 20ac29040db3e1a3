"""How a source's place in the sky and its orientation weaken its signal in each detector."""

import numpy as np

from gwcensus.sources.samples import FloatArray


def projections(response: FloatArray, u: FloatArray) -> FloatArray:
    """Each detector's SNR over that of a face-on source overhead, with a row per detector.

    It is √(F₊²(1 + cos²ι)²/4 + F×²·cos²ι).

    Args:
        response: The detectors' response tensors, in Earth-fixed coordinates.
        u: Rows of cos ι, (1 + cos θ)/2, φ/2π and ψ/π, which are uniform for isotropic sources.
            θ and φ are the Earth-fixed colatitude and longitude, and ψ the polarisation angle.
    """
    cos_iota, cos_theta, phi, psi = u[0], 2 * u[1] - 1, 2 * np.pi * u[2], np.pi * u[3]
    west = np.array([np.sin(phi), -np.cos(phi), np.zeros_like(phi)])
    north = np.array(
        [-cos_theta * np.cos(phi), -cos_theta * np.sin(phi), (1 - cos_theta**2) ** 0.5]
    )
    x, y = np.cos(psi) * west + np.sin(psi) * north, np.cos(psi) * north - np.sin(psi) * west
    # A matrix product could round differently with the number of threads.
    of_x, of_y = (np.einsum("dij,jn->din", response, axis) for axis in (x, y))
    plus, cross = (of_x * x - of_y * y).sum(axis=1), 2 * (of_x * y).sum(axis=1)
    return np.hypot(plus * (1 + cos_iota**2) / 2, cross * cos_iota)
