"""Made-up findings, so that outputs are tested without sampling."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from gwcensus.result import Result
from gwcensus.results.store import write_results
from gwcensus.samplers.posterior import Posterior
from gwcensus.sources.samples import with_derived
from gwcensus.updates.effective_prior import EffectivePrior
from gwcensus.updates.findings import Findings
from gwcensus.updates.predictive import Check
from gwcensus.updates.spectra import Spectrum

PRIORS = {
    "alpha": {"uniform": [-4, 12]},
    "mmin": {"log_uniform": [1, 10]},
    "mu_chi": {"truncated_normal": [0.3, 0.1, 0, 1]},
}
EVENTS = {"certain": (1.0, 1.0), "marginal": (0.6, 0.4)}
"""By name, the published and the updated p_astro."""


def _draws(rng, mass, count):
    columns = {"mass_1": rng.normal(mass, 3, count), "redshift": rng.gamma(9, 0.03, count)}
    columns |= {name: rng.beta(3, 2, count) for name in ("mass_ratio", "a_1", "a_2")}
    return with_derived(columns | {f"cos_tilt_{i}": rng.uniform(-1, 1, count) for i in "12"})


def _event(rng, names, withheld, count):
    kinds = {"reference": 50, "astro": 50, "informed": 40}
    kinds |= {} if withheld else {"leave_one_out": 30, "informed_or_noise": 35}
    posteriors = {kind: _draws(rng, mass, count) for kind, mass in kinds.items()}
    row = {"pareto_k": 0.2, "loo_method": "psis", "loo_score": 3.0, "p_BBH": 1.0}
    row |= {f"pull_{name}": rng.normal(0, 0.2) for name in names}
    if withheld:
        row = {"pareto_k": np.inf, "loo_method": "withheld", "loo_withheld": "its k is too high"}
    for name, values in posteriors["informed"].items():
        for level, share in {"q05": 0.05, "median": 0.5, "q95": 0.95}.items():
            row[f"{name}_{level}"] = np.quantile(values, share)
    return row, posteriors


def _findings(rng, names, values, events, withheld, reliable, draws):
    size, few = len(values), min(len(values), 20)
    samples = dict(zip(names, values.T, strict=True))
    for name, shape in {"rate": 20, "noise_count": 1, "vt": 1, "log_likelihood": 9}.items():
        samples[name] = rng.gamma(shape, size=size)
    samples["variance"] = rng.beta(2, 9, size)
    updated = np.array([after for _, after in events.values()])
    p_astro = {f"p_astro{end}": updated for end in ("", "_q05", "_q95", "_flat")}
    p_astro |= {"p_astro_log_flat": updated * np.nan, "p_astro_eq42": updated}
    p_astro["p_astro_eq40"] = updated**2
    made = {name: _event(rng, names, name in withheld, draws) for name in events}
    ranges = {"mass_1": (10, 50), "mass_ratio": (0, 1), "a_1": (0, 1), "redshift": (0, 1)}
    flat = {
        name: Spectrum(np.linspace(low, high, 11), np.full((few, 11), 1 / (high - low)))
        for name, (low, high) in ranges.items()
    }
    flat["redshift"] = Spectrum(flat["redshift"].positions, np.ones((size, 11)))
    curves = np.sort(rng.random((2, few, 11)))
    split = rng.random((size, len(events) + 1))
    monte_carlo = {"reliable": reliable, "verdict": "Small." if reliable else "Too few injections."}
    monte_carlo |= {"bits_lost": 0.05, "precision": 0.04, "accuracy": 0.01, "mean_covariance": 0.01}
    return Findings(
        samples=samples,
        terms=SimpleNamespace(real=split[:, 1:], variances=split, effective=1000 * split),
        p_astro=p_astro,
        events={name: row for name, (row, _) in made.items()},
        event_samples={name: posteriors for name, (_, posteriors) in made.items()},
        spectra=flat,
        checks={"mass_1": Check(flat["mass_1"].positions, *curves, 0.4)},
        monte_carlo=monte_carlo | {"precision_from_selection": 0.03, "log_evidence_error": 0.24},
        prior=EffectivePrior(np.linspace([0] * len(names), 10, 101), 1.0, [], [], []),
        sensitivity=[
            {"variation": "snr_threshold 9", "quantity": quantity, "baseline": 0.5, "value": 0.6}
            | {"shift_sd": shift, "effective_samples": 900}
            for quantity, shift in {
                "alpha": 0.1,
                "mmin": -0.3,
                "mean_rate": None,
                "p_astro b": None,
            }.items()
        ],
    )


def make(project, analysis="demo", **options):
    """Write an analysis's result files, and load them."""
    write_results(project / "results" / analysis, *parts(analysis, **options))
    return Result.load(project, analysis)


def parts(
    analysis="demo", *, events=EVENTS, samples="released", priors=PRIORS, withheld=(),
    bounds=(), reliable=True, size=1200, draws=400, shift=0.0, models=(), p_value=0.4, prior=(),
    diagnostics=(), **settings,
):  # fmt: skip
    """The findings, the posterior and the description from which a result is made."""
    rng, names = np.random.default_rng(1), tuple(priors)
    values = rng.normal(3 + shift, 0.5, (size, len(names)))
    steps = np.linspace(0.1, 8, 30)
    trace = np.column_stack([-steps, -1 / steps, np.full(30, 1 / 30)])
    diagnostics = {"effective_samples": size} | dict(diagnostics)
    posterior = Posterior(names, values, 12.3, 0.1, diagnostics, trace)
    models = {"mass": "power_law_peak", "spin": "beta_tilt", "redshift": "power_law"} | dict(models)
    defaults = {"population": models, "reference": "flat", "rate_prior": "jeffreys"}
    defaults |= {"max_variance": 1.0, "marginal_events": True, "snr_threshold": None}
    defaults |= {"constraints": [], "sampler": {"nlive": 100}, "bias_correction": False}
    about = {
        "analysis": analysis,
        "settings": defaults | settings,
        "models": models,
        "priors": priors | {"amax": 0.8},
        "fixed": {"amax": 0.8},
        "seed": 1,
        "cosmology": "Planck15",
        "max_redshift": 1.9,
        "samples": samples,
        "events": {
            name: {"catalog": "mock", "p_astro": before, "p_astro_bound": name in bounds}
            | {"samples": draws, "sha256": f"sum of {name}", "credit": f"The makers of {name}"}
            for name, (before, _) in events.items()
        },
        "selection": {"name": "mock", "used": 1000, "kind": "simulated"},
        "versions": {"gwcensus": "0.1.0"},
        "data": {"events": ",".join(events), "p_astro": str(settings.get("marginal_events"))},
        "notes": ["The data are made up."],
    }
    findings = _findings(rng, names, values, events, withheld, reliable, draws)
    checks = {name: check._replace(p_value=p_value) for name, check in findings.checks.items()}
    prior = findings.prior._replace(**dict(prior))
    return replace(findings, checks=checks, prior=prior), posterior, about
