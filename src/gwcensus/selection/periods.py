"""A selection as stretches of time: one for each file of injections, and each simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from gwcensus.errors import InputError
from gwcensus.sources.samples import SPINS, Samples
from gwcensus.sources.searches import PERIOD


def periods_at(gps: float | None, periods: Sequence[Sequence[Any] | None]) -> list[int]:
    """The periods in which an event may lie. Each is given by its runs, or None if unknown."""
    if gps is None:
        return list(range(len(periods)))
    known = [i for i, runs in enumerate(periods) if any(a <= gps <= b for _, a, b in runs or ())]
    return known or [i for i, runs in enumerate(periods) if not runs]


def join_selections(parts: Mapping[str, Samples]) -> Samples:
    """The found injections of selections for different times, by name, as one selection.

    If there are several periods, the column `period` says which each injection belongs to.
    """
    sets = list(parts.values())
    sizes = [part["found"] for each in sets for part in each.info.get("sets") or [each.info]]
    whole = sets[0] if len(sets) == 1 else _joined(parts)
    if len(sizes) == 1:
        return whole
    periods = np.repeat(np.arange(len(sizes), dtype=float), sizes)
    return replace(whole, columns=whole.columns | {PERIOD: periods})


def _joined(parts: Mapping[str, Samples]) -> Samples:
    """Several selections' injections end to end, with the `info` of the whole."""
    sets = list(parts.values())
    if 0 < len(spinless := [n for n, s in parts.items() if SPINS[0] not in s.columns]) < len(sets):
        raise InputError(
            f"the selection {spinless[0]} has no spins, but another has, so they cannot be joined; "
            "use injections that all have spins, or none."
        )
    for (name, one), (other_name, other) in combinations(parts.items(), 2):
        is_dated = all(one.info["periods"]) and all(other.info["periods"])
        if not is_dated and np.array_equal(one.weight, other.weight):
            raise InputError(
                f"the selections {name} and {other_name} hold the same injections, which would "
                "count twice; drop one, or give each its own runs."
            )
    # Injections that were read pass any threshold on the SNR of simulated ones.
    names = dict.fromkeys(name for each in sets for name in each.columns)
    columns = {
        name: np.concatenate([
            each.columns.get(name, np.full(len(each), np.inf if name == "snr" else np.nan))
            for each in sets
        ])
        for name in names
    }  # fmt: skip

    def given(key: str) -> list[Any]:
        return [each.info[key] for each in sets if each.info.get(key)]

    times, ranges = given("live_time"), given("mass_range")
    drawn = sum(each.drawn for each in sets)
    info = {
        "kind": "several",
        "drawn": drawn,
        "found": sum(map(len, sets)),
        "min_snr": max(given("min_snr"), default=None),
        "live_time": sum(times) if len(times) == len(sets) else None,
        "mass_range": [max(r[0] for r in ranges), min(r[1] for r in ranges)] if ranges else None,
        "periods": [runs for each in sets for runs in each.info["periods"]],
        "selections": [{"name": name} | described(each) for name, each in parts.items()],
    }
    return Samples(columns, np.concatenate([each.weight for each in sets]), drawn, info)


def described(selection: Samples) -> dict[str, Any]:
    """What a result says about a selection. It names the runs, and leaves out their GPS times."""
    return {key: value for key, value in selection.info.items() if key != "periods"}
