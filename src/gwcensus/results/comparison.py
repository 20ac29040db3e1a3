"""Which of two analyses of the same data is the better model."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gwcensus.errors import InputError
from gwcensus.results.format import Row
from gwcensus.results.result import Result


def differences(first: Result, second: Result) -> list[str]:
    """What differs among the things on which an evidence depends, the model aside."""
    return [
        name for name, digest in first.about["data"].items() if second.about["data"][name] != digest
    ]


def compare(first: Result, second: Result) -> Row:
    """The Bayes factor and the leave-one-out score of the first against the second, as logarithms.

    The Bayes factor's error joins the sampler's with that of the Monte Carlo integrals. The
    score sums over the events that neither analysis withholds; its error is their scatter.
    """
    if unlike := differences(first, second):
        raise InputError(
            f"{first.name} and {second.name} differ in {', '.join(unlike)}, so their evidences "
            "cannot be compared. Give both the same, and change only models and priors."
        )
    summaries = first.summary, second.summary
    # The errors of the reference's integrals cancel; ignoring what else is shared errs high.
    variance = sum(
        s["log_evidence_error"] ** 2 + s["monte_carlo"]["mean_covariance"] for s in summaries
    )
    gains = np.log(first.events["loo_score"] / second.events["loo_score"]).dropna()
    return {
        "first": first.name,
        "second": second.name,
        "log_bayes_factor": summaries[0]["log_evidence"] - summaries[1]["log_evidence"],
        "log_bayes_factor_error": float(np.sqrt(variance)),
        "loo_difference": float(gains.sum()) if len(gains) else None,
        "loo_difference_error": float(np.sqrt(len(gains)) * gains.std())
        if len(gains) > 1
        else None,
        "loo_events": len(gains),
        "loo_withheld": sorted(set(first.events.index) - set(gains.index)),
    }


def comparisons(results: Sequence[Result]) -> list[Row]:
    """`compare` for every pair that may be compared."""
    return [compare(*pair) for pair in combinations(results, 2) if not differences(*pair)]
