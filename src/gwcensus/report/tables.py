"""The report's tables, as cells that can be written as HTML or LaTeX."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from gwcensus.report import contrasts
from gwcensus.results.comparison import comparisons
from gwcensus.results.format import Row
from gwcensus.results.labels import interval, latex, plain_unit
from gwcensus.results.result import Result


class Interval(NamedTuple):
    median: str
    up: str
    down: str


class Symbol(NamedTuple):
    text: str
    latex: str


Cell = str | Interval | Symbol


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: list[Cell]
    rows: list[list[Cell]]


def spread(row: Mapping[str, float] | None, prefix: str = "") -> Cell:
    """From a row's `q05`, `median` and `q95`; blank if it has none."""
    values = [(row or {}).get(prefix + level, math.nan) for level in ("q05", "median", "q95")]
    return "" if math.isnan(values[1]) else Interval(*interval(*values))


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def _with_error(row: Mapping[str, float | None], name: str) -> Cell:
    value, error = number(row[name]), number(row[f"{name}_error"])
    return Interval(value, error, error) if error else value


def symbol(name: str) -> Symbol:
    unit = plain_unit(name)
    return Symbol(f"{name} [{unit}]" if unit else name, latex(name))


def tables(results: Sequence[Result]) -> list[Table]:
    makers = _events, _p_astro, _parameters, _comparisons, _sensitivity
    return [table for make in makers if (table := make(results)).rows]


def _events(results: Sequence[Result]) -> Table:
    quantities, featured = ("mass_1", "mass_2", "chi_eff", "redshift"), contrasts.featured(results)
    sources = list(dict.fromkeys(each.name for each in featured.values()))
    rows: list[list[Cell]] = []
    for name, result in featured.items():
        event, row = result.about["events"][name], result.events.loc[name].to_dict()
        cells = [
            name,
            event["catalog"],
            number(event["p_astro"]),
            *(spread(row, f"{q}_") for q in quantities),
        ]
        rows.append(cells + [result.name] * (len(sources) > 1))
    return Table(
        "events",
        "The events, with their published p_astro. Source-frame masses, spin and redshift are "
        "medians and 90% intervals if the event is real, under the population of "
        f"{', '.join(sources)}.",
        [
            "Event",
            "Catalog",
            Symbol("p_astro", r"$p_\mathrm{astro}$"),
            *map(symbol, quantities),
            *["Analysis"] * (len(sources) > 1),
        ],
        rows,
    )


def _p_astro(results: Sequence[Result]) -> Table:
    weighing = [each for each in results if each.marginal]
    rows: list[list[Cell]] = []
    for name, shown in contrasts.featured(weighing).items():
        row = shown.summary["p_astro"][name]
        updated = [each.summary["p_astro"].get(name, {}).get("p_astro") for each in weighing]
        values = [
            row["p_astro_published"],
            *updated,
            row["p_astro_flat"],
            row["p_astro_log_flat"],
            row["p_astro_eq42"],
        ]
        if any(name in each.marginal for each in weighing):
            rows.append([name, *map(number, values)])
    return Table(
        "p_astro",
        "The p_astro of each marginal event, as published and as each analysis updates it. The "
        "last three columns belong to the largest analysis that holds the event: its value had the "
        "published p_astro assumed a flat or a log-flat population, and by Eq. 42 of "
        "arXiv:1912.09708 as printed, which omits the change in sensitive volume.",
        ["Event", "Published", *(each.name for each in weighing), "Flat", "Log-flat", "Eq. 42"],
        rows,
    )


def _parameters(results: Sequence[Result]) -> Table:
    free = dict.fromkeys(name for each in results for name in each.summary["free_parameters"])
    rows: list[list[Cell]] = [
        [symbol(name), *(spread(each.summary["parameters"].get(name)) for each in results)]
        for name in (*free, "rate", "rate_eq41", "noise_count")
        if any(name in each.summary["parameters"] for each in results)
    ]
    evidences = [_with_error(each.summary, "log_evidence") for each in results]
    return Table(
        "parameters",
        "Hyper-parameters and rates: medians and 90% intervals. The evidence, with its standard "
        "error, is against the reference population; compare it only between analyses that share "
        "events, p_astro, reference, selection and rate prior.",
        ["Parameter", *(each.name for each in results)],
        [*rows, [Symbol("ln evidence", r"$\ln\mathcal{Z}$"), *evidences]],
    )


def _comparisons(results: Sequence[Result]) -> Table:
    return Table(
        "comparisons",
        "Models of the same data: the logarithms of the Bayes factor and of the ratio of "
        "leave-one-out scores, with standard errors. Positive values favour the first. The scores "
        "count only the events that neither analysis withholds.",
        ["First", "Second", "ln Bayes factor", "ln score ratio", "Events scored"],
        [
            [
                row["first"],
                row["second"],
                _with_error(row, "log_bayes_factor"),
                _with_error(row, "loo_difference"),
                str(row["loo_events"]),
            ]
            for row in comparisons(results)
        ],
    )


def _sensitivity(results: Sequence[Result]) -> Table:
    rows: list[list[Cell]] = []
    for result in results:
        for variation, group in groupby(result.summary["sensitivity"], itemgetter("variation")):
            moves = {row["quantity"]: row for row in group}
            if any(not math.isclose(row["value"], row["baseline"]) for row in moves.values()):
                rows.append([result.name, variation, *_largest_moves(moves)])
    return Table(
        "sensitivity",
        "What another reference population or SNR threshold would change, found by reweighting: "
        "the median that moves most, in standard deviations, the mean rate, and the p_astro that "
        "moves most. Distrust a row with few effective samples.",
        ["Analysis", "Variation", "Largest shift", "Mean rate", "p_astro", "Effective samples"],
        rows,
    )


def _largest_moves(moves: dict[str, Row]) -> list[str]:
    rate = moves.pop("mean_rate")
    shifts = {name: row["shift_sd"] for name, row in moves.items() if row["shift_sd"] is not None}
    changes = {
        name.removeprefix("p_astro "): row["value"] - row["baseline"]
        for name, row in moves.items()
        if name not in shifts
    }
    growth = f"{rate['value'] / rate['baseline'] - 1:+z.0%}"
    return [_largest(shifts), growth, _largest(changes), f"{rate['effective_samples']:,}"]


def _largest(changes: dict[str, float]) -> str:
    name = max(changes, key=lambda name: abs(changes[name]), default="")
    return name and f"{name} {changes[name]:+z.2f}"
