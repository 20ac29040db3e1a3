"""The content of summary.json: an analysis's headline figures, and what to beware of."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gwcensus.population.population import BUILT_IN
from gwcensus.results.format import FORMAT_VERSION, Row, notice
from gwcensus.samplers.nested import Posterior
from gwcensus.updates.events import LEVELS
from gwcensus.updates.findings import Findings

CONFIDENT, DOUBTFUL = 0.9, 0.7
MIN_EFFECTIVE_SAMPLES = 1000
"""With fewer, the ends of a 90% interval are off by over 0.07 standard deviations."""


def summarise(
    findings: Findings, posterior: Posterior, about: dict[str, Any], p_astro: list[Row]
) -> dict[str, Any]:
    """`p_astro` holds the rows of p_astro.csv."""
    return {
        "format_version": FORMAT_VERSION,
        "analysis": about["analysis"],
        "samples": about["samples"],
        "notice": notice(about["samples"]) or None,
        "warnings": list(_warnings(findings, posterior, about, p_astro)),
        "notes": about["notes"],
        "log_evidence": posterior.log_evidence,
        "log_evidence_error": posterior.log_evidence_error,
        "free_parameters": posterior.names,
        "parameter_groups": _groups(posterior.names, about),
        "parameters": {
            name: dict(zip(LEVELS, np.quantile(values, list(LEVELS.values())), strict=True))
            for name, values in findings.samples.items()
        },
        "p_astro": {
            row["event"]: {k: v for k, v in row.items() if k != "event"} for row in p_astro
        },
        "diagnostics": posterior.diagnostics,
        "monte_carlo": findings.monte_carlo,
        "predictive_p_values": {name: check.p_value for name, check in findings.checks.items()},
        "sensitivity": findings.sensitivity,
        "about": about,
    }


def _groups(names: tuple[str, ...], about: dict[str, Any]) -> dict[str, list[str]]:
    """The free parameters by factor. What no built-in model claims belongs to the user's."""
    chosen = about["settings"]["population"]
    own = "_and_".join(kind for kind in BUILT_IN if not isinstance(chosen[kind], str))
    built_in = {k: BUILT_IN[k][chosen[k]] for k in BUILT_IN if isinstance(chosen[k], str)}
    homes = {name: kind for kind, model in built_in.items() for name in model.parameters}
    return {
        kind: members
        for kind in (*built_in, own)
        if (members := [name for name in names if homes.get(name, own) == kind])
    }


def _warnings(
    findings: Findings, posterior: Posterior, about: dict[str, Any], p_astro: list[Row]
) -> Iterator[str]:
    if not findings.monte_carlo["reliable"]:
        yield findings.monte_carlo["verdict"]
    if len(posterior.values) < MIN_EFFECTIVE_SAMPLES:
        yield (
            f"The posterior has only {len(posterior.values)} effective samples, so its intervals "
            "are rough. Raise `sampler.nlive`."
        )
    for row in p_astro:
        if (row["p_astro_published"] or 0) >= CONFIDENT and row["p_astro"] < DOUBTFUL:
            yield (
                f"{row['event']} was published with p_astro {row['p_astro_published']:.2f} and "
                f"falls to {row['p_astro']:.2f}. It may be real and outside the model: try a wider "
                "one, or set its p_astro to 1."
            )
    bounds = [name for name, event in about["events"].items() if event["p_astro_bound"]]
    if bounds and about["settings"]["marginal_events"]:
        yield (
            f"p_astro is given as a bound, and taken as 1, for {_listed(bounds)}. "
            "Give a number in the event table to let it change."
        )
    if withheld := [name for name, row in findings.events.items() if "loo_withheld" in row]:
        yield (
            f"Leave-one-out results are withheld for {_listed(withheld)}; events.csv says why. "
            "To get them, name the events under `refit`."
        )


def _listed(names: list[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
