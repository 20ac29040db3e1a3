"""Preparing an analysis from what a user gives in Python: frames, arrays, paths and keywords."""

import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from pydantic import ValidationError

from gwcensus.catalog.injection_files import with_local_files
from gwcensus.config.analysis import NOT_RECORDED, AnalysisSettings
from gwcensus.config.base import Name, Settings, UserFile
from gwcensus.config.messages import explain
from gwcensus.config.project import SharedSettings
from gwcensus.config.selection import Coverage, Selection
from gwcensus.errors import InputError, collecting
from gwcensus.files import checksum
from gwcensus.fitting.checks import analysis_problems, class_problems, members, selection_coverage
from gwcensus.fitting.conclusions import Background
from gwcensus.fitting.given_events import given_events, prepare_events
from gwcensus.fitting.inputs import Inputs
from gwcensus.population.model import Model
from gwcensus.selection.arrays import Injections
from gwcensus.selection.injections import read_injections
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import Samples

Block = TypeVar("Block", bound=Settings)
LIBRARIES = ("gwcensus", "astropy", "dynesty", "llvmlite", "numba", "numpy", "scipy")
"""The packages whose versions a result records."""


class Keywords(AnalysisSettings, SharedSettings):
    """The keywords of `Analysis`: an analysis's settings, and the project's that bear on it."""

    name: Name = "analysis"
    mirror: UserFile | None = None


def gather(
    events: Any, selection: Any, p_astro: Any, keywords: dict[str, Any]
) -> tuple[Inputs, Background, int]:
    """Check everything as the workflow does, and then prepare it. The last item is the seed."""
    settings = _settings(keywords)
    cosmology = Cosmology.tabulate(settings.model_dump(include={"cosmology"})["cosmology"])
    problems = class_problems(settings.classes)
    sources: dict[str, Any] = {}
    rows, found, coverage = None, None, Coverage()
    with collecting(problems):
        rows, sources = given_events(events, p_astro)
    with collecting(problems, "selection: "):
        found = _selection(selection)
        if isinstance(found, Injections):
            coverage = found.coverage(cosmology.name)
        else:
            coverage = selection_coverage(found, cosmology.name)
    simulation = getattr(found, "simulate", None)
    problems += analysis_problems(settings, rows, coverage, simulation, settings.max_redshift)
    if problems or rows is None or found is None:
        raise InputError(*problems)

    rows = members(settings, rows)
    inputs = Inputs(
        settings,
        prepare_events(rows, sources, cosmology, settings.seed, settings.mirror),
        {row.name: row.p_astro or 0.0 if settings.marginal_events else 1.0 for row in rows},
        _found_injections(found, cosmology, settings),
        settings.max_redshift,
    )
    recorded = settings.model_dump(
        mode="json",
        include=set(AnalysisSettings.model_fields),
        exclude=NOT_RECORDED,
        context={"identify": _identify, "describe": _describe},
    )
    background = Background(
        settings.name, cosmology, settings.classes, {row.name: row.published for row in rows},
        recorded, "released", {library: version(library) for library in LIBRARIES},
        settings.max_refits,
    )  # fmt: skip
    return inputs, background, settings.seed


def _settings(keywords: dict[str, Any]) -> Keywords:
    """The keywords, checked. As in `@model`, a prior may be a pair (low, high)."""
    if isinstance(priors := keywords.get("priors"), Mapping):
        pairs = {name: {"uniform": p} for name, p in priors.items() if isinstance(p, tuple)}
        keywords = keywords | {"priors": {**priors, **pairs}}
    settings = _validated(Keywords, keywords | {"selection": "injections"})
    # A copy keeps each model as it is now, whatever later happens to the variables that it reads.
    with suppress(TypeError, ValueError, pickle.PickleError):  # it may hold an open file
        settings = pickle.loads(cloudpickle.dumps(settings))
    return settings


def _validated(kind: type[Block], content: dict[str, Any]) -> Block:
    context = {"locate": lambda path: path.expanduser().resolve()}
    try:
        return kind.model_validate(content, context=context)
    except ValidationError as error:
        raise InputError(*explain(error, kind, "Analysis")) from None


def _selection(given: Any) -> Injections | Selection:
    """Injections in memory, or the settings that name files or describe a simulation."""
    if isinstance(given, Injections):
        return given
    if isinstance(given, str | os.PathLike | list):
        return _validated(Selection, {"injections": given})
    if isinstance(given, Mapping) and not given.keys().isdisjoint(Selection.model_fields):
        return _validated(Selection, dict(given))
    return Injections(given)


def _found_injections(
    selection: Injections | Selection, cosmology: Cosmology, settings: Keywords
) -> Samples:
    if isinstance(selection, Injections):
        return selection.samples(cosmology)
    if not selection.simulate:
        return read_injections(with_local_files(selection, settings.mirror), cosmology)
    from gwcensus.selection.simulation import merge, simulate  # few analyses need their imports
    from gwcensus.selection.snr_table import SnrTable

    simulation, table = selection.simulate, SnrTable.tabulate(selection.simulate)
    return merge([
        simulate(simulation, table, cosmology, settings.max_redshift, settings.seed, shard)
        for shard in range(simulation.shards)
    ])  # fmt: skip


def _identify(path: Path) -> dict[str, str]:
    return {"name": path.name, "sha256": checksum(path)}


def _describe(function: Any) -> dict[str, Any]:
    return {"file": {"name": "Python"}, "function": Model.of(function).name}
