"""A model is any callable, and the names of its arguments say what it needs."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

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


def _named(function: Function) -> dict[str, inspect.Parameter]:
    """A callable's arguments left to fill: not bound by `partial`, nor with non-number defaults."""
    bound = function.keywords if isinstance(function, partial) else {}
    return {
        name: each
        for name, each in inspect.signature(function).parameters.items()
        if name not in bound and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if name in SOURCE_ARGUMENTS or each.default is each.empty or _is_number(each.default)
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def arguments(function: Function) -> tuple[str, ...]:
    """The names of the source properties and hyper-parameters that a callable takes."""
    return tuple(_named(function))


def call(function: Function, values: Mapping[str, Value]) -> Value:
    """Call a function with those of the values that it names."""
    return function(**{name: values[name] for name in arguments(function)})


def innermost(function: Any) -> Any:
    """The function or object that does the work, behind any `partial` or decorator."""
    while isinstance(function := inspect.unwrap(function), partial | Model):
        function = function.func if isinstance(function, partial) else function.function
    return function


def source_file(function: Function) -> str:
    """The file or notebook cell that holds a callable's code."""
    inner = innermost(function)
    code = getattr(inner if inspect.isroutine(inner) else inner.__call__, "__code__", None)
    return code.co_filename if code else repr(inner)


@dataclass(frozen=True)
class Model:
    """One factor of a population: mass, spin or redshift.

    Arguments named in `SOURCE_ARGUMENTS` receive sources, and the others are hyper-parameters.
    """

    function: Function
    priors: dict[str, Any] = field(default_factory=dict)
    """Default hyper-priors, written as in the configuration."""
    constraint: Function | None = None
    """A function of hyper-parameters, taken by name, that is true where they are allowed."""

    @classmethod
    def of(cls, function: Function) -> Self:
        """Any callable as a model. A `partial` of a model keeps the priors that it leaves open."""
        if isinstance(function, cls):
            return function
        if not (isinstance(function, partial) and isinstance(whole := function.func, Model)):
            return cls(function)
        rest = partial(whole.function, *function.args, **function.keywords)
        bound = (
            inspect.signature(whole.function).bind_partial(*rest.args, **rest.keywords).arguments
        )
        constraint = whole.constraint and partial(
            whole.constraint, **{k: bound[k] for k in arguments(whole.constraint) if k in bound}
        )
        priors = {
            key: prior
            for key, prior in whole.priors.items()
            if bound.keys().isdisjoint(map(str.strip, key.split(",")))
        }
        return cls(rest, priors, constraint)

    def __call__(self, *args: Value, **kwargs: Value) -> Value:
        return self.function(*args, **kwargs)

    @cached_property
    def name(self) -> str:
        """The function's name, or for an object its class's."""
        inner = innermost(self.function)
        return getattr(inner, "__name__", type(inner).__name__)

    @property
    def defaults(self) -> dict[str, float]:
        """The numbers in the model's signature, which fix any parameter that no prior names."""
        named = _named(self.function)
        return {n: float(named[n].default) for n in self.parameters if _is_number(named[n].default)}

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        """The properties of sources that the model takes, such as `mass_1`."""
        return tuple(name for name in arguments(self.function) if name in SOURCE_ARGUMENTS)

    @property
    def is_built_in(self) -> bool:
        """Whether the model is one of this package's, and so needs no checking."""
        home = getattr(self.function, "__globals__", {})  # `functools.wraps` copies `__module__`
        return bool(home.get("__name__", "").startswith("gwcensus."))

    @cached_property
    def domains(self) -> dict[str, tuple[float, float]]:
        """By hyper-parameter, the range outside which a built-in model is no density."""
        names = self.parameters if Model(innermost(self.function)).is_built_in else ()
        return {
            n: limits for n in names for key, limits in _DOMAINS.items() if re.fullmatch(key, n)
        }

    @property
    def is_of_chi_eff(self) -> bool:
        """Whether the model is a density in chi_eff, not in component spins."""
        return "chi_eff" in self.coordinates and set(self.coordinates).isdisjoint(SPINS)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The hyper-parameters that the model takes."""
        return tuple(name for name in arguments(self.function) if name not in SOURCE_ARGUMENTS)


def model(constraint: Function | None = None, **priors: Any) -> Callable[[Function], Model]:
    """A decorator that gives a model default priors, and optionally a constraint.

    Args:
        constraint: A function of hyper-parameters, taken by name, that is true where they are
            allowed.
        priors: By hyper-parameter, a number to fix it, a pair (low, high) for a uniform prior, or
            a distribution as in the configuration.

    Example:
        >>> @gwcensus.model(slope=(-2, 5))
        ... def growth(redshift, slope):
        ...     return (1 + redshift) ** slope
        >>> growth.parameters
        ('slope',)
    """
    priors = {
        name: {"uniform": prior} if isinstance(prior, tuple | list) else prior
        for name, prior in priors.items()
    }
    return lambda function: Model(function, priors, constraint)
