"""Several Monte Carlo integrals of one population, laid out for the compiled kernel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from gwcensus.compiler.algebra import factorise, simplify
from gwcensus.compiler.blocks import CHUNK, LANES, Blocks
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
TYPICAL = 1e6
"""The size to which a typical term is scaled: its square may grow by 1e26 before it overflows."""
SMALLEST = 1e-10
"""A scaled sum below this may have lost terms to underflow, and counts as zero."""


class Kernel(NamedTuple):
    """What compiled code needs in order to call the kernel."""

    address: int
    data: NDArray[np.float32]
    chunks: NDArray[np.int64]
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
def integrate(
    kernel: Kernel, point: FloatArray, sums: FloatArray, terms: NDArray[np.float32]
) -> bool:
    """Fill each row of `sums` with Σw and Σw², and `terms`, unless it is empty, with the scaled w.

    Returns whether the point meets the constraints. A sum that overflows is NaN.
    """
    sums[:] = 0.0
    stored = terms.ctypes.data if len(terms) else np.uint64(0)
    pointers = (
        point.ctypes.data,
        kernel.data.ctypes.data,
        kernel.chunks.ctypes.data,
        len(kernel.data),
        sums.ctypes.data,
        stored,
    )
    if not _call(kernel.address, pointers):  # type: ignore[call-arg]
        return False
    for i in range(len(sums)):
        if not (sums[i, 0] >= 0 and sums[i, 1] < np.inf):
            sums[i] = np.nan
        elif sums[i, 0] < SMALLEST:
            sums[i] = 0.0
        else:
            sums[i, 0] /= kernel.scale[i]
            sums[i, 1] /= kernel.scale[i] ** 2
    return True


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


def _padded(samples: Samples, scale: float) -> Samples:
    """Scaled, and filled up to whole chunks with weightless copies of the last sample."""
    index = np.arange(len(samples) + -len(samples) % CHUNK)
    padded = samples.subset(np.minimum(index, len(samples) - 1))
    return replace(padded, weight=padded.weight * scale * (index < len(samples)))


def _chunks(size: int, row: int) -> NDArray[np.int64]:
    """For each chunk of one set, its samples and its row, as `SIGNATURE` describes them."""
    left = np.arange(size, 0, -CHUNK)
    carried = (left <= CHUNK) | (np.arange(len(left)) % RUN == RUN - 1)
    return np.column_stack([np.minimum(left, CHUNK), np.where(carried, row, -1)])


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
        padded = list(map(_padded, self.sets, scale))
        blocks = Blocks(simplify(_record(padded, density, point)))
        self._function = compile_sums(blocks, prior.allows(point))

        self.starts = np.cumsum([0, *map(len, padded)])
        """Where each set begins among all the terms, and where they end. The gaps hold no term."""
        chunks = np.concatenate([_chunks(len(s), row) for row, s in enumerate(self.sets)])
        self.kernel = Kernel(self._function.address, blocks.pack(len(chunks)), chunks, scale)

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
