"""Checks on stored samples, the same for every format."""

import re

import numpy as np

from gwcensus.errors import InputError
from gwcensus.sources.samples import Columns, FloatArray

MIN_SAMPLES = 10
ROUNDING = 1e-6
"""How far single precision may carry a value past its bound, or move a constant."""

BOUNDS = {
    r"a_\d": (0.0, 1.0),
    r"tilt_\d": (0.0, np.pi),
    r"cos_tilt_\d|spin_\d[xyz]": (-1.0, 1.0),
    "symmetric_mass_ratio": (0.0, 0.25),
    "weights": (0.0, np.inf),
}
"""Closed ranges. Every other column must be positive."""


def checked(stored: Columns) -> Columns:
    """The columns with rounding past their bounds removed, if every value is possible."""
    counts = {len(values) for values in stored.values()}
    if not counts:
        raise InputError("it has no masses or distance; give a gravitational-wave event's samples.")
    if len(counts) > 1:
        raise InputError("its columns differ in length; fetch or write it again.")
    if (count := counts.pop()) < MIN_SAMPLES:
        raise InputError(f"it has {count} samples; give at least {MIN_SAMPLES}.")

    columns, problems = dict(stored), []
    for name, values in stored.items():
        bounds = next((b for pattern, b in BOUNDS.items() if re.fullmatch(pattern, name)), None)
        if bounds:
            columns[name] = np.clip(values, *bounds)
            sound = np.isclose(columns[name], values, rtol=0, atol=ROUNDING)
            rule = f"lie between {bounds[0]:g} and {bounds[1]:g}"
        else:
            sound, rule = values > 0, "be positive"
        if (bad := np.flatnonzero(~(sound & np.isfinite(values)))).size:
            problems.append(
                f"{name} is {values[bad[0]]:g} in sample {bad[0] + 1} ({bad.size} of {count} are "
                f"impossible); it must be finite and {rule}. Repair the file."
            )
    if problems:
        raise InputError(*problems)
    return columns


def is_fixed(values: FloatArray) -> bool:
    return bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def check_varies(quantities: Columns) -> None:
    """Refuse a run that fixed a mass or the distance, as it measured no likelihood along it."""
    if fixed := [name for name, values in quantities.items() if is_fixed(values)]:
        raise InputError(
            f"it holds the {' and '.join(fixed)} fixed; give samples from a run in which both "
            "masses and the distance vary."
        )
