"""`gwcensus import`: from catalogs' names and saved files to an event table."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from gwcensus.errors import InputError, suggest
from gwcensus.published.choices import Choices
from gwcensus.published.entry import Entry, SampleFile, by_event, contributors, figure, settled
from gwcensus.published.gwosc_formats import PUBLISHER as GWOSC
from gwcensus.published.merge import BEST, Changes, Origin, add_columns, find_row, merge
from gwcensus.published.presets import PRESETS, find_preset
from gwcensus.published.saved import read_saved
from gwcensus.published.services import Services, Unavailable
from gwcensus.published.sheet import Line, Sheet
from gwcensus.sources.searches import search_key

T = TypeVar("T")


class Import:
    """One import into one table. Nothing is written until `sheet` is saved.

    Args:
        sheet: The table, which may be empty.
        offline: Whether to read saved files only, and ask no service for what they lack.
    """

    def __init__(self, sheet: Sheet, offline: bool = False) -> None:
        self.sheet, self.changes = sheet, Changes()
        self._services, self._offline = Services(), offline
        self._needs_services = False

    def add(self, sources: Sequence[str], given: Choices, forget: bool = False) -> None:
        """Bring in the events of some catalogs, each a saved file or a name on GWOSC.

        Choices that are not `given` are those of the table's last import from the same publisher,
        or else the LVK's for a cumulative catalog. `forget` leaves only the given ones.
        """
        files = [Path(each) for each in sources if _is_file(each)]
        entries, usual = read_saved(files), Choices()
        for name in (each for each in sources if not _is_file(each)):
            if self._offline:
                raise InputError(f"there is no file '{name}', and --offline rules out GWOSC.")
            self._needs_services = True
            preset = find_preset(name)
            usual = preset.choices if preset else usual
            for catalog in preset.catalogs if preset else [name]:
                entries += self._services.catalog(catalog, list(PRESETS))
        for publisher in dict.fromkeys(entry.publisher for entry in entries):
            defaults = usual if publisher == GWOSC else Choices()
            choices = self._settle_choices(publisher, given, defaults, forget)
            self._add_events([each for each in entries if each.publisher == publisher], choices)

    def _settle_choices(
        self, publisher: str, given: Choices, usual: Choices, forget: bool
    ) -> Choices:
        """The choices to apply. A title of the table records them for the next import."""
        titles, lead = self.sheet.titles, f"# Choices for {publisher}:"
        recorded = Choices()
        for title in [title for title in titles if title.lstrip('" ').startswith(lead)]:
            titles.remove(title)
            recorded = Choices.parse(title.strip('",;\t ').removeprefix(lead))
        if usual.runs:  # a later catalog has more runs
            recorded = replace(recorded, runs=None)
        choices = given if forget else given.over(recorded.over(usual))
        if str(choices):
            titles.append(f"{lead} {choices}")
            titles[:] = sorted(titles, key=lambda t: t if t.startswith("# Choices for") else "")
        self.changes.notices.append(f"{lead[2:]} {str(choices) or 'no cuts'}")
        return choices

    def _add_events(self, entries: list[Entry], choices: Choices) -> None:
        """Merge one publisher's events into the table."""
        publisher = entries[0].publisher
        if publisher != GWOSC and (choices.min_mass or choices.max_mass):
            raise InputError(f"{entries[0].catalog} lists no masses; leave out the cuts on mass.")
        events = [(find_row(self.sheet, each), each) for each in by_event(entries)]
        events = [
            (row, self._completed(versions, choices, row is not None))
            for row, versions in tqdm(
                events, desc=publisher, unit="event", disable=None, leave=False
            )
        ]
        searches = {s.search for _, versions in events for s in settled(versions).searches}
        for name in choices.searches or ():
            if searches and publisher == GWOSC and search_key(name) not in searches:
                raise InputError(f"no event has the search '{name}'. {suggest(name, searches)}")
        best = 0
        for row, versions in events:
            entry = settled(versions)
            if entry.files is None and publisher == GWOSC and entry.far and not entry.masses:
                entry = replace(entry, files=())  # nobody has measured it
            objection = choices.objection(_with_figures(entry, row))
            file = choices.file(entry)
            if file and (row or not objection):
                file = self._asked(self._services.checked, file)
            cells = _cells(entry, choices, file, searches)
            best += cells["search"] == BEST and not objection and entry.files != ()
            merge(self.sheet, row, entry, cells, objection, self.changes)
        add_columns(self.sheet)
        if best:
            self.changes.notices.append(
                f"For {best} events only the highest p_astro of several searches is known, which "
                f"is biased upwards. Where it was used, the search is '{BEST}'."
            )
        self._note_missing(events, {entry.catalog for entry in entries})

    def _completed(self, versions: list[Entry], choices: Choices, has_row: bool) -> list[Entry]:
        """An event's versions, with the details of those that count if the table needs them."""
        if versions[0].publisher != GWOSC:
            return versions
        entry = settled(versions)
        is_bare = not entry.page and (entry.far, entry.p_astro, entry.masses) == (None,) * 3
        if not (is_bare or has_row) and choices.objection(entry):
            return versions
        wanted = versions if is_bare else contributors(versions)
        return [self._asked(self._services.detailed, v) if v in wanted else v for v in versions]

    def _asked(self, question: Callable[[T], T], known: T) -> T:
        """`known`, completed by a service; or unchanged, if that is down and not essential."""
        if self._offline:
            return known
        try:
            return question(known)
        except Unavailable as error:
            if self._needs_services:
                raise
            self._offline = True
            self.changes.notices.append(f"Not every address and checksum is filled in: {error}")
            return known

    def _note_missing(
        self, events: list[tuple[Line | None, list[Entry]]], catalogs: set[str]
    ) -> None:
        """Note the rows that came from these catalogs, which no longer list them."""
        names = {row["name"] if row else versions[0].name for row, versions in events}
        for row in self.sheet.rows:
            origin = Origin.of(row)
            if row.active and origin and origin.catalog in catalogs and row["name"] not in names:
                self.changes.kept.append(f"{row['name']}: {origin.catalog} does not list it here")


def _with_figures(entry: Entry, row: Line | None) -> Entry:
    """An event with the significance in its row, if a catalog has only measured it again."""
    if not row or (entry.far, entry.p_astro) != (None, None):
        return entry
    with suppress(ValueError):
        return replace(
            entry, far=figure("far", row["far"]), p_astro=figure("p_astro", row["p_astro"])
        )
    return entry


def _is_file(source: str) -> bool:
    """Whether an argument names a file, even a missing one, and not a catalog."""
    return Path(source).is_file() or bool(re.search(r"[/\\]|\.[A-Za-z]+$", source))


def _cells(entry: Entry, choices: Choices, file: SampleFile | None, searches: set[str]) -> Line:
    """An event's row. It has blank cells for those of all `searches` that did not find it."""

    def probability(value: float | None) -> float | str | None:
        # GWOSC gives every p_astro above 0.99 as 0.99, in most of its catalogs.
        return ">0.99" if value == 0.99 and entry.publisher == GWOSC else value

    cells: dict[str, object] = {"name": entry.name, "catalog": entry.catalog, "gps": entry.gps}
    if entry.far is not None:
        cells["far"] = entry.far
    if search := choices.search(entry):
        name = search.search if entry.publisher == GWOSC else entry.publisher
        cells |= {"p_astro": probability(search.p_astro), "search": name}
    elif entry.p_astro is not None:
        cells |= {"p_astro": probability(entry.p_astro), "search": BEST}
    if entry.searches:
        cells |= {f"{key}_{name}": None for name in sorted(searches) for key in ("p_astro", "far")}
    for each in entry.searches:
        cells[f"p_astro_{each.search}"] = probability(each.p_astro)
        cells[f"far_{each.search}"] = each.far
    if file:
        cells |= file._asdict()
    return Line({column: "" if value is None else str(value) for column, value in cells.items()})
