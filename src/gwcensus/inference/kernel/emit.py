"""Turning a rearranged model into one numba function that sums it over samples.

Values that depend on parameters alone are double-precision scalars, computed before the loop.
The rest are single-precision vectors of `LANES` samples.
"""

import hashlib
import types
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gwcensus.inference.compiled import name_for_cache
from gwcensus.inference.kernel.algebra import leaves, simplify
from gwcensus.inference.kernel.trace import COMPARISONS, LIBM, Expr, is_boolean, is_wide, key
from gwcensus.inference.kernel.vector import DOUBLE, FLOAT, Arithmetic

LANES = 16
MAX_NODES = 1024

_BIT, _INT64 = ir.IntType(1), ir.IntType(64)
_COSTLY = {"power_of_two", "expm1", "log", "erfc", "divide"}
_FAST = {"power_of_two", "expm1", "log", "erfc", "sqrt", "absolute"}

_DOUBLES, _FLOATS, _INTEGERS = map(
    numba.types.CPointer, (numba.float64, numba.float32, numba.int64)
)
SIGNATURE = numba.int64(_DOUBLES, _FLOATS, _INTEGERS, numba.int64, _DOUBLES, _FLOATS)
"""(point, data, runs, run count, sums, terms or null) -> whether the point is allowed.

`data` is [block, column, lane]. Each run is (first block, end block, row of `sums`), and adds its
Σw and Σw² to that row. If `terms` is given, every w is stored in it.
"""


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


def columns(weight: Any) -> dict[bytes, Any]:
    """The per-sample arrays that a weight needs."""
    return {k: v for k, v in operands(weight) if is_wide(v) and not isinstance(v, Expr)}


class _Emitter:
    """Emits each value once, where it is first needed."""

    def __init__(self, builder: ir.IRBuilder, point: Any) -> None:
        self.builder, self.math, self.point = builder, Arithmetic(builder), point
        self.known: dict[bytes, Any] = {}
        self.assumed: set[bytes] = set()
        self.branches = False

    def fork(self) -> "_Emitter":
        """An emitter for one branch, whose values the code after the branch cannot use."""
        inner = copy(self)
        inner.known = dict(self.known)
        return inner

    def weight(self, weight: Any, finish: Callable[[Any], None]) -> None:
        """Emit the weight twice: without tests for blocks that pass them all, and in general."""
        builder, tests = self.builder, _usual_tests(weight)
        passed = ir.Constant(ir.VectorType(_BIT, LANES), 1)
        for name, test in tests.items():
            passed = builder.and_(*self.widened([passed, self.fork().value(test, name)]))
        with builder.if_else(self.math.any(builder.not_(passed))) as (unusual, usual):
            with usual:
                inner = self.fork()
                inner.assumed, inner.branches = set(tests), False
                inner.known |= {k: passed.type(1) for k, test in tests.items() if is_wide(test)}
                finish(inner.value(weight))
            with unusual:
                finish(self.fork().value(weight))

    def value(self, value: Any, name: bytes | None = None) -> Any:
        name = name or key(value)
        if name not in self.known:
            self.known[name] = self._compute(value) if isinstance(value, Expr) else _literal(value)
        return self.known[name]

    def _compute(self, expr: Expr) -> Any:
        builder, math, op = self.builder, self.math, expr.op
        if op == "parameter":
            return builder.load(builder.gep(self.point, [_INT64(int(expr.args[0]))]))
        if op == "sum":
            return math.total(self.number(self.value(simplify(expr.args[0]))))
        pairs = list(zip(expr.args, expr.keys, strict=True))
        if op == "where":
            if expr.keys[0] in self.assumed:
                return self.number(self.value(*pairs[1]))
            test = self.value(*pairs[0])
            yes = self._if_any(test, *pairs[1])
            no = self._if_any(builder.not_(test), *pairs[2])
            return builder.select(*self.widened([test, self.number(yes), self.number(no)]))
        args = self.widened([self.value(*pair) for pair in pairs])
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
        if isinstance(x.type, ir.VectorType) and x.type.element == _BIT:
            return self.builder.uitofp(x, ir.VectorType(FLOAT, x.type.count))
        return self.builder.uitofp(x, DOUBLE) if x.type == _BIT else x

    def widened(self, args: list[Any], count: int = 0) -> list[Any]:
        """The operands, all vectors if any is."""
        counts = [getattr(arg.type, "count", 0) for arg in args]
        count = max(count, *counts)
        return [
            a if n == count else self.math.spread(a, count)
            for a, n in zip(args, counts, strict=True)
        ]

    def _if_any(self, test: Any, value: Any, name: bytes) -> Any:
        """Skip a costly branch when no lane takes it. With sorted samples that is the rule."""
        pending = (v for k, v in operands(value, name) if k not in self.known)
        if not (self.branches and test.type != _BIT and any(v.op in _COSTLY for v in pending)):
            return self.value(value, name)
        builder, inner = self.builder, self.fork()
        before = builder.block
        with builder.if_then(self.math.any(test)):
            result, taken = inner.value(value, name), builder.block
        merged = builder.phi(result.type)
        merged.add_incoming(result, taken)
        merged.add_incoming(ir.Constant(result.type, ir.Undefined), before)
        return merged


def _usual_tests(weight: Any) -> dict[bytes, Any]:
    """The cuts on the whole weight, and each test that leads to a costly branch when it fails."""
    tests: dict[bytes, Any] = {}
    for _, value in operands(weight):
        if isinstance(value, Expr) and value.wide and value.op == "where":
            otherwise = (v for _, v in operands(value.args[2]) if isinstance(v, Expr) and v.wide)
            if value is weight or any(v.op in _COSTLY for v in otherwise):
                tests |= {key(t): t for t in (value.args[0], *leaves(value.args[0], "bitwise_and"))}
    return tests


def _literal(value: Any) -> Any:
    boolean = is_boolean(value)
    if not is_wide(value):
        return _BIT(int(value)) if boolean else DOUBLE(float(value))
    if len(value) > MAX_NODES:
        raise TypeError(f"np.sum may add up to {MAX_NODES} quadrature nodes, and never sources")
    elements = value.astype(int if boolean else np.float32).tolist()
    return ir.Constant(ir.VectorType(_BIT if boolean else FLOAT, len(value)), elements)


def _emit_body(builder: ir.IRBuilder, args: Any, weight: Any, allowed: Any) -> Any:
    point, data, runs, run_count, sums, terms = args
    emitter, math = _Emitter(builder, point), Arithmetic(builder)
    lanes, needed = ir.VectorType(FLOAT, LANES), columns(weight)

    def at(pointer: Any, row: Any, width: int, offset: int) -> Any:
        return builder.gep(pointer, [builder.add(builder.mul(row, _INT64(width)), _INT64(offset))])

    def vector_at(*place: Any) -> Any:
        return builder.bitcast(at(*place), lanes.as_pointer())

    def add(block: Any, w: Any) -> None:
        for total, term in zip(totals, (w, math.multiply(w, w)), strict=True):
            builder.store(math.add(builder.load(total), term), total)
        with builder.if_then(cgutils.is_not_null(builder, terms), likely=False):
            builder.store(w, vector_at(terms, block, LANES, 0), align=4)

    totals = [cgutils.alloca_once(builder, lanes) for _ in range(2)]
    permitted = emitter.value(allowed)
    with builder.if_then(permitted):
        for name, value in operands(weight):
            if not is_wide(value):
                emitter.value(value, name)
        emitter.branches = True
        with cgutils.for_range(builder, run_count) as run:
            first, end, row = (builder.load(at(runs, run.index, 3, i)) for i in range(3))
            for total in totals:
                builder.store(lanes(0.0), total)
            with cgutils.for_range_slice(builder, first, end, _INT64(1)) as (block, _):
                for i, (name, column) in enumerate(needed.items()):
                    x = builder.load(
                        vector_at(data, block, len(needed) * LANES, i * LANES), align=4
                    )
                    emitter.known[name] = math.compare(">", x, 0) if is_boolean(column) else x
                emitter.weight(weight, partial(add, block))
            for i, total in enumerate(totals):
                cell = at(sums, row, 2, i)
                builder.store(
                    builder.fadd(builder.load(cell), math.total(builder.load(total))), cell
                )
    return builder.zext(permitted, _INT64)


def _fingerprint(weight: Any, allowed: Any) -> str:
    """A digest of what is computed, in which sample columns count by position, not by content."""
    places: dict[bytes, int] = {}
    digest = hashlib.sha256(key(allowed))
    for name, value in operands(weight):
        places[name] = len(places)
        if not is_wide(value):
            digest.update(name)
        elif isinstance(value, Expr):
            digest.update(f"{value.op}{[places[k] for k in value.keys]}".encode())
        else:
            digest.update(value.dtype.name.encode())
    return digest.hexdigest()[:24]


def _template(point: Any, data: Any, runs: Any, count: Any, sums: Any, terms: Any) -> Any:
    return body(point, data, runs, count, sums, terms)  # type: ignore[name-defined]  # noqa: F821


def compile_sums(weight: Any, allowed: Any) -> Any:
    """A numba `cfunc` with `SIGNATURE`, compiled once per model and machine."""

    @intrinsic
    def body(
        context: Any, point: Any, data: Any, runs: Any, count: Any, sums: Any, terms: Any
    ) -> Any:
        return SIGNATURE, lambda _, builder, __, args: _emit_body(builder, args, weight, allowed)

    function: Callable[..., Any] = types.FunctionType(
        _template.__code__, {"body": body, "__name__": __name__}
    )
    name_for_cache(function, _fingerprint(weight, allowed))
    return numba.cfunc(SIGNATURE, cache=True)(function)
