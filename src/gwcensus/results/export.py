"""The hyper-posterior in other tools' formats."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gwcensus.errors import InputError
from gwcensus.files import open_hdf5, replacing
from gwcensus.results.format import to_json, write_csv
from gwcensus.results.labels import label, latex
from gwcensus.results.result import Result


def export(result: Result, path: str | Path) -> None:
    """Write a bilby result for the suffix .h5 or .hdf5, or a table of samples for .csv."""
    path, writers = Path(path), {".csv": _write_csv, ".h5": _write_bilby, ".hdf5": _write_bilby}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: its suffix names no format; use .hdf5 for bilby, or .csv.")
    if path.resolve().is_relative_to(result.folder.parent.resolve()) and _is_own(path):
        raise InputError(f"{path} is one of the workflow's result files; choose another name.")
    try:
        writers[path.suffix.lower()](result, path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot write it ({error.strerror}); choose another place."
        ) from None


def _is_own(path: Path) -> bool:
    return (
        path.name in ("posterior.h5", "p_astro.csv", "events.csv") or path.parent.name == "events"
    )


def _write_csv(result: Result, path: Path) -> None:
    samples = result.samples
    write_csv(path, list(samples), samples.to_dict("records"), result.summary["samples"])


def _write_bilby(result: Result, path: Path) -> None:
    """bilby passes each top-level entry to `Result(...)`, so anything else goes in `meta_data`."""
    summary, fixed = result.summary, result.about["fixed"]
    free = summary["free_parameters"]
    priors = {name: _bilby_prior(result, name) for name in free} | fixed
    entries = {
        "label": result.name,
        "sampler": "dynesty",
        "search_parameter_keys": free,
        "fixed_parameter_keys": list(fixed),
        "parameter_labels_with_unit": [latex(name) for name in free],
        "priors": json.dumps(priors),
        "samples": result.samples[free].to_numpy(),
        # ln L is measured from the reference population, which so takes the place of noise.
        "log_evidence": summary["log_evidence"],
        "log_evidence_err": summary["log_evidence_error"],
        "log_bayes_factor": summary["log_evidence"],
        "log_noise_evidence": 0.0,
        "meta_data/gwcensus/samples": summary["samples"],
        "meta_data/gwcensus/notice": result.notice,
        "meta_data/gwcensus/summary": to_json(summary),
    }
    entries |= {f"posterior/{name}": values.to_numpy() for name, values in result.samples.items()}
    entries |= {
        f"posterior/{name}": np.full(len(result.samples), value) for name, value in fixed.items()
    }
    with replacing(path) as partial, open_hdf5(partial, "w") as file:
        for key, value in entries.items():
            file[key] = value


def _bilby_prior(result: Result, name: str) -> dict[str, Any]:
    """A prior that depends on other parameters becomes the base class, over the samples' range."""
    shape: dict[str, float]
    match result.about["priors"].get(name):
        case {"uniform": [int() | float() as low, int() | float() as high]}:
            kind, shape = "Uniform", {}
        case {"log_uniform": [low, high]}:
            kind, shape = "LogUniform", {}
        case {"truncated_normal": [mean, sd, low, high]}:
            kind, shape = "TruncatedGaussian", {"mu": mean, "sigma": sd}
        case _:
            kind, shape, low, high = (
                "Prior",
                {},
                result.samples[name].min(),
                result.samples[name].max(),
            )
    arguments = {
        "name": name,
        "latex_label": f"${label(name).symbol}$",
        "minimum": low,
        "maximum": high,
    }
    return {
        "__prior__": True,
        "__module__": "bilby.core.prior",
        "__name__": kind,
        "kwargs": arguments | shape,
    }
