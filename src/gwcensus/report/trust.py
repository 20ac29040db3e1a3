"""The table that says whether each analysis can be trusted, and what to do if it cannot."""

from typing import NamedTuple

from gwcensus.results.readings import Summary, failed_checks
from gwcensus.updates.limits import MIN_EFFECTIVE_SAMPLES

HEADER = ("Effective samples", "Monte Carlo error", "Worst predictive check", "Edges of the prior")


class Verdict(NamedTuple):
    """One cell of the table of checks: its text, and whether the check passed."""

    text: str
    good: bool | None
    """Whether the check passed, or None if it was not made."""


def verdicts(summary: Summary) -> list[Verdict]:
    """One analysis's cells, in the order of `HEADER`."""
    return [_samples(summary), _monte_carlo(summary), _predictive(summary), _edges(summary)]


def _samples(summary: Summary) -> Verdict:
    count = summary["diagnostics"]["effective_samples"]
    enough = count >= MIN_EFFECTIVE_SAMPLES
    return Verdict(f"{count:,.0f}" + ("" if enough else ": draw more"), enough)


def _monte_carlo(summary: Summary) -> Verdict:
    error = summary["monte_carlo"]
    size = "small" if error["reliable"] else "unreliable"
    return Verdict(f"{size}, {error['bits_lost']:.2f} bits", error["reliable"])


def _predictive(summary: Summary) -> Verdict:
    """The verdict on the predictive checks: those that failed, or else the lowest p-value."""
    if failed := failed_checks(summary["predictive_p_values"]):
        return Verdict(f"fails for {failed}: try a more flexible model", False)
    if not (checks := summary["predictive_p_values"]):
        return Verdict("not checked", None)
    worst = min(checks, key=checks.get)
    return Verdict(f"p = {checks[worst]:.2f} ({worst})", True)


def _edges(summary: Summary) -> Verdict:
    """The verdict on whether any posterior is piled against an end of its prior."""
    if not summary.get("prior"):
        return Verdict("not checked", None)
    if not (piled := summary["prior"]["piled"]):
        return Verdict("no pile-up", True)
    places = ", ".join("{parameter} at {edge:g}".format(**each) for each in piled)
    return Verdict(f"piled up ({places}): widen the prior", False)
