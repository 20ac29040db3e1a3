"""The assumptions of an analysis that a reader of its results should be told of."""

from collections.abc import Iterator
from itertools import compress

from gwcensus.pipeline.analysis import Analysis
from gwcensus.population.reach import mass_reach


def notes(analysis: Analysis) -> Iterator[str]:
    if threshold := analysis.settings.snr_threshold:
        yield (
            f"Selection is simulated as a network SNR above {threshold:g} in stationary noise, "
            "which only approximates what the searches found."
        )
    likelihood = analysis.likelihood
    events, selection = likelihood.events, likelihood.selection
    if outside := list(compress(events, likelihood.reference_integrals == 0)):
        yield (
            f"The reference population cannot produce {', '.join(outside)}, so ln evidence has an "
            "arbitrary zero. Only its difference between analyses of the same data means anything."
        )
    if cut := [name for name, samples in events.items() if len(samples) < 0.9 * samples.drawn]:
        yield (
            f"Over a tenth of the samples of {', '.join(cut)} lie beyond `max_redshift`, where the "
            "population is taken to have no sources."
        )
    reach, heaviest = mass_reach(likelihood.prior)[1], selection.columns["mass_1"].max()
    if reach > 1.2 * heaviest and not selection.info.get("mass_range"):
        yield (
            f"The priors allow masses up to {reach:.0f}, but the heaviest found injection has "
            f"{heaviest:.0f}. Heavier sources count as undetectable, which may overstate the rate."
        )
