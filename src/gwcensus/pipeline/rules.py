"""What the Snakefile and its rules ask of the package."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gwcensus.config.project import load_config
from gwcensus.errors import InputError
from gwcensus.pipeline import layout
from gwcensus.pipeline.plan import Plan, make_plan

CONFIGFILE_VARIABLE = "GWCENSUS_CONFIGFILE"
"""How `gwcensus run` names its configuration, which Snakemake would otherwise parse first."""
ORIGIN_VARIABLE = "GWCENSUS_ORIGIN"
"""Where `gwcensus run` was typed, since Snakemake changes to the project folder."""

RUN = "python -P -m gwcensus.pipeline {input.stamp:q} --threads {threads} >{log:q} 2>&1"
RUN_MPI = (
    "{resources.launcher} python -P -m gwcensus.pipeline {input.stamp:q} "
    "--ranks {resources.ranks} >{log:q} 2>&1"
)


def _plan(workflow: Any) -> Plan:
    files = [
        *workflow.config_settings.configfiles,
        *filter(None, [os.environ.get(CONFIGFILE_VARIABLE)]),
    ]
    if len(files) > 1:
        raise InputError("give one --configfile: configurations are never merged.")
    default = layout.CONFIG if layout.CONFIG.exists() else layout.ROOT / layout.CONFIG
    path = Path(files[0] if files else default).absolute()
    origin = Path(os.environ.get(ORIGIN_VARIABLE, "."))
    config = load_config(path, dict(workflow.config_settings.config), origin)
    return make_plan(config, Path())


class Jobs:
    """The plan, in the terms of Snakemake's directives. Every rule has one wildcard, `name`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        # Jobs find this environment's python and mpiexec, whether or not it is activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        try:
            self._plan = _plan(workflow) if workflow.is_main_process else Plan.load(Path())
        except InputError as error:
            sys.exit(str(error))

    def outputs(self, *kinds: str) -> list[str]:
        """The outputs of all jobs of these kinds."""
        needs = self._plan.needs
        return [
            layout.OUTPUTS[kind].format(name=name) for kind in kinds for name in needs.get(kind, ())
        ]

    def inputs(self, kind: str, only: str | None = None) -> Callable[[Any], dict[str, Any]]:
        """A job's stamp, and by kind the outputs that it needs."""

        def named(wildcards: Any) -> dict[str, Any]:
            name = only or wildcards.name
            needs = self._plan.needs[kind][name].items()
            files = {
                f"{k}_outputs": [layout.OUTPUTS[k].format(name=n) for n in names]
                for k, names in needs
            }
            return {"stamp": layout.STAMP.format(kind=kind, name=name), **files}

        return named

    def ranks(self, wildcards: Any) -> int:
        """How many MPI ranks a sampling job gets."""
        asked, walks = self._plan.ranks[wildcards.name]
        return int(min(asked or max(walks // 4, 1), walks, self._workflow.cores))

    def launcher(self, wildcards: Any, threads: int) -> str:
        return f"mpiexec -n {threads}" if threads > 1 else "env"
