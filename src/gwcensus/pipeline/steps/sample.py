"""Sample one analysis's hyper-posterior. Every MPI rank runs this."""

from gwcensus.config.sampler import Sampler
from gwcensus.errors import InputError
from gwcensus.likelihood.precision import check_posterior
from gwcensus.pipeline import layout
from gwcensus.pipeline.analysis import Analysis
from gwcensus.pipeline.job import Job
from gwcensus.samplers.checkpoint import Checkpoint
from gwcensus.samplers.nested import sample
from gwcensus.samplers.ranks import Team, run_team
from gwcensus.samplers.walk import Walker
from gwcensus.seeds import derive_seed


def run(job: Job) -> None:
    settings = Sampler.model_validate(job.settings["analysis"]["sampler"])

    def report(iteration: int, remaining: float) -> None:
        if iteration % max(settings.nlive // 10, 50) == 0:
            print(
                f"iteration {iteration}: dlogz {remaining:.3g}, stopping at {settings.dlogz:g}",
                flush=True,
            )

    def lead(team: Team[Walker]) -> None:
        interval = job.surroundings["checkpoint_seconds"]
        checkpoint = Checkpoint(job.path(layout.CHECKPOINT), job.stamp.digest, interval)
        seed = derive_seed(job.settings["seed"], "sample")
        try:
            posterior = sample(team, settings, seed, checkpoint, report)
            check_posterior(team.worker.likelihood, posterior.values)
        except InputError as error:
            raise InputError(f"analyses.{job.stamp.name}: {error}") from None
        posterior.save(job.output)
        checkpoint.path.unlink(missing_ok=True)

    run_team(job.ranks, lambda: Walker(Analysis.of(job).likelihood), lead)
