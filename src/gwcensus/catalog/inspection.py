"""How a sample file is understood: the content of `gwcensus inspect`."""

from pathlib import Path
from typing import Any

import numpy as np

from gwcensus.catalog.checks import checked
from gwcensus.catalog.event import Event
from gwcensus.catalog.readers import read_posterior
from gwcensus.catalog.reweight import naming, reweight
from gwcensus.population import reference
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import effective_count, quantiles, with_derived


def inspect(path: Path, cosmology: Cosmology, **cells: Any) -> dict[str, Any]:
    """A file's format, priors, sample counts and medians, as plain JSON data.

    `cells` are the label and the priors, as in the event table.
    The source-frame medians are under the `flat` reference population. Where most of the
    posterior lies outside it they are as stored, and `medians_as_stored` says so.
    """
    event = Event(path.name, **cells)
    with naming(str(path)):
        posterior = read_posterior(path, event.label)
        samples = reweight(posterior, event, cosmology, seed=0)
    stored = checked(posterior.columns).get("weights", np.ones(len(samples)))
    density = reference.flat(samples.columns["mass_1"], samples.columns["mass_ratio"])
    inside = float(np.average(density > 0, weights=stored))
    weights = samples.weight * density
    as_stored = inside < 0.5
    medians = {
        name: float(quantiles(values, stored if as_stored else weights, 0.5))
        for name, values in with_derived(samples.columns).items()
    }
    return {key: value for key, value in samples.info.items() if key != "summary"} | {
        "samples": len(samples),
        "effective_samples": effective_count(weights),
        "fraction_in_reference": inside,
        "medians_as_stored": as_stored,
        "medians": medians,
    }
