"""What all result files share: their version, and how text and numbers are written."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gwcensus.errors import InputError, suggest

FORMAT_VERSION = 1

SUMMARY_NOTICE = (
    "Events were drawn from embedded summaries, not their released samples. "
    "Switch with --config samples=released"
)

Row = dict[str, Any]


def notice(samples: str) -> str:
    """The sentence that every output carries if summaries stood in for the events' samples."""
    return SUMMARY_NOTICE if samples == "summary" else ""


def by_credit(events: Mapping[str, Row]) -> dict[str, list[str]]:
    """Group the names of events by who is credited for their samples."""
    found: dict[str, list[str]] = {}
    for name, event in events.items():
        found.setdefault(event.get("credit") or "No credit is recorded", []).append(name)
    return found


def plain(value: Any) -> Any:
    """Convert nested data to Python's own types, with None for a number that is not finite."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: Any) -> str:
    """Write data as strict JSON, in which a number that is not finite becomes null."""
    return json.dumps(plain(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def to_csv(columns: Sequence[str], rows: Iterable[Row], samples: str) -> str:
    """Write rows as CSV, with blanks for missing cells.

    A last column, `samples`, says where the events' samples came from.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, "samples"])
    origin = "summary; switch with --config samples=released" if notice(samples) else samples
    writer.writerows([*(_cell(row.get(name)) for name in columns), origin] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Spreadsheets would run text that starts like a formula; an apostrophe stops them."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return plain(value)


def read_summary(project: Path, analysis: str) -> dict[str, Any]:
    """Read an analysis's summary.json, and refuse a format that is newer than this code."""
    path = project / "results" / analysis / "summary.json"
    if not path.is_file():
        finished = sorted(each.parent.name for each in project.glob("results/*/summary.json"))
        remedy = suggest(analysis, finished) if finished else f"Run `gwcensus run -d {project}`."
        raise InputError(f"{project} has no finished analysis '{analysis}'. {remedy}")
    try:
        summary = dict(json.loads(path.read_bytes()))
        newer = summary["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; delete it and run the workflow again.") from None
    if newer:
        raise InputError(
            f"{path} has format {summary['format_version']}, but this gwcensus reads formats up "
            f"to {FORMAT_VERSION}; upgrade gwcensus."
        )
    return summary
