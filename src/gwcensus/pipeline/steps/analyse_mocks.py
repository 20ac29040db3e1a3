"""Make and analyse one batch of mock catalogs."""

from gwcensus.config.calibration import Calibration
from gwcensus.files import write_arrays
from gwcensus.pipeline.job import Job
from gwcensus.validation.catalogs import Simulator
from gwcensus.validation.trials import Trials, join


def run(job: Job) -> None:
    settings = Calibration.model_validate(job.located(job.settings["calibration"]))
    simulator = Simulator.of(settings, job.settings["max_redshift"])
    trials = Trials(settings, simulator, job.settings["seed"])
    record = join([trials.run(index) for index in range(*job.settings["catalogs"])])
    write_arrays(job.output, record)
