"""The options that stand for an event's row of the table, in the commands that read one file."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from gwcensus.catalog.event import FORCE, PRIORS


def _prior_option(column: str) -> Any:
    names = ", ".join(PRIORS[column])
    return typer.Option(metavar="P", help=f"One of {names}. {FORCE}P overrules the file.")


Label = Annotated[str | None, typer.Option(metavar="L", help="Which analysis in the file to read.")]
MassPrior = Annotated[str | None, _prior_option("mass_prior")]
DistancePrior = Annotated[str | None, _prior_option("distance_prior")]
SpinPrior = Annotated[str | None, _prior_option("spin_prior")]
_OPTIONS = {
    "label": Label,
    "mass_prior": MassPrior,
    "distance_prior": DistancePrior,
    "spin_prior": SpinPrior,
}


def event_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--label` and the three prior options, which it receives as `**cells`."""
    written = signature(command)
    parameters = [p for p in written.parameters.values() if p.kind != Parameter.VAR_KEYWORD]
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    # Typer finds a command's options in its signature.
    vars(command)["__signature__"] = written.replace(parameters=parameters)
    return command
