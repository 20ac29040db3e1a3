"""The instructions that compute one recorded value.

Values that depend on parameters alone are double-precision scalars. The rest are single-precision
vectors.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from llvmlite import ir

from gwcensus.compiler.algebra import simplify
from gwcensus.compiler.trace import COMPARISONS, LIBM, Expr, is_boolean, is_wide, key
from gwcensus.compiler.vector import BIT, DOUBLE, FLOAT, INT64, Arithmetic

_FAST = {"log", "sqrt", "absolute"}


class Emitter:
    """Emits each value once, where it is first needed."""

    def __init__(self, builder: ir.IRBuilder, point: Any) -> None:
        self.builder, self.math, self.point = builder, Arithmetic(builder), point
        self.known: dict[bytes, Any] = {}
        self.loaders: Mapping[bytes, Callable[[], Any]] = {}
        """For each value that lies in memory, what loads it."""

    def inner(self, loaders: Mapping[bytes, Callable[[], Any]]) -> "Emitter":
        """An emitter for the body of a loop. Its values stay in that body."""
        inner = Emitter(self.builder, self.point)
        inner.known, inner.loaders = dict(self.known), loaders
        return inner

    def value(self, value: Any, name: bytes | None = None) -> Any:
        name = name or key(value)
        if name not in self.known:
            if name in self.loaders:
                x = self.loaders[name]()
                self.known[name] = self.math.compare(">", x, 0) if is_boolean(value) else x
            else:
                compute = self._compute if isinstance(value, Expr) else _literal
                self.known[name] = compute(value)
        return self.known[name]

    def _compute(self, expr: Expr) -> Any:
        builder, math, op = self.builder, self.math, expr.op
        if op == "parameter":
            return builder.load(builder.gep(self.point, [INT64(int(expr.args[0]))]))
        if op == "sum":
            return math.total(self.number(self.value(simplify(expr.args[0]))))
        args = self.widened(list(map(self.value, expr.args, expr.keys)))
        if op == "where":
            return builder.select(args[0], *map(self.number, args[1:]))
        if is_boolean(expr) and op not in COMPARISONS:
            logic = {"bitwise_and": builder.and_, "bitwise_or": builder.or_, "invert": builder.not_}
            return logic[op](*args)
        args = [self.number(arg) for arg in args]
        if op in COMPARISONS:
            return math.compare(COMPARISONS[op], *args)
        if op == "power_of_two" and not expr.wide:
            return math.call("exp2", *args)
        if op in LIBM and not (expr.wide and op in _FAST):
            return math.call(LIBM[op], *args)
        return getattr(math, op)(*args)

    def number(self, x: Any) -> Any:
        """A truth value as 0 or 1."""
        if isinstance(x.type, ir.VectorType) and x.type.element == BIT:
            return self.builder.uitofp(x, ir.VectorType(FLOAT, x.type.count))
        return self.builder.uitofp(x, DOUBLE) if x.type == BIT else x

    def widened(self, args: list[Any], count: int = 0) -> list[Any]:
        """The operands, all vectors if any is."""
        counts = [getattr(arg.type, "count", 0) for arg in args]
        count = max(count, *counts)
        return [
            a if n == count else self.math.spread(a, count)
            for a, n in zip(args, counts, strict=True)
        ]


def _literal(value: Any) -> Any:
    boolean = is_boolean(value)
    if not is_wide(value):
        return BIT(int(value)) if boolean else DOUBLE(float(value))
    elements = value.astype(int if boolean else np.float32).tolist()
    return ir.Constant(ir.VectorType(BIT if boolean else FLOAT, len(value)), elements)
