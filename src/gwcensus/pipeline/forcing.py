"""The jobs that Snakemake's --force, --forcerun and --forceall ask for."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gwcensus.pipeline.graph import Key, Plan
from gwcensus.pipeline.job import Job


def forced_jobs(workflow: Any, folder: Path, plan: Plan) -> set[Key]:
    """Those, and every job after them: a forced job may give other numbers under the same stamp."""
    dag = workflow.dag_settings
    if not (plan.stamps and (dag.forcerun or dag.forcetargets or dag.forceall)):
        return set()
    jobs = {key: Job(folder, stamp) for key, stamp in plan.stamps.items()}
    makers = {path: key for key, job in jobs.items() for path in (job.output, *job.results)}

    def making(files: Iterable[Any]) -> set[Key]:
        paths = (Path(file) for file in files if not callable(file))
        return {makers[place] for path in paths for place in (path, path.parent) if place in makers}

    def meant(name: str) -> set[Key]:
        """The jobs of a rule, whose logs lie in a folder named for their kind; or a file's job."""
        if not workflow.is_rule(name):
            return making([name])
        kinds = {Path(log).parent.name for log in workflow.get_rule(name).log}
        return {key for key in jobs if key[0] in kinds}

    def needed(target: str) -> set[Key]:
        inputs = workflow.get_rule(target).input if workflow.is_rule(target) else ()
        # The target of a parent workflow may need any job.
        return plan.with_earlier(meant(target) | making(inputs)) or set(jobs)

    targets = list(map(str, dag.targets)) or [workflow.default_target]
    named = [*map(str, dag.forcerun), *(targets if dag.forcetargets else ())]
    files = making(named)  # Snakemake takes a forced file as a target too
    wanted = files.union(*map(needed, targets))
    return plan.with_later(wanted if dag.forceall else wanted & files.union(*map(meant, named)))
