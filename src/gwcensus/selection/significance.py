"""How significant the searches found each injection, and the thresholds on that.

Found injections keep these columns beside θ, so that an analysis can cut them more tightly:

    far_<search>, p_astro_<search>   one search's false-alarm rate per year, and its p_astro
    far, p_astro                     the lowest rate and the highest p_astro of any search
    unsearched_snr                   the SNR of O1 and O2 injections, which no search analysed
                                     and which pass any cut on the others; 0 for the rest

A rate is infinite where the search missed the injection. NaN means that the file does not say.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from gwcensus.config.selection import InjectionSet
from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns, FloatArray
from gwcensus.sources.searches import search_key

UNSEARCHED = "unsearched_snr"
FAR_THRESHOLD, SNR_THRESHOLD = 1.0, 10.0
_COLUMN = re.compile(r"(?:(.+)_)?(i?far|p_?astro)(?:_(.+))?")
_BEST = {"far": np.fmin, "p_astro": np.fmax}


def by_search(names: Iterable[str], rows: Callable[[str], FloatArray]) -> Columns:
    """The false-alarm rates and p_astro among a file's columns, under our names for them.

    A mixture has one column for each run of a search, and those are merged.
    """
    matches = [match for name in names if (match := _COLUMN.fullmatch(name))]
    if any(match[2] == "ifar" for match in matches):  # O3 files repeat these as far_<search>
        matches = [match for match in matches if match[2] != "far"]
    columns: Columns = {}
    for match in matches:
        values = rows(match[0])
        if match[2] == "ifar":
            values = 1 / np.fmax(values, 0)
        quantity, search = "far" if "far" in match[2] else "p_astro", match[1] or match[3]
        for name in {quantity, f"{quantity}_{search_key(search)}" if search else quantity}:
            columns[name] = _BEST[quantity](columns.get(name, values), values)
    return dict(sorted(columns.items()))


class Thresholds(NamedTuple):
    """The cuts that decide which of a file's rows are found. None means no cut."""

    far_threshold: float | None
    p_astro_threshold: float | None
    snr_threshold: float | None

    @classmethod
    def of(cls, settings: InjectionSet, holds_missed: bool) -> Self:
        """The user's thresholds, with the LVK's for a file that holds missed injections too."""
        far, p_astro = settings.far_threshold, settings.p_astro_threshold
        if not holds_missed:
            return cls(far, p_astro, settings.snr_threshold)
        if far is None and p_astro is None:
            far = FAR_THRESHOLD
        return cls(far, p_astro, settings.snr_threshold or SNR_THRESHOLD)

    def passed(self, columns: Columns, path: Path) -> Any:
        """Which rows pass, given their columns of significance; True if there is no cut."""
        for (setting, value), name in zip(
            self._asdict().items(), ("far", "p_astro", UNSEARCHED), strict=True
        ):
            if value is not None and name not in columns:
                raise InputError(
                    f"{path}: it has no column that '{setting}' could apply to, so there is "
                    "nothing to threshold; remove that setting."
                )
        found: Any = True
        if self.far_threshold is not None:
            found &= columns["far"] < self.far_threshold
        if self.p_astro_threshold is not None:
            found &= columns["p_astro"] > self.p_astro_threshold
        if self.snr_threshold is not None:
            found |= columns[UNSEARCHED] > self.snr_threshold
        return found
