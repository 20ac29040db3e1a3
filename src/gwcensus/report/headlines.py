"""The findings in sentences, each worked out from the results."""

from collections.abc import Iterator

import numpy as np

from gwcensus.report import contrasts
from gwcensus.results.labels import interval, label, plain_unit
from gwcensus.results.result import Result

NOTABLE_P_ASTRO, NOTABLE_SHIFT, NOTABLE_NARROWING = 0.05, 0.25, 0.85


def headlines(result: Result) -> list[str]:
    return [*_census(result), *_shape(result), *_p_astro(result), *_informed(result)]


def _named(name: str) -> str:
    return f"the {meaning} ({name})" if (meaning := label(name).meaning) else name


def _value(name: str, low: float, median: float, high: float) -> str:
    digits = len(interval(low, median, high)[0].partition(".")[2])
    unit = plain_unit(name).replace(" ", "\N{NO-BREAK SPACE}")
    return f"{median:z.{digits}f} ({low:z.{digits}f} to {high:z.{digits}f}) {unit}".strip()


def _census(result: Result) -> Iterator[str]:
    count, rate = (
        len(result.p_astro),
        _value("rate", *result.summary["parameters"]["rate"].values()),
    )
    if result.marginal:
        real = f"About {result.p_astro['p_astro'].sum():.1f} of the {count} events are real."
    else:
        real = "Every event is taken as real."
    yield f"{real} The merger rate today is {rate}."


def _shape(result: Result) -> Iterator[str]:
    """Percentiles of the population, which mean the same under every model."""
    yield (
        f"Half of all mergers have a primary below {_percentile(result, 'mass_1', 0.5)}, and 99% "
        f"below {_percentile(result, 'mass_1', 0.99)}."
    )
    typical = [
        f"{label(name).meaning} is {_percentile(result, name, 0.5)}"
        for name in ("mass_ratio", "a_1", "chi_eff")
        if name in result.spectra
    ]
    yield f"The median {', and the median '.join(typical)}."


def _percentile(result: Result, name: str, share: float) -> str:
    x, densities = result.spectrum(name)
    areas = np.diff(x) * (densities[:, 1:] + densities[:, :-1]) / 2
    cumulative = np.pad(areas.cumsum(axis=1), ((0, 0), (1, 0)))
    values = [np.interp(share * row[-1], row, x) for row in cumulative]
    return _value(name, *np.quantile(values, [0.05, 0.5, 0.95]))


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
        f"{_named(name)} {'rises' if shifts[name] > 0 else 'falls'} "
        f"from {_median(base, name)} to {_median(other, name)}"
        for name in shifts.abs().nlargest(2).index
        if abs(shifts[name]) >= NOTABLE_SHIFT
    ] or [f"no median moves by {NOTABLE_SHIFT} standard deviations"]
    name = np.log(widths).abs().idxmax()
    if not NOTABLE_NARROWING < widths[name] < 1 / NOTABLE_NARROWING:
        verb = "grows" if widths[name] > 1 else "shrinks"
        parts.append(f"the uncertainty in {name} {verb} by {abs(widths[name] - 1):.0%}")
    return f"{opening}: {'; '.join(parts)}."


def _cause(base: Result, other: Result, changed: list[str]) -> str:
    counts = [len(each.p_astro) for each in (base, other)]
    words = {
        "events": f"{counts[1]} event{'s' * (counts[1] > 1)} instead of {counts[0]}"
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
