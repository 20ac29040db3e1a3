"""A model is a plain function; its argument names say what it needs."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gwcensus.population.samples import COORDINATES, SPINS
from gwcensus.population.shapes import Value

SOURCE_ARGUMENTS = (*COORDINATES, "mass_2", "chi_eff")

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
    def is_of_chi_eff(self) -> bool:
        """Whether it is a density in chi_eff, not in component spins."""
        return "chi_eff" in self.coordinates and set(self.coordinates).isdisjoint(SPINS)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name in arguments(self.function) if name not in SOURCE_ARGUMENTS)


def model(constraint: Function | None = None, **priors: Any) -> Callable[[Function], Model]:
    """Give a model default priors: a number is fixed, and a pair (low, high) is uniform."""
    priors = {
        name: {"uniform": prior} if isinstance(prior, tuple) else prior
        for name, prior in priors.items()
    }
    return lambda function: Model(function, priors, constraint)
