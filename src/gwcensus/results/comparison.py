"""Which of two analyses of the same data is the better model."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gwcensus.errors import InputError
from gwcensus.results.data import ResultData
from gwcensus.results.format import Row
from gwcensus.results.readings import evidence_error, free_counts


def differences(first: ResultData, second: ResultData) -> list[str]:
    """The things besides models and priors that differ, and so forbid comparing evidences."""
    ours, theirs = first.about["data"], second.about["data"]
    unlike = [name for name in ours if ours[name] != theirs.get(name, ours[name])]
    # With certain events, every choice of `free_counts` gives the same likelihood.
    if first.marginal and free_counts(first.summary) != free_counts(second.summary):
        unlike.append("`free_counts`")
    return unlike


def compare(first: ResultData, second: ResultData) -> Row:
    """The Bayes factor and the leave-one-out score of the first against the second, as logarithms.

    The Bayes factor's error joins the sampler's with that of the Monte Carlo integrals; both
    are None if a sampler gave no evidence. The score sums over the events that neither analysis
    withholds, and its error is their scatter.
    """
    if unlike := differences(first, second):
        raise InputError(
            f"{first.name} and {second.name} differ in {', '.join(unlike)}, so their evidences "
            "cannot be compared. Give both the same, and change only models and priors."
        )
    summaries = first.summary, second.summary
    factor = error = None
    if all(evidence_error(each) is not None for each in summaries):
        factor = first.summary["log_evidence"] - second.summary["log_evidence"]
        # The errors of the reference's integrals cancel; ignoring what else is shared errs high.
        variances = [
            s["log_evidence_error"] ** 2 + s["monte_carlo"]["mean_covariance"] for s in summaries
        ]
        error = float(np.sqrt(sum(variances)))
    gains = np.log(first.events["loo_score"] / second.events["loo_score"]).dropna()
    return {
        "first": first.name,
        "second": second.name,
        "log_bayes_factor": factor,
        "log_bayes_factor_error": error,
        "loo_difference": float(gains.sum()) if len(gains) else None,
        "loo_difference_error": float(np.sqrt(len(gains)) * gains.std())
        if len(gains) > 1
        else None,
        "loo_events": len(gains),
        "loo_withheld": sorted(set(first.events.index) - set(gains.index)),
    }


def comparisons(results: Sequence[ResultData]) -> list[Row]:
    """Compare every pair of results that describe the same data."""
    return [compare(*pair) for pair in combinations(results, 2) if not differences(*pair)]
