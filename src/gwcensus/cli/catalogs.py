"""The command that makes an event table from published catalogs."""

import re
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gwcensus.errors import InputError

if TYPE_CHECKING:
    from gwcensus.published.importing import Import

app = typer.Typer()


def _listed(words: list[str] | None) -> tuple[str, ...] | None:
    """The words of an option that may be repeated, or hold several between commas."""
    return tuple(re.findall(r"[^\s,+]+", " ".join(words or ()))) or None


@app.command("import")
def import_catalogs(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE_OR_CATALOG...",
            help="GWTC-3, GWTC-4 or GWTC-5, with all earlier events and the LVK's cuts; one of "
            "GWOSC's catalogs, such as GWTC-4.1; or a saved table of GWOSC, OGC or the IAS group.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The table to write or update.")
    ] = Path("events.csv"),
    max_far: Annotated[
        float | None, typer.Option(help="Keep events that any search finds below this, per year.")
    ] = None,
    min_p_astro: Annotated[
        float | None, typer.Option(help="Keep events to which any search gives at least this.")
    ] = None,
    min_mass: Annotated[
        float | None,
        typer.Option(help="Keep events whose lighter body is above this, in solar masses, at 95%."),
    ] = None,
    max_mass: Annotated[
        float | None, typer.Option(help="Likewise, those whose heavier body is below this.")
    ] = None,
    runs: Annotated[
        list[str] | None, typer.Option(metavar="O3,O4a", help="Keep events of these runs.")
    ] = None,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="The searches to ask first for each event's p_astro."),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="LABELS", help="The analyses to prefer to the catalog's choice."),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Drop the table's recorded choices, and the LVK's.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Ask no service for what a saved file lacks.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Show the changes, and write nothing.")
    ] = False,
) -> None:
    """Write or update an event table from published catalogs.

    Your notes and edits are kept. The table records the cuts, and the next import repeats them.
    """
    from gwcensus.published.choices import Choices
    from gwcensus.published.importing import Import
    from gwcensus.published.sheet import Sheet

    lists = _listed(runs), _listed(search), _listed(label)
    choices = Choices(max_far, min_p_astro, min_mass, max_mass, *lists)
    job = Import(Sheet.load(output), offline)
    job.add(sources, choices, forget)
    finish(job, output, dry_run)


def start_project(catalog: str, folder: Path) -> None:
    """Write the event table and the configuration of a cumulative catalog, or neither."""
    from gwcensus.files import write_text
    from gwcensus.published.choices import Choices
    from gwcensus.published.importing import Import
    from gwcensus.published.presets import require_preset
    from gwcensus.published.services import Services
    from gwcensus.published.sheet import Sheet

    preset, job = require_preset(catalog), Import(Sheet())
    injections = Services().released(preset.record, preset.injections)
    job.add([preset.name], Choices())
    finish(job, folder / "events.csv")
    write_text(folder / "config.yaml", preset.configuration(injections))
    print(f"The injections are another {_gigabytes(injections.size or 0)}.")


def finish(job: "Import", output: Path, dry_run: bool = False) -> None:
    """Save an import's table, and tell the user all that it did and left undone."""
    changes, sheet = job.changes, job.sheet
    if sheet.header and not dry_run:
        sheet.save(output)
    print(*changes.notices, sep="\n")
    for title, lines, are_names in (
        ("Added", changes.added, True),
        ("Changed", changes.changed, False),
        ("Kept as they were", changes.kept, False),
        ("Left out", changes.left_out, False),
        (
            "Pass the cuts, but have no samples, so a # disables their rows",
            changes.no_samples,
            True,
        ),
        ("Need a source, since no address is known", changes.no_address, True),
    ):
        if lines:
            shown = (
                textwrap.wrap(", ".join(lines), 96, break_on_hyphens=False) if are_names else lines
            )
            print(f"{title} ({len(lines)}):", *shown, sep="\n  ")
    if not sheet.header:
        raise InputError(f"no event passes the cuts, so {output} was not written; loosen them.")
    rows = [row for row in sheet.rows if row.active]
    sizes = [int(row["size"]) for row in rows if row["size"].isdecimal()]
    total = f"; the sample files of {len(sizes)} come to {_gigabytes(sum(sizes))}" if sizes else ""
    print(f"{output} {'would have' if dry_run else 'has'} {len(rows)} events{total}.")


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
