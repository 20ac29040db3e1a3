"""Scoring a new candidate against a finished analysis."""

from pathlib import Path

import numpy as np

from gwcensus.catalog.event import Event
from gwcensus.catalog.reweight import prepare
from gwcensus.errors import InputError
from gwcensus.pipeline.analysis import Analysis, lacks, within
from gwcensus.samplers.nested import Posterior
from gwcensus.seeds import derive_seed
from gwcensus.sources.cosmology import Cosmology
from gwcensus.updates.candidate import Score, score_candidate


def score(
    folder: str | Path, analysis: str, file: str | Path, p_astro: float,
    *, label: str | None = None, mass_prior: str | None = None,
    distance_prior: str | None = None, spin_prior: str | None = None,
) -> Score:  # fmt: skip
    """Update a candidate's p_astro and posterior. The keywords are as in the event table."""
    fitted, path = Analysis.load(folder, analysis), Path(file)
    job, likelihood = fitted.job, fitted.likelihood
    if 0 < p_astro < 1 and not fitted.settings.reference:
        raise InputError(
            f"{analysis} names no `reference`, the population under which a p_astro below 1 holds. "
            "Name one and run it again."
        )
    event = Event(
        path.stem, source=str(path), label=label,
        mass_prior=mass_prior, distance_prior=distance_prior, spin_prior=spin_prior,
    )  # fmt: skip
    seed = derive_seed(job.settings["seed"], "candidate")
    samples = prepare(path, event, Cosmology.load(job.input("cosmology")), seed)
    for name, known in likelihood.events.items():
        if known.info["sha256"] == samples.info["sha256"]:
            raise InputError(
                f"{path.name} is in {analysis} already, as {name}; see its p_astro.csv."
            )
    if problems := list(lacks(path.name, samples, likelihood.prior, likelihood.reference)):
        raise InputError(*problems)
    values = Posterior.load(job.input("sample", analysis)).values
    candidate = within(samples, job.settings["max_redshift"])
    return score_candidate(likelihood, values, candidate, p_astro, np.random.default_rng(seed))
