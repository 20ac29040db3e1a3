"""Found injections from files: the thresholds, runs, checks and weights that all layouts share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcensus.config.selection import RUNS, Coverage, InjectionSet, Selection, Span, overlap
from gwcensus.errors import InputError
from gwcensus.files import open_hdf5
from gwcensus.population.reference import ISOTROPIC
from gwcensus.selection.layouts import Layout, Rows, recognise
from gwcensus.sources.cosmology import MAX_REDSHIFT, Cosmology
from gwcensus.sources.grids import SPIN_RANGES
from gwcensus.sources.samples import SPINS, Columns, FloatArray, Samples

MAX_ROWS = 10**8
"""Per file. The LVK's largest releases have a few million."""
CHUNK = 2**16
PROBE = 4096
"""Rows that are looked at to check a file and to see which runs it holds."""

FAR_THRESHOLD, SNR_THRESHOLD = 1.0, 10.0
RANGES = {
    "mass_1": (0, np.inf),
    "mass_ratio": (0, 1),
    "redshift": (0, MAX_REDSHIFT),
    **SPIN_RANGES,
}


def file_coverage(selection: Selection, cosmology_name: str = "Planck15") -> Coverage:
    """What a selection covers, by its settings and its files.

    This reads a few thousand rows of each file, and refuses whatever they show to be wrong.
    """
    if not selection.injections:
        return selection.coverage()
    parts = []
    problems: list[str] = []
    for settings in selection.injections:
        try:
            with _opened(settings) as layout:
                _check_cosmology(layout, cosmology_name)
                parts.append((settings, *_probe(layout, settings)))
        except InputError as error:
            problems.extend(error.problems)
    for (first, _, these), (second, _, those) in combinations(parts, 2):
        if first.file == second.file and not (first.runs and second.runs):
            problems.append(f"{first.file}: listed twice, so it would count twice; list it once.")
        elif shared := [this[0] for this in these if any(overlap(this, that) for that in those)]:
            problems.append(
                f"{first.file} and {second.file} both cover {', '.join(shared)}, which would "
                "count twice; drop one, or give each its own 'runs'."
            )
    if problems:
        raise InputError(*problems)
    return Coverage.combine([coverage for _, coverage, _ in parts])


def read_injections(selection: Selection, cosmology: Cosmology) -> Samples:
    """The found injections of all of a selection's files, at any redshift.

    Each file keeps its own totals in weight = V(z)·T/(M·p_draw), so the files' VT add.
    """
    coverage = file_coverage(selection, cosmology.name)
    sets = [_read_set(settings, cosmology) for settings in selection.injections or []]
    for each in sets:
        if each.columns.keys() != sets[0].columns.keys():
            raise InputError(
                f"{each.info['file']} and {sets[0].info['file']}: only one has spins, so they "
                "cannot form one selection; use files that all have spins, or none."
            )
    weight = np.concatenate([each.weight for each in sets])
    drawn = sum(each.drawn for each in sets)
    info = {
        "kind": "injections",
        "drawn": drawn,
        "found": len(weight),
        "runs": [name for name, *_ in coverage.spans] if coverage.spans else None,
        "live_time": coverage.live_time,
        "mass_range": list(coverage.mass_range) if coverage.mass_range else None,
        "max_redshift": coverage.max_redshift,
        "sets": [each.info for each in sets],
    }
    return Samples(_join([each.columns for each in sets]), weight, drawn, info)


@contextmanager
def _opened(settings: InjectionSet) -> Iterator[Layout]:
    path = settings.file
    try:
        with open_hdf5(path) as file, np.errstate(all="ignore"):  # _check_values reports them
            layout = recognise(path, file)
            if not 0 < len(layout) <= MAX_ROWS:
                raise InputError(
                    f"{path}: it has {len(layout):,} injections; use a file with 1 to {MAX_ROWS:,}."
                )
            yield layout
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "not HDF5, or cut short"
        raise InputError(f"{path}: {cause}; name a complete HDF5 file of injections.") from None


def _check_cosmology(layout: Layout, name: str) -> None:
    made_under = str(np.asarray(layout.notes.get("cosmology", "Planck15")).astype(str))
    if made_under != name:
        raise InputError(
            f"{layout.path}: which of these injections were found depends on their distances in "
            f"{made_under}, so they cannot serve under {name}. Set 'cosmology' to {made_under}, or "
            "simulate the selection. (A file made in another cosmology names it in an attribute "
            "'cosmology'.)"
        )


def _probe(layout: Layout, settings: InjectionSet) -> tuple[Coverage, list[Span]]:
    """A file's coverage, and the runs that it is known to hold, which may be only some of them."""
    picks = np.random.default_rng(0).choice(len(layout), min(PROBE, len(layout)), replace=False)
    rows = layout.read(np.sort(picks))
    _found_sources(layout, settings, rows)
    stated, stored = settings.coverage(), layout.coverage()
    limits = Coverage.combine([stated, stored])
    coverage = replace(stated, mass_range=limits.mass_range, max_redshift=limits.max_redshift)
    times = layout.times(rows)
    if times is None:
        return coverage, stated.spans or []
    start, end = times
    touched = {
        name: (start <= RUNS[name][1]) & (end >= RUNS[name][0]) for name in RUNS if name != "O3"
    }
    held = [(name, *RUNS[name]) for name in touched if touched[name].any()]
    for name in settings.runs or []:
        if not _within(times, [name]).any():
            whole = [run for run in RUNS if _within(times, [run]).any()]
            raise InputError(
                f"{layout.path}: it marks no injection as belonging to {name}; "
                f"choose 'runs' from {', '.join(whole) or 'none'}, or leave it out."
            )
    if settings.runs:
        return coverage, stated.spans or []
    all_placed = np.any(list(touched.values()), axis=0).all()
    return replace(coverage, spans=held if all_placed else None), held


def _within(times: tuple[FloatArray, FloatArray], runs: list[str]) -> NDArray[np.bool_]:
    start, end = times
    return np.any([(start >= RUNS[run][0]) & (end <= RUNS[run][1]) for run in runs], axis=0)


def _thresholds(settings: InjectionSet) -> tuple[float, float]:
    return settings.far_threshold or FAR_THRESHOLD, settings.snr_threshold or SNR_THRESHOLD


def _found_sources(layout: Layout, settings: InjectionSet, rows: Rows) -> Columns:
    """θ and `density` of the rows that pass the thresholds and lie in the chosen runs."""
    found: Any = True
    if significance := layout.significance(rows):
        (far, snr), (max_far, min_snr) = significance, _thresholds(settings)
        found = (far < max_far) | (snr > min_snr)
    elif settings.far_threshold or settings.snr_threshold:
        raise InputError(
            f"{layout.path}: a {layout.title} holds found injections only, with nothing to "
            "threshold; remove 'far_threshold' and 'snr_threshold'."
        )
    if settings.runs and (times := layout.times(rows)):
        found &= _within(times, settings.runs)
    columns, density = layout.sources(rows)
    found = found & (density != np.inf)  # a mixture weight of zero
    columns = {name: values[found] for name, values in columns.items()}
    _check_values(layout, columns, density[found])
    return columns | {"density": density[found]}


def _check_values(layout: Layout, columns: Columns, density: FloatArray) -> None:
    for name, values in columns.items():
        low, high = RANGES[name]
        valid = np.isfinite(values) & (values <= high)
        valid &= values >= low if name in SPINS else values > low
        if not valid.all():
            raise InputError(
                f"{layout.path}: a found injection has {name} = {values[~valid][0]:g}; it must "
                f"lie between {low:g} and {high:g}. Correct the file."
            )
    if not (density > 0).all():
        raise InputError(
            f"{layout.path}: a found injection has a draw density of "
            f"{density[~(density > 0)][0]:g}; it must be positive. Correct the file."
        )


def _read_set(settings: InjectionSet, cosmology: Cosmology) -> Samples:
    with _opened(settings) as layout:
        chunks = (layout.read(slice(row, row + CHUNK)) for row in range(0, len(layout), CHUNK))
        columns = _join([_found_sources(layout, settings, rows) for rows in chunks])
        has_thresholds = layout.significance(layout.read(slice(1))) is not None
    density = columns.pop("density")
    if not 0 < len(density) <= layout.drawn:
        remedy = "correct total_generated" if len(density) else "loosen the thresholds"
        raise InputError(
            f"{settings.file}: {len(density):,} of {layout.drawn:,} injections are found; {remedy}."
        )
    if columns.keys().isdisjoint(SPINS):
        density = density * ISOTROPIC  # as populations without a spin model have them
    volume = cosmology.spacetime_element(columns["redshift"])
    info = {
        "file": settings.file.name,
        "layout": layout.title,
        "drawn": layout.drawn,
        "found": len(density),
        "analysis_time": layout.years,
        "runs": settings.runs,
    }
    if has_thresholds:
        info["far_threshold"], info["snr_threshold"] = _thresholds(settings)
    return Samples(columns, volume * layout.years / (layout.drawn * density), layout.drawn, info)


def _join(parts: list[Columns]) -> Columns:
    """Concatenate, emptying the parts on the way so that no more than one column is held twice."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
