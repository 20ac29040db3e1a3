"""The event table: one row per event, all checked before any job starts."""

import re
import shlex
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from gwcensus.catalog.cells import parse_row, shown
from gwcensus.catalog.delimited import Row, read_rows, squash
from gwcensus.catalog.event import COLUMNS, CORE, REQUIRED, Event, search_column
from gwcensus.catalog.repeats import repeats
from gwcensus.errors import InputError

MAX_EVENTS = 10_000
DELIMITERS = ",;\t"
PUBLISHED = {"shortname", "commonname", "detailurl", "jsonurl", "gpstime", "tgps", "ifar"}
"""Columns of the tables that GWOSC and the searches publish."""


def read_events(path: Path) -> list[Event]:
    """The table's events, or one `InputError` that lists everything wrong with it."""
    (_, header), *rows = _rows(path)
    problems = [f"{path.name}: {problem}" for problem in _header_problems(header)]
    where = {
        column: i
        for i, cell in reversed(list(enumerate(header)))
        if (column := column_name(cell)) and not _holds_notes(column, i, rows)
    }
    where = dict(sorted(where.items(), key=lambda pair: pair[1]))

    events, faults = [], []
    for number, cells in rows:
        padded = cells + [""] * len(header)
        event, found = parse_row({name: padded[i] for name, i in where.items()}, number)
        if any(cells[len(header) :]):
            found = ["it has more cells than the header; quote any cell that holds the delimiter."]
        elif event.source and not event.is_remote and not event.is_present(path):
            found.append(
                f"there is no file {event.local_path(path)}; "
                "give a URL, or a path relative to the table."
            )
        events.append(event)
        faults += [(event, fault) for fault in found]

    for event, first, what in repeats(events, path):
        fault = f"it has the same {what} as row {first.row} ({first.name}); list each event once."
        faults.append((event, fault))
    for event, fault in sorted(faults, key=lambda pair: pair[0].row):
        name = f" ({shown(event.name)})" if event.name else ""
        problems.append(f"{path.name}, row {event.row}{name}: {fault}")
    if problems:
        raise InputError(*problems)
    return events


def column_name(cell: str) -> str | None:
    """The standard name of the column that a header's cell stands for, or None for notes."""
    if parts := search_column(cell):
        return "_".join(parts)
    return next((column for column in COLUMNS if squash(column) == squash(cell)), None)


def _holds_notes(column: str, index: int, rows: list[Row]) -> bool:
    """Whether a column with a name such as `p_astro_source` or `size` has no number in it."""
    if column in (*CORE, "search"):
        return False
    number = r"[-+<>=≤≥\s]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s*%?"
    return not any(re.fullmatch(number, cells[index]) for _, cells in rows if cells[index:])


def _rows(path: Path) -> list[Row]:
    """The header and the rows of the table, each with its line number."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            _refuse_published(file.read(1 << 14), path)
            file.seek(0)
            rows = list(islice(read_rows(file, COLUMNS, DELIMITERS), MAX_EVENTS + 2))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the event table's path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name}: this is not UTF-8 text; save it as CSV UTF-8.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if not rows:
        raise InputError(
            f"{path.name}: found no header; it needs the columns {', '.join(REQUIRED)}, "
            "between commas, semicolons or tabs, in UTF-8."
        )
    if len(rows) == 1:
        raise InputError(f"{path.name}: it lists no events; add a row for each.")
    if len(rows) > MAX_EVENTS + 1:
        raise InputError(f"{path.name}: it lists more than {MAX_EVENTS:,} events; use fewer.")
    return rows


def _refuse_published(start: str, path: Path) -> None:
    """Refuse a catalog as it was published, given the start of its text."""
    words = {squash(word) for word in re.findall(r"[\w.]+", start)}
    if words & PUBLISHED and (start.lstrip().startswith(("{", "[")) or "source" not in words):
        raise InputError(
            "this is a published catalog, not an event table. Make one from it, and name that as "
            f"`events`: gwcensus import {shlex.quote(str(path))} -o my_events.csv"
        )


def _header_problems(header: list[str]) -> Iterator[str]:
    """Yield a message for each column that is repeated, misspelt, or required and missing."""
    names = [column_name(cell) for cell in header]
    notes = {squash(cell): cell for cell in header if not column_name(cell)}
    for name in dict.fromkeys(names):
        if name and names.count(name) > 1:
            yield f"the column {name} appears more than once; keep one."
    for column in CORE:
        key = squash(column)
        if column in names:
            continue
        near = get_close_matches(key, notes, cutoff=0.8) or [n for n in notes if n.startswith(key)]
        if near:
            yield (
                f"the column '{notes[near[0]]}' looks like {column}; "
                f"rename it to {column}, or to something unlike it if it holds notes."
            )
        elif column in REQUIRED:
            yield f"there is no column {column}; add it."
