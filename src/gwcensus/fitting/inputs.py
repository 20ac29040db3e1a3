"""The prepared data and settings of one analysis, from which its likelihood follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gwcensus.config.analysis import AnalysisSettings
from gwcensus.errors import InputError
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.population.fixed import Fixed, fixed_population
from gwcensus.population.prior import Prior
from gwcensus.sources.samples import Samples


@dataclass(frozen=True)
class Inputs:
    """Everything that decides an analysis's posterior, besides the seed."""

    settings: AnalysisSettings
    events: dict[str, Samples]
    """Each event's samples, in order of name."""
    p_astro: dict[str, float]
    """As the likelihood takes them, so 1 for every event unless `marginal_events` is set."""
    injections: Samples
    """The found injections, before any SNR threshold."""
    max_redshift: float

    def within(self, samples: Samples) -> Samples:
        """The samples that lie nearer than the redshift at which every population ends."""
        return samples.subset(samples.columns["redshift"] <= self.max_redshift)

    @cached_property
    def likelihood(self) -> Likelihood:
        settings = self.settings
        prior, reference = Prior.of(settings), fixed_population(settings.reference or "flat")
        events = {name: self.within(samples) for name, samples in self.events.items()}
        selection = self.within(self.injections)
        if settings.snr_threshold:
            selection = selection.subset(selection.columns["snr"] > settings.snr_threshold)
        sets = [*events.items(), (f"selection {settings.selection}", selection)]
        if problems := [p for pair in sets for p in missing_spins(*pair, prior, reference)]:
            raise InputError(*problems)
        return Likelihood(
            events, np.array([self.p_astro[name] for name in events], dtype=float), selection,
            prior, reference, settings.rate_prior, settings.max_variance, settings.bias_correction,
            settings.free_counts,
        )  # fmt: skip


def missing_spins(name: str, samples: Samples, prior: Prior, reference: Fixed) -> Iterator[str]:
    """Yield a message if the samples lack a spin that the model or the reference needs."""
    needed = dict.fromkeys(
        c for each in (prior, reference.prior) if each for c in each.population.coordinates
    )
    if missing := [column for column in needed if column not in samples.columns]:
        reason = samples.info.get("unavailable", {}).get(missing[0], "the file lacks it")
        yield (
            f"{name}: the spin model needs {', '.join(missing)}, but {reason}. "
            "Use samples with spins, or choose `spin: none`."
        )
