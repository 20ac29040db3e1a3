"""A model is a plain function; its argument names say what it needs."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gwcensus.population.shapes import Value
from gwcensus.sources.samples import COORDINATES, SPINS

SOURCE_ARGUMENTS = (*COORDINATES, "mass_2", "chi_eff")

_TINY, _HUGE = 1e-12, 1e12
_DOMAINS = {
    r"lam(_\d)?|xi_spin|break_fraction": (0, 1),
    r"delta_m.*|sigpp.*": (0, _HUGE),
    r"mmin|mlow_.|sigma_.*|sd_chi.*|var_chi.*": (_TINY, _HUGE),
    r"amax": (_TINY, 1),
    r"z_peak": (-1 + _TINY, _HUGE),
}
"""By parameter name, where the built-in models are densities at all."""

Function = Callable[..., Value]


def arguments(function: Function) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def call(function: Function, values: Mapping[str, Value]) -> Value:
    """Call a function with those of the values that it names."""
    return function(**{name: values[name] for name in arguments(function)})


@dataclass(frozen=True)
class Model:
    """One factor of a population: mass, spin or redshift.

    Arguments named in `SOURCE_ARGUMENTS` receive sources; all others are hyper-parameters.
    """

    function: Function
    priors: dict[str, Any] = field(default_factory=dict)
    """Default hyper-priors, written as in the configuration."""
    constraint: Function | None = None
    """True where the hyper-parameters, taken by name, are allowed."""

    def __call__(self, *args: Value, **kwargs: Value) -> Value:
        return self.function(*args, **kwargs)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(name for name in arguments(self.function) if name in SOURCE_ARGUMENTS)

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("gwcensus.")

    @property
    def domains(self) -> dict[str, tuple[float, float]]:
        names = self.parameters if self.is_built_in else ()
        return {
            n: limits for n in names for key, limits in _DOMAINS.items() if re.fullmatch(key, n)
        }

    @property
    def is_of_chi_eff(self) -> bool:
        """Whether it is a density in chi_eff, not in component spins."""
        return "chi_eff" in self.coordinates and set(self.coordinates).isdisjoint(SPINS)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name in arguments(self.function) if name not in SOURCE_ARGUMENTS)


def model(constraint: Function | None = None, **priors: Any) -> Callable[[Function], Model]:
    """Give a model default priors: a number is fixed, and a pair (low, high) is uniform."""
    priors = {
        name: {"uniform": prior} if isinstance(prior, tuple | list) else prior
        for name, prior in priors.items()
    }
    return lambda function: Model(function, priors, constraint)
