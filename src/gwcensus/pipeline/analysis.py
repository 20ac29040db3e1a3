"""An analysis whose inputs are ready: its likelihood, for jobs and for users."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gwcensus.config.analysis import AnalysisSettings
from gwcensus.errors import InputError, suggest
from gwcensus.likelihood.likelihood import Evaluation, Likelihood
from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job, planned
from gwcensus.population.fixed import Fixed, fixed_population
from gwcensus.population.prior import Prior
from gwcensus.sources.samples import Samples


@dataclass(frozen=True)
class Analysis:
    settings: AnalysisSettings
    likelihood: Likelihood
    injections: Samples
    """The selection's injections, before any SNR threshold."""
    job: Job

    @classmethod
    def load(cls, folder: str | Path, name: str) -> Self:
        """An analysis as its folder's last run set it up. The target `inputs` suffices."""
        known = planned(Path(folder), "update")
        if name not in known:
            raise InputError(f"{folder} has no analysis '{name}'. {suggest(name, known)}")
        return cls.of(Job.load(Path(folder), "update", name))

    @classmethod
    def of(cls, job: Job) -> Self:
        settings = AnalysisSettings.model_validate(job.located(job.settings["analysis"]))
        prior = Prior.of(settings)
        reference = fixed_population(settings.reference or "flat")
        p_astro, limit = job.settings["p_astro"], job.settings["max_redshift"]

        events = {
            name: within(Samples.load(job.input("reweight", layout.slug(name))), limit)
            for name in p_astro
        }
        selection = injections = within(Samples.load(job.input("selection")), limit)
        if settings.snr_threshold:
            selection = selection.subset(selection.columns["snr"] > settings.snr_threshold)
        sets = {**events, f"selection {settings.selection}": selection}
        if problems := [
            p for name, samples in sets.items() for p in lacks(name, samples, prior, reference)
        ]:
            raise InputError(*problems)
        likelihood = Likelihood(
            events, np.array(list(p_astro.values()), dtype=float), selection, prior, reference,
            settings.rate_prior, settings.max_variance, settings.bias_correction,
            settings.free_counts,
        )  # fmt: skip
        return cls(settings, likelihood, injections, job)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the free parameters."""
        return self.likelihood.prior.names

    def evaluate(self, parameters: Mapping[str, float]) -> Evaluation:
        """The likelihood at one point, before any cut. Fixed parameters may be left out."""
        return self.likelihood.evaluate(parameters)


def within(samples: Samples, max_redshift: float) -> Samples:
    return samples.subset(samples.columns["redshift"] <= max_redshift)


def lacks(name: str, samples: Samples, prior: Prior, reference: Fixed) -> Iterator[str]:
    """A message if the samples lack a spin that the model or the reference needs."""
    needed = dict.fromkeys(
        c for each in (prior, reference.prior) if each for c in each.population.coordinates
    )
    if missing := [column for column in needed if column not in samples.columns]:
        reason = samples.info.get("unavailable", {}).get(missing[0], "the file lacks it")
        yield (
            f"{name}: the spin model needs {', '.join(missing)}, but {reason}. "
            "Use samples with spins, or choose `spin: none`."
        )
