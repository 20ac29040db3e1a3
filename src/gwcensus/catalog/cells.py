"""The event table's cells, as people write them."""

import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from gwcensus.catalog.event import (
    CORE,
    FORCE,
    PRIORS,
    Event,
    Significance,
    is_forced,
    prior_name,
    search_column,
)

MAX_NAME_BYTES = 100
NO_FIGURE = ("-", "--", "–", "—", "...", "…", "n/a")
"""How papers' tables mark a search that did not find an event."""


def parse_row(cells: dict[str, str], number: int) -> tuple[Event, list[str]]:
    """Build an event from a row's sound cells, and list what is wrong with the others."""
    fields: dict[str, Any] = {"name": cells.get("name", ""), "row": number}
    searches: dict[str, dict[str, float]] = {}
    faults = []
    for column, text in cells.items():
        if not text or (column not in CORE and text.casefold() in NO_FIGURE):
            if column in ("name", "catalog", "source"):
                faults.append(f"{column} is blank; fill it in.")
            continue
        try:
            value = parse_cell(column, text)
        except ValueError as error:
            faults.append(f"{column} is {shown(text)}; {error}")
            continue
        if parts := search_column(column):
            searches.setdefault(parts[1], {})[parts[0]] = value
        else:
            fields[column] = value
    fields["searches"] = [Significance(name, **searches[name]) for name in sorted(searches)]
    fields["p_astro_bound"] = "p_astro" in fields and cells["p_astro"][0] in ">≥"
    return Event(**fields), faults


def parse_cell(column: str, text: str) -> Any:
    """The value of a cell that is not blank. A ValueError says what is wrong with it."""
    return _PARSERS.get((search_column(column) or [column])[0], str)(text)


def shown(text: str) -> str:
    """A cell's text for a one-line message, with any control characters escaped."""
    return text if text.isprintable() else repr(text)


def _name(text: str) -> str:
    """An event's name, if it can serve as the name of a file."""
    if text[0] in ".-" or re.search(r"[/\\{}]", text) or not text.isprintable():
        raise ValueError(
            "it names files, so it must not start with . or -, "
            "nor hold / \\ { } or control characters."
        )
    if len(text.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"shorten it to {MAX_NAME_BYTES} bytes.")
    return text


def parse_number(text: str, example: str) -> Decimal:
    """A number with a decimal point or comma. Otherwise a ValueError shows the `example`."""
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?", text):
        raise ValueError(f"write a number such as {example}.")
    return Decimal(text.replace(",", "."))


def _p_astro(text: str) -> float:
    """The probability in a cell such as 0.71, 71% or >0.99, of which the last counts as 1."""
    digits = re.sub(r"^(>=?|≥)", "", text)
    value = parse_number(digits.removesuffix("%").strip(), "0.71, 71% or >0.99")
    probability = float(value / 100 if text.endswith("%") else value)
    if not 0 <= probability <= 1:
        raise ValueError("it must lie between 0 and 1.")
    if digits == text:
        return probability
    if probability < 0.99:
        raise ValueError("only a bound of 0.99 or more can be taken as 1. Give the value.")
    return 1.0


def _far(text: str) -> float:
    """The rate in a cell such as 0.3 or <1e-5. A bound is taken as the value."""
    value = float(parse_number(re.sub(r"^(<=?|≤)\s*", "", text), "0.3 or <1e-5, per year"))
    if value < 0:
        raise ValueError("a false-alarm rate cannot be negative.")
    return value


def _ungrouped(text: str) -> str:
    """A number of a million or more, without the marks that a spreadsheet puts between thousands.

    Such a number has the same mark at least twice, which a decimal mark never is.
    """
    if match := re.fullmatch(r"\d{1,3}([,.'’\s])\d{3}(\1\d{3})+((?!\1)[.,]\d*)?", text):
        return text.replace(match[1], "")
    return text


def _size(text: str) -> int:
    value = parse_number(_ungrouped(text), "232963344, in bytes")
    if value < 0:
        raise ValueError("a size cannot be negative.")
    return int(value)


def _gps(text: str) -> float:
    """The GPS time in a cell, in seconds, unless a spreadsheet has rounded it."""
    value = parse_number(_ungrouped(text), "1126259462.4")
    if int(value.as_tuple().exponent) > 0:
        raise ValueError("it has been rounded, as spreadsheets do. Give it to the second.")
    if not 1e8 <= value < 1e10:
        raise ValueError("it must be GPS seconds, such as 1126259462.4.")
    return float(value)


def _source(text: str) -> str:
    """The path or the http(s) address in a cell, which must name one file."""
    event = Event("", source=text)
    if not text.isprintable() or not Path(text).name:
        raise ValueError("it must name one file, in printable characters.")
    if "://" in text and not (event.is_remote and event.file_name not in ("", "..")):
        raise ValueError("an address must start with http:// or https://, and end in a file name.")
    return text


def _digest(length: int) -> Callable[[str], str]:
    """A function that reads a cell with a checksum of `length` hexadecimal digits."""

    def parse(text: str) -> str:
        digits = re.sub(r"^(md5|sha256):", "", text.lower())  # as Zenodo shows them
        if not re.fullmatch(f"[0-9a-f]{{{length}}}", digits):
            raise ValueError(f"it must be {length} hexadecimal digits.")
        return digits

    return parse


def _prior(column: str) -> Callable[[str], str]:
    return lambda text: (FORCE if is_forced(text) else "") + prior_name(column, text)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "name": _name,
    "p_astro": _p_astro,
    "source": _source,
    "sha256": _digest(64),
    "md5": _digest(32),
    "gps": _gps,
    "far": _far,
    "size": _size,
    **{column: _prior(column) for column in PRIORS},
}
