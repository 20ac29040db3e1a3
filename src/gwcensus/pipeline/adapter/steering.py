"""Making Snakemake run exactly the jobs whose receipts do not hold.

Snakemake judges by time stamps and by records in `.snakemake/`, and has no public way to be told
otherwise: `onstart` comes after it has decided, and is skipped in a module, in a dry run and when
nothing is to be done. So this module, and no other, wraps three of its private methods. The rules
keep their real inputs, and a parent workflow's own jobs are judged as always.
"""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError
from gwcensus.pipeline import layout, takeover
from gwcensus.pipeline.checksums import checksums
from gwcensus.pipeline.download_size import describe_downloads
from gwcensus.pipeline.graph import Key, Plan
from gwcensus.pipeline.job import Job


class Steering:
    """Steers one workflow by one plan. `identify` gives a Snakemake job's key if it is planned."""

    def __init__(
        self, workflow: Any, folder: Path, plan: Plan, identify: Callable[[Any], Key | None]
    ) -> None:
        self._workflow, self._folder, self._plan, self._identify = workflow, folder, plan, identify
        self._begun = False
        self._current: set[Key] = set()
        self._wrong: set[Key] = set()
        self._build_dag, workflow._build_dag = workflow._build_dag, self._build_steered_dag

    def to_run(self) -> set[Key]:
        """The planned jobs that this command runs. It is known once jobs are being scheduled."""
        jobs = self._workflow.dag.needrun_jobs(exclude_finished=False)
        return set(filter(None, map(self._identify, jobs)))

    def _build_steered_dag(self) -> None:
        """Have Snakemake build its graph of jobs, with receipts deciding which are due."""
        dag, executor = self._workflow.dag, self._workflow.executor_plugin
        update_needrun, check_output_mtime = dag.update_needrun, dag.check_output_mtime

        async def decide(create_inventory: bool = False) -> None:
            with _leaving_alone(dag, self._mark_due(dag)):
                await update_needrun(create_inventory)

        async def check_clock(job: Any, outputs: Any) -> None:
            if not self._identify(job):  # it fails any job that has an input dated in the future
                await check_output_mtime(job, outputs)

        dag.check_output_mtime = check_clock
        if self._workflow.is_main_process:
            self._plan.surroundings["slurm"] = bool(executor and executor.name == "slurm")
            dag.update_needrun = decide
            _lift_default_rate_limit(self._workflow)
        self._build_dag()
        if self._begun and executor:
            ask_servers = not self._workflow.dryrun
            if notice := describe_downloads(self._folder, self._plan, self.to_run(), ask_servers):
                print(notice, file=sys.stderr)
        if not self._workflow.is_main_process and any(map(self._identify, dag.jobs)):
            takeover.exit_if_replaced(self._folder)  # before Snakemake deletes the job's outputs

    def _mark_due(self, dag: Any) -> set[Any]:
        """Give a reason to each planned job that has to run, and return the other planned jobs.

        A job has to run if it is not current and has either left a wrong file, or is needed by a
        target by way of no current job. So deleted intermediate files stay deleted.
        """
        planned = {job: key for job in dag.jobs if (key := self._identify(job))}
        if not planned:  # a parent workflow may need none of them
            return set()
        if not self._begun:  # a parent's checkpoints bring Snakemake back here
            forced = (
                key
                for job, key in planned.items()
                if job.rule in dag.forcerules or not dag.forcefiles.isdisjoint(job.output)
            )
            self._begin(self._plan.with_later(set(forced)))
        current = {job for job, key in planned.items() if key in self._current}
        wrong = (job for job, key in planned.items() if key in self._wrong)
        targets = {*dag.targetjobs, *dag.until_jobs(), *wrong}
        due = planned.keys() & dag.bfs(dag.dependencies, *targets, stop=current.__contains__)
        for job, (kind, name) in planned.items():
            reason = dag.reason(job)
            reason.finished = job not in due or dag.finished(job)  # then no other reason counts
            reason.updated_input.add(str(self._folder / layout.STAMP.format(kind=kind, name=name)))
        return planned.keys() - due

    def _begin(self, forced: set[Key]) -> None:
        """Judge every job. If this command runs jobs, take the project folder over too."""
        workflow, folder, plan = self._workflow, self._folder, self._plan
        executes = workflow.executor_plugin is not None and not workflow.dryrun
        if executes:
            try:
                takeover.claim(folder.resolve())
            except InputError as error:
                sys.exit(str(error))
        jobs = {key: Job(folder, stamp) for key, stamp in plan.stamps.items()}
        self._begun = True
        self._current = {key for key, job in jobs.items() if job.is_current} - forced
        self._wrong = {key for key in jobs.keys() - self._current if jobs[key].output.exists()}
        checksums(folder).save()
        if executes:
            takeover.begin(folder, plan, self._current, forced)
            workflow.iocache.deactivate()  # it lists results that have just been moved away


def _lift_default_rate_limit(workflow: Any) -> None:
    """On one machine, drop the limit of 100 jobs a second. Its timers only take time from jobs."""
    executor, settings = workflow.executor_plugin, workflow.scheduling_settings
    limit = executor and executor.name == "local" and settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


@contextmanager
def _leaving_alone(dag: Any, jobs: Collection[Any]) -> Iterator[None]:
    """Hide the edges that lead into these jobs, so that no job before one makes it run."""
    edges = [
        (earlier, job, dag.depending[earlier].pop(job))
        for job in jobs
        for earlier in dag.dependencies[job]
    ]
    yield
    for earlier, job, files in edges:
        dag.depending[earlier][job] = files
