"""The results table and warnings with which a run ends."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from gwcensus.results.format import read_summary
from gwcensus.results.labels import spread

Summary = dict[str, Any]
MOST_EVENTS = 12


def print_results(project: Path, analyses: Sequence[str]) -> None:
    """Print the finished analyses side by side, then their notes and warnings."""
    # A log has no width to fit, and is easier to search with each sentence on one line.
    logged = not sys.stdout.isatty()
    console = Console(width=120 if logged else None, markup=False, highlight=False, emoji=False)
    summaries = [read_summary(project, name) for name in analyses]
    for block in _blocks(summaries, console.width):
        console.print(_table(block))
    console.print(
        "Medians and 90% intervals. Masses in solar masses, rate per Gpc^3 per year.",
        style="dim",
    )
    for kind, style in {"notes": "dim", "warnings": "yellow"}.items():
        for text, names in grouped(summaries, kind).items():
            which = "" if len(names) == len(summaries) else f" ({', '.join(names)})"
            console.print(f"{kind[:-1].title()}{which}: {text}", style=style, soft_wrap=logged)
    for text in {each["notice"] for each in summaries} - {None}:
        console.print(text, style="yellow", soft_wrap=logged)


def grouped(summaries: Sequence[Summary], kind: str) -> dict[str, list[str]]:
    """Each of the `warnings` or `notes` once, with the analyses that it applies to."""
    found: dict[str, list[str]] = {}
    for summary in summaries:
        for text in summary[kind]:
            found.setdefault(text, []).append(summary["analysis"])
    return found


def _blocks(summaries: list[Summary], width: int) -> list[list[Summary]]:
    """As many analyses at a time as fit the width."""
    column = 1 + max(19, *(len(each["analysis"]) for each in summaries))
    blocks = math.ceil(len(summaries) / max((width - 22) // column, 1))
    count = math.ceil(len(summaries) / blocks)
    return [summaries[start : start + count] for start in range(0, len(summaries), count)]


def _table(summaries: list[Summary]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", overflow="fold")
    for each in summaries:
        table.add_column(each["analysis"], justify="right", overflow="fold")
    names = dict.fromkeys(name for each in summaries for name in each["free_parameters"])
    for name in [*names, "rate"]:
        table.add_row(
            name, *(spread(q) if (q := each["parameters"].get(name)) else "" for each in summaries)
        )
    table.add_row(
        "ln evidence",
        *("{log_evidence:.2f} +- {log_evidence_error:.2f}".format(**each) for each in summaries),
    )
    table.add_row(
        "Monte Carlo loss", *(f"{each['monte_carlo']['bits_lost']:.2f} bits" for each in summaries)
    )
    table.add_row("events", *(str(len(each["p_astro"])) for each in summaries), end_section=True)
    for event in _most_changed(summaries):
        table.add_row(f"p_astro {event}", *(_change(each, event) for each in summaries))
    return table


def _most_changed(summaries: list[Summary]) -> list[str]:
    shifts: dict[str, float] = {}
    for each in summaries:
        for name, row in each["p_astro"].items():
            if (
                each["about"]["settings"]["marginal_events"]
                and row["p_astro_published"] is not None
            ):
                shifts[name] = max(
                    shifts.get(name, 0), abs(row["p_astro"] - row["p_astro_published"])
                )
    return sorted(
        (name for name in shifts if shifts[name] >= 0.02), key=lambda name: -shifts[name]
    )[:MOST_EVENTS]


def _change(summary: Summary, event: str) -> str:
    if (row := summary["p_astro"].get(event)) is None:
        return ""
    if not summary["about"]["settings"]["marginal_events"]:
        return "taken as 1"
    return f"{row['p_astro_published']:.2f} -> {row['p_astro']:.2f}"
