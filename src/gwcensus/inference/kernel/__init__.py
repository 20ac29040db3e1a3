"""Compiles plain numpy models into one vectorised pass over all samples.

`trace` records what a model computes and `algebra` rearranges that for speed. `blocks` lays out the
data, `vector` and `emit` write the instructions of a numba function, and `sums` calls it.
"""
