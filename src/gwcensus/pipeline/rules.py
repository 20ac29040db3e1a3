"""What the Snakefile and its rules ask of the package."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.settings.types import DeploymentMethod

import gwcensus
from gwcensus.config.project import load_config
from gwcensus.errors import InputError
from gwcensus.files import replacing, write_text
from gwcensus.pipeline import layout, takeover
from gwcensus.pipeline.archive.reproduce import draft_reproduction
from gwcensus.pipeline.checksums import checksums
from gwcensus.pipeline.configfile import PAPER, find_configfile
from gwcensus.pipeline.cores import ranks_each
from gwcensus.pipeline.forcing import forced_jobs
from gwcensus.pipeline.graph import Key, Plan
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.plan import OUTPUTS, draft_plan

CONFIGFILE_VARIABLE = "GWCENSUS_CONFIGFILE"
"""How `gwcensus run` names its configuration, which Snakemake would otherwise parse first."""
ORIGIN_VARIABLE = "GWCENSUS_ORIGIN"
"""Where `gwcensus run` was typed, since Snakemake changes to the project folder."""
REPRODUCE_VARIABLE = "GWCENSUS_REPRODUCE"
"""Set by `gwcensus reproduce`, which plans from the archive that it has unpacked."""

RUN = "python -P -m gwcensus.pipeline {input.stamp:q} --threads {threads} >{log:q} 2>&1"
RUN_MPI = (
    "$(test {resources.ranks} = 1 || echo {resources.launcher} -n {resources.ranks}) "
    "python -P -m gwcensus.pipeline {input.stamp:q} --ranks {resources.ranks} >{log:q} 2>&1 "
    "</dev/null"  # the launcher would use up the standard input of whatever called the workflow
)


def _draft(workflow: Any, folder: Path, conda: bool) -> Plan:
    """The plan for the configuration that the command line or a parent workflow has chosen."""
    if workflow.modifier.parent_modifier:  # a module: the command line belongs to its parent
        overrides, typed_in = dict(workflow.modifier.globals["config"]), Path()
        files = list(filter(None, [overrides.pop("configfile", None)]))
        needs_file = "analyses" not in overrides
    else:
        overrides = dict(workflow.config_settings.config)
        typed_in, needs_file = Path(os.environ.get(ORIGIN_VARIABLE, ".")), True
        named = os.environ.get(CONFIGFILE_VARIABLE)
        files = [*workflow.config_settings.configfiles, *filter(None, [named])]
    if len(files) > 1:
        raise InputError("give one --configfile: configurations are never merged.")
    path = Path(files[0]).absolute() if files else None
    if needs_file and not path:
        path = find_configfile(folder, overrides)
        if path != folder.absolute() / layout.CONFIG and path == PAPER:
            notice = (
                f"{folder.absolute()} has no {layout.CONFIG}, so these are the paper's analyses."
            )
            print(notice, file=sys.stderr)
    plan = draft_plan(load_config(path, overrides, typed_in), folder, conda)
    plan.surroundings["paper"] = path == PAPER
    return plan


def _lend_package(site: Path) -> None:
    """Let a conda environment import this package, and nothing that is installed beside it."""
    with replacing(site / "gwcensus") as link:
        link.symlink_to(Path(gwcensus.__file__).parent)
    metadata = distribution("gwcensus").read_text("METADATA")
    write_text(site / "gwcensus.dist-info/METADATA", metadata or "")
    os.environ["PYTHONPATH"] = str(site.absolute())


class Jobs:
    """The plan, in the terms of Snakemake's directives. Every rule has one wildcard, `name`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        # A module's `prefix` moves the project folder.
        self._folder = folder = Path(workflow.modifier.path_modifier.replace_prefix("work")).parent
        self._conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        if self._conda:
            workflow.deployment_settings.conda_not_block_search_path_envvars = True
        # Jobs find this environment's python and mpiexec, whether or not it is activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        try:
            if not workflow.is_main_process:
                # A parent workflow's jobs come here too, also if it has needed none of these.
                self._plan = Plan.load(folder) if (folder / layout.PLAN).exists() else Plan()
            elif os.environ.get(REPRODUCE_VARIABLE):
                self._plan = draft_reproduction(folder, self._conda)
            else:
                self._plan = _draft(workflow, folder, self._conda)
        except InputError as error:
            sys.exit(str(error))

    @cached_property
    def _looks_only(self) -> bool:
        """Whether this command runs no job. If it does, take over the folder.

        Snakemake knows only once it asks for a job's inputs, after it has read the Snakefile.
        """
        workflow, folder, plan = self._workflow, self._folder, self._plan
        if workflow.executor_plugin is None or workflow.dryrun:
            return True
        if not workflow.is_main_process:
            takeover.exit_if_replaced(folder)
            return False
        try:
            takeover.claim(folder.resolve())
        except InputError as error:
            sys.exit(str(error))
        plan.surroundings["slurm"] = workflow.executor_plugin.name == "slurm"
        plan.write(folder)
        forced = [plan.stamps[key] for key in self._forced]
        if moved := takeover.retire(folder, list(plan.stamps.values()), forced):
            print(f"Results that no longer hold are now in {moved.absolute()}", file=sys.stderr)
        workflow.iocache.clear()
        if self._conda:
            _lend_package(folder / "work/site")
        return False

    @cached_property
    def _forced(self) -> set[Key]:
        return forced_jobs(self._workflow, self._folder, self._plan)

    @cached_property
    def _current(self) -> set[Key]:
        """As the run begins."""
        stamps = self._plan.stamps
        current = {key for key in stamps if Job(self._folder, stamps[key]).is_current}
        if stamps:
            checksums(self._folder).save()
        return current - self._forced

    def stop_on_signals(self) -> None:
        if self._workflow.is_main_process:
            takeover.stop_on_signals(self._folder)

    @cached_property
    def _unsettled(self) -> set[Key]:
        """The jobs that are not current, and those that rest on one."""
        return self._plan.with_later(self._plan.stamps.keys() - self._current)

    @cached_property
    def _changed(self) -> str:
        """Stands in for the stamp of a job that a dry run must show, being newer than any file."""
        self._scratch = tempfile.TemporaryDirectory()
        (path := Path(self._scratch.name, "changed-settings-inputs-or-code")).mkdir()
        os.utime(path, (2**32, 2**32))
        return str(path)

    def outputs(self, *kinds: str) -> list[str]:
        """The outputs of all jobs of these kinds."""
        return [OUTPUTS[kind][0].format(name=n) for kind in kinds for n in self.names(kind)]

    def names(self, kind: str) -> list[str]:
        return list(self._plan.needs.get(kind, ()))

    def inputs(self, kind: str, only: str | None = None) -> Callable[[Any], dict[str, Any]]:
        """A job's stamp, and by kind the outputs that it needs."""

        def named(wildcards: Any) -> dict[str, Any]:
            name, looks_only = only or wildcards.name, self._looks_only
            if name not in self._plan.needs.get(kind, ()):
                sys.exit(f"the configuration has no {kind} job '{name}'; check the target.")
            stamp = layout.STAMP.format(kind=kind, name=name)
            current = (kind, name) in self._current
            if looks_only and not (current and (self._folder / stamp).exists()):
                stamp, current = self._changed, False
            mark = ancient if current else str  # the receipt outranks time stamps
            return {"stamp": mark(stamp)} | {
                f"{k}_outputs": [
                    mark(OUTPUTS[k][0].format(name=n))
                    for n in names
                    # Behind an ancient input that is made again, Snakemake overlooks missing files.
                    if not (current and (k, n) in self._unsettled)
                ]
                for k, names in self._plan.needs[kind][name].items()
            }

        return named

    # Slurm gives each rank a task, on any node. Elsewhere each rank is a thread of one job.

    @property
    def _slurm(self) -> bool:
        return bool(self._plan.surroundings.get("slurm"))

    @cached_property
    def _shares(self) -> dict[str, int]:
        """Ranks for the fits that have to run, where running them side by side is quicker."""
        plan, dag = self._plan, self._workflow.dag_settings
        if not plan.stamps or dag.targets or dag.until:  # then they may not all run
            return {}
        due = [name for name in plan.costs if ("sample", name) not in self._current]
        cores = self._workflow.resource_settings.cores or 1
        return dict.fromkeys(due, ranks_each([plan.costs[name] for name in due], cores))

    def threads(self, wildcards: Any) -> int:
        most = self._plan.ranks[wildcards.name]
        return 1 if self._slurm else min(most, self._shares.get(wildcards.name, most))

    def tasks(self, wildcards: Any) -> int:
        return self._plan.ranks[wildcards.name] if self._slurm else 1

    def launcher(self, wildcards: Any) -> str:
        return "srun --mpi=pmi2" if self._slurm else "mpiexec"

    def mpi(self, wildcards: Any) -> str | None:
        """To the Slurm plugin any value marks an MPI job, which must have several tasks."""
        return "yes" if self.tasks(wildcards) > 1 else None

    def ranks(self, wildcards: Any, threads: int) -> int:
        return self.tasks(wildcards) if self._slurm else threads
