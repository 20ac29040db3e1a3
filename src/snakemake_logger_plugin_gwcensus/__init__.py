"""Snakemake finds logger plugins by this package name."""

from gwcensus.pipeline.terminal import LogHandler

__all__ = ["LogHandler"]
