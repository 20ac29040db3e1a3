"""gwpopulation's densities in double precision. This runs in the environment of the peers.

It reads {"sources": columns, "cases": [[model, parameters], ...]} and prints each case's values.
"""

import json
import sys

import numpy as np
from gwpopulation.conversions import mu_var_max_to_alpha_beta_max
from gwpopulation.models import mass, redshift, spin
from gwpopulation.utils import truncnorm

FINE = {"normalization_shape": (4000, 2000), "cache": False}


def beta(data, p, suffixes):
    (a_1, b_1, _), (a_2, b_2, _) = (
        mu_var_max_to_alpha_beta_max(p[f"mu_chi{s}"], p[f"var_chi{s}"], p["amax"]) for s in suffixes
    )
    amax = p["amax"]
    return spin.independent_spin_magnitude_beta(data, a_1, a_2, b_1, b_2, amax, amax) * tilts(
        data, p
    )


def normal(data, p, suffixes):
    first, second = (
        truncnorm(data[name], p[f"mu_chi{s}"], p[f"sd_chi{s}"], p["amax"], 0)
        for name, s in zip(("a_1", "a_2"), suffixes, strict=True)
    )
    return first * second * tilts(data, p)


def tilts(data, p):
    return spin.iid_spin_orientation_gaussian_isotropic(
        data, p["xi_spin"], p["sigma_spin"], p["mu_spin"]
    )


def smoothed(kind):
    return lambda data, p: kind(**FINE)(data, **p)


MODELS = {
    "truncated_power_law": lambda data, p: mass.power_law_primary_mass_ratio(data, **p),
    "power_law_peak": smoothed(mass.SinglePeakSmoothedMassDistribution),
    "broken_power_law": smoothed(mass.BrokenPowerLawSmoothedMassDistribution),
    "broken_power_law_peak": smoothed(mass.BrokenPowerLawPeakSmoothedMassDistribution),
    "power_law_two_peaks": smoothed(mass.MultiPeakSmoothedMassDistribution),
    "beta_tilt": lambda data, p: beta(data, p, ("", "")),
    "separate_beta_tilt": lambda data, p: beta(data, p, ("_1", "_2")),
    "normal_tilt": lambda data, p: normal(data, p, ("", "")),
    "separate_normal_tilt": lambda data, p: normal(data, p, ("_1", "_2")),
    "gaussian_chi_eff": lambda data, p: spin.gaussian_chi_eff(data, **p),
    "power_law": lambda data, p: redshift.PowerLawRedshift().psi_of_z(data["redshift"], **p),
    "madau_dickinson": lambda data, p: redshift.MadauDickinsonRedshift().psi_of_z(
        data["redshift"], **p
    ),
}

if __name__ == "__main__":
    request = json.load(sys.stdin)
    sources = {name: np.array(values) for name, values in request["sources"].items()}
    values = [
        MODELS[name](sources, p).tolist() if name in MODELS else None
        for name, p in request["cases"]
    ]
    print(json.dumps(values))
