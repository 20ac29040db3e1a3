"""Several Monte Carlo integrals of one population, laid out for the compiled kernel."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from gwcensus.compiler.algebra import factorise, simplify
from gwcensus.compiler.blocks import BLOCKS, CHUNK, LANES, Blocks
from gwcensus.compiler.compiled import compiled
from gwcensus.compiler.emit import SIGNATURE, compile_sums
from gwcensus.compiler.trace import Expr
from gwcensus.errors import InputError
from gwcensus.population.population import Point
from gwcensus.population.prior import Prior
from gwcensus.population.shapes import Value
from gwcensus.sources.samples import Columns, FloatArray, Samples, joined

Density = Callable[[Columns, Point], Value]

RUN = 32
"""Chunks summed in single precision before the sum is carried in double."""
TILE = 2**21
"""Bytes of data that stay in the cache while many points are evaluated on them."""
TYPICAL = 1e6
"""The size to which a typical term is scaled: its square may grow by 1e26 before it overflows."""
SMALLEST = 1e-10
"""A scaled sum below this may have lost terms to underflow, and counts as zero."""


class Kernel(NamedTuple):
    """What compiled code needs in order to call the kernel."""

    address: int
    data: NDArray[np.float32]
    rows: NDArray[np.int64]
    factors: NDArray[np.float32]
    scale: FloatArray
    """The factor on each integral's terms."""


@intrinsic
def _call(context: Any, address: Any, pointers: Any) -> Any:
    """Call a kernel by address, so that its callers are compiled once for all models."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        kinds = [context.get_value_type(kind) for kind in SIGNATURE.args]
        function = builder.inttoptr(args[0], ir.FunctionType(ir.IntType(64), kinds).as_pointer())
        words = (builder.extract_value(args[1], i) for i in range(len(kinds)))
        values = [
            builder.inttoptr(w, k) if k.is_pointer else w for w, k in zip(words, kinds, strict=True)
        ]
        return builder.call(function, values)

    return numba.int64(address, pointers), emit


@compiled
def _add(
    kernel: Kernel, point: FloatArray, sums: FloatArray, terms: Any, first: int, chunks: int
) -> bool:
    """Add the scaled terms of a range of chunks to `sums`, if the point meets the constraints."""
    null, factors = np.uint64(0), kernel.factors[first * CHUNK :]
    pointers = (
        point.ctypes.data,
        kernel.data[first:].ctypes.data,
        kernel.rows[first * BLOCKS :].ctypes.data,
        factors.ctypes.data if len(factors) else null,
        min(chunks * CHUNK, len(kernel.rows) * LANES - first * CHUNK),
        sums.ctypes.data,
        terms.ctypes.data if len(terms) else null,
    )
    return bool(_call(kernel.address, pointers))  # type: ignore[call-arg]


@compiled
def _finish(kernel: Kernel, sums: FloatArray) -> None:
    for i in range(len(sums)):
        if not (sums[i, 0] >= 0 and sums[i, 1] < np.inf):
            sums[i] = np.nan
        elif sums[i, 0] < SMALLEST:
            sums[i] = 0.0
        else:
            sums[i, 0] /= kernel.scale[i]
            sums[i, 1] /= kernel.scale[i] ** 2


@compiled
def integrate(
    kernel: Kernel, point: FloatArray, sums: FloatArray, terms: NDArray[np.float32]
) -> bool:
    """Fill each row of `sums` with Σw and Σw², and `terms`, unless it is empty, with the scaled w.

    Returns whether the point meets the constraints. A sum that overflows is NaN.
    """
    sums[:] = 0.0
    if not _add(kernel, point, sums, terms, 0, len(kernel.data)):
        return False
    _finish(kernel, sums)
    return True


@compiled
def _integrate_many(kernel: Kernel, points: FloatArray) -> FloatArray:
    sums, terms = np.zeros((len(points), len(kernel.scale), 2)), np.empty(0, np.float32)
    step = RUN * max(1, TILE // (RUN * 4 * kernel.data.shape[1]))
    for first in range(0, max(1, len(kernel.data)), step):
        for i in range(len(points)):
            if not _add(kernel, points[i], sums[i], terms, first, step):
                sums[i] = np.nan
    for i in range(len(points)):
        _finish(kernel, sums[i])
    return sums


NO_TERMS = np.empty(0, np.float32)


def _sorted(samples: Samples) -> NDArray[np.intp]:
    """An order in which neighbours lie on the same side of most edges in m1 and m2."""
    mass_1 = samples.columns["mass_1"]
    rank = np.argsort(np.argsort(mass_1 * samples.columns["mass_ratio"], kind="stable"))
    return np.lexsort((mass_1, rank // (LANES * max(1, round(np.sqrt(len(rank) / LANES))))))


def _record(sets: Sequence[Samples], density: Density, point: Point) -> Any:
    """Every sample's term, as a function of the free parameters."""
    columns, weight = joined(sets)
    with np.errstate(all="ignore"):
        return density(columns, point) * weight


def _reachable(sets: Sequence[Samples], density: Density, point: Point) -> list[Samples]:
    """The samples that pass every cut which no free parameter moves, sorted."""
    with np.errstate(all="ignore"):
        product = factorise(_record(sets, density, point))
    cuts = [mask for mask in product.masks if not isinstance(mask, Expr)]
    kept = np.logical_and.reduce([product.array != 0, *cuts])
    masks = np.split(kept, np.cumsum([len(s) for s in sets])[:-1])
    subsets = (s.subset(mask) for s, mask in zip(sets, masks, strict=True))
    return [s.subset(_sorted(s)) for s in subsets]


def _padding(sizes: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
    """Where each set starts, which sample fills each place, and whether it counts there.

    Copies of a last sample fill each set up to whole blocks, and the whole up to whole chunks.
    """
    starts = np.cumsum([0, *(size + -size % LANES for size in sizes)])
    real = np.zeros(starts[-1] + -starts[-1] % CHUNK, bool)
    for start, size in zip(starts, sizes, strict=False):
        real[start : start + size] = True
    return starts, np.cumsum(real) - 1, real


def _rows(starts: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each block, the set whose sums are carried in double precision after it, or -1."""
    rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts) // LANES)
    carried = np.diff(rows, append=-1) != 0
    carried[RUN * BLOCKS - 1 :: RUN * BLOCKS] = True
    return np.where(carried, rows, -1)


class Sums:
    """Σ weight·density(θ, Λ), and the sum of its squares, for each of several sets of samples."""

    def __init__(self, sets: Sequence[Samples], prior: Prior, density: Density | None = None):
        density = density or prior.population.density
        point = prior.point(Expr.parameter(i) for i in range(len(prior.names)))
        self.sets = _reachable(sets, density, point)
        """The samples that can count, in the order of `terms`."""
        if not any(map(len, self.sets)):
            raise InputError("the fixed parameters leave no sample inside the population.")
        # A flat population's density is about 1e-2.
        scale = np.array([TYPICAL / (1e-2 * s.weight.mean()) if len(s) else 1.0 for s in self.sets])
        sizes = list(map(len, self.sets))
        self.starts, index, real = _padding(sizes)
        columns, weight = joined(self.sets)
        padded = Samples(columns, weight * np.repeat(scale, sizes), 0).subset(index)
        padded.weight[~real] = 0
        blocks = Blocks(simplify(_record([padded], density, point)))
        self._function, self._layout = compile_sums(blocks, prior.allows(point)), blocks.layout
        data = self._layout.pack(blocks.columns.values(), len(index))
        self.kernel = Kernel(self._function.address, data, _rows(self.starts), NO_TERMS, scale)

    def compressed(self, rows: Sequence[NDArray[np.intp]], factors: Sequence[FloatArray]) -> "Sums":
        """The sums Σf·w and Σf·w² over a few chosen samples, each with a factor f ≥ 0.

        Args:
            rows: For each set, the positions of the chosen samples in `sets`. The new object's
                `sets` hold them in increasing order, with f included in their weights.
            factors: For each set, the factor on each chosen sample.
        """
        orders = [np.argsort(chosen, kind="stable") for chosen in rows]
        rows = [np.asarray(r, np.intp)[order] for r, order in zip(rows, orders, strict=True)]
        factors = [np.asarray(f)[order] for f, order in zip(factors, orders, strict=True)]
        small, old = copy(self), self.kernel
        subsets = (s.subset(chosen) for s, chosen in zip(self.sets, rows, strict=True))
        small.sets = [
            replace(s, weight=s.weight * f) for s, f in zip(subsets, factors, strict=True)
        ]
        small.starts, index, real = _padding(list(map(len, rows)))
        places = np.concatenate([r + at for r, at in zip(rows, self.starts, strict=False)])[index]
        factor = np.concatenate(factors)[index] * real
        small.kernel = old._replace(
            data=self._layout.take(old.data, places),
            rows=_rows(small.starts),
            factors=(factor * (old.factors[places] if len(old.factors) else 1)).astype(np.float32),
        )
        return small

    def at(self, values: FloatArray) -> FloatArray:
        """What a call gives for each row of `values`, as an array [point, set, 2]."""
        return _integrate_many(self.kernel, np.ascontiguousarray(values, dtype=float))

    def shares(self, values: FloatArray) -> list[NDArray[np.float32]]:
        """For each set, every sample's w/Σw, in the order of `sets`. They are 0 where Σw is 0."""
        terms = np.zeros(self.starts[-1], np.float32)
        totals = self(values, terms)[:, 0] * self.kernel.scale
        pairs = zip(self.split(terms), totals.tolist(), strict=True)
        return [w * (1 / total if total else 0.0) for w, total in pairs]

    def __call__(self, values: FloatArray, terms: NDArray[np.float32] = NO_TERMS) -> FloatArray:
        """Rows of (Σw, Σw²) at these free parameters; NaN where they break a constraint."""
        sums = np.empty((len(self.sets), 2))
        if not integrate(self.kernel, np.ascontiguousarray(values, dtype=float), sums, terms):
            sums[:] = np.nan
        return sums

    def terms(self, values: FloatArray) -> list[NDArray[np.float32]]:
        """For each set, every sample's term, up to a factor that is fixed for the set."""
        terms = np.zeros(self.starts[-1], np.float32)
        self(values, terms)
        return self.split(terms)

    def split(self, terms: NDArray[Any]) -> list[NDArray[Any]]:
        """Each set's part of an array that is laid out like the terms."""
        return [terms[i : i + len(s)] for i, s in zip(self.starts, self.sets, strict=False)]
