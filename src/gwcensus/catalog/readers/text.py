"""Numeric columns of a text file."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from gwcensus.catalog.delimited import read_rows
from gwcensus.catalog.readers.stored import check_count
from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns


def read_columns(path: Path, names: Collection[str]) -> Columns:
    """Those of `names` that the file's header has; none if it has no such header."""
    with path.open(encoding="utf-8-sig") as file:
        rows = read_rows(file, names)
        _, header = next(rows, (0, []))
        header = [cell.lower() for cell in header]
        if repeated := [name for name in names if header.count(name) > 1]:
            raise InputError(f"the column {repeated[0]} appears more than once; keep one.")
        where = {name: header.index(name) for name in names if name in header}
        values: dict[str, list[float]] = {name: [] for name in where}
        for count, (number, cells) in enumerate(rows, 1):
            check_count(count)
            if len(cells) <= max(i for i, h in enumerate(header) if h) or any(cells[len(header) :]):
                raise InputError(
                    f"row {number} has {len(cells)} cells under a header of {len(header)}; "
                    "if the file was cut short, fetch it again."
                )
            for name, i in where.items():
                try:
                    values[name].append(float(cells[i].replace(",", ".")))
                except ValueError:
                    raise InputError(
                        f"{name} is '{cells[i]}' in row {number}; it must be a number."
                    ) from None
    return {name: np.array(column) for name, column in values.items()}
