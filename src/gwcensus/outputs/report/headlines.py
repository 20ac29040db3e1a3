"""The findings in sentences, each worked out from the results."""

from collections.abc import Iterator

import numpy as np

from gwcensus.outputs import contrasts
from gwcensus.outputs.labels import interval, label, plain_unit
from gwcensus.outputs.result import Result

NOTABLE_P_ASTRO, NOTABLE_SHIFT, NOTABLE_NARROWING = 0.05, 0.25, 0.85
MEASURED = 0.6
"""A parameter counts as measured if its 90% interval is below this share of its prior's."""


def headlines(result: Result) -> list[str]:
    return [*_census(result), *_measured(result), *_p_astro(result), *_informed(result)]


def _named(name: str) -> str:
    return f"the {meaning} ({name})" if (meaning := label(name).meaning) else name


def _value(name: str, quantiles: dict[str, float]) -> str:
    low, median, high = (quantiles[level] for level in ("q05", "median", "q95"))
    digits = len(interval(low, median, high)[0].partition(".")[2])
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f}) {plain_unit(name)}".strip()


def _census(result: Result) -> Iterator[str]:
    count, rate = len(result.p_astro), _value("rate", result.summary["parameters"]["rate"])
    if result.marginal:
        real = f"About {result.p_astro['p_astro'].sum():.1f} of the {count} events are real."
    else:
        real = "Every event is taken as real."
    yield f"{real} The merger rate today is {rate}."


def _measured(result: Result) -> Iterator[str]:
    """Only under uniform priors, where a width says how much was learned."""
    shares, parameters = {}, result.summary["parameters"]
    for name in result.summary["free_parameters"]:
        match result.about["priors"].get(name):
            case {"uniform": [int() | float() as low, int() | float() as high]}:
                shares[name] = (parameters[name]["q95"] - parameters[name]["q05"]) / (
                    0.9 * (high - low)
                )
    order = sorted(shares, key=lambda name: shares[name])
    if best := [name for name in order if shares[name] < MEASURED][:3]:
        listed = "; ".join(f"{_named(name)}, {_value(name, parameters[name])}" for name in best)
        yield f"Narrowest against their priors: {listed}."
    if loose := [name for name in order if shares[name] > 0.9]:
        yield f"The data hardly narrow the priors of {', '.join(loose)}."


def _p_astro(result: Result) -> Iterator[str]:
    table = result.p_astro.loc[result.marginal]
    if table.empty:
        return
    change = table["p_astro"] - table["p_astro_published"]
    moves = [
        "{} {} ({p_astro_published:.2f} → {p_astro:.2f})".format(name, verb, **table.loc[name])
        for name, verb, sign in (
            (change.idxmin(), "loses most p_astro", -1),
            (change.idxmax(), "gains most p_astro", 1),
        )
        if sign * change[name] >= NOTABLE_P_ASTRO
    ]
    yield f"{'; '.join(moves) or f'No p_astro changes by {NOTABLE_P_ASTRO} or more'}."
    gap = (table["p_astro_flat"] - table["p_astro_log_flat"]).abs().fillna(0)
    if gap.max() >= NOTABLE_P_ASTRO:
        yield (
            "These depend on the population that the searches are taken to assume: {} gets "
            "{p_astro_flat:.2f} under a flat one and {p_astro_log_flat:.2f} under a log-flat one."
        ).format(gap.idxmax(), **table.loc[gap.idxmax()])


def _informed(result: Result) -> Iterator[str]:
    """The events whose primary mass the population moves most."""
    medians = {}
    for name, after in result.events["mass_1_median"].dropna().items():
        if before := result.event_posteriors(name).get("reference"):
            medians[name] = float(np.median(before["mass_1"])), after
    moved = sorted(medians, key=lambda name: -abs(medians[name][1] - medians[name][0]))[:3]
    if moved:
        listed = ", ".join("{} ({:.1f} → {:.1f} M☉)".format(name, *medians[name]) for name in moved)
        yield f"The population moves the primary mass most for {listed}."


def contrast(base: Result, other: Result) -> str:
    """The largest changes in a median and in a width between two analyses."""
    changed = contrasts.differences(base, other)
    opening = f"From {base.name} to {other.name}, with {_cause(base, other, changed)}"
    names = [name for name in (*other.summary["free_parameters"], "rate") if name in base.samples]
    before, after = base.samples[names], other.samples[names]
    shifts = ((after.median() - before.median()) / before.std()).fillna(0)
    widths = (after.std() / before.std()).fillna(1)
    parts = [
        f"{_named(name)} {'rises' if shifts[name] > 0 else 'falls'} from {_median(base, name)} to {_median(other, name)}"
        for name in shifts.abs().nlargest(2).index
        if abs(shifts[name]) >= NOTABLE_SHIFT
    ] or [f"no median moves by {NOTABLE_SHIFT} standard deviations"]
    name = np.log(widths).abs().idxmax()
    if not NOTABLE_NARROWING < widths[name] < 1 / NOTABLE_NARROWING:
        parts.append(
            f"the posterior of {name} is {abs(widths[name] - 1):.0%} {'wider' if widths[name] > 1 else 'narrower'}"
        )
    return f"{opening}: {'; '.join(parts)}."


def _cause(base: Result, other: Result, changed: list[str]) -> str:
    counts = [len(each.p_astro) for each in (base, other)]
    words = {
        "events": f"{counts[1]} events for {counts[0]}"
        if counts[0] != counts[1]
        else "other events",
        "weighting by p_astro": "events weighted by p_astro"
        if other.about["settings"]["marginal_events"]
        else "every event taken as real",
    }
    return (
        " and ".join(words.get(each, f"a change of {each}") for each in changed)
        or "the same assumptions"
    )


def _median(result: Result, name: str) -> str:
    quantiles = result.summary["parameters"][name]
    return interval(quantiles["q05"], quantiles["median"], quantiles["q95"])[0]
