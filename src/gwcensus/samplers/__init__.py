"""Samplers of the hyper-posterior, and how they share their work among MPI ranks."""
