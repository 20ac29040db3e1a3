"""What the kernel reads for each block of `LANES` samples: its columns, and their extremes.

Most blocks lie wholly inside the population and above its tapers. One comparison with an extreme
shows that, and the block then takes a path with no tests in it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcensus.inference.kernel.algebra import leaves
from gwcensus.inference.kernel.trace import Expr, is_wide, key

LANES = 32
_COSTLY = {"power_of_two", "power_of_two_less_one", "log", "erfc", "divide"}
_ORDERS = ("greater", "greater_equal", "less", "less_equal")


def operands(value: Any, name: bytes | None = None) -> Iterator[tuple[bytes, Any]]:
    """Each distinct value that the loop over samples reads or computes, operands first."""
    seen: set[bytes] = set()

    def visit(name: bytes, value: Any) -> Iterator[tuple[bytes, Any]]:
        if name not in seen:
            seen.add(name)
            if isinstance(value, Expr) and value.wide:
                for pair in zip(value.keys, value.args, strict=True):
                    yield from visit(*pair)
            yield name, value

    return visit(name or key(value), value)


def is_column(value: Any) -> bool:
    return is_wide(value) and not isinstance(value, Expr)


def is_costly(value: Any) -> bool:
    return isinstance(value, Expr) and value.wide and value.op in _COSTLY


def _is_edge(test: Any) -> bool:
    """Whether a test compares a column with one number."""
    ordered = isinstance(test, Expr) and test.op in _ORDERS
    return (
        ordered
        and sorted(map(is_wide, test.args)) == [False, True]
        and any(map(is_column, test.args))
    )


@dataclass(frozen=True)
class Blocks:
    weight: Expr

    @cached_property
    def columns(self) -> dict[bytes, Any]:
        return {name: value for name, value in operands(self.weight) if is_column(value)}

    @cached_property
    def forks(self) -> dict[bytes, Expr]:
        """The `where`s that usually take their first branch, and can save work by it."""

        def saves(where: Expr) -> bool:
            test, _, otherwise = where.args
            costly = any(is_costly(value) for _, value in operands(otherwise))
            return where is self.weight or costly or not is_wide(test)

        wide = {k: v for k, v in operands(self.weight) if isinstance(v, Expr) and v.wide}
        return {name: value for name, value in wide.items() if value.op == "where" and saves(value)}

    @cached_property
    def _usual(self) -> dict[bytes, Any]:
        tests = (t for where in self.forks.values() for t in leaves(where.args[0], "bitwise_and"))
        return {key(test): test for test in tests}

    @cached_property
    def edges(self) -> list[Expr]:
        """The usual tests that a block's extremes decide, in the order that they are stored."""
        return [test for test in self._usual.values() if _is_edge(test)][:LANES]

    @cached_property
    def switches(self) -> list[Expr]:
        """The usual tests that the parameters alone decide."""
        return [test for test in self._usual.values() if not is_wide(test)]

    def pack(self, count: int) -> NDArray[np.float32]:
        """[block, column, lane], with the extremes as a last column, as one aligned stream."""
        shape = (count, len(self.columns) + 1, LANES)
        buffer = np.zeros(np.prod(shape) + 16, np.float32)
        data = buffer[-buffer.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)
        for i, values in enumerate(self.columns.values()):
            data[:, i] = values.reshape(count, LANES)
        for i, test in enumerate(self.edges):
            first = is_column(test.args[0])
            extreme = np.min if first == test.op.startswith("greater") else np.max
            data[:, -1, i] = extreme(test.args[0 if first else 1].reshape(count, LANES), axis=1)
        return data
