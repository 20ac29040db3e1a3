"""numba compilation whose cache cannot go stale."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_SOURCES = sorted(
    path
    for part in ("compiler", "likelihood", "samplers")
    for path in (_PACKAGE / part).glob("*.py")
)
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def name_for_cache(function: Callable[..., Any], variant: str = "") -> None:
    """Give a function its own cache files for each version of this package's source.

    numba watches only the function's own file, not its callees'. Separate files also keep jobs
    that compile different variants at once from overwriting one another's index.
    """
    function.__qualname__ += f"_{_VERSION}{variant}"


def compiled(function: Function) -> Function:
    """`numba.njit` with a cache, and with numpy's rules for division by zero."""
    name_for_cache(function)
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
