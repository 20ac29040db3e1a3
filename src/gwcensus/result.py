"""The result that users see: an analysis's data, with its figures and its display in notebooks."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from gwcensus.errors import InputError, suggest
from gwcensus.results.data import ResultData

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gwcensus.report.figures.gallery import Plot


class Result(ResultData):
    """A finished analysis, held in memory or read from its result files.

    It needs neither the inputs nor the models. Masses are in the source frame, in solar masses,
    and rates are per Gpc³ per year.

    Example:
        >>> import gwcensus
        >>> _ = result.save(folder, "mine")
        >>> gwcensus.Result.load(folder, "mine").samples.equals(result.samples)
        True
    """

    def figures(self, *others: ResultData) -> dict[str, "Plot"]:
        """The figures that `plot` can draw, by name. None is drawn yet.

        Args:
            others: Results to show beside this one. Those that share a name are numbered.

        Example:
            >>> {"mass_spectra", "events/GW1"} <= set(result.figures())
            True
        """
        from gwcensus.report.figures.gallery import gallery  # matplotlib is slow to import

        seen: Counter[str] = Counter()
        results = []
        for each in (self, *others):
            seen[each.name] += 1
            count = seen[each.name]
            results.append(replace(each, name=f"{each.name} ({count})") if count > 1 else each)
        return {plot.name: plot for plot in gallery(results, most_events=None)}

    def plot(self, name: str = "overview", *others: ResultData) -> "Figure":
        """Draw one figure, and return it as a matplotlib Figure.

        Args:
            name: One of `figures`, such as `mass_spectra` or `events/GW170729`.
            others: Results to show beside this one.

        Example:
            >>> result.plot("mass_spectra").savefig(folder / "masses.pdf")
        """
        if name not in (plots := self.figures(*others)):
            raise InputError(f"there is no figure '{name}'. {suggest(name, plots)}")
        return plots[name].draw()

    def _repr_html_(self) -> str:
        """What Jupyter shows: the parameters, the checks and the warnings."""
        from gwcensus.report.page import render_card  # only notebooks need the templates

        return render_card(self)
