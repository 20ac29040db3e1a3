"""What the Snakefile and its rules ask of the package."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.settings.types import DeploymentMethod

from gwcensus.errors import InputError
from gwcensus.pipeline import layout, takeover
from gwcensus.pipeline.adapter.command import draft_chosen_plan
from gwcensus.pipeline.adapter.steering import Steering
from gwcensus.pipeline.cores import ranks_each
from gwcensus.pipeline.graph import Key, Plan
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.user_files import Entry, entry_key, with_files

RUN = "python -P -m gwcensus.pipeline {params.stamp:q} --threads {threads} >{log:q} 2>&1"
RUN_MPI = (
    "$(test {resources.ranks} = 1 || echo {resources.launcher} -n {resources.ranks}) "
    "python -P -m gwcensus.pipeline {params.stamp:q} --ranks {resources.ranks} >{log:q} 2>&1 "
    "</dev/null"  # the launcher would use up the standard input of whatever called the workflow
)

MOST_FILES = 100
"""Of a job's user files, Snakemake is shown no more than these, because it measures every input of
every waiting job whenever it schedules. The stamp watches them all."""

InputFunction = Callable[[Any], list[str]]


class Jobs:
    """The plan, in the terms of Snakemake's directives. Making one checks the configuration."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        # A module's `prefix` moves the project folder.
        self._folder = folder = Path(workflow.modifier.path_modifier.replace_prefix("work")).parent
        conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        if conda:  # its jobs import gwcensus through PYTHONPATH
            workflow.deployment_settings.conda_not_block_search_path_envvars = True
        # Jobs find this environment's python and mpiexec, whether or not it is activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        try:
            if workflow.is_main_process:
                self._plan = draft_chosen_plan(workflow, folder, conda)
            else:  # a parent workflow's jobs come here too, also if it has never needed a plan
                self._plan = Plan.load(folder) if (folder / layout.PLAN).exists() else Plan()
        except InputError as error:
            sys.exit(str(error))
        self._makers = {folder / path: (k, n) for path, (k, n) in self._plan.makers.items()}
        self._steering = Steering(workflow, folder, self._plan, self._identify)

    def names(self, kind: str) -> list[str]:
        """The names of all jobs of one kind."""
        return list(self._plan.needs.get(kind, ()))

    def results(self, without: str) -> list[str]:
        """The main output of every job that writes into results/, except for one kind of job."""
        makers = self._plan.makers.items()
        return [path for path, (kind, _) in makers if layout.is_result(path) and kind != without]

    def needs(self, kind: str, other: str) -> InputFunction:
        """For `expand`: the names of the jobs of the `other` kind that the job `{name}` needs."""
        return lambda wildcards: self._needs(kind, wildcards.name).get(other, [])

    def user_files(self, kind: str, name: str = "{name}") -> InputFunction:
        """For `input`: the user's files that a job reads, such as samples and models."""

        def paths(wildcards: Any) -> list[str]:
            key = kind, name.format_map(dict(wildcards.items()))
            self._needs(*key)
            stamp = self._plan.stamps.get(key) or Job.load(self._folder, *key).stamp
            entries: list[Entry] = []
            with_files(stamp.settings, entries.append)
            places = {self._plan.surroundings["files"][entry_key(each)] for each in entries}
            # Snakemake would take braces for a wildcard. The stamp watches such a file anyway.
            return sorted(place for place in places if "{" not in place)[:MOST_FILES]

        return paths

    def stamp(self, wildcards: Any, output: Any) -> str:
        """For `params`: the file with the job's settings, which also marks the rule as planned."""
        kind, name = self._maker(output)
        return str(self._folder / layout.STAMP.format(kind=kind, name=name))

    def stop_on_signals(self) -> None:
        """For `onstart`: let SIGTERM end the running jobs, for which Snakemake would wait."""
        if self._workflow.is_main_process:
            takeover.stop_on_signals(self._folder)

    def _needs(self, kind: str, name: str) -> dict[str, list[str]]:
        if name not in self._plan.needs.get(kind, ()):
            sys.exit(f"the configuration has no {kind} job '{name}'; check the target.")
        return self._plan.needs[kind][name]

    def _maker(self, outputs: Any) -> Key:
        for path in outputs:
            if key := self._makers.get(Path(path)):
                return key
        sys.exit(f"no job of this configuration writes {outputs[0]}; check the target.")

    def _identify(self, job: Any) -> Key | None:
        """The planned job behind one of Snakemake's, unless it is a target's or a parent's."""
        return self._maker(job.output) if job.rule.params.get("stamp") == self.stamp else None

    # Slurm gives each rank a task, on any node. Elsewhere each rank is a thread of one job.

    @property
    def _slurm(self) -> bool:
        return bool(self._plan.surroundings.get("slurm"))

    @cached_property
    def _shares(self) -> dict[str, int]:
        """The ranks of each fit that has to run and leaves `ranks` unset."""
        costs, due = self._plan.costs, self._steering.to_run()
        names = [name for name in costs if ("sample_population", name) in due]
        cores = self._workflow.resource_settings.cores or 1
        return dict.fromkeys(names, ranks_each([costs[name] for name in names], cores))

    def threads(self, wildcards: Any) -> int:
        most = self._plan.ranks[wildcards.name]
        return 1 if self._slurm else min(most, self._shares.get(wildcards.name, most))

    def share_of_cores(self, kind: str, most: int) -> Callable[[Any], int]:
        """For `threads`: so few that all jobs of a kind can run side by side."""

        def threads(wildcards: Any) -> int:
            cores = self._workflow.resource_settings.cores or 1
            return most if self._slurm else max(1, min(most, cores // len(self.names(kind))))

        return threads

    def update_threads(self, wildcards: Any) -> int:
        """For `threads`: an equal share of the cores for each update that has to run."""
        if self._slurm:
            return 4
        due = sum(kind == "update_events" for kind, _ in self._steering.to_run())
        cores = self._workflow.resource_settings.cores or 1
        return max(1, min(cores // max(due, 1), 12))

    def tasks(self, wildcards: Any) -> int:
        return self._plan.ranks[wildcards.name] if self._slurm else 1

    def launcher(self, wildcards: Any) -> str:
        return "srun --mpi=pmi2" if self._slurm else "mpiexec"

    def mpi(self, wildcards: Any) -> str | None:
        """For the resource `mpi`, with which the Slurm plugin marks a job of several tasks."""
        return "yes" if self.tasks(wildcards) > 1 else None

    def ranks(self, wildcards: Any, threads: int) -> int:
        return self.tasks(wildcards) if self._slurm else threads
