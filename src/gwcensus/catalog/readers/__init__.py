"""One reader per format, chosen by a file's content. Readers change no coordinates."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from gwcensus.catalog.readers import bilby, cogwheel, gwtc1, ias, pesummary, pycbc, tables, text
from gwcensus.catalog.readers.names import accepted
from gwcensus.catalog.readers.stored import DamagedFile, StoredSamples
from gwcensus.errors import InputError
from gwcensus.files import open_hdf5

FOREIGN = (
    "it is not a file of posterior samples in a known format; give a GWTC-1, PESummary (HDF5), "
    "bilby, PyCBC, LALInference, RIFT, IAS or cogwheel file, or a plain table. "
    f"A table needs a header with {accepted('mass_1', 'chirp_mass')}."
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
    """Read the samples in a file. `file_name` is its published name, if it has been renamed."""
    if not path.is_file():
        raise InputError("there is no such file; check the path.")
    try:
        posterior = _read(path, label, file_name or path.name)
    except UnicodeDecodeError:
        raise InputError(f"{FOREIGN} Text must be UTF-8.") from None
    except PermissionError:
        raise InputError("it may not be read; change its permissions.") from None
    except DAMAGE as error:
        raise DamagedFile(f"it is truncated or damaged ({error})") from None
    if label and not posterior.label:
        raise InputError(f"{posterior.format} files have no labels; remove the label '{label}'.")
    return posterior


def find_damage(path: Path, label: str | None) -> str | None:
    """How a file is cut short or is a stand-in for the samples, or None if it is neither."""
    try:
        read_posterior(path, label)
    except InputError as error:
        # Any other refusal, such as a wrong label, would be the same for a fresh copy.
        return error.cause if isinstance(error, DamagedFile) else None
    return None


def _read(path: Path, label: str | None, file_name: str) -> StoredSamples:
    """Hand a file to the reader that its first bytes call for."""
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise DamagedFile("it is empty")
    if start.startswith(b"\x89HDF"):
        with open_hdf5(path) as file:
            return _read_hdf5(file, label, file_name)
    if start.startswith(b"\x93NUMPY"):
        return ias.read(path)
    if start.startswith(b"ARROW1"):
        return cogwheel.read(path)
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
        raise DamagedFile("it is a Git LFS pointer, not the data", "run `git lfs pull`")
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise DamagedFile("it is an HTML page, not samples", "download it from its direct address")
    if tables.has_masses(table := text.read_table(path)):
        return tables.read(table)
    raise InputError(FOREIGN)


def _read_hdf5(file: Any, label: str | None, file_name: str) -> StoredSamples:
    """Hand an open HDF5 file to the reader that its groups call for."""
    if {"injections", "total_generated"} & {*file, *file.attrs}:
        raise InputError("it holds injections, not posterior samples; name it in a selection.")
    if gwtc1.labels(file):
        return gwtc1.read(file, label)
    if pesummary.labels(file):
        return pesummary.read(file, label, file_name)
    if "posterior" in file and "search_parameter_keys" in file:
        return bilby.read_hdf5(file)
    if hasattr(file.get("samples"), "keys"):
        return pycbc.read(file, file_name)
    if tables.has_masses(file):
        return tables.read(file)
    raise InputError(FOREIGN)
