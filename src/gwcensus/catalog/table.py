"""The event table: one row per event, all checked before any job starts."""

import filecmp
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from gwcensus.catalog.delimited import read_rows, squash
from gwcensus.errors import InputError, suggest

MAX_EVENTS = 10_000
MAX_NAME_BYTES = 100
SAME_EVENT_SECONDS = 1.0
"""Catalogs give one merger's time to within this."""

PRIORS = {
    "mass_prior": ("detector_flat", "source_flat", "chirp_q_flat"),
    "distance_prior": ("euclidean", "comoving", "source_frame"),
    "spin_prior": ("isotropic", "flat_chi_eff"),
}
REQUIRED = ("name", "catalog", "p_astro", "source")
COLUMNS = (*REQUIRED, "sha256", "md5", "label", "gps", *PRIORS)


@dataclass(frozen=True)
class Event:
    """One row of the table. A blank cell is None."""

    name: str
    catalog: str = ""
    p_astro: float | None = None
    p_astro_bound: bool = False
    """Whether p_astro was written as a bound of 0.99 or more, and so taken as 1."""
    source: str = ""
    """A URL, or a path relative to the table."""
    sha256: str | None = None
    md5: str | None = None
    label: str | None = None
    gps: float | None = None
    mass_prior: str | None = None
    distance_prior: str | None = None
    spin_prior: str | None = None
    row: int = 0
    """Line of the file, as a spreadsheet numbers it."""

    @property
    def is_remote(self) -> bool:
        return self.source.lower().startswith(("http://", "https://"))

    @property
    def file_name(self) -> str:
        """The name under which the samples were published."""
        if not self.is_remote:
            return Path(self.source).name
        # Zenodo's API addresses end in /<name>/content.
        return PurePosixPath(unquote(urlsplit(self.source).path).removesuffix("/content")).name

    def local_path(self, table: Path) -> Path:
        """Where a local source is, given the path of the table that names it."""
        source = Path(self.source)
        return table.parent / (source.expanduser() if source.parts[0] == "~" else source)


def read_events(path: Path) -> list[Event]:
    """The table's events, or one `InputError` that lists everything wrong with it."""
    (_, header), *rows = _rows(path)
    problems = [f"{path.name}: {problem}" for problem in _header_problems(header)]
    names = [squash(cell) for cell in header]
    where = {column: names.index(squash(column)) for column in COLUMNS if squash(column) in names}

    events, faults = [], []
    for number, cells in rows:
        padded = cells + [""] * len(header)
        event, found = _parse_row({name: padded[i] for name, i in where.items()}, number)
        if any(cells[len(header) :]):
            found = ["it has more cells than the header; quote any cell that holds the delimiter."]
        elif event.source and not event.is_remote and not _is_file(event.local_path(path)):
            found.append(
                f"there is no file {event.local_path(path)}; "
                "give a URL, or a path relative to the table."
            )
        events.append(event)
        faults += [(event, fault) for fault in found]

    for event, first, what in _repeats(events, path):
        fault = f"it has the same {what} as row {first.row} ({first.name}); list each event once."
        faults.append((event, fault))
    for event, fault in sorted(faults, key=lambda pair: pair[0].row):
        name = f" ({_shown(event.name)})" if event.name else ""
        problems.append(f"{path.name}, row {event.row}{name}: {fault}")
    if problems:
        raise InputError(*problems)
    return events


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            rows = list(islice(read_rows(file, COLUMNS, ",;\t"), MAX_EVENTS + 2))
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


def _header_problems(header: list[str]) -> Iterator[str]:
    names = [squash(cell) for cell in header]
    notes = {squash(cell): cell for cell in header if squash(cell) not in map(squash, COLUMNS)}
    for column in COLUMNS:
        key = squash(column)
        if names.count(key) > 1:
            yield f"the column {column} appears more than once; keep one."
        if key in names:
            continue
        near = get_close_matches(key, notes, cutoff=0.8) or [n for n in notes if n.startswith(key)]
        if near:
            yield (
                f"the column '{notes[near[0]]}' looks like {column}; "
                f"rename it to {column}, or to something unlike it if it holds notes."
            )
        elif column in REQUIRED:
            yield f"there is no column {column}; add it."


def _parse_row(cells: dict[str, str], number: int) -> tuple[Event, list[str]]:
    """An event made of the cells that are sound, and the faults of the others."""
    fields: dict[str, Any] = {"name": cells.get("name", ""), "row": number}
    faults = []
    for column, text in cells.items():
        if not text:
            if column in ("name", "catalog", "source"):
                faults.append(f"{column} is blank; fill it in.")
            continue
        try:
            fields[column] = _PARSERS.get(column, str)(text)
        except ValueError as error:
            faults.append(f"{column} is {_shown(text)}; {error}")
    fields["p_astro_bound"] = "p_astro" in fields and cells["p_astro"][0] in ">≥"
    return Event(**fields), faults


def _shown(text: str) -> str:
    """A cell as it may go into a one-line message on a terminal."""
    return text if text.isprintable() else repr(text)


def _name(text: str) -> str:
    if text[0] in ".-" or re.search(r"[/\\{}]", text) or not text.isprintable():
        raise ValueError(
            "it names files, so it must not start with . or -, "
            "nor hold / \\ { } or control characters."
        )
    if len(text.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"shorten it to {MAX_NAME_BYTES} bytes.")
    return text


def _number(text: str, example: str) -> Decimal:
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?", text):
        raise ValueError(f"write a number such as {example}.")
    return Decimal(text.replace(",", "."))


def _p_astro(text: str) -> float:
    digits = re.sub(r"^(>=?|≥)", "", text)
    value = _number(digits.removesuffix("%").strip(), "0.71, 71% or >0.99")
    probability = float(value / 100 if text.endswith("%") else value)
    if not 0 <= probability <= 1:
        raise ValueError("it must lie between 0 and 1.")
    if digits == text:
        return probability
    if probability < 0.99:
        raise ValueError("only a bound of 0.99 or more can be taken as 1. Give the value.")
    return 1.0


def _gps(text: str) -> float:
    value = _number(text, "1126259462.4")
    if int(value.as_tuple().exponent) > 0:
        raise ValueError("it has been rounded, as spreadsheets do. Give it to the second.")
    if not 1e8 <= value < 1e10:
        raise ValueError("it must be GPS seconds, such as 1126259462.4.")
    return float(value)


def _source(text: str) -> str:
    event = Event("", source=text)
    if not text.isprintable() or not Path(text).name:
        raise ValueError("it must name one file, in printable characters.")
    if "://" in text and not (event.is_remote and event.file_name not in ("", "..")):
        raise ValueError("an address must start with http:// or https://, and end in a file name.")
    return text


def _digest(length: int) -> Callable[[str], str]:
    def parse(text: str) -> str:
        digits = re.sub(r"^(md5|sha256):", "", text.lower())  # as Zenodo shows them
        if not re.fullmatch(f"[0-9a-f]{{{length}}}", digits):
            raise ValueError(f"it must be {length} hexadecimal digits.")
        return digits

    return parse


def _choice(names: tuple[str, ...]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in names:
            raise ValueError(f"there is no such prior. {suggest(text.lower(), names)}")
        return text.lower()

    return parse


_PARSERS: dict[str, Callable[[str], Any]] = {
    "name": _name,
    "p_astro": _p_astro,
    "source": _source,
    "sha256": _digest(64),
    "md5": _digest(32),
    "gps": _gps,
    **{column: _choice(names) for column, names in PRIORS.items()},
}


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long for the file system, or a folder that may not be read
        return False


def _repeats(events: list[Event], table: Path) -> Iterator[tuple[Event, Event, str]]:
    """Each event that repeats an earlier one, that one, and what they share."""
    seen: dict[tuple[str, Any], Event] = {}
    for event in events:
        # Names that differ only in case are one file name on some systems.
        keys: list[tuple[str, Any]] = [("name", event.name.casefold())]
        if event.is_remote:
            keys.append(("file", event.source))
        elif event.source and _is_file(event.local_path(table)):
            keys.append(("file", event.local_path(table).resolve()))
        keys += [("checksum", event.sha256), ("checksum", event.md5)]
        shared = [key for key in keys if key[1] and seen.setdefault(key, event) is not event]
        if shared:
            yield event, seen[shared[0]], " and ".join(dict.fromkeys(key[0] for key in shared))

    timed = sorted((event.gps, i) for i, event in enumerate(events) if event.gps)
    for (time, i), (next_time, j) in pairwise(timed):
        if next_time - time < SAME_EVENT_SECONDS:
            yield events[max(i, j)], events[min(i, j)], "GPS time"

    alike: dict[tuple[int, bytes], Path] = {}
    for (_, file), event in seen.items():
        if isinstance(file, Path):
            first = alike.setdefault(_fingerprint(file), file)
            if first != file and filecmp.cmp(first, file, shallow=False):
                yield event, seen["file", first], "file content"


def _fingerprint(path: Path) -> tuple[int, bytes]:
    """Size and a middle block: enough to tell large files apart without reading them."""
    size = path.stat().st_size
    try:
        with path.open("rb") as file:
            file.seek(size // 2)
            return size, file.read(4096)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make it readable.") from None
