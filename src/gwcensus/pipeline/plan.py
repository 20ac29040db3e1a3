"""From a configuration to the stamps of all its jobs."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from gwcensus.catalog.table import Event, read_events
from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.base import Settings
from gwcensus.config.project import Config
from gwcensus.config.selection import Selection
from gwcensus.errors import InputError
from gwcensus.files import write_text
from gwcensus.pipeline import layout
from gwcensus.pipeline.calibration import plan_calibration
from gwcensus.pipeline.checks import collecting, find_problems, members
from gwcensus.pipeline.checksums import Checksums
from gwcensus.pipeline.job import Stamp
from gwcensus.pipeline.versions import code_versions
from gwcensus.seeds import derive_seed


@dataclass
class Plan:
    """The graph of jobs. Jobs on a cluster read it, since they must not plan again."""

    needs: dict[str, dict[str, dict[str, list[str]]]] = field(default_factory=dict)
    """By kind and name of a job, the names of those that it needs, by kind."""
    ranks: dict[str, tuple[int | None, int]] = field(default_factory=dict)
    """For each sampling job, the ranks asked for, and the walks that they share."""
    surroundings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / layout.PLAN).read_bytes()))


def make_plan(config: Config, folder: Path) -> Plan:
    """Check everything, then write the stamps and the plan into the project folder."""
    problems: list[str] = []
    events = None
    with collecting(problems):
        events = read_events(config.events)
    problems += find_problems(config, events)
    planner = _Planner(config, Checksums(folder))
    used = {
        event for analysis in config.analyses.values() for event in members(analysis, events or [])
    }
    for event in sorted(used, key=lambda event: event.row):
        with collecting(problems, f"{event.name}: "):
            planner.add_event(event)
    if problems or events is None:
        raise InputError(*problems)

    for name in sorted({analysis.selection for analysis in config.analyses.values()}):
        planner.add_selection(name, config.selections[name])
    updates = [
        planner.add_analysis(name, each, members(each, events))
        for name, each in config.analyses.items()
    ]
    figures = planner.add("figures", "all", {"analyses": list(config.analyses)}, updates)
    planner.add("report", "all", figures.settings, [*updates, figures])
    plan_calibration(config, planner.add)
    return planner.write(folder)


class _Planner:
    def __init__(self, config: Config, files: Checksums) -> None:
        self.config, self.files, self.plan = config, files, Plan()
        self.stamps: dict[tuple[str, str], Stamp] = {}
        self.cosmology = self.add("cosmology", "table", self.dump(config, "cosmology"), [])

    def add(self, kind: str, name: str, settings: dict[str, Any], needs: list[Stamp]) -> Stamp:
        digests: dict[str, dict[str, str]] = {}
        for other in needs:
            digests.setdefault(other.kind, {})[other.name] = other.digest
        self.stamps[kind, name] = Stamp(kind, name, settings, code_versions(kind), digests)
        self.plan.needs.setdefault(kind, {})[name] = {
            k: list(names) for k, names in digests.items()
        }
        return self.stamps[kind, name]

    def dump(self, settings: Settings, *keys: str, exclude: Any = None) -> dict[str, Any]:
        """Settings as plain data, with checksums in place of files."""
        context = {"identify": self.files.identify}
        return settings.model_dump(
            mode="json", include=set(keys) or None, exclude=exclude, context=context
        )

    def add_event(self, event: Event) -> None:
        """Fetching and reweighting, which know nothing of p_astro, catalogs or notes."""
        config, name, needs = self.config, layout.slug(event.name), [self.cosmology]
        source = {
            "name": event.name,
            "source": event.source,
            "sha256": event.sha256,
            "md5": event.md5,
        }
        priors = {key: value for key, value in asdict(event).items() if key.endswith("_prior")}
        row = source | priors | {"label": event.label}
        settings: dict[str, Any] = {
            "event": row,
            "seed": derive_seed(config.seed, "event", event.name),
        }
        if config.samples == "summary":
            if not (summary := layout.SUMMARIES / f"{event.name}.json").is_file():
                raise InputError("it has no embedded summary; use `--config samples=released`.")
            settings["summary"] = self.files.identify(summary)
        elif not event.is_remote:
            file = self.files.identify(event.local_path(config.events).resolve())
            if event.sha256 not in (None, file["sha256"]):
                raise InputError(
                    f"{event.source} has the sha256 checksum {file['sha256']}, but the event table "
                    f"says {event.sha256}; replace the file or correct the table."
                )
            settings |= {"file": file, "event": row | {"source": event.file_name, "sha256": None}}
        else:
            fetch = {"event": source}
            # With no checksum to pin it, a mirrored file counts by its content.
            mirrored = config.mirror and config.mirror / event.file_name
            if not (event.sha256 or event.md5) and mirrored and mirrored.is_file():
                fetch["event"] = source | {"sha256": self.files.identify(mirrored)["sha256"]}
            needs.append(self.add("fetch", name, fetch, []))
        self.add("reweight", name, settings, needs)

    def add_selection(self, name: str, selection: Selection) -> None:
        settings, needs = {"selection": self.dump(selection)}, [self.cosmology]
        if selection.simulate:
            simulation = {"simulation": settings["selection"]["simulate"]}
            table = self.add("snr", name, simulation, [])
            shared = simulation | self.dump(self.config, "seed", "max_redshift")
            needs = [
                self.add("shard", f"{name}.{i}", shared | {"shard": i}, [self.cosmology, table])
                for i in range(selection.simulate.shards)
            ]
        self.add("selection", name, settings, needs)

    def add_analysis(self, name: str, analysis: AnalysisSettings, events: list[Event]) -> Stamp:
        fit = self._add_fit(name, analysis, events)
        refits = {
            left: self._add_fit(
                f"{name}.{layout.slug(left)}", analysis, [e for e in events if e.name != left]
            )
            for left in analysis.refit
        }
        rows = {
            e.name: {"catalog": e.catalog, "p_astro": e.p_astro, "p_astro_bound": e.p_astro_bound}
            for e in events
        }
        settings = fit.settings | self.dump(self.config, "classes", "samples")
        settings |= {"rows": rows, "refits": {left: refit.name for left, refit in refits.items()}}
        inputs = [self.stamps[kind, other] for kind, names in fit.needs.items() for other in names]
        return self.add("update", name, settings, [*inputs, self.cosmology, fit, *refits.values()])

    def _add_fit(self, name: str, analysis: AnalysisSettings, events: list[Event]) -> Stamp:
        elsewhere = {"catalogs": True, "exclude": True, "refit": True, "sampler": {"ranks"}}
        settings = self.dump(self.config, "seed", "max_redshift") | {
            "analysis": self.dump(analysis, exclude=elsewhere),
            "p_astro": {e.name: e.p_astro if analysis.marginal_events else 1.0 for e in events},
        }
        needs = [self.stamps["reweight", layout.slug(event.name)] for event in events]
        self.plan.ranks[name] = analysis.sampler.ranks, analysis.sampler.queue
        return self.add(
            "sample", name, settings, [*needs, self.stamps["selection", analysis.selection]]
        )

    def write(self, folder: Path) -> Plan:
        self.plan.surroundings = {
            "files": self.files.places,
            "mirror": self.config.mirror and str(self.config.mirror),
            "checkpoint_seconds": self.config.checkpoint_seconds,
        }
        for stamp in self.stamps.values():
            stamp.write(folder)
        self.files.save()
        write_text(folder / layout.PLAN, json.dumps(asdict(self.plan)))
        return self.plan
