"""Reading a catalog that the user has saved, whichever format it is in."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from gwcensus.catalog.delimited import read_rows, squash
from gwcensus.errors import InputError
from gwcensus.published import gwosc_formats, search_tables
from gwcensus.published.entry import Entry

KNOWN = ("commonName", "version", "catalog", *chain(*search_tables.COLUMNS.values()))
FOREIGN = (
    "it is not a catalog of events. Give GWOSC's JSON or CSV, the IAS group's metadata.json, or a "
    "table with the columns "
    + ", ".join(" or ".join(search_tables.COLUMNS[each]) for each in ("name", "gps"))
    + ", and Pastro, IFAR or FAR."
)
Records = dict[str, Mapping[str, Any]]
"""Each event's fields, under words that tell the user where in the file it is."""


def read_saved(paths: list[Path]) -> list[Entry]:
    """Every version of every event in some files."""
    entries: list[Entry] = []
    pages: list[Mapping[str, Any]] = []
    for path in paths:
        try:
            text = path.read_text(encoding="utf-8-sig")
            if text.lstrip().startswith(("{", "[")):
                document = json.loads(text)
                entries += _from_json(document, path.name)
                pages += [document] if isinstance(document, dict) and "next" in document else []
            else:
                entries += _from_table(text, path.name)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path.") from None
        except UnicodeDecodeError:
            raise InputError(f"{path.name}: this is not UTF-8 text; save it as that.") from None
        except json.JSONDecodeError as error:
            raise InputError(f"{path.name}: its JSON is broken ({error}); save it again.") from None
        except InputError as error:
            raise InputError(*(f"{path.name}: {each}" for each in error.problems)) from None
    _check_pages(pages)
    return entries


def parsed(records: Records, parse: Callable[[Mapping[str, Any]], Entry]) -> list[Entry]:
    """An entry for each record, or one `InputError` that lists all that cannot be read."""
    entries, problems = [], []
    for place, fields in records.items():
        try:
            entries.append(parse(fields))
        except KeyError as error:
            problems.append(f"{place} lacks {error}; save the catalog again, whole.")
        except (ValueError, TypeError, AttributeError) as error:
            problems.append(f"{place}: {error}")
    if problems or not entries:
        raise InputError(*problems or ["it lists no events."])
    return entries


def from_gwosc(document: Any) -> list[Entry]:
    """The events of one of GWOSC's JSON documents."""
    try:
        events = gwosc_formats.listed(document)
    except TypeError:
        events = None
    if events is None:
        raise InputError(FOREIGN)
    return parsed(
        {f"event {i}": each for i, each in enumerate(events, 1)}, gwosc_formats.from_fields
    )


def _from_json(document: Any, file_name: str) -> list[Entry]:
    """The events of a JSON file: GWOSC's, or a search's with a record for each event's name."""
    events = list(document.values()) if isinstance(document, dict) else []
    if not events or not all(isinstance(each, dict) and "tgps" in each for each in events):
        return from_gwosc(document)
    records = {name: fields | {"name": name} for name, fields in document.items()}
    entries = parsed(records, search_tables.from_fields)
    return search_tables.attributed(entries, file_name, {*map(squash, events[0])})


def _from_table(text: str, file_name: str) -> list[Entry]:
    """The events of a text table: a CSV export of GWOSC's, or a search's list of candidates."""
    rows = read_rows(_with_one_delimiter(text.splitlines(keepends=True)), KNOWN)
    _, header = next(rows, (0, []))
    columns = {*map(squash, header)}
    has = {key for key, names in search_tables.COLUMNS.items() if columns & {*map(squash, names)}}
    is_gwosc = bool(columns & {"catalog", "catalogshortname"}) and "version" in columns
    if not is_gwosc and not (has > {"name", "gps"}):
        raise InputError(FOREIGN)
    if "source" in columns:
        raise InputError("it is an event table already; name it as `events` in the configuration.")
    records: Records = {}
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"row {number} has more cells than the header; check its quotes.")
        if len(cells) < len(header) and not is_gwosc:  # spaces cannot show which cell is missing
            raise InputError(f"row {number} has fewer cells than the header; write -1 for a blank.")
        records[f"row {number}"] = dict(zip(header, cells, strict=False))
    if is_gwosc:
        return parsed(records, gwosc_formats.from_fields)
    return search_tables.attributed(parsed(records, search_tables.from_fields), file_name, columns)


def _with_one_delimiter(lines: list[str]) -> Iterable[str]:
    """The lines of a table, even OGC's, whose header has commas where its rows have spaces."""
    body = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if body and ", " not in body[-1] and len(body[-1].split()) > body[-1].count(",") + 1:
        return (line.replace(",", " ") if line.lstrip().startswith("#") else line for line in lines)
    return lines


def _check_pages(pages: list[Mapping[str, Any]]) -> None:
    """Refuse some pages of a list from version 2 of the API, unless they are all of them."""
    held = sum(len(page["results"]) for page in pages)
    total = max((page.get("results_count") or 0 for page in pages), default=0)
    if pages and (held < total or all(page["next"] for page in pages)):
        raise InputError(
            f"the {held} events given are only part of a list that GWOSC splits into pages; give "
            "every page, its CSV export, or the catalog's name."
        )
