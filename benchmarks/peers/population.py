"""gwpopulation at its fastest, on exported inputs. This runs in the environment of the peers.

python population.py INPUTS.npz calls
python population.py INPUTS.npz sample NLIVE STEPS GRID
"""

import json
import sys
import tempfile
import time

import bilby
import gwpopulation
import numpy as np
import pandas as pd
from dynesty.internal_samplers import RWalkSampler
from gwpopulation.conversions import convert_to_beta_parameters
from gwpopulation.experimental.jax import JittedLikelihood
from gwpopulation.models import mass, redshift, spin

SET_UPS = [((1000, 500), False), ((400, 100), False), ((400, 100), True), ((250, 100), True)]
"""The normalisation grid in m1 and q, and whether to pad. The first is gwpopulation's default."""


def their_name(name):
    return name.replace("var_chi", "sigma_chi")


def table(index):
    """One set of samples, with the logarithms that gwpopulation can take in advance."""
    columns = dict(zip(ABOUT["columns"], INPUTS[f"set{index}"], strict=True))
    columns |= {f"ln_{name}": np.log(columns[name]) for name in ("mass_1", "mass_ratio", "prior")}
    del columns["prior"]
    return {name: values.astype(np.float32) for name, values in columns.items()}


def padded(found):
    """XLA is much faster when the count is round, so add injections of no weight."""
    extra = -len(found["ln_prior"]) % 1000
    found = {name: np.pad(values, (0, extra), "edge") for name, values in found.items()}
    found["ln_prior"][len(found["ln_prior"]) - extra :] = 80
    return found


def build(grid, max_variance, pad=True):
    def population():
        masses = mass.SinglePeakSmoothedMassDistribution(normalization_shape=grid)
        models = [masses, spin.iid_spin, redshift.PowerLawRedshift(z_max=ABOUT["max_redshift"])]
        return bilby.hyper.model.Model(models, cache=False)

    events = [pd.DataFrame(table(i)) for i in range(ABOUT["events"])]
    found = table(ABOUT["events"])
    found = (padded(found) if pad else found) | {"total_generated": ABOUT["drawn"]}
    likelihood = gwpopulation.hyperpe.HyperparameterLikelihood(
        events,
        population(),
        selection_function=gwpopulation.vt.ResamplingVT(
            population(), found, enforce_convergence=False
        ),
        conversion_function=convert_to_beta_parameters,
        maximum_uncertainty=max_variance**0.5,
        require_equal_samples=len(set(map(len, events))) == 1,
    )
    # One plain call first, so that its interpolants are cached as constants and not traced.
    likelihood.log_likelihood_ratio({their_name(k): v for k, v in ABOUT["points"][0].items()})
    return JittedLikelihood(likelihood)


def calls():
    """For each set-up, the seconds per call, variance included, and ln L at each point."""
    points = [{their_name(k): v for k, v in point.items()} for point in ABOUT["points"]]
    results = []
    for grid, pad in SET_UPS:
        likelihood = build(grid, max_variance=1e12, pad=pad)
        values = [likelihood.log_likelihood_ratio(point) for point in points]
        rounds = []
        for _ in range(4):
            start = time.perf_counter()
            for point in points:
                likelihood.log_likelihood_ratio(point)
            rounds.append((time.perf_counter() - start) / len(points))
        results.append(
            {"grid": grid, "padded": pad, "seconds": min(rounds), "log_likelihood": values}
        )
    return results


class Rejecting(bilby.Likelihood):
    """In single precision a cut gives -3e38, which bilby would accept for a first live point."""

    def __init__(self, likelihood):
        super().__init__()
        self.likelihood = likelihood

    def log_likelihood_ratio(self, parameters):
        value = self.likelihood.log_likelihood_ratio(parameters)
        return value if value > -1e30 else np.nan_to_num(-np.inf)

    log_likelihood = log_likelihood_ratio


def sample(nlive, steps, grid):
    """bilby with dynesty's plain random walk, which needs far fewer calls than bilby's default."""

    def shapes(p):
        amax = ABOUT["priors"]["amax"]
        total = p["mu_chi"] * (amax - p["mu_chi"]) / p["sigma_chi"] - 1
        return p | {"least_shape": total * np.minimum(p["mu_chi"], amax - p["mu_chi"]) / amax}

    priors = bilby.prior.PriorDict(conversion_function=shapes)
    for name, prior in ABOUT["priors"].items():
        priors[their_name(name)] = bilby.prior.Uniform(*prior) if isinstance(prior, list) else prior
    priors["least_shape"] = bilby.prior.Constraint(1, np.inf)
    likelihood = Rejecting(build(json.loads(grid), ABOUT["max_variance"]))
    likelihood.log_likelihood_ratio({their_name(k): v for k, v in ABOUT["points"][0].items()})
    bilby.core.utils.random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        result = bilby.run_sampler(
            likelihood, priors, sampler="dynesty", nlive=int(nlive), dlogz=0.1, use_ratio=True,
            sample=RWalkSampler(walks=int(steps)), bound="multi", seed=1, outdir=folder,
            check_point=False, check_point_plot=False, print_progress=False, save=False,
        )  # fmt: skip
    weights = result.nested_samples["weights"]
    return {
        "seconds": result.sampling_time,
        "effective_samples": weights.sum() ** 2 / (weights**2).sum(),
        "calls": int(result.num_likelihood_evaluations),
    }


if __name__ == "__main__":
    bilby.core.utils.logger.setLevel("ERROR")
    gwpopulation.set_backend("jax", enable_x64=False)
    INPUTS = np.load(sys.argv[1])
    ABOUT = json.loads(str(INPUTS["about"]))
    print(json.dumps({"calls": calls, "sample": sample}[sys.argv[2]](*sys.argv[3:])))
