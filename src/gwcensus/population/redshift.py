"""Redshift models: the comoving, source-frame merger rate relative to today's, R(z)/R(0)."""

import numpy as np

from gwcensus.population.model import model
from gwcensus.population.shapes import STEEPEST, Value
from gwcensus.population.stable import require, stable


@model(lamb=(-10, 10))
@stable
def power_law(redshift: Value, lamb: Value) -> Value:
    """A rate that grows as (1 + z)^lamb."""
    require(redshift > -1, np.abs(lamb) < STEEPEST)
    return (1 + redshift) ** lamb


@model(gamma=(-10, 10), kappa=(0, 10), z_peak=(0, 4))
@stable
def madau_dickinson(redshift: Value, gamma: Value, kappa: Value, z_peak: Value) -> Value:
    """(1 + z)^gamma / (1 + [(1 + z)/(1 + z_peak)]^kappa), scaled to 1 at z = 0."""
    require(redshift > -1, z_peak > -1, np.abs(gamma) < STEEPEST, np.abs(kappa) < STEEPEST)
    today = 1 + (1 + z_peak) ** -kappa
    return today * (1 + redshift) ** gamma / (1 + ((1 + redshift) / (1 + z_peak)) ** kappa)
