"""The numeric columns of a text file."""

from itertools import chain
from pathlib import Path

import numpy as np

from gwcensus.catalog.delimited import read_rows
from gwcensus.catalog.readers.columns import check_distinct
from gwcensus.catalog.readers.names import SPELLINGS, matters
from gwcensus.catalog.readers.stored import DamagedFile, check_count
from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns


def read_table(path: Path) -> Columns:
    """The useful columns of a text file, under its own names; none if no header names any.

    Decimal commas are read, unless the file has decimal points too: one of the two marks then
    separates thousands, and either reading could be wrong by a factor of 1000.
    """
    with path.open(encoding="utf-8-sig") as file:
        rows = read_rows(file, list(chain(*SPELLINGS.values())))
        _, header = next(rows, (0, []))
        check_distinct([name for name in header if matters(name)])
        where = {name: i for i, name in enumerate(header) if matters(name)}
        width = max((i + 1 for i, name in enumerate(header) if name), default=0)
        values: dict[str, list[float]] = {name: [] for name in where}
        first_comma, has_point = "", False
        for count, (number, cells) in enumerate(rows, 1):
            check_count(count)
            if len(cells) < width or any(cells[len(header) :]):
                raise DamagedFile(
                    f"row {number} has {len(cells)} cells under a header of {len(header)}",
                    "if the file was cut short, fetch it again",
                )
            for name, i in where.items():
                cell = cells[i]
                has_point = has_point or "." in cell
                if "," in cell and not first_comma:
                    first_comma = f"{name} is '{cell}' in row {number}"
                try:
                    values[name].append(float(cell.replace(",", ".").replace("−", "-")))
                except ValueError:
                    raise InputError(
                        f"{name} is '{cell}' in row {number}; it must be a number."
                    ) from None
    if first_comma and has_point:
        raise InputError(
            f"{first_comma}, while other numbers have a point; write them all with one decimal "
            "mark, and with no mark between thousands."
        )
    return {name: np.array(column) for name, column in values.items()}
