"""Commands that look at sample files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from gwcensus.cli.event_options import event_options
from gwcensus.errors import InputError, suggest

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="Posterior samples of one event.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def show(facts: dict[str, Any], as_json: bool, indent: str = "") -> None:
    """Print nested facts, as JSON or as aligned lines."""
    if as_json:
        print(json.dumps(facts, indent=1))
        return
    for key, value in facts.items():
        if isinstance(value, dict) and value:
            print(f"{indent}{key}")
            show(value, False, indent + "  ")
        elif value not in (None, {}, ""):
            text = f"{value:.5g}" if isinstance(value, float) else value
            print(f"{indent + key:<24}{text}")


@app.command()
@event_options
def inspect(file: File, as_json: AsJson = False, **cells: Any) -> None:
    """Show how a sample file is understood."""
    from gwcensus.catalog.inspection import inspect
    from gwcensus.sources.cosmology import Cosmology

    show(inspect(file, Cosmology.tabulate(), **cells), as_json)


@app.command()
@event_options
def classify(file: File, as_json: AsJson = False, **cells: Any) -> None:
    """The probability of each default class (BNS, NSBH, BBH), if the event is real."""
    from gwcensus.catalog.event import Event
    from gwcensus.catalog.reweight import prepare
    from gwcensus.config.project import default_classes
    from gwcensus.sources.cosmology import Cosmology
    from gwcensus.updates.classes import class_populations, classify, evidences

    event = Event(file.stem, source=str(file), **cells)
    classes = default_classes()
    evidence = evidences(prepare(file, event, Cosmology.tabulate(), 0), class_populations(classes))
    if not any(evidence.values()):
        raise InputError(
            f"{file}: every sample lies outside the classes, which span 1 to 100 solar masses."
        )
    show(classify(evidence, classes), as_json)


@app.command()
def summarise(
    table: Annotated[Path, typer.Argument(help="An event table.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write <event>.json.")
    ],
    credit: Annotated[str, typer.Option(help="Who made the samples, and their licence.")],
    event: Annotated[
        list[str] | None, typer.Option(help="Only this event; may be repeated.")
    ] = None,
    mirror: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Searched before the network.")
    ] = None,
) -> None:
    """Fit the small mixtures that stand in for released samples."""
    from gwcensus.catalog.download import fetch
    from gwcensus.catalog.summary import summarise
    from gwcensus.catalog.table import read_events
    from gwcensus.seeds import derive_seed
    from gwcensus.sources.cosmology import Cosmology

    rows, cosmology = {row.name: row for row in read_events(table)}, Cosmology.tabulate()
    for name in event or rows:
        if name not in rows:
            raise InputError(f"{table} has no event '{name}'. {suggest(name, rows)}")
        _check_replaceable(output / f"{name}.json")
    for name in event or rows:
        row, target = rows[name], output / f"{name}.json"
        path = fetch(row, mirror) if row.is_remote else row.local_path(table)
        summarise(path, row, cosmology, derive_seed(1, "summary", name), target, credit)
        print(target)


def _check_replaceable(target: Path) -> None:
    """Refuse to write a summary over anything else, such as a bilby result of the same name."""
    if not target.exists():
        return
    with suppress(OSError, ValueError, TypeError):
        if {"version", "event", "shares", "means", "factors"} <= {*json.loads(target.read_bytes())}:
            return
    raise InputError(f"{target} exists, and is not a summary; choose another --output folder.")
