"""Starting Snakemake on a project folder, and reading its choices back inside the Snakefile."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import snakemake.cli

from gwcensus.config.project import load_config
from gwcensus.errors import InputError
from gwcensus.pipeline import layout
from gwcensus.pipeline.archive.reproduce import draft_reproduction
from gwcensus.pipeline.configfile import PAPER, find_configfile
from gwcensus.pipeline.graph import Plan
from gwcensus.pipeline.plan import draft_plan

_CONFIGFILE = "GWCENSUS_CONFIGFILE"
"""Names the configuration, which Snakemake would otherwise parse first and in its own way."""
_ORIGIN = "GWCENSUS_ORIGIN"
"""Where the command was typed, since Snakemake changes to the project folder."""
_REPRODUCE = "GWCENSUS_REPRODUCE"
"""Set if the plan comes from the archive that is unpacked in the project folder."""


def run_snakemake(
    folder: Path,
    profiles: Sequence[str],
    arguments: Sequence[str],
    configfile: Path | None = None,
    reproduce: bool = False,
) -> int:
    """Run the workflow in this process, so that signals reach it, and return its exit status."""
    os.environ[_ORIGIN] = str(Path.cwd())
    os.environ[_CONFIGFILE] = str(configfile.absolute()) if configfile else ""
    os.environ[_REPRODUCE] = "1" if reproduce else ""
    shipped = {path.name: path for path in layout.PROFILES.iterdir()}
    own = [
        f"--workflow-profile={shipped['local']}",
        f"--snakefile={layout.ROOT / 'Snakefile'}",
        f"--directory={folder}",
        *(f"--profile={shipped.get(name, name)}" for name in profiles),
    ]
    try:
        snakemake.cli.main([*own, *arguments])
    except SystemExit as ending:
        if isinstance(ending.code, str):
            raise
        return ending.code or 0
    return 0


def draft_chosen_plan(workflow: Any, folder: Path, conda: bool) -> Plan:
    """The plan for the configuration that the command line or a parent workflow has chosen."""
    if os.environ.get(_REPRODUCE):
        return draft_reproduction(folder, conda)
    if workflow.modifier.parent_modifier:  # a module: the command line belongs to its parent
        overrides, typed_in = dict(workflow.modifier.globals["config"]), Path()
        files, needs_file = [overrides.pop("configfile", None)], "analyses" not in overrides
    else:
        overrides = dict(workflow.config_settings.config)
        typed_in, needs_file = Path(os.environ.get(_ORIGIN, ".")), True
        files = [*workflow.config_settings.configfiles, os.environ.get(_CONFIGFILE)]
    named = [Path(file).absolute() for file in files if file]
    if len(named) > 1:
        raise InputError("give one --configfile: configurations are never merged.")
    path = named[0] if named else find_configfile(folder, overrides) if needs_file else None
    if path == PAPER and not (named or (folder / layout.CONFIG).exists()):
        notice = f"{folder.absolute()} has no {layout.CONFIG}, so these are the paper's analyses."
        print(notice, file=sys.stderr)
    plan = draft_plan(load_config(path, overrides, typed_in), folder, conda)
    plan.surroundings["paper"] = path == PAPER
    return plan
