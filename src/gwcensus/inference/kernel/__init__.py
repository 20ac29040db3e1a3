"""Compiles plain numpy models into one vectorised pass over all samples.

`trace` records what a model computes, `algebra` rearranges that for speed, `vector` and `emit`
turn it into vector instructions inside a numba function, and `sums` lays out the data and calls it.
"""
