"""Bringing a catalog's events into a table without undoing what the user has changed there.

The column `imported` says which version a row came from, and holds a digest of each group of cells
as the import wrote it. A group whose digest no longer matches is the user's, and is left alone.
"""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from gwcensus.catalog.cells import parse_cell
from gwcensus.catalog.event import PRIORS, search_column
from gwcensus.catalog.repeats import SAME_EVENT_SECONDS
from gwcensus.errors import InputError
from gwcensus.published.entry import Entry
from gwcensus.published.sheet import Line, Sheet

ORDER = ("name", "catalog", "p_astro", "search", "far", "gps", "source", "label", "md5", "size")
SAMPLES, P_ASTRO, FAR = GROUPS = ("source", "label"), ("p_astro", "search"), ("far",)
OF_THE_FILE = ("label", "md5", "size", "sha256", *PRIORS)
"""The cells that describe one file, and must not outlive it."""
BEST = "best"
"""The search of a p_astro that is only known to be the highest of several."""


class Origin(NamedTuple):
    """The content of a row's cell `imported`."""

    publisher: str
    catalog: str
    version: int
    digests: tuple[str, ...] = ("0", "0", "0")
    """One for each of `GROUPS`, or 0 if no import has written that group."""
    left_out: bool = False
    """Whether it was an import, and not the user, that put a # before the row."""

    def __str__(self) -> str:
        text = f"{self.publisher} {self.catalog} v{self.version} {'-'.join(self.digests)}"
        return text + " (left out)" * self.left_out

    @classmethod
    def of(cls, row: Line) -> Self | None:
        pattern = r"(\S+) (.+) v(\d+) (\w+-\w+-\w+)( \(left out\))?"
        if not (match := re.fullmatch(pattern, row["imported"])):
            return None
        return cls(match[1], match[2], int(match[3]), tuple(match[4].split("-")), bool(match[5]))


@dataclass
class Changes:
    """What an import has to tell. Each list but `notices` has an item for each event."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    no_samples: list[str] = field(default_factory=list)
    no_address: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _value(column: str, text: str) -> Any:
    """A cell's value, which stays the same when a spreadsheet writes a number in its own way."""
    with suppress(ValueError):
        return parse_cell(column, text) if text else None
    return text


def _digest(row: Line, group: tuple[str, ...]) -> str:
    return hashlib.sha256(repr([_value(c, row[c]) for c in group]).encode()).hexdigest()[:6]


def find_row(sheet: Sheet, versions: list[Entry]) -> Line | None:
    """The row that holds an event, by its time or else by any of its names."""
    rows = sorted(sheet.rows, key=lambda row: not row.active)
    names = {each.name.casefold() for each in versions}
    for row in rows:
        gps = _value("gps", row["gps"])
        near = isinstance(gps, float) and abs(gps - versions[0].gps) < SAME_EVENT_SECONDS
        if near or row["name"].casefold() in names:
            return row
    for row in rows:  # several events may share a day, so a date alone settles nothing
        name = row["name"].casefold()
        is_alike = any(each.startswith(name + "_") or name.startswith(each + "_") for each in names)
        if row.active and not row["gps"] and is_alike:
            raise InputError(
                f"the table's {row['name']} may be the catalog's {versions[0].name}; give its row "
                "a gps, so that the event is not listed twice."
            )
    return None


def merge(
    sheet: Sheet, row: Line | None, entry: Entry, new: Line, objection: str | None, changes: Changes
) -> None:
    """Add an event's row to the table, or update the one that it has.

    Args:
        sheet: The table, which is changed in place.
        row: The event's row there, if it has one.
        entry: The event, as the catalog has it.
        new: The cells that the catalog gives. One that is absent is unknown; a blank one is known
            to be blank.
        objection: Why the event fails the cuts, if it does.
        changes: Where to note what was done.
    """
    if row is None and objection:
        changes.left_out.append(f"{entry.name}: {objection}")
        return
    origin = Origin.of(row) if row else Origin(entry.publisher, entry.catalog, 0, left_out=True)
    if row is None:
        sheet.lines.append(row := Line({}, active=False))
    is_own = origin is not None and origin.publisher == entry.publisher
    if origin and is_own and origin.version > entry.version:
        changes.kept.append(f"{row['name']}: it is from the newer {origin.catalog}")
        return

    before = Line(dict(row.cells), row.active)
    row.cells |= {c: new[c] for c in new.cells if search_column(c) and _differs(row, new, c)}
    if objection and not is_own:
        changes.kept.append(f"{row['name']}: {objection}, but its row is not from this catalog")
    elif is_own or not origin or (origin.left_out and not row.active):
        origin = origin or Origin(entry.publisher, entry.catalog, 0)
        digests = _update(row, new, origin.digests, changes)
        lacks_samples = not row["source"] and entry.files is not None
        left_out = _switch(row, origin.left_out, objection, lacks_samples, changes)
        origin = Origin(entry.publisher, entry.catalog, entry.version, digests, left_out)
        row.cells["imported"] = str(origin)
    if row.active and not row["source"]:
        changes.no_address.append(row["name"])
    _note(before, row, changes)


def add_columns(sheet: Sheet) -> None:
    """Give the table a column for each cell that merging has filled."""
    filled = {column for row in sheet.rows for column, text in row.cells.items() if text}
    searches = sorted(filter(search_column, filled), key=lambda column: search_column(column) or ())
    for column in (*ORDER, *searches, "imported") if filled else ():
        sheet.header.setdefault(column, column)


def _switch(
    row: Line, was_left_out: bool, objection: str | None, lacks_samples: bool, changes: Changes
) -> bool:
    """Disable or enable a row, unless the user has. This returns whether it should be left out."""
    if not (row.active or was_left_out):
        changes.left_out.append(f"{row['name']}: you have put a # before it")
        return False
    if not (objection or lacks_samples):
        row.active = True
        return False
    if row.active and was_left_out:
        changes.kept.append(f"{row['name']}: {objection or 'it has no samples'}, but you use it")
        return True
    row.active = False
    if objection:
        changes.left_out.append(f"{row['name']}: {objection}")
    else:
        changes.no_samples.append(row["name"])
    return True


def _differs(row: Line, new: Line, column: str) -> bool:
    return _value(column, row[column]) != _value(column, new[column])


def _update(row: Line, new: Line, digests: tuple[str, ...], changes: Changes) -> tuple[str, ...]:
    """Take the catalog's cells, but for the groups that the user has filled in or edited.

    `digests` are those of the last import, and the result is those to record for this one.
    """
    row.cells |= {c: new[c] for c in ("name", "catalog", "gps") if not row[c]}
    unknown = [group for group in GROUPS if group[0] not in new.cells]
    if new["search"] == BEST and row["search"] not in ("", BEST):
        unknown.append(P_ASTRO)  # one search's figure is worth more
    for group, digest in zip(GROUPS, digests, strict=True):
        if group in unknown or not any(_differs(row, new, column) for column in group):
            continue
        if row[group[0]] and digest != _digest(row, group):
            yours, theirs = (" ".join(each[c] for c in group).strip() for each in (row, new))
            changes.kept.append(
                f"{row['name']}: your {group[0]}, {yours}; the catalog has {theirs}"
            )
            continue
        if group == SAMPLES and row["source"] and _differs(row, new, "source"):
            row.cells |= {column: "" for column in OF_THE_FILE if row[column]}
        row.cells |= {column: new[column] for column in group}
    if row["source"] == new["source"]:
        row.cells |= {c: new[c] for c in ("md5", "size") if new[c] and _differs(row, new, c)}
    return tuple(
        digest if group in unknown else _digest(new, group)
        for group, digest in zip(GROUPS, digests, strict=True)
    )


def _note(before: Line, after: Line, changes: Changes) -> None:
    """Record in `changes` that a row was added, or which of its cells have changed."""
    columns = [c for c in after.cells if c != "imported" and _differs(before, after, c)]
    if after.active and not before.active:
        changes.added.append(after["name"])
    elif before.cells and columns:
        steps = (f"{c} {before[c] or 'blank'} -> {after[c] or 'blank'}" for c in columns)
        changes.changed.append(f"{after['name']}: {'; '.join(steps)}")
