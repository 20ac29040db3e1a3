"""One row of the event table."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from gwcensus.errors import suggest
from gwcensus.sources.searches import search_key

PRIORS = {
    "mass_prior": ("detector_flat", "source_flat", "chirp_q_flat"),
    "distance_prior": ("euclidean", "comoving", "source_frame"),
    "spin_prior": ("isotropic", "flat_chi_eff", "flat_chi_eff_precessing"),
}
FORCE = "force:"
"""A prior cell that starts with this is used even where the file contradicts it."""
REQUIRED = ("name", "catalog", "p_astro", "source")
CORE = (*REQUIRED, "sha256", "md5", "label", "gps", *PRIORS)
"""The columns that are never taken for notes, so that a misspelling of one is refused."""
COLUMNS = (*CORE, "search", "far", "size")


class Significance(NamedTuple):
    """What one search says of an event. A blank cell is None."""

    search: str
    """The search's name, as `sources.searches.search_key` spells it."""
    p_astro: float | None = None
    far: float | None = None
    """The false-alarm rate, per year."""


def search_column(header: str) -> tuple[str, str] | None:
    """The quantity and the search of a column such as `far_gstlal`, or None for any other."""
    match = re.fullmatch(r"(p[\W_]?astro|far)[\W_]+([^\W_].*)", header.casefold())
    if not match or search_key(match[2]) in ("lower", "upper", "unit"):
        return None
    return "far" if match[1] == "far" else "p_astro", search_key(match[2])


def prior_name(column: str, cell: str) -> str:
    """The prior that a cell names, without any `force:`. An unknown one raises ValueError."""
    name = cell.lower().removeprefix(FORCE).strip()
    if name not in PRIORS[column]:
        raise ValueError(f"there is no such prior. {suggest(name, PRIORS[column])}")
    return name


def is_forced(cell: str) -> bool:
    """Whether a prior cell insists on its value, whatever the file says."""
    return cell.lower().startswith(FORCE)


@dataclass(frozen=True)
class Event:
    """One row of the event table. A blank cell is None."""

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
    """The row's line in the file, as a spreadsheet numbers it."""
    search: str | None = None
    """The search that gave `p_astro`."""
    far: float | None = None
    """The false-alarm rate per year; the lowest, if several searches found the event."""
    size: int | None = None
    """The size of the sample file, in bytes."""
    searches: tuple[Significance, ...] = ()
    """The cells of the columns `p_astro_<search>` and `far_<search>`, in order of search."""

    def __post_init__(self) -> None:
        # JSON gives lists, with which an event could not be hashed.
        object.__setattr__(self, "searches", tuple(Significance(*each) for each in self.searches))

    def significance(self, search: str) -> Significance | None:
        """What a search, however its name is spelt, says of the event; None if it says nothing."""
        return next((each for each in self.searches if each.search == search_key(search)), None)

    @property
    def lowest_far(self) -> float | None:
        """The lowest false-alarm rate that any search gives the event, per year."""
        rates = (self.far, *(each.far for each in self.searches))
        return min((rate for rate in rates if rate is not None), default=None)

    @property
    def highest_p_astro(self) -> float | None:
        """The highest p_astro that any search gives the event."""
        values = (self.p_astro, *(each.p_astro for each in self.searches))
        return max((value for value in values if value is not None), default=None)

    @property
    def search_cells(self) -> dict[str, float]:
        """The filled cells of the columns `p_astro_<search>` and `far_<search>`, by column."""
        return {
            f"{quantity}_{each.search}": value
            for each in self.searches
            for quantity, value in (("p_astro", each.p_astro), ("far", each.far))
            if value is not None
        }

    @property
    def published(self) -> dict[str, Any]:
        """The cells of the row that a result records."""
        return {
            "catalog": self.catalog,
            "p_astro": self.p_astro,
            "p_astro_bound": self.p_astro_bound,
        }

    @property
    def is_remote(self) -> bool:
        """Whether the event's source is a URL."""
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

    def is_present(self, table: Path) -> bool:
        """Whether the event's source is a local file that exists."""
        try:
            return bool(self.source) and not self.is_remote and self.local_path(table).is_file()
        except OSError:  # a name too long for the file system, or a folder that may not be read
            return False
