"""Samplers of the hyper-posterior, and how they share their work. `fit.fit` is the way in."""
