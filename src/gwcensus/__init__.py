"""Population inference for gravitational-wave catalogs, marginal events included."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gwcensus.errors import InputError

if TYPE_CHECKING:
    from gwcensus.pipeline.analysis import Analysis
    from gwcensus.pipeline.scoring import score
    from gwcensus.population.model import model
    from gwcensus.result import Result

__all__ = ["Analysis", "InputError", "Result", "model", "score"]

_HOMES = {
    "Analysis": "pipeline.analysis",
    "Result": "result",
    "model": "population.model",
    "score": "pipeline.scoring",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that commands and jobs start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gwcensus' has no attribute '{name}'")
    return getattr(import_module(f"gwcensus.{_HOMES[name]}"), name)
