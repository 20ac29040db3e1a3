"""Save a result's files in a project folder, under any name, without losing another result."""

import io
import json
from pathlib import Path

import h5py
from pydantic import TypeAdapter, ValidationError

from gwcensus.config.base import Name
from gwcensus.errors import InputError
from gwcensus.results.folder import SUMMARY, Folder, write_folder
from gwcensus.results.format import to_json


def save_files(files: dict[str, bytes], project: Path, name: str, overwrite: bool) -> Path:
    """Write the files to `<project>/results/<name>`, and return that folder."""
    _check_name(name)
    target, files = project / "results" / name, _renamed(files, name)
    try:
        present = dict(Folder(target))
        # Files that equal ours are left from an interrupted save, and nothing is lost with them.
        if not overwrite and not present.items() <= files.items():
            raise InputError(
                f"{target} holds a different result. Save under another name, or pass "
                "overwrite=True to replace it."
            )
        if present != files:
            write_folder(target, files.items())
    except OSError as error:
        raise InputError(
            f"{target}: cannot write there ({error.strerror}); choose another folder."
        ) from None
    return target


def _check_name(name: str) -> None:
    """Refuse a name that a result's folder cannot have."""
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise InputError(
            f"{name!r} cannot name a result's folder; use letters, digits, _ and -."
        ) from None
    if name == "figures":
        raise InputError("results/figures is where a run puts its figures; choose another name.")


def _renamed(files: dict[str, bytes], name: str) -> dict[str, bytes]:
    """A result's files, with the name of the analysis changed wherever they state it."""
    summary = json.loads(files[SUMMARY])
    if summary["analysis"] == name:
        return files
    summary["analysis"] = summary["about"]["analysis"] = name
    text = to_json(summary)
    renamed = files | {SUMMARY: text.encode()}
    for path in (path for path in files if path.endswith(".h5")):
        with h5py.File(buffer := io.BytesIO(files[path]), "r+") as file:
            file.attrs["analysis"] = name
            if "gwcensus/summary" in file:
                file["gwcensus/summary"][()] = text
        renamed[path] = buffer.getvalue()
    return renamed
