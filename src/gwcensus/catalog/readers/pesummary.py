"""PESummary metafiles, the container of LVK's releases since GWTC-2."""

import re
from typing import Any

from gwcensus.catalog.readers.bilby_priors import name_priors
from gwcensus.catalog.readers.posterior import (
    BILBY_NAMES,
    Posterior,
    Prior,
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


def labels(file: Any) -> list[str]:
    """The analyses in a metafile; none in any other file."""
    if _has(file, "posterior_samples"):  # the older layout
        return [name for name, group in _groups(file["posterior_samples"]) if "samples" in group]
    kinds = {"posterior_samples", "mcmc_chains"}
    return [name for name, group in _groups(file) if kinds & set(group)]


def read(file: Any, label: str | None, file_name: str) -> Posterior:
    label = choose_label(labels(file), label)
    if "posterior_samples" in file:
        table, analytic = file["posterior_samples"][label], file.get(f"priors/analytic/{label}", {})
    elif "posterior_samples" in file[label]:
        table, analytic = file[label]["posterior_samples"], file[label].get("priors/analytic", {})
    else:
        chain = next(iter(file[label]["mcmc_chains"].values()))
        if BILBY_NAMES.keys() & set(chain.dtype.names):
            raise InputError("it holds raw MCMC chains; combine them into posterior samples.")
        raise InputError(
            f"it is a PESummary file of {', '.join(chain.dtype.names)}, with no masses or "
            "distance; give the samples of a gravitational-wave event."
        )

    recorded = {key: as_text(entry[()]) for key, entry in analytic.items() if entry.size}
    priors, limits = name_priors(recorded)
    if "distance_prior" in priors and priors["distance_prior"].name == "euclidean":
        doubt = "a euclidean prior that PESummary keeps even after reweighting to another"
        priors["distance_prior"] = Prior(None, doubt)
    for pattern, distance in RELEASES.items():
        if re.search(pattern, file_name):
            origin = "the LVK release, by its file name"
            priors = release_priors(origin, "detector_flat", distance, "isotropic") | {
                column: prior for column, prior in priors.items() if column == "spin_prior"
            }
            break
    return Posterior("PESummary", take(_by_name(table), BILBY_NAMES), label, priors, limits)


def _has(file: Any, group: str) -> bool:
    return hasattr(file.get(group), "keys")


def _groups(file: Any) -> list[tuple[str, Any]]:
    return [(name, file[name]) for name in file if _has(file, name)]


def _by_name(table: Any) -> Any:
    """A compound dataset as it is, or the needed columns of a `samples` matrix."""
    if hasattr(table, "dtype"):
        return table
    check_count(len(table["samples"]))
    names = [as_text(name) for name in table["parameter_names"][()]]
    wanted = [i for i, name in enumerate(names) if name in BILBY_NAMES]
    return dict(zip([names[i] for i in wanted], table["samples"][:, wanted].T, strict=True))
