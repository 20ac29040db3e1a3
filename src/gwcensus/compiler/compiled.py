"""The decorator for functions that take part in a compiled likelihood."""

from gwcensus.jit import Function, jit


def compiled(function: Function) -> Function:
    """Compile a function with numba, with a cache, and with numpy's rules for division by zero."""
    return jit(error_model="numpy", nogil=True)(function)
