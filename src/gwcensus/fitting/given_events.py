"""The events that a user gives in Python, checked and prepared like the rows of an event table."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gwcensus.catalog.cells import parse_row, shown
from gwcensus.catalog.download import verify
from gwcensus.catalog.event import COLUMNS, Event, search_column
from gwcensus.catalog.extracts import Remote
from gwcensus.catalog.repeats import repeats
from gwcensus.catalog.reweight import prepare, prepare_source
from gwcensus.catalog.table import MAX_EVENTS, read_events
from gwcensus.errors import InputError, collecting, suggest
from gwcensus.seeds import derive_seed
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import Samples

CELLS = [column for column in COLUMNS if column not in ("name", "p_astro")]
"""The keys of an event that is given as a row of the event table."""


def is_column(keyword: str, value: Any) -> bool:
    """Whether a keyword of `Analysis` gives a column of the event table, by event name."""
    known = keyword in ("search", "far", "gps") or bool(search_column(keyword))
    return known and hasattr(value, "items")


def given_events(
    events: Any, p_astro: Any, columns: Mapping[str, Any]
) -> tuple[list[Event], dict[str, Any]]:
    """A row for each event, and by name the table or the path that holds its samples.

    `columns` holds further cells, by column and then by event.
    An event that must be downloaded has no entry in the second.
    """
    if isinstance(events, str | os.PathLike):
        if p_astro is not None:
            raise InputError("the event table holds the p_astro; leave `p_astro` out.")
        for column in columns:
            raise InputError(
                f"the event table holds `{column}` as a column; leave the keyword out."
            )
        table = Path(events).expanduser()
        rows = read_events(table)
        return rows, {row.name: row.local_path(table) for row in rows if not row.is_remote}

    events, p_astro = _by_name(events, p_astro)
    rows, sources = [], {}
    columns = {key: {str(k): v for k, v in each.items()} for key, each in columns.items()}
    problems = [
        f"`{key}` names '{name}', which is no event. {suggest(name, events)}"
        for key, each in columns.items()
        for name in each
        if name not in events
    ]
    here = Path("events").absolute()  # paths are taken as relative to a table in this folder
    for name, source in events.items():
        if isinstance(source, str | os.PathLike):
            source = {"source": source}
        is_row = isinstance(source, Mapping) and "source" in source
        cells = (
            {key: str(cell) for key, cell in source.items() if cell is not None} if is_row else {}
        )
        cells |= {k: str(c[name]) for k, c in columns.items() if not _is_blank(c.get(name))}
        unknown = [key for key in cells if key not in CELLS and not search_column(key)]
        faults = [f"{key} is not a column. {suggest(key, CELLS)}" for key in unknown]
        cells = {key: cell for key, cell in cells.items() if key not in unknown}
        cells = {"catalog": "Python", **cells, "name": name, "p_astro": str(p_astro[name])}
        row, found = parse_row(cells, 0)
        if is_row and not (row.is_remote or row.is_present(here)):
            found.append(f"there is no file {row.source}; check the path.")
        elif not row.is_remote:
            sources[name] = row.local_path(here) if is_row else source
        rows.append(row)
        problems += [f"{shown(name)}: {fault}" for fault in faults + found]
    for row, first, what in repeats(rows, here):
        problems.append(
            f"{row.name}: it has the same {what} as {first.name}; give each event once."
        )
    if problems:
        raise InputError(*problems)
    return rows, sources


def _is_blank(cell: Any) -> bool:
    """Whether a cell is None, or the NaN that a DataFrame has for a blank."""
    return cell is None or str(cell) in ("nan", "<NA>")


def _by_name(events: Any, p_astro: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The events and their p_astro as dictionaries. Those in a list are numbered from 1."""
    if isinstance(events, list | tuple):
        names = [f"event_{i + 1:0{len(str(len(events)))}}" for i in range(len(events))]
        events = dict(zip(names, events, strict=True))
        if hasattr(p_astro, "__len__") and not isinstance(p_astro, Mapping):
            if len(p_astro) != len(names):
                raise InputError(f"there are {len(names)} events, but {len(p_astro)} p_astro.")
            p_astro = dict(zip(names, p_astro, strict=True))
    if not isinstance(events, Mapping) or not 0 < len(events) <= MAX_EVENTS:
        raise InputError(
            f"`events` must hold from 1 to {MAX_EVENTS:,} events: a dictionary of their samples by "
            "name, a list of them, or the path of an event table."
        )
    if p_astro is None:
        p_astro = dict.fromkeys(events, 1)
    if not hasattr(p_astro, "items"):
        raise InputError("`p_astro` must give each event's value by name, as a dictionary does.")
    events, p_astro = ({str(k): v for k, v in each.items()} for each in (events, p_astro))
    problems = [
        f"`p_astro` names '{name}', which is no event. {suggest(name, events)}"
        for name in p_astro
        if name not in events
    ]
    if missing := [name for name in events if name not in p_astro]:
        problems.append(f"`p_astro` lacks {', '.join(missing)}; give one for every event.")
    if problems:
        raise InputError(*problems)
    return events, p_astro


def prepare_events(
    rows: list[Event], sources: dict[str, Any], cosmology: Cosmology, seed: int, mirror: Path | None
) -> dict[str, Samples]:
    """Every event's samples in the standard form, or one error that names each that failed."""
    prepared: dict[str, Samples] = {}
    problems: list[str] = []
    for row in rows:
        own_seed = derive_seed(seed, "event", row.name)
        with collecting(problems):
            if not row.source:
                prepared[row.name] = prepare_source(
                    sources[row.name], row.name, cosmology, own_seed
                )
                continue
            if row.is_remote:
                prepared[row.name] = Remote(row, mirror).prepare(cosmology, own_seed)
                continue
            verify(row, path := sources[row.name])
            prepared[row.name] = prepare(path, row, cosmology, own_seed)
    seen: dict[str, str] = {}
    for name, samples in prepared.items():
        if (first := seen.setdefault(samples.info["sha256"], name)) != name:
            problems.append(f"{name}: it has the same samples as {first}; give each event once.")
    if problems:
        raise InputError(*problems)
    return prepared
