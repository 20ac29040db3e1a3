"""A finished analysis, read from its result files alone."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from gwcensus.errors import InputError, suggest
from gwcensus.files import open_hdf5
from gwcensus.results.format import Row, notice, read_summary
from gwcensus.sources.samples import Columns, FloatArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gwcensus.report.figures.gallery import Plot

POSTERIORS = ("reference", "astro", "informed", "leave_one_out", "informed_or_noise")


@dataclass(frozen=True, repr=False)
class Result:
    """Masses are in the source frame, in solar masses; rates are per Gpc³ per year."""

    folder: Path
    """`results/<analysis>`."""
    summary: dict[str, Any]
    """The content of summary.json."""

    @classmethod
    def load(cls, project: str | Path, analysis: str) -> Self:
        project = Path(project).expanduser()
        return cls(project.absolute() / "results" / analysis, read_summary(project, analysis))

    def __repr__(self) -> str:
        events = len(self.about["events"])
        return f"<Result {self.name}: {events} events. {self.notice or 'Released samples'}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def about(self) -> dict[str, Any]:
        """Settings, priors, events, selection and versions."""
        return dict(self.summary["about"])

    @property
    def notice(self) -> str:
        """A sentence if the events were drawn from embedded summaries, and otherwise empty."""
        return notice(self.summary["samples"])

    @cached_property
    def marginal(self) -> list[str]:
        """The events that this analysis allows to be noise."""
        rows = self.summary["p_astro"] if self.about["settings"]["marginal_events"] else {}
        return [name for name, row in rows.items() if row["p_astro_published"] < 1]

    @cached_property
    def samples(self) -> pd.DataFrame:
        """Equally weighted samples of the free parameters and the rates, in random order."""
        values = self.array("posterior/hyperparameter_samples")
        return pd.DataFrame(values, columns=list(self.summary["parameters"]))

    @cached_property
    def p_astro(self) -> pd.DataFrame:
        """The table of p_astro.csv, indexed by event."""
        return _table([{"event": name} | row for name, row in self.summary["p_astro"].items()])

    @cached_property
    def events(self) -> pd.DataFrame:
        """The table of events.csv, indexed by event."""
        return _table(json.loads(self.array("gwcensus/events")))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Medians, the mean rate and p_astro under other references and SNR thresholds."""
        return pd.DataFrame(self.summary["sensitivity"])

    def event(self, name: str, posterior: str = "informed") -> pd.DataFrame:
        """Equally weighted draws of one of an event's `POSTERIORS`."""
        if posterior not in POSTERIORS:
            raise InputError(
                f"there is no posterior '{posterior}'. {suggest(posterior, POSTERIORS)}"
            )
        if posterior in (found := self.event_posteriors(name)):
            return pd.DataFrame(found[posterior])
        reason = self.events.at[name, "loo_withheld"]
        if isinstance(reason, str) and posterior in ("leave_one_out", "informed_or_noise"):
            raise InputError(
                f"{name}: '{posterior}' is withheld, as {reason}; name it under `refit`."
            )
        raise InputError(
            f"{name} has no '{posterior}' posterior, since that population gives it no weight. "
            f"{suggest('', found)}"
        )

    def event_posteriors(self, name: str) -> dict[str, Columns]:
        """All of an event's posteriors that are defined, as arrays."""
        if name not in (known := self.summary["p_astro"]):
            raise InputError(f"{self.name} has no event '{name}'. {suggest(name, known)}")
        with self._open(f"events/{name}.h5") as file:
            return {kind: {key: each[()] for key, each in file[kind].items()} for kind in file}

    def probability(self, event: str, **ranges: tuple[float | None, float | None]) -> float:
        """The probability that an event is real and lies in all the ranges; None is no limit.

        For example, `probability("GW170729", mass_1=(50, 120))`.
        """
        draws = self.event_posteriors(event).get("informed")
        if draws is None:
            return 0.0
        inside = np.ones(len(draws["mass_1"]), bool)
        for name, limits in ranges.items():
            if name not in draws:
                raise InputError(f"{event} has no quantity '{name}'. {suggest(name, draws)}")
            low, high = _limits(name, limits)
            inside &= (low <= draws[name]) & (draws[name] <= high)
        return float(self.summary["p_astro"][event]["p_astro"] * inside.mean())

    @cached_property
    def spectra(self) -> list[str]:
        """The quantities that `spectrum` knows."""
        with self._open("posterior.h5") as file:
            return list(file["gwcensus/densities"])

    def spectrum(self, quantity: str) -> tuple[FloatArray, FloatArray]:
        """Positions, and a density there for each leading row of `samples`.

        The density is a probability at z = 0, or for `redshift` the ratio R(z)/R(0).
        """
        if quantity not in (known := self.spectra):
            raise InputError(
                f"{self.name} has no spectrum '{quantity}'. {suggest(quantity, known)}"
            )
        positions = self.array(f"posterior/rates_on_grids/{quantity}/positions")[0]
        return positions, self.array(f"gwcensus/densities/{quantity}")

    def figures(self, *others: "Result") -> dict[str, "Plot"]:
        """The figures of this analysis, and of any others beside it, by name and not yet drawn."""
        from gwcensus.report.figures.gallery import gallery  # matplotlib is slow to import

        return {plot.name: plot for plot in gallery([self, *others], most_events=None)}

    def plot(self, name: str = "overview", *others: "Result") -> "Figure":
        """Draw one of `figures`, such as `mass_spectra` or `events/GW170729`."""
        if name not in (plots := self.figures(*others)):
            raise InputError(f"there is no figure '{name}'. {suggest(name, plots)}")
        return plots[name].draw()

    def array(self, path: str) -> Any:
        """Any dataset of posterior.h5."""
        with self._open("posterior.h5") as file:
            return file[path][()]

    def _open(self, name: str) -> Any:
        try:
            return open_hdf5(self.folder / name)
        except OSError:
            raise InputError(
                f"{self.folder / name} is missing or damaged; delete summary.json in "
                f"{self.folder} and run the workflow again."
            ) from None


def _table(rows: list[Row]) -> pd.DataFrame:
    cells = [
        {key: np.nan if value is None else value for key, value in row.items()} for row in rows
    ]
    return pd.DataFrame(cells).set_index("event")


def _limits(name: str, limits: Any) -> tuple[float, float]:
    try:
        low, high = limits
        low, high = float("-inf" if low is None else low), float("inf" if high is None else high)
        if low <= high:
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"the range of {name} is {limits!r}; give (low, high), with None for no limit."
    )
