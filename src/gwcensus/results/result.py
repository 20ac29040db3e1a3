"""The former home of `ResultData`, kept until the pipeline imports `gwcensus.result` instead."""

from gwcensus.results.data import ResultData as Result

__all__ = ["Result"]
