"""Nested sampling with dynesty, whose random walks the team makes in compiled code."""

from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from dynesty import NestedSampler
from dynesty.internal_samplers import RWalkSampler

from gwcensus.samplers.posterior import Posterior, resample
from gwcensus.samplers.run import Progress, Run
from gwcensus.samplers.start import Survivors, draw_survivors
from gwcensus.samplers.walk import Start, walk_above
from gwcensus.sources.samples import FloatArray, effective_count

ACCEPTANCE = 1 / 3
"""The share of steps taken, to which dynesty tunes their length."""


class TargetWalk(RWalkSampler):
    """dynesty's random-walk sampler, with our steps. The team is the pool that maps `sample`."""

    sample = staticmethod(walk_above)

    def prepare_sampler(
        self, loglstar: float, points: Any, axes: Any, seeds: Any, **_: Any
    ) -> list[Start]:
        # On a plateau any step that bounces is taken, and the scale would grow without end.
        steps, scale = self.sampler_kwargs["walks"], min(self.scale, 1.5)
        return [
            Start(cube, ellipsoid, scale, loglstar, steps, seed)
            for cube, ellipsoid, seed in zip(points, axes, seeds, strict=True)
        ]


class Nesting(NamedTuple):
    """The state of a run, as a checkpoint holds it."""

    sampler: Any
    survivors: Survivors


def _held_by_the_workers(_: Any) -> NoReturn:
    """Stand in for the likelihood, which dynesty would pickle but only the walks call."""
    raise RuntimeError("dynesty evaluated a point outside a walk")


def begin(run: Run, rng: np.random.Generator) -> Nesting:
    """Start from a full set of live points, where dynesty alone might settle for a tenth of one."""
    settings = run.settings
    survivors = draw_survivors(run.team, settings.nlive, rng)
    cubes, logs = survivors.cubes[: settings.nlive], survivors.log_likelihood[: settings.nlive]
    size = cubes.shape[1]
    sampler = NestedSampler(
        _held_by_the_workers, np.copy, size, nlive=settings.nlive,
        live_points=[cubes.copy(), cubes.copy(), logs.copy()],
        sample=TargetWalk(walks=settings.steps(size), facc=ACCEPTANCE), facc=ACCEPTANCE,
        pool=run.team, queue_size=settings.queue, use_pool={"update_bound": False}, rstate=rng,
    )  # fmt: skip
    # Walk from the start: drawing from the whole cube would mostly hit the cuts.
    sampler.update_bound_if_needed(-np.inf, force=True)
    return Nesting(sampler, survivors)


def evidence_error(log_volume: FloatArray, weights: FloatArray) -> float:
    """The standard error of ln Z that the random shrinking of the prior volume causes.

    Each fall of ln X has a standard deviation equal to its mean. It rescales the weight of all
    later points, less the part of it that the present likelihood would have given them anyway.
    dynesty 3.1 keeps a running sum instead, which is negative when the data say little.
    """
    falls = -np.diff(log_volume, prepend=0)
    later = 1 - np.cumsum(weights)
    return float(np.linalg.norm(falls * (later - weights / np.expm1(falls))))


class Points(NamedTuple):
    """A finished run, as equally weighted points of the unit cube in random order."""

    cubes: FloatArray
    posterior: Posterior


def sample(run: Run) -> Posterior:
    """Sample until the live points can add less than `dlogz` to ln Z."""
    state = run.resume() or begin(run, np.random.default_rng(run.seed))
    return finish(run, state, partial(run.reached, state.survivors, state)).posterior


def finish(run: Run, state: Nesting, reached: Progress) -> Points:
    """Carry a new or a resumed run on to its end. `reached` is called after every iteration."""
    (sampler, survivors), dlogz = state, run.settings.dlogz
    sampler.pool, sampler.mapper = run.team, run.team.map  # as dynesty's own `restore` does
    for step in sampler.sample(dlogz=dlogz, save_bounds=False, resume=True):
        # The volume has yet to shrink until the best live point could add only `dlogz`.
        ahead = step.delta_logz + np.log(-np.expm1(-step.delta_logz) / np.expm1(dlogz))
        reached("nested sampling", step.logvol / (step.logvol - max(ahead, 0)))
    sampler.add_final_live(print_progress=False)

    results, rng, prior = sampler.results, sampler.rstate, run.team.worker.prior
    weights = results.importance_weights()
    count = round(effective_count(weights))
    rows = rng.permutation(resample(weights, count, rng.random()))
    posterior = Posterior(
        prior.names,
        prior.transform(results.samples_u[rows]),
        # The live points started inside the cuts, which keep only part of the prior.
        float(results.logz[-1] + np.log(survivors.kept)),
        float(np.hypot(evidence_error(results.logvol, weights), survivors.log_kept_error)),
        {
            "method": "nested",
            "effective_samples": round(effective_count(np.bincount(rows).astype(float))),
            "iterations": sampler.it - 1,
            "likelihood_calls": int(sampler.ncall) + survivors.calls,
            **survivors.diagnostics,
            "notes": [],
        },
        np.column_stack([results.logvol, results.logl, weights]),
    )
    return Points(results.samples_u[rows], posterior)
