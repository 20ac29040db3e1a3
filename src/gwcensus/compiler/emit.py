"""Turning a rearranged model into one numba function that sums it over samples."""

import hashlib
import types
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gwcensus.compiler.blocks import BLOCKS, CHUNK, LANES, Blocks, operands
from gwcensus.compiler.compiled import name_for_cache
from gwcensus.compiler.loops import Loops
from gwcensus.compiler.trace import Expr, is_wide, key
from gwcensus.compiler.values import Emitter
from gwcensus.compiler.vector import FLOAT, INT64

_DOUBLES, _FLOATS, _INTEGERS = map(
    numba.types.CPointer, (numba.float64, numba.float32, numba.int64)
)
SIGNATURE = numba.int64(_DOUBLES, _FLOATS, _INTEGERS, _FLOATS, numba.int64, _DOUBLES, _FLOATS)
"""(point, data, rows, factors or null, size, sums, terms or null) -> whether the point is allowed.

`size` counts samples. `rows` holds a row of `sums` for each block. Unless that is -1, the row gains
the Σf·w and Σf·w² since the last one, where f is 1 without `factors`. `terms` receives every f·w.
"""


def _emit_body(builder: ir.IRBuilder, args: Any, blocks: Blocks, allowed: Any) -> Any:
    point, data, rows, factors, samples, sums, terms = args
    emitter = Emitter(builder, point)
    math, zeros = emitter.math, ir.VectorType(FLOAT, LANES)(0.0)
    totals = [cgutils.alloca_once_value(builder, zeros) for _ in range(2)]
    count = builder.udiv(builder.add(samples, INT64(CHUNK - 1)), INT64(CHUNK))

    def at(pointer: Any, row: Any, width: int, offset: int = 0) -> Any:
        return builder.gep(pointer, [builder.add(builder.mul(row, INT64(width)), INT64(offset))])

    def add_blocks(loops: Loops, weights: Any, index: Any, weighted: bool) -> None:
        with loops.each_block() as start:
            w = term = math.load(weights, start, LANES)
            if weighted:
                term = math.multiply(w, math.load(at(factors, index, CHUNK), start, LANES))
                math.store(term, weights, start)
            for total, part in zip(totals, (term, math.multiply(term, w)), strict=True):
                builder.store(math.add(builder.load(total), part), total)
            block = builder.udiv(start, INT64(LANES))
            row = builder.load(builder.gep(at(rows, index, BLOCKS), [block]))
            with builder.if_then(builder.icmp_signed(">=", row, INT64(0)), likely=False):
                for i, total in enumerate(totals):
                    cell, part = at(sums, row, 2, i), math.total(builder.load(total))
                    builder.store(builder.fadd(builder.load(cell), part), cell)
                    builder.store(zeros, total)

    def add_chunk(index: Any) -> None:
        left = builder.sub(samples, builder.mul(index, INT64(CHUNK)))
        size = builder.select(builder.icmp_signed("<", left, INT64(CHUNK)), left, INT64(CHUNK))
        loops = Loops(emitter, blocks, at(data, index, blocks.width), size)
        weights = loops.store(blocks.weight)
        loops.prefetch()
        with builder.if_else(cgutils.is_not_null(builder, factors)) as branches:
            for branch, weighted in zip(branches, (True, False), strict=True):
                with branch:
                    add_blocks(loops, weights, index, weighted)
        with builder.if_then(cgutils.is_not_null(builder, terms), likely=False):
            cgutils.memcpy(builder, at(terms, index, CHUNK), weights, size)

    permitted = emitter.value(allowed)
    with builder.if_then(permitted):
        for name, value in operands(blocks.weight):
            if not is_wide(value):
                emitter.value(value, name)
        with cgutils.for_range(builder, count) as chunk:
            add_chunk(chunk.index)
    return builder.zext(permitted, INT64)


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


def _template(
    point: Any, data: Any, rows: Any, factors: Any, size: Any, sums: Any, terms: Any
) -> Any:
    return body(point, data, rows, factors, size, sums, terms)  # type: ignore[name-defined]  # noqa: F821


def compile_sums(blocks: Blocks, allowed: Any) -> Any:
    """A numba `cfunc` with `SIGNATURE`, compiled once per model and machine."""
    program = [blocks, allowed]

    @intrinsic
    def body(
        context: Any,
        point: Any,
        data: Any,
        rows: Any,
        factors: Any,
        size: Any,
        sums: Any,
        terms: Any,
    ) -> Any:
        return SIGNATURE, lambda _, builder, __, args: _emit_body(builder, args, *program)

    function: Callable[..., Any] = types.FunctionType(
        _template.__code__, {"body": body, "__name__": __name__}
    )
    name_for_cache(function, _fingerprint(blocks.weight, allowed))
    sums = numba.cfunc(SIGNATURE, cache=True)(function)
    program.clear()  # numba keeps an intrinsic for ever, and this one would keep every column
    return sums
