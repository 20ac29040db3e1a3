"""The names under which the field's programs store each quantity, shared by all formats."""

from gwcensus.catalog.delimited import squash

MASSES = {
    "mass_1": ("mass_1", "m1"),
    "mass_2": ("mass_2", "m2"),
    "chirp_mass": ("chirp_mass", "mc", "mchirp"),
    "total_mass": ("total_mass", "mtotal", "mtot"),
}
"""Masses whose names give no frame. They are detector-frame unless a reader knows otherwise."""
_FRAMES = {
    "source": ("{}_source", "{}_src", "src{}", "{}_source_frame", "{}_source_frame_Msun"),
    "detector": ("{}_detector", "{}_det", "{}_detector_frame", "{}_detector_frame_Msun"),
}
_SPINS = {
    "a_{}": ("a_{}", "a_spin{}", "spin{}", "spin{}_a", "spin{}_magnitude"),
    "cos_tilt_{}": ("cos_tilt_{}",),
    "tilt_{}": ("tilt_{}", "tilt_spin{}", "spin{}_polar", "spin{}_polar_angle", "theta_{}l"),
    "in_plane_{}": ("chi_{}_in_plane", "chi{}_perp"),
    **{
        f"spin_{{}}{axis}": tuple(f"{stem}{{}}{axis}" for stem in ("spin_", "a", "s", "chi"))
        for axis in "xyz"
    },
}
_SPINS["spin_{}x"] += ("s{}x_n",)  # cogwheel's, whose axes are turned about the orbit's
_SPINS["spin_{}y"] += ("s{}y_n",)

SPELLINGS = {
    **MASSES,
    **{
        f"{mass}_{frame}": tuple(form.format(name) for name in names for form in forms)
        for mass, names in MASSES.items()
        for frame, forms in _FRAMES.items()
    },
    "mass_ratio": ("mass_ratio", "q"),
    "symmetric_mass_ratio": ("symmetric_mass_ratio", "eta"),
    "luminosity_distance": (
        *("luminosity_distance", "luminosity_distance_Mpc", "d_luminosity", "d_L"),
        *("distance", "dist", "distMPC"),
    ),
    "ln_distance": ("logdistance",),
    "redshift": ("redshift", "z"),
    **{
        quantity.format(body): tuple(name.format(body) for name in names)
        for quantity, names in _SPINS.items()
        for body in "12"
    },
    "chi_eff": ("chi_eff",),
    "chi_p": ("chi_p",),
    "weights": ("weights", "weight", "wt"),
    "ln_weights": tuple(
        log + name for log in ("log", "ln") for name in ("weights", "weight", "wt", "w")
    ),
    "prior": ("prior",),
    "ln_prior": ("ln_prior",),
}
"""Each quantity's column names, which are matched without their case and punctuation.

`log_prior` is absent on purpose: samplers store under it the prior in their own coordinates,
which is the prior that the event's row or the file names.
"""
_QUANTITIES = {squash(name): quantity for quantity, names in SPELLINGS.items() for name in names}
_BY_PUNCTUATION = {"chi_1": "spin_1z", "chi_2": "spin_2z", "chi1": "a_1", "chi2": "a_2"}
"""bilby's `chi_1` is an aligned component, but RIFT's `chi1` is a magnitude."""


def quantity(name: str) -> str | None:
    """The quantity that a column of this name holds, or None if gwcensus has no use for it."""
    return _BY_PUNCTUATION.get(name.lower()) or _QUANTITIES.get(squash(name))


def accepted(*quantities: str) -> str:
    """The names under which any of these quantities is recognised, as a phrase for a message."""
    return "one of " + ", ".join(name for each in quantities for name in SPELLINGS[each])


def looks_like_weights(name: str) -> bool:
    """Whether a column's name suggests that it says how much each sample counts."""
    return "weight" in squash(name).replace("weighted", "") or squash(name) == "w"


def matters(name: str) -> bool:
    """Whether a column can change what the samples mean, and so has to be read."""
    return bool(quantity(name)) or looks_like_weights(name)
