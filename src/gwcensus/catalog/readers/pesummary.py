"""PESummary metafiles, the container of LVK's releases since GWTC-2."""

import re
from typing import Any

from gwcensus.catalog.readers.bilby_priors import name_priors
from gwcensus.catalog.readers.stored import (
    BILBY_NAMES,
    SamplingPrior,
    StoredSamples,
    as_text,
    check_count,
    choose_label,
    release_priors,
    take,
)
from gwcensus.errors import InputError

RELEASES = {
    r"[-_]nocosmo\.(h5|hdf5)$": "euclidean",
    r"[-_]cosmo\.(h5|hdf5)$": "source_frame",
    r"^IGWN-GWTC4p0-": "source_frame",
}
"""The distance prior of LVK's releases, which only their file names tell apart."""
OFTEN_REWEIGHTED = ("euclidean", "chirp_q_flat")
NAMES = BILBY_NAMES | {"weight": "weights"}


def labels(file: Any) -> list[str]:
    """The analyses in a metafile; none in any other file."""
    if _has(file, "posterior_samples"):  # the older layout
        return list(file["posterior_samples"])
    kinds = {"posterior_samples", "mcmc_chains"}
    return [name for name in file if _has(file, name) and kinds & set(file[name])]


def read(file: Any, label: str | None, file_name: str) -> StoredSamples:
    label = choose_label(labels(file), label)
    if "posterior_samples" in file:
        table, analytic = file["posterior_samples"][label], file.get(f"priors/analytic/{label}", {})
    elif "posterior_samples" in file[label]:
        table, analytic = file[label]["posterior_samples"], file[label].get("priors/analytic", {})
    else:
        chain = next(iter(file[label]["mcmc_chains"].values()))
        if NAMES.keys() & set(chain.dtype.names):
            raise InputError("it holds raw MCMC chains; combine them into posterior samples.")
        raise InputError(
            f"it is a PESummary file of {', '.join(chain.dtype.names)}, with no masses or "
            "distance; give the samples of a gravitational-wave event."
        )

    datasets = {key: entry for key, entry in analytic.items() if getattr(entry, "size", 0)}
    recorded, limits = name_priors({key: as_text(entry[()]) for key, entry in datasets.items()})
    columns = take(_by_name(table), NAMES)
    return StoredSamples("PESummary", columns, label, _priors(recorded, file_name), limits)


def _priors(recorded: dict[str, SamplingPrior], file_name: str) -> dict[str, SamplingPrior]:
    """A metafile keeps the priors of the run, even if its samples have since been reweighted."""
    priors = {
        column: SamplingPrior(None, f"{prior.origin}, which PESummary keeps even after reweighting")
        if prior.name in OFTEN_REWEIGHTED
        else prior
        for column, prior in recorded.items()
    }
    distance = next((name for key, name in RELEASES.items() if re.search(key, file_name)), None)
    if distance is None:
        return {
            "distance_prior": SamplingPrior(None, "a file name without _cosmo or _nocosmo")
        } | priors
    release = release_priors("LVK's file name", "detector_flat", distance, "isotropic")
    if "mass_prior" in recorded and recorded["mass_prior"].name not in (None, "detector_flat"):
        release["mass_prior"] = priors["mass_prior"]
    return release


def _has(file: Any, group: str) -> bool:
    return hasattr(file.get(group), "keys")


def _by_name(table: Any) -> Any:
    """A compound dataset as it is, or the needed columns of a `samples` matrix."""
    if hasattr(table, "dtype"):
        return table
    check_count(len(table["samples"]))
    names = [as_text(name) for name in table["parameter_names"][()]]
    wanted = [i for i, name in enumerate(names) if name in NAMES]
    return dict(zip([names[i] for i in wanted], table["samples"][:, wanted].T, strict=True))
