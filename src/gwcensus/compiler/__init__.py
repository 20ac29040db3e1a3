"""Compiles plain numpy models into one vectorised pass over all samples.

`trace` records what a model computes and `algebra` rearranges that for speed. `blocks` lays out the
data. `vector`, `values`, `loops` and `emit` write a numba function, from single instructions up to
the whole, and `sums` calls it.
"""
