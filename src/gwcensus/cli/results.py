"""Commands that put questions to a finished run."""

from pathlib import Path
from typing import Annotated

import typer

from gwcensus.cli.files import AsJson, DistancePrior, File, Label, MassPrior, SpinPrior, show
from gwcensus.cli.project import Folder
from gwcensus.errors import InputError

app = typer.Typer()

Name = Annotated[str, typer.Option("--analysis", "-a", metavar="NAME", help="Which analysis.")]


@app.command()
def probability(
    event: str,
    analysis: Name,
    ranges: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUANTITY=LOW:HIGH]...",
            help="Such as mass_1=50:120, or chi_eff=0: for no upper limit.",
        ),
    ] = None,
    folder: Folder = Path(),
) -> None:
    """The probability that an event is real and lies in the ranges."""
    from gwcensus.results.result import Result

    limits = {}
    for text in ranges or []:
        name, _, span = text.partition("=")
        try:
            low, high = (float(end) if end else None for end in span.split(":"))
        except ValueError:
            raise InputError(f"'{text}' is not a range; write it like mass_1=50:120.") from None
        limits[name] = low, high
    result = Result.load(folder, analysis)
    print(f"{result.probability(event, **limits):.3f}")
    if result.notice:
        typer.echo(result.notice, err=True)


@app.command()
def score(
    file: File,
    analysis: Name,
    p_astro: Annotated[float, typer.Option(help="As published, under the analysis's reference.")],
    folder: Folder = Path(),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="CSV", help="Save the informed samples."),
    ] = None,
    label: Label = None,
    mass_prior: MassPrior = None,
    distance_prior: DistancePrior = None,
    spin_prior: SpinPrior = None,
    as_json: AsJson = False,
) -> None:
    """Update a new candidate's p_astro and posterior, with no new sampling."""
    from gwcensus.pipeline.scoring import score
    from gwcensus.results.format import notice, plain, read_summary, write_csv

    samples = read_summary(folder, analysis)["samples"]
    found = score(
        folder,
        analysis,
        file,
        p_astro,
        label=label,
        mass_prior=mass_prior,
        distance_prior=distance_prior,
        spin_prior=spin_prior,
    )
    if output:
        rows = (
            dict(zip(found.informed, row, strict=True))
            for row in zip(*found.informed.values(), strict=True)
        )
        write_csv(output, list(found.informed), rows, samples)
    facts = {key: value for key, value in vars(found).items() if key != "informed"}
    show(plain({"p_astro_published": p_astro, **facts, "notice": notice(samples) or None}), as_json)


@app.command()
def compare(first: str, second: str, folder: Folder = Path(), as_json: AsJson = False) -> None:
    """The Bayes factor and leave-one-out score of one analysis against another."""
    from gwcensus.results.comparison import compare
    from gwcensus.results.result import Result

    results = Result.load(folder, first), Result.load(folder, second)
    show(compare(*results) | {"notice": results[0].notice or None}, as_json)


@app.command()
def export(
    analysis: Name,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="NAME.hdf5 for bilby, or NAME.csv."),
    ],
    folder: Folder = Path(),
) -> None:
    """Write an analysis's posterior for other tools."""
    from gwcensus.results.export import export
    from gwcensus.results.result import Result

    export(Result.load(folder, analysis), output)
