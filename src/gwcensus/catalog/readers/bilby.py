"""bilby results, in JSON, gzipped JSON or HDF5."""

import json
from io import BufferedIOBase
from typing import Any

from gwcensus.catalog.readers.bilby_priors import name_priors
from gwcensus.catalog.readers.columns import take
from gwcensus.catalog.readers.stored import DamagedFile, StoredSamples, as_text
from gwcensus.errors import InputError

MAX_JSON_BYTES = 2**30


def read_json(file: BufferedIOBase) -> StoredSamples:
    """The posterior and priors of a result that bilby saved as JSON."""
    content = file.read(MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise InputError("it is over 1 GiB of JSON; have bilby save the result as HDF5.")
    result = json.loads(content)
    if not isinstance(result.get("posterior"), dict):
        raise DamagedFile(
            "it is JSON, but not a finished bilby result", "give one, or an HDF5 file"
        )
    return _posterior(result["posterior"]["content"], result.get("priors"))


def read_hdf5(file: Any) -> StoredSamples:
    """The posterior and priors of a result that bilby saved as HDF5."""
    priors = as_text(file["priors"][()]) if "priors" in file else ""
    return _posterior(file["posterior"], json.loads(priors) if priors.startswith("{") else None)


def _posterior(table: Any, recorded: dict[str, Any] | None) -> StoredSamples:
    priors, limits = name_priors(recorded or {})
    return StoredSamples("bilby", take(table), priors=priors, spin_limits=limits)
