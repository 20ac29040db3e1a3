"""Commands that compare, pack and repeat finished runs."""

from pathlib import Path
from typing import Annotated

import typer

from gwcensus.cli.project import PASSES_ON, Folder, Profiles

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD")],
    new: Annotated[Path, typer.Argument(metavar="NEW")],
) -> None:
    """Compare two results: events, p_astro, and parameter shifts in standard deviations.

    Each is a project folder, a folder in outdated/, or one analysis's folder in results/.
    """
    from gwcensus.results.diff import describe

    print("\n".join(describe(old, new)))


@app.command()
def archive(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file to write.")
    ],
    folder: Folder = Path(),
    include: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            help="A file or folder that your models read, if gwcensus cannot find it by itself.",
        ),
    ] = None,
) -> None:
    """Pack a finished run into one file, with all that it takes to repeat it."""
    from gwcensus.pipeline.archive.contents import write_archive

    write_archive(folder, output, include or ())
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")


@app.command(context_settings=PASSES_ON)
def reproduce(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    folder: Folder,
    run_models: Annotated[
        bool, typer.Option("--run-models", help="Trust the archive's own model code, and run it.")
    ] = False,
    profiles: Profiles = None,
) -> None:
    """Verify an archive, repeat its analyses in an empty folder, and compare.

    Options after FILE that are not listed here go to Snakemake.
    """
    from gwcensus.pipeline.adapter.command import run_snakemake
    from gwcensus.pipeline.archive.reproduce import set_up
    from gwcensus.pipeline.archive.verdict import verdict

    record = set_up(file, folder, run_models)
    print("The archive's checksums are right.", flush=True)
    if status := run_snakemake(folder, profiles or (), context.args, reproduce=True):
        raise typer.Exit(status)
    if {"-n", "--dry-run", "--dryrun"} & set(context.args):
        return
    reproduced, lines = verdict(folder, record)
    print("\n".join(lines))
    raise typer.Exit(0 if reproduced else 1)
