"""What kind of source an event is: Eq. 43 of arXiv:1912.09708."""

from collections.abc import Mapping

import numpy as np

from gwcensus.config.project import SourceClass
from gwcensus.errors import InputError
from gwcensus.population.fixed import Fixed, fixed_population, log_flat_box
from gwcensus.sources.samples import Samples


def class_populations(classes: Mapping[str, SourceClass]) -> dict[str, Fixed]:
    """By class, its population Λ_c: its `model`, or else log-flat within its mass ranges."""
    return {
        name: fixed_population(c.model) if c.model else log_flat_box(c.mass_1, c.mass_2)  # type: ignore[arg-type]
        for name, c in classes.items()
    }


def evidences(samples: Samples, populations: Mapping[str, Fixed]) -> dict[str, float]:
    """An event's evidence Z(Λ_c) under the population of each class c."""
    for name, each in populations.items():
        if each.prior and not set(each.prior.population.coordinates) <= samples.columns.keys():
            raise InputError(
                f"classes.{name}: some events have no spins, so give its model `spin: none`."
            )
    return {name: float(samples.weight @ c(samples.columns)) for name, c in populations.items()}


def shares(weights: Mapping[str, float]) -> dict[str, float]:
    """Weights scaled to sum to 1; NaN if all are 0, as for a source outside every class."""
    total = sum(weights.values())
    return {name: weight / total if total > 0 else np.nan for name, weight in weights.items()}


def classify(evidence: Mapping[str, float], classes: Mapping[str, SourceClass]) -> dict[str, float]:
    """P(class | real) = R_c·Z(Λ_c)/Σ R_c'·Z(Λ_c')."""
    return shares({name: classes[name].rate * z for name, z in evidence.items()})


def classify_as_printed(bayes_factors: Mapping[str, float], published: float) -> dict[str, float]:
    """Eq. 43 as printed: the shares of Eq. 42 evaluated at each class, given Z(Λ_c)/Z(Λ0)."""
    signals = {name: published * x for name, x in bayes_factors.items()}
    return shares({name: s / (s + 1 - published) if s > 0 else 0.0 for name, s in signals.items()})
