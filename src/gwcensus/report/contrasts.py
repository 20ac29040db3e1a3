"""Which analyses are worth setting side by side, and how they differ."""

from collections.abc import Sequence

from gwcensus.results.result import Result


def differences(one: Result, other: Result) -> list[str]:
    """The assumptions, in words, that two analyses do not share."""
    shared = one.about["priors"].keys() & other.about["priors"].keys()
    ours, theirs = _assumptions(one, shared), _assumptions(other, shared)
    return [name for name in ours if ours[name] != theirs[name]]


def _assumptions(result: Result, parameters: set[str]) -> dict[str, object]:
    about, settings = result.about, result.about["settings"]
    priors = {name: about["priors"][name] for name in parameters}
    return {
        "events": list(about["events"]),
        "weighting by p_astro": settings["marginal_events"],
        "selection": (about["selection"]["name"], settings["snr_threshold"]),
        "reference population": settings["reference"] or "flat",
        **{f"{kind} model": choice for kind, choice in settings["population"].items()},
        "priors": (priors, settings["constraints"], settings["rate_prior"]),
        "Monte Carlo settings": (settings["max_variance"], settings["bias_correction"]),
    }


def pairs(results: Sequence[Result]) -> list[tuple[Result, Result]]:
    """Each analysis but the first, after the earlier one that is most like it."""
    return [
        (min(results[:i], key=lambda earlier: len(differences(earlier, result))), result)
        for i, result in enumerate(results)
        if i
    ]


def fullest(results: Sequence[Result]) -> Result:
    """The first analysis with the most events, of those that weigh events by p_astro if any do."""
    return max(results, key=lambda each: (len(each.marginal) > 0, len(each.about["events"])))


def featured(results: Sequence[Result]) -> dict[str, Result]:
    """For each event, the analysis whose posteriors of it are shown."""
    events = dict.fromkeys(name for each in results for name in each.about["events"])
    return {
        name: fullest([each for each in results if name in each.about["events"]])
        for name in sorted(events)
    }
