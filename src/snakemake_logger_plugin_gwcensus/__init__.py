"""Snakemake finds logger plugins by this package name."""

from gwcensus.pipeline.terminal.handler import LogHandler

__all__ = ["LogHandler"]
