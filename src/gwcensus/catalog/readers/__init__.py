"""One reader per format, chosen by a file's content. Readers only translate names."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from gwcensus.catalog.download import is_web_page
from gwcensus.catalog.readers import bilby, gwtc1, ias, lalinference, pesummary, plain, pycbc, text
from gwcensus.catalog.readers.stored import StoredSamples
from gwcensus.errors import InputError
from gwcensus.files import open_hdf5

FOREIGN = (
    "it is not a file of posterior samples in a known format; give a GWTC-1, PESummary (HDF5), "
    "bilby, PyCBC, LALInference (.dat) or IAS file, or a plain table."
)
DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
)
"""What the decoding libraries raise on a file that is cut short, or laid out otherwise."""


def read_posterior(path: Path, label: str | None = None, file_name: str = "") -> StoredSamples:
    """The samples in a file, which was published as `file_name` if not under its own."""
    if not path.is_file():
        raise InputError("there is no such file; check the path.")
    try:
        posterior = _read(path, label, file_name or path.name)
    except UnicodeDecodeError:
        raise InputError(f"{FOREIGN} Text must be UTF-8.") from None
    except PermissionError:
        raise InputError("it may not be read; change its permissions.") from None
    except DAMAGE as error:
        raise InputError(
            f"it is truncated or damaged ({error}); fetch or write it again."
        ) from None
    if label and not posterior.label:
        raise InputError(f"{posterior.format} files have no labels; remove the label '{label}'.")
    return posterior


def _read(path: Path, label: str | None, file_name: str) -> StoredSamples:
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise InputError("it is empty; fetch or write it again.")
    if start.startswith(b"\x89HDF"):
        with open_hdf5(path) as file:
            return _read_hdf5(file, label, file_name)
    if start.startswith(b"\x93NUMPY"):
        return ias.read(path)
    if start.startswith(b"\x1f\x8b"):
        with gzip.open(path) as unpacked:
            if not unpacked.peek(64).lstrip().startswith(b"{"):
                raise InputError("it is gzipped, and not a bilby result; unpack it first.")
            return bilby.read_json(unpacked)
    if start.lstrip().startswith(b"{"):
        with path.open("rb") as file:
            return bilby.read_json(file)
    if start.startswith(b"\x80"):
        raise InputError("it is a pickle, which could run any code; save it as HDF5 or JSON.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the data; run `git lfs pull`.")
    if is_web_page(path):
        raise InputError("it is an HTML page, not samples; download it from its direct address.")

    table = text.read_columns(path, {*plain.KNOWN, *lalinference.NAMES})
    if "mass_1" in table or "mass_1_source" in table:
        return plain.read(table)
    if "m1" in table or "mc" in table:
        return lalinference.read(table)
    raise InputError(FOREIGN)


def _read_hdf5(file: Any, label: str | None, file_name: str) -> StoredSamples:
    if {"injections", "total_generated"} & {*file, *file.attrs}:
        raise InputError("it holds injections, not posterior samples; name it in a selection.")
    if gwtc1.labels(file):
        return gwtc1.read(file, label)
    if pesummary.labels(file):
        return pesummary.read(file, label, file_name)
    if "posterior" in file and "search_parameter_keys" in file:
        return bilby.read_hdf5(file)
    if hasattr(file.get("samples"), "keys"):
        return pycbc.read(file)
    if "mass_1" in file or "mass_1_source" in file:
        return plain.read(file)
    raise InputError(FOREIGN)
