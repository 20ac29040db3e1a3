"""gwpopulation on exported inputs. This runs in the environment of the peers.

usage: likelihood.py INPUTS.npz time | sample NLIVE OUTDIR
"""

import json
import sys
import time

import bilby
import gwpopulation
import numpy as np
import pandas as pd

gwpopulation.set_backend("jax", enable_x64=False)

from gwpopulation.conversions import convert_to_beta_parameters  # noqa: E402
from gwpopulation.experimental.jax import JittedLikelihood  # noqa: E402
from gwpopulation.models import mass, redshift, spin  # noqa: E402

bilby.core.utils.logger.setLevel("ERROR")
INPUTS = np.load(sys.argv[1])
ABOUT = json.loads(str(INPUTS["about"]))
GRIDS = [(1000, 500), (500, 200), (250, 100), (100, 50)]
"""Normalisation grids, from gwpopulation's default down."""


def their_names(point):
    return {name.replace("var_chi", "sigma_chi"): value for name, value in point.items()}


def table(index):
    """One set of samples, with the logarithms that gwpopulation can take in advance."""
    columns = dict(zip(ABOUT["columns"], INPUTS[f"set{index}"], strict=True))
    columns |= {f"ln_{name}": np.log(columns[name]) for name in ("mass_1", "mass_ratio", "prior")}
    del columns["prior"]
    return {name: values.astype(np.float32) for name, values in columns.items()}


def build(grid, max_variance=np.inf):
    def population():
        masses = mass.SinglePeakSmoothedMassDistribution(normalization_shape=grid)
        models = [masses, spin.iid_spin, redshift.PowerLawRedshift(z_max=ABOUT["max_redshift"])]
        return bilby.hyper.model.Model(models, cache=False)

    events = [pd.DataFrame(table(i)) for i in range(ABOUT["events"])]
    found = table(ABOUT["events"]) | {"total_generated": ABOUT["drawn"], "analysis_time": 1.0}
    selection = gwpopulation.vt.ResamplingVT(population(), found, enforce_convergence=False)
    likelihood = gwpopulation.hyperpe.HyperparameterLikelihood(
        events, population(), selection_function=selection,
        conversion_function=convert_to_beta_parameters, maximum_uncertainty=max_variance**0.5,
        require_equal_samples=len(set(map(len, events))) == 1,
    )  # fmt: skip
    return JittedLikelihood(likelihood)


def time_calls():
    """For each grid: seconds per call, variance included, and ln L at each point."""
    points, results = [their_names(point) for point in ABOUT["points"]], []
    for grid in GRIDS:
        likelihood = build(grid, max_variance=1e6)
        values = [likelihood.log_likelihood_ratio(point) for point in points]
        rounds = []
        for _ in range(5):
            start = time.perf_counter()
            for point in points:
                likelihood.log_likelihood_ratio(point)
            rounds.append((time.perf_counter() - start) / len(points))
        results.append({"grid": grid, "seconds": min(rounds), "log_likelihood": values})
    return results


print(json.dumps(time_calls()))
