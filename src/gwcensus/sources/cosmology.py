"""Distances and volumes in a flat universe, tabulated once from astropy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gwcensus.files import write_arrays
from gwcensus.sources.samples import FloatArray

MAX_REDSHIFT = 100.0


@dataclass(frozen=True)
class Cosmology:
    """Distances against redshift, in a table that loads far sooner than astropy imports.

    Interpolation is good to 1e-6 up to `MAX_REDSHIFT`, and gives NaN outside the table.
    """

    name: str
    redshifts: FloatArray
    comoving_per_redshift: FloatArray
    """Comoving distance divided by z, in Mpc; this stays smooth at z = 0."""
    hubble_distances: FloatArray
    """c/H(z) in Mpc."""

    @classmethod
    def tabulate(cls, setting: str | dict[str, float] = "Planck15") -> Self:
        """Make the table for an astropy cosmology's name, or a flat wCDM's `H0`, `Om0` and `w0`."""
        from astropy import cosmology

        if isinstance(setting, str):
            name, model = setting, getattr(cosmology, setting)
        else:
            name = "flat wCDM ({})".format(", ".join(f"{k} = {v}" for k, v in setting.items()))
            model = cosmology.FlatwCDM(**setting)
        z = np.expm1(np.linspace(0, np.log1p(MAX_REDSHIFT), 4096))
        hubble = model.hubble_distance.value * model.inv_efunc(z)
        ratio = np.append(hubble[0], model.comoving_distance(z[1:]).value / z[1:])
        return cls(name, z, ratio, hubble)

    def save(self, path: Path) -> None:
        write_arrays(path, vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(str(file["name"]), **{key: file[key] for key in file if key != "name"})

    def _at(self, z: FloatArray, table: FloatArray) -> FloatArray:
        return np.interp(z, self.redshifts, table, left=np.nan, right=np.nan)

    def luminosity_distance(self, z: FloatArray) -> FloatArray:
        """The luminosity distance d(z), in Mpc."""
        return (1 + z) * z * self._at(z, self.comoving_per_redshift)

    def distance_slope(self, z: FloatArray) -> FloatArray:
        """dd/dz = d/(1+z) + (1+z)·c/H(z), in Mpc."""
        return self.luminosity_distance(z) / (1 + z) + (1 + z) * self._at(z, self.hubble_distances)

    def redshift(self, distance: FloatArray) -> FloatArray:
        """The redshift at a luminosity distance in Mpc."""
        per_redshift = (1 + self.redshifts) * self.comoving_per_redshift
        distances = self.redshifts * per_redshift
        return distance / np.interp(distance, distances, per_redshift, left=np.nan, right=np.nan)

    def volume_element(self, z: FloatArray) -> FloatArray:
        """dVc/dz over the whole sky, in Gpc³."""
        comoving = z * self._at(z, self.comoving_per_redshift)
        return 4e-9 * np.pi * comoving**2 * self._at(z, self.hubble_distances)

    def spacetime_element(self, z: FloatArray) -> FloatArray:
        """V(z) = dVc/dz/(1+z): mergers per observer's year and unit z, at 1 Gpc⁻³ yr⁻¹."""
        return self.volume_element(z) / (1 + z)
