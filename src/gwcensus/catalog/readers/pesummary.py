"""PESummary metafiles, the container of LVK's releases since GWTC-2."""

import re
from typing import Any

from gwcensus.catalog.readers.bilby_priors import name_priors
from gwcensus.catalog.readers.columns import check_distinct, take
from gwcensus.catalog.readers.names import matters, quantity
from gwcensus.catalog.readers.stored import (
    SamplingPrior,
    StoredSamples,
    as_text,
    check_count,
    choose_label,
    release_priors,
)
from gwcensus.errors import InputError

RELEASES = {
    r"[-_]nocosmo\.(h5|hdf5)$": "euclidean",
    r"[-_]cosmo\.(h5|hdf5)$": "source_frame",
    r"^IGWN-GWTC(4p[01]|5p0)-": "source_frame",
}
"""The distance prior of LVK's releases, which only their file names tell apart."""
OFTEN_REWEIGHTED = ("euclidean", "chirp_q_flat")
REWEIGHTED_TO = {
    "mass_prior": ("detector_flat",),
    "distance_prior": ("euclidean", "source_frame"),
    "spin_prior": ("isotropic",),
}
"""The priors of LVK's releases, which a metafile may hold whatever it records."""


def labels(file: Any) -> list[str]:
    """The names of the analyses in a metafile. Any other file has none."""
    if _has(file, "posterior_samples"):  # the older layout
        return list(file["posterior_samples"])
    kinds = {"posterior_samples", "mcmc_chains"}
    return [name for name in file if _has(file, name) and kinds & set(file[name])]


def read(file: Any, label: str | None, file_name: str) -> StoredSamples:
    """The samples and priors of one analysis in a metafile."""
    label = choose_label(labels(file), label)
    if "posterior_samples" in file:
        table, analytic = file["posterior_samples"][label], file.get(f"priors/analytic/{label}", {})
    elif "posterior_samples" in file[label]:
        table, analytic = file[label]["posterior_samples"], file[label].get("priors/analytic", {})
    else:
        chain = next(iter(file[label]["mcmc_chains"].values()))
        if any(map(quantity, chain.dtype.names)):
            raise InputError("it holds raw MCMC chains; combine them into posterior samples.")
        raise InputError(
            f"it is a PESummary file of {', '.join(chain.dtype.names)}, with no masses or "
            "distance; give the samples of a gravitational-wave event."
        )

    datasets = {key: entry for key, entry in analytic.items() if getattr(entry, "size", 0)}
    recorded, limits = name_priors({key: as_text(entry[()]) for key, entry in datasets.items()})
    columns = take(_by_name(table))
    return StoredSamples("PESummary", columns, label, _priors(recorded, file_name), limits)


def _priors(recorded: dict[str, SamplingPrior], file_name: str) -> dict[str, SamplingPrior]:
    """The priors that LVK's file name implies, or else those that the record leaves possible.

    A metafile keeps the priors of the run, even if its samples have since been reweighted.
    """
    priors = dict(recorded)
    for column, prior in recorded.items():
        if prior.name is None or prior.name in OFTEN_REWEIGHTED:
            possible = dict.fromkeys(filter(None, (prior.name, *REWEIGHTED_TO[column])))
            origin = f"{prior.origin}, which PESummary keeps even after reweighting"
            priors[column] = SamplingPrior(None, origin, tuple(possible))
    distance = next((name for key, name in RELEASES.items() if re.search(key, file_name)), None)
    if distance is None:
        origin = "a PESummary file whose name has no _cosmo or _nocosmo"
        unnamed = SamplingPrior(None, origin, REWEIGHTED_TO["distance_prior"])
        return {"distance_prior": unnamed} | priors
    release = release_priors("LVK's file name", "detector_flat", distance, "isotropic")
    if "mass_prior" in recorded and recorded["mass_prior"].name not in (None, "detector_flat"):
        release["mass_prior"] = priors["mass_prior"]
    return release


def _has(file: Any, group: str) -> bool:
    return hasattr(file.get(group), "keys")


def _by_name(table: Any) -> Any:
    """A table with named columns, from a compound dataset or from a `samples` matrix."""
    if hasattr(table, "dtype"):
        return table
    check_count(len(table["samples"]))
    names = [as_text(name) for name in table["parameter_names"][()]]
    wanted = [i for i, name in enumerate(names) if matters(name)]
    check_distinct([names[i] for i in wanted])
    return dict(zip([names[i] for i in wanted], table["samples"][:, wanted].T, strict=True))
