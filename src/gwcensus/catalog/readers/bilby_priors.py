"""Naming the priors that bilby records, in its own results and in PESummary's copies."""

import ast
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from gwcensus.catalog.readers.stored import SamplingPrior

MASSES: dict[tuple[tuple[str, str], ...], str] = {
    (("mass_1", "Uniform"), ("mass_2", "Uniform")): "detector_flat",
    (("mass_1_source", "Uniform"), ("mass_2_source", "Uniform")): "source_flat",
    (("chirp_mass", "Uniform"), ("mass_ratio", "Uniform")): "chirp_q_flat",
    (
        ("chirp_mass", "UniformInComponentsChirpMass"),
        ("mass_ratio", "UniformInComponentsMassRatio"),
    ): "detector_flat",
}
VOLUMES = {"UniformComovingVolume": "comoving", "UniformSourceFrame": "source_frame"}
ISOTROPIC = {"a": "Uniform", "tilt": "Sine", "cos_tilt": "Uniform", "chi": "AlignedSpin"}


@dataclass(frozen=True)
class Recorded:
    """One of bilby's prior objects, as data."""

    kind: str
    arguments: dict[str, Any]

    @classmethod
    def parse(cls, entry: Any) -> Self:
        """Read a prior from bilby's JSON form or from its repr, which is parsed and never run."""
        if isinstance(entry, dict):
            return cls(entry["__name__"], entry.get("kwargs", {}))
        try:
            call = ast.parse(str(entry), mode="eval").body
        except SyntaxError:  # a cosmology's repr holds units, so is not Python
            kind, _, arguments = str(entry).partition("(")
            return cls(kind.rpartition(".")[2], {"cosmology": arguments})
        if not isinstance(call, ast.Call):
            return cls("DeltaFunction", {})
        keywords = {str(keyword.arg): ast.unparse(keyword.value) for keyword in call.keywords}
        return cls(ast.unparse(call.func).rpartition(".")[2], keywords)

    def number(self, name: str) -> float:
        """The numeric argument of that name, or NaN if there is none."""
        try:
            return float(self.arguments[name])
        except (KeyError, ValueError):
            return math.nan

    def inner(self, name: str) -> Self:
        """The argument of that name, which is itself a prior."""
        return self.parse(self.arguments.get(name))


def name_priors(entries: Mapping[str, Any]) -> tuple[dict[str, SamplingPrior], tuple[float, float]]:
    """The event table's names for the recorded priors, and the `spin_limits` of aligned spins."""
    parsed = {key: Recorded.parse(entry) for key, entry in entries.items() if key[0] != "_"}
    free = {k: p for k, p in parsed.items() if p.kind not in ("Constraint", "DeltaFunction")}
    priors = {}
    for column, pattern, name in (
        ("mass_prior", ".*mass.*", _mass_prior),
        ("distance_prior", ".*_distance|redshift", _distance_prior),
        ("spin_prior", "(a|tilt|cos_tilt|chi|spin)_([12]|eff|diff).*", _spin_prior),
    ):
        if group := {key: free[key] for key in sorted(free) if re.fullmatch(pattern, key)}:
            described = ", ".join(f"{prior.kind} on {key}" for key, prior in group.items())
            priors[column] = SamplingPrior(name(group), f"the file's priors ({described})")
    first, second = (
        free[key].inner("a_prior").number("maximum") if key in free else math.nan
        for key in ("chi_1", "chi_2")
    )
    return priors, (first if first > 0 else 1.0, second if second > 0 else 1.0)


def _mass_prior(group: dict[str, Recorded]) -> str | None:
    return MASSES.get(tuple((key, prior.kind) for key, prior in group.items()))


def _distance_prior(group: dict[str, Recorded]) -> str | None:
    """The name of the recorded prior on distance or redshift, or None if it has none."""
    key, prior = next(iter(group.items()))
    if key == "luminosity_distance" and prior.kind == "PowerLaw" and prior.number("alpha") == 2:
        return "euclidean"
    return VOLUMES.get(prior.kind) if _is_planck15(prior.arguments.get("cosmology")) else None


def _is_planck15(cosmology: Any) -> bool:
    """Whether a recorded cosmology is astropy's Planck15 or LAL's, which differ by 0.3%."""
    text = str(cosmology)
    hubble = re.search(r"H0\D*?([\d.]+)", text)
    matter = re.search(r"Om0\D*?([\d.]+)", text)
    if not (hubble and matter):
        return "planck15" in text.lower()
    return (
        abs(float(hubble[1]) - 67.8) < 0.15
        and abs(float(matter[1]) - 0.307) < 0.001
        and "w0" not in text
    )


def _spin_prior(group: dict[str, Recorded]) -> str | None:
    """`isotropic` if every recorded spin prior is isotropic or its projection, or else None."""
    for key, prior in group.items():
        if prior.kind != ISOTROPIC.get(key[:-2]):
            return None
        if prior.kind == "AlignedSpin":
            magnitude, cosine = prior.inner("a_prior"), prior.inner("z_prior")
            if {magnitude.kind, cosine.kind} != {"Uniform"} or magnitude.number("minimum") != 0:
                return None
    return "isotropic"
