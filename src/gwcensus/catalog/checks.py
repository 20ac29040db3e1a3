"""Checks on stored samples, the same for every format."""

import re

import numpy as np

from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns, FloatArray

MIN_SAMPLES = 10
ROUNDING = 1e-6
"""Single precision may carry a value this far past its bound, or move a constant this much."""
TOLERANCE = 0.02
"""Two forms of one quantity may differ by this fraction, as text files round their numbers."""
STRAY_SHARE = 0.01
"""This share of samples may differ by more. A wrong frame or unit affects nearly all of them."""

BOUNDS = {
    r"a_\d|in_plane_\d": (0.0, 1.0),
    r"tilt_\d": (0.0, np.pi),
    r"cos_tilt_\d|spin_\d[xyz]": (-1.0, 1.0),
    "symmetric_mass_ratio": (0.0, 0.25),
    "weights": (0.0, np.inf),
}
"""The closed range of each column that has one. Every other column must be positive."""
ONLY_COMPARED = ("chi_eff", "chi_p")
"""Columns that serve only to check the spins, so that a value missing from them does no harm."""


def checked(stored: Columns) -> Columns:
    """The samples that count, with rounding past their bounds removed, if all are possible.

    A row of weight 0 is no part of the posterior, so the result is that of a file without it.
    """
    if not stored:
        raise InputError("it has no masses or distance; give a gravitational-wave event's samples.")
    count = len(next(iter(stored.values())))
    counted = stored.get("weights", np.ones(count)) != 0
    if (kept := counted.sum()) < MIN_SAMPLES:
        which = "samples" if kept == count else "samples whose weight is not 0"
        raise InputError(f"it has {kept} {which}; give at least {MIN_SAMPLES}.")

    columns, problems = dict(stored), []
    for name, values in stored.items():
        if name in ONLY_COMPARED:
            continue
        bounds = next((b for pattern, b in BOUNDS.items() if re.fullmatch(pattern, name)), None)
        if bounds:
            columns[name] = np.clip(values, *bounds)
            sound = np.isclose(columns[name], values, rtol=0, atol=ROUNDING)
            rule = f"lie between {bounds[0]:g} and {bounds[1]:g}"
        else:
            sound, rule = values > 0, "be positive"
        if (bad := np.flatnonzero(counted & ~(sound & np.isfinite(values)))).size:
            problems.append(
                f"{name} is {values[bad[0]]:g} in sample {bad[0] + 1} ({bad.size} of {count} are "
                f"impossible); it must be finite and {rule}. Repair the file."
            )
    if problems:
        raise InputError(*problems)
    return {name: values[counted] for name, values in columns.items()}


def first_disagreement(
    first: FloatArray, second: FloatArray, floor: float | FloatArray = 0.0
) -> int | None:
    """The index of a sample in which two forms of one quantity differ, or None if they agree.

    Each may differ by `TOLERANCE` of its value plus `floor`, which is in the quantity's unit.
    """
    apart = np.flatnonzero(np.abs(first - second) > TOLERANCE * np.abs(first) + floor)
    return int(apart[0]) if len(apart) > STRAY_SHARE * len(first) else None


def is_fixed(values: FloatArray) -> bool:
    """Whether a column is constant, but for rounding."""
    return bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def check_varies(quantities: Columns) -> None:
    """Refuse a run that fixed a mass or the distance, as it measured no likelihood along it."""
    if fixed := [name for name, values in quantities.items() if is_fixed(values)]:
        raise InputError(
            f"it holds the {' and '.join(fixed)} fixed; give samples from a run in which both "
            "masses and the distance vary."
        )
