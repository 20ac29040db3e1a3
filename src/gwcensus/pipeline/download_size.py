"""Saying how much a run will download, before it starts."""

from pathlib import Path

from gwcensus.catalog.download import cached_path, sizes_on_server
from gwcensus.catalog.event import Event
from gwcensus.catalog.injection_files import is_at_hand
from gwcensus.pipeline.batches import find_event
from gwcensus.pipeline.graph import Key, Plan
from gwcensus.pipeline.steps.fetch_injections import mirror_folder
from gwcensus.pipeline.steps.prepare_events import remote


def describe_downloads(folder: Path, plan: Plan, due: set[Key], ask_servers: bool) -> str | None:
    """A sentence on what the jobs that are due will download, or None if they need nothing.

    Sizes come from the event table's column `size`, or else from the servers if they may be asked.
    """
    rows = {row["name"]: row for row in plan.project.get("events", ())}
    batches = (plan.stamps[key] for key in due if key[0] == "prepare_events")
    events = [
        event
        for batch in batches
        for name, settings in batch.settings["events"].items()
        if "summary" not in settings and (event := Event(**settings["event"])).is_remote
        if find_event(folder, name, settings["digest"]) is None
        if remote(folder, event, plan.surroundings).needs_download
    ]
    files = [plan.stamps[key].settings for key in due if key[0] == "fetch_injections"]
    mirror = mirror_folder(plan.surroundings)
    injections = [file for file in files if not is_at_hand(file["url"], mirror)]
    if not events and not injections:
        return None
    sizes = [size for event in events if (size := rows[event.name]["size"])]
    if ask_servers:
        sizes += sizes_on_server([event for event in events if not rows[event.name]["size"]])
    sizes += [file["size"] for file in injections if file["size"]]

    total = sum(sizes)
    amount = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{total / 1e6:.1f} MB"
    if unknown := len(events) + len(injections) - len(sizes):
        amount = f"{amount} and {unknown} of unknown size" if sizes else "size unknown"
    counts = {"sample": len(events), "injection": len(injections)}
    what = " and ".join(f"{n} {kind} file{'s' * (n > 1)}" for kind, n in counts.items() if n)
    if not events:
        return f"To download: {what}, {amount}."
    kept = "Only the columns in use are kept."
    if plan.surroundings["keep_downloads"]:
        kept = f"Downloads are kept in {cached_path(events[0]).parents[1]}."
    return f"To download: {what}, {amount}. {kept}"
