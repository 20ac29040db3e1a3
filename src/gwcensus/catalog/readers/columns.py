"""Reading the columns that matter from a table in any format, under their standard names."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from gwcensus.catalog.checks import ROUNDING, first_disagreement, is_fixed
from gwcensus.catalog.readers.names import MASSES, looks_like_weights, matters, quantity
from gwcensus.catalog.readers.stored import check_count
from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns, FloatArray

_CONVERSIONS: dict[str, tuple[str, Callable[[FloatArray], FloatArray]]] = {
    "ln_distance": ("luminosity_distance", np.exp),
    "ln_prior": ("prior", np.exp),
    "ln_weights": ("weights", lambda ln: np.exp(ln - np.nanmax(ln, initial=-np.inf))),
    "inverse_mass_ratio": ("mass_ratio", np.reciprocal),
    **{f"{mass}_detector": (mass, np.asarray) for mass in MASSES},
}
"""Quantities that are another one in a different form: that quantity, and the conversion."""


def column_names(table: Any) -> list[str]:
    """The columns of a mapping, data frame, HDF5 group, compound dataset or structured array."""
    names = table.keys() if hasattr(table, "keys") else table.dtype.names or ()
    return [name for name in names if isinstance(name, str)]


def read_columns(table: Any, names: Collection[str]) -> Columns:
    """Copy the named columns of a table into new arrays of double precision."""
    if hasattr(table, "fields") and hasattr(table, "dtype") and names:  # a compound HDF5 dataset
        check_count(table.size)
        table = table.fields(list(names))[()]  # one pass over the rows
    columns = {}
    for name in names:
        try:
            if len(shape := np.shape(column := table[name])) != 1:
                raise InputError(
                    f"{name} has the shape {shape}; extract one list of posterior samples."
                )
            check_count(shape[0])
            # A masked entry is a missing value, whatever number lies under the mask.
            columns[name] = np.ma.array(column[:], dtype=np.float64, copy=True).filled(np.nan)
        except (TypeError, ValueError):
            raise InputError(f"{name} holds something other than numbers; repair it.") from None
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("its columns differ in length; fetch or write it again.")
    return {name: np.asarray(values) for name, values in columns.items()}


def check_distinct(names: list[str]) -> None:
    """Refuse a table in which two columns have the very same name."""
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the column {repeated[0]} appears more than once; keep one.")


@np.errstate(all="ignore")  # impossible values are reported later, with their sample's number
def take(table: Any, meanings: Mapping[str, str] = {}, allow_prior: bool = False) -> Columns:
    """Every column of a table that matters, under its standard name.

    Args:
        table: Anything that `column_names` accepts.
        meanings: Where this format departs from the usual meaning of a name: the usual quantity,
            and the one that is stored. `{"mass_1": "mass_1_source"}` gives `mass_1` its frame.
        allow_prior: Whether the format defines the coordinates of a `prior` column.
    """
    names = [name for name in column_names(table) if matters(name)]
    check_distinct(names)
    found: dict[str, dict[str, FloatArray]] = {}
    converted: dict[str, dict[str, FloatArray]] = {}
    for name, values in read_columns(table, names).items():
        if usual := quantity(name):
            meaning = meanings.get(usual, usual)
            if meaning in _CONVERSIONS:
                meaning, convert = _CONVERSIONS[meaning]
                converted.setdefault(meaning, {})[name] = convert(values)
            else:
                found.setdefault(meaning, {})[name] = values
        elif looks_like_weights(name) and len(values) and not is_fixed(values):
            raise InputError(
                f"its column {name} looks like weights, but may already have been applied. "
                "Rename it to weights if the samples need it, and otherwise remove it."
            )
    versions = {key: found.get(key, {}) | converted.get(key, {}) for key in found | converted}
    if "prior" in versions and not allow_prior:
        raise InputError(
            f"it has a prior column ({', '.join(versions['prior'])}), whose coordinates this "
            "format does not define. Remove the column and name the priors, or write a plain "
            "table: source-frame mass_1, mass_ratio, redshift, and the prior in those."
        )
    return {key: _only_version(key, columns) for key, columns in versions.items()}


def _only_version(meaning: str, versions: Columns) -> FloatArray:
    """One of the columns that hold the same quantity, provided that they all agree."""

    def comparable(values: FloatArray) -> FloatArray:
        if meaning in ("weights", "prior"):  # a constant factor means nothing
            return values / values.max(initial=0)
        return np.abs(values) if re.fullmatch(r"a_\d", meaning) else values

    # LALInference keeps a signed aligned spin beside its magnitude, and the sign says more.
    first, *others = sorted(versions, key=lambda name: not np.any(versions[name] < 0))
    for other in others:
        kept, repeat = comparable(versions[first]), comparable(versions[other])
        row = first_disagreement(kept, repeat, floor=0.01 * np.abs(kept).max(initial=ROUNDING))
        if row is not None:
            raise InputError(
                f"its columns {first} and {other} both give the {meaning}, but differ, as in "
                f"sample {row + 1}; remove the wrong one."
            )
    return versions[first]
