"""Turning a rearranged model into one numba function that sums it over samples.

Values that depend on parameters alone are double-precision scalars, computed before the loop.
The rest are single-precision vectors of `LANES` samples.
"""

import hashlib
import types
from collections.abc import Callable, Container, Sequence
from copy import copy
from functools import partial, reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gwcensus.inference.compiled import name_for_cache
from gwcensus.inference.kernel.algebra import simplify
from gwcensus.inference.kernel.blocks import LANES, Blocks, is_costly, operands
from gwcensus.inference.kernel.trace import COMPARISONS, LIBM, Expr, is_boolean, is_wide, key
from gwcensus.inference.kernel.vector import DOUBLE, FLOAT, Arithmetic

MAX_NODES = 1024
AHEAD = 2
"""Blocks to fetch in advance; the processor's own prefetch stops at every page."""

_BIT, _INT64 = ir.IntType(1), ir.IntType(64)
_TRUE = _BIT(1)
_FAST = {"log", "erfc", "sqrt", "absolute"}

_DOUBLES, _FLOATS, _INTEGERS = map(
    numba.types.CPointer, (numba.float64, numba.float32, numba.int64)
)
SIGNATURE = numba.int64(_DOUBLES, _FLOATS, _INTEGERS, numba.int64, _DOUBLES, _FLOATS)
"""(point, data, runs, run count, sums, terms or null) -> whether the point is allowed.

`data` is [block, column, lane]. Each run is (first block, end block, row of `sums`), and adds its
Σw and Σw² to that row. If `terms` is given, every w is stored in it.
"""


class _Emitter:
    """Emits each value once, where it is first needed."""

    def __init__(self, builder: ir.IRBuilder, point: Any) -> None:
        self.builder, self.math, self.point = builder, Arithmetic(builder), point
        self.known: dict[bytes, Any] = {}
        self.loaders: dict[bytes, Callable[[], Any]] = {}
        """By column, what loads it for the current block."""
        self.forks: Container[bytes] = ()
        """The `where`s that get a branch; the others compute both sides."""

    def inner(self, true: Sequence[Expr] = ()) -> "_Emitter":
        """An emitter for a branch in which these tests hold. Its values stay in that branch."""
        inner = copy(self)
        inner.known = self.known | {test.key: _TRUE for test in true}
        return inner

    def value(self, value: Any, name: bytes | None = None) -> Any:
        name = name or key(value)
        if name not in self.known:
            if isinstance(value, Expr):
                self.known[name] = self._compute(value)
            else:
                self.known[name] = self.loaders[name]() if name in self.loaders else _literal(value)
        return self.known[name]

    def _compute(self, expr: Expr) -> Any:
        builder, math, op = self.builder, self.math, expr.op
        if op == "parameter":
            return builder.load(builder.gep(self.point, [_INT64(int(expr.args[0]))]))
        if op == "sum":
            return math.total(self.number(self.value(simplify(expr.args[0]))))
        pairs = list(zip(expr.args, expr.keys, strict=True))
        if op == "where":
            if (test := self.value(*pairs[0])) is _TRUE:
                return self.number(self.value(*pairs[1]))
            if expr.key in self.forks:
                yes, no = self._if_any(test, *pairs[1]), self._if_any(builder.not_(test), *pairs[2])
            else:
                yes, no = self.value(*pairs[1]), self.value(*pairs[2])
            return builder.select(*self.widened([test, self.number(yes), self.number(no)]))
        args = [self.value(*pair) for pair in pairs]
        if op == "bitwise_and" and any(arg is _TRUE for arg in args):
            return args[1] if args[0] is _TRUE else args[0]
        args = self.widened(args)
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
        if test.type == _BIT or not any(map(is_costly, pending)):
            return self.value(value, name)
        builder, inner = self.builder, self.inner()
        before = builder.block
        with builder.if_then(self.math.any(test)):
            result, taken = inner.value(value, name), builder.block
        merged = builder.phi(result.type)
        merged.add_incoming(result, taken)
        merged.add_incoming(ir.Constant(result.type, ir.Undefined), before)
        return merged


def _literal(value: Any) -> Any:
    boolean = is_boolean(value)
    if not is_wide(value):
        return _BIT(int(value)) if boolean else DOUBLE(float(value))
    if len(value) > MAX_NODES:
        raise TypeError(f"np.sum may add up to {MAX_NODES} quadrature nodes, and never sources")
    elements = value.astype(int if boolean else np.float32).tolist()
    return ir.Constant(ir.VectorType(_BIT if boolean else FLOAT, len(value)), elements)


def _emit_body(builder: ir.IRBuilder, args: Any, blocks: Blocks, allowed: Any) -> Any:
    point, data, runs, run_count, sums, terms = args
    emitter, math = _Emitter(builder, point), Arithmetic(builder)
    lanes, width = ir.VectorType(FLOAT, LANES), (len(blocks.columns) + 1) * LANES
    totals = [cgutils.alloca_once(builder, lanes) for _ in range(2)]

    def at(pointer: Any, row: Any, width: int, offset: int) -> Any:
        return builder.gep(pointer, [builder.add(builder.mul(row, _INT64(width)), _INT64(offset))])

    def vector_at(*place: Any) -> Any:
        return builder.bitcast(at(*place), lanes.as_pointer())

    def load(block: Any, index: int, boolean: bool) -> Any:
        x = builder.load(vector_at(data, block, width, index * LANES), align=4)
        return math.compare(">", x, 0) if boolean else x

    def is_usual(block: Any) -> Any:
        tests = [emitter.value(test) for test in blocks.switches]
        for i, test in enumerate(blocks.edges):
            extreme = builder.load(at(data, block, width, width - LANES + i))
            sides = (
                extreme if is_wide(x) else builder.fptrunc(emitter.value(x), FLOAT)
                for x in test.args
            )
            tests.append(math.compare(COMPARISONS[test.op], *sides))
        return reduce(builder.and_, tests, _TRUE)

    def add_block(block: Any) -> None:
        for offset in range(0, width, 16):  # one cache line at a time
            math.prefetch(at(data, block, width, AHEAD * width + offset))
        for i, (name, column) in enumerate(blocks.columns.items()):
            emitter.loaders[name] = partial(load, block, i, is_boolean(column))
        with builder.if_else(is_usual(block)) as branches:
            usual, general = emitter.inner(blocks.edges + blocks.switches), emitter.inner()
            general.forks = blocks.forks
            for branch, inner in zip(branches, (usual, general), strict=True):
                with branch:
                    (w,) = inner.widened([inner.value(blocks.weight)], LANES)
                    for total, term in zip(totals, (w, math.multiply(w, w)), strict=True):
                        builder.store(math.add(builder.load(total), term), total)
                    with builder.if_then(cgutils.is_not_null(builder, terms), likely=False):
                        builder.store(w, vector_at(terms, block, LANES, 0), align=4)

    permitted = emitter.value(allowed)
    with builder.if_then(permitted):
        for name, value in [*operands(blocks.weight), *((t.key, t) for t in blocks.switches)]:
            if not is_wide(value):
                emitter.value(value, name)
        with cgutils.for_range(builder, run_count) as run:
            first, end, row = (builder.load(at(runs, run.index, 3, i)) for i in range(3))
            for total in totals:
                builder.store(lanes(0.0), total)
            with cgutils.for_range_slice(builder, first, end, _INT64(1)) as (block, _):
                add_block(block)
            for i, total in enumerate(totals):
                cell, part = at(sums, row, 2, i), math.total(builder.load(total))
                builder.store(builder.fadd(builder.load(cell), part), cell)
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


def compile_sums(blocks: Blocks, allowed: Any) -> Any:
    """A numba `cfunc` with `SIGNATURE`, compiled once per model and machine."""
    program = [blocks, allowed]

    @intrinsic
    def body(
        context: Any, point: Any, data: Any, runs: Any, count: Any, sums: Any, terms: Any
    ) -> Any:
        return SIGNATURE, lambda _, builder, __, args: _emit_body(builder, args, *program)

    function: Callable[..., Any] = types.FunctionType(
        _template.__code__, {"body": body, "__name__": __name__}
    )
    name_for_cache(function, _fingerprint(blocks.weight, allowed))
    sums = numba.cfunc(SIGNATURE, cache=True)(function)
    program.clear()  # numba keeps an intrinsic for ever, and this one would keep every column
    return sums
