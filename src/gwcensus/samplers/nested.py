"""Nested sampling of the hyper-posterior with dynesty."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self
from unittest.mock import patch

import numpy as np

from gwcensus.config.sampler import Sampler
from gwcensus.errors import InputError
from gwcensus.files import write_arrays
from gwcensus.samplers.checkpoint import Checkpoint
from gwcensus.samplers.ranks import Team
from gwcensus.samplers.start import LivePoints, survey
from gwcensus.samplers.walk import Start, Walker
from gwcensus.sources.samples import FloatArray, effective_count

ACCEPTANCE = 1 / 3
"""The share of steps taken, to which dynesty tunes their length."""


@dataclass(frozen=True)
class Posterior:
    """Equally weighted samples of the free parameters, in random order."""

    names: tuple[str, ...]
    values: FloatArray
    log_evidence: float
    """The Bayes factor against the reference population, with the prior normalised after its
    constraints but before the variance cut."""
    log_evidence_error: float
    diagnostics: dict[str, float]
    trace: FloatArray
    """Rows of (ln prior volume, ln L, posterior weight), one for each dead point."""

    def save(self, path: Path) -> None:
        numbers = {k: v for k, v in vars(self).items() if not isinstance(v, np.ndarray)}
        write_arrays(
            path, {"values": self.values, "trace": self.trace, "rest": json.dumps(numbers)}
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            rest = json.loads(str(file["rest"]))
            return cls(tuple(rest.pop("names")), file["values"], trace=file["trace"], **rest)


@dataclass
class _Pool:
    """Takes the walks that dynesty would make in Python, and has the team make them compiled."""

    team: Team[Walker]

    def map(self, _python_walk: Any, tasks: Sequence[Any]) -> list[Any]:
        from dynesty.internal_samplers import SamplerReturn

        # On a plateau any step that bounces is taken, and the scale would grow without end.
        steps, scale = tasks[0].kwargs["walks"], min(tasks[0].scale, 1.5)
        tuning = {"scale": scale}
        starts = [Start(t.u, t.axes, scale, t.loglstar, steps, t.rseed) for t in tasks]
        return [
            SamplerReturn(
                u=stop.cube, v=stop.values, logl=stop.log_likelihood, ncalls=steps,
                tuning_info={"accept": stop.accepted, "reject": steps - stop.accepted} | tuning,
                evaluation_history=[], proposal_stats=None,
            )
            for stop in self.team.map(Walker.walk, starts)
        ]  # fmt: skip


def _left_to_the_pool(_: Any) -> NoReturn:
    raise RuntimeError("dynesty evaluated a point itself")


def _logsumexp(a: Any, b: Any = 1.0) -> Any:
    """ln Σ b·exp(a). scipy's is slow for two numbers, and every rank waits for it at each step."""
    a = np.asarray(a)
    return a.max() + np.log((b * np.exp(a - a.max())).sum())


def _begin(pool: _Pool, settings: Sampler, seed: int) -> tuple[Any, LivePoints]:
    import dynesty  # slow to import, and only rank 0 needs it

    rng = np.random.default_rng(seed)
    found = survey(pool.team, settings.nlive, rng)
    cubes, values, log_likelihoods, _ = map(np.array, zip(*found.live, strict=True))
    if np.ptp(log_likelihoods) == 0:
        raise InputError(
            "the likelihood is flat: no event with p_astro above 0 depends on a free parameter."
        )
    sampler = dynesty.NestedSampler(
        _left_to_the_pool, _left_to_the_pool, cubes.shape[1], nlive=settings.nlive,
        live_points=[cubes, values, log_likelihoods], sample="rwalk",
        walks=settings.steps(cubes.shape[1]), facc=ACCEPTANCE,
        pool=pool, queue_size=settings.queue,
        use_pool={"update_bound": False}, rstate=rng,
    )  # fmt: skip
    # Walk from the start: drawing from the whole cube would mostly hit the cuts.
    sampler.update_bound_if_needed(-np.inf, force=True)
    return sampler, found._replace(live=[])


def _still_holds(sampler: Any, walker: Walker) -> bool:
    """Whether saved live points have the same ln L now; a model may read what no stamp records."""
    now = [walker.stay(cube).log_likelihood for cube in sampler.live_u[:20]]
    return np.allclose(now, sampler.live_logl[:20], atol=0.01)


def sample(
    team: Team[Walker],
    settings: Sampler,
    seed: int,
    checkpoint: Checkpoint | None = None,
    progress: Callable[[int, float], None] = lambda iteration, remaining: None,
) -> Posterior:
    """Sample until the live points hold less than `dlogz`; the team's size changes nothing."""
    pool = _Pool(team)
    saved = checkpoint and checkpoint.load(lambda state: _still_holds(state[0], team.worker))
    sampler, found = saved or _begin(pool, settings, seed)
    sampler.pool, sampler.mapper = pool, pool.map
    with patch("dynesty.utils.logsumexp", _logsumexp):
        for step in sampler.sample(dlogz=settings.dlogz, save_bounds=False, resume=True):
            progress(sampler.it, step.delta_logz)
            if checkpoint:
                checkpoint.save_if_due((sampler, found))
        sampler.add_final_live(print_progress=False)

    results, rng = sampler.results, sampler.rstate
    weights = results.importance_weights()
    count = round(effective_count(weights))
    chosen = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + rng.random()) / count)
    return Posterior(
        team.worker.likelihood.prior.names,
        results.samples[rng.permutation(chosen)],
        # The live points started inside the cuts, which keep only part of the prior.
        float(results.logz[-1] + np.log(found.kept)),
        float(np.hypot(results.logzerr[-1], found.log_kept_error)),
        {
            "effective_samples": count,
            "iterations": sampler.it - 1,
            "likelihood_calls": int(sampler.ncall),
            "prior_kept_by_constraints": found.allowed,
            "prior_kept_by_likelihood": found.kept,
        },
        np.column_stack([results.logvol, results.logl, weights]),
    )
