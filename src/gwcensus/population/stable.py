"""Marks for the functions that the compiler may evaluate in single precision.

Everything else that a model computes is evaluated in double precision, exactly as it is written.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_required: ContextVar[list[Any] | None] = ContextVar("required", default=None)
"""While the compiler records a stable function, the conditions that it has required so far."""


def require(*conditions: Any) -> None:
    """State what the enclosing `stable` function needs in order to be right in single precision.

    Wherever a condition fails, the compiled code uses double precision. The value is not changed.
    """
    if (required := _required.get()) is not None:
        required.extend(conditions)


def stable(function: Function) -> Function:
    """Declare that single precision suits a function, wherever all that it `require`s holds.

    There the function must not be negative or NaN, must not subtract nearly equal numbers, and must
    not multiply something that may have underflowed by something huge.
    """

    def recorded(*args: Any, **kwargs: Any) -> tuple[Any, list[Any]]:
        required: list[Any] = []
        token = _required.set(required)
        try:
            return function(*args, **kwargs), required
        finally:
            _required.reset(token)

    @wraps(function)
    def marked(*args: Any, **kwargs: Any) -> Any:
        stand_ins = [x for x in (*args, *kwargs.values()) if hasattr(type(x), "call_stable")]
        if stand_ins and _required.get() is None:
            return stand_ins[0].call_stable(recorded, args, kwargs)
        return function(*args, **kwargs)

    return cast(Function, marked)
