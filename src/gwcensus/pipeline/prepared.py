"""An analysis as the workflow has prepared it, in the form that the library takes."""

from pathlib import Path

from gwcensus.config.analysis import AnalysisSettings
from gwcensus.errors import InputError, suggest
from gwcensus.fitting.inputs import Inputs
from gwcensus.pipeline.batches import load_event
from gwcensus.pipeline.job import Job, planned
from gwcensus.sources.samples import Samples


def update_job(folder: Path, name: str) -> Job:
    """The job that writes an analysis's result, whose stamp holds all of its settings."""
    known = planned(folder, "update_events")
    if name not in known:
        raise InputError(f"{folder} has no analysis '{name}'. {suggest(name, known)}")
    return Job.load(folder, "update_events", name)


def inputs_of(job: Job) -> Inputs:
    """The data and settings of a job that samples or updates an analysis."""
    settings = AnalysisSettings.model_validate(job.located(job.settings["analysis"]))
    p_astro = job.settings["p_astro"]
    events = {name: load_event(job.folder, name, job.settings["events"][name]) for name in p_astro}
    injections = Samples.load(job.input("gather_injections"))
    return Inputs(settings, events, p_astro, injections, job.settings["max_redshift"])
