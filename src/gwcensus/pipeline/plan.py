"""From a configuration to the stamps of all its jobs."""

import json
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from gwcensus.catalog.event import Event
from gwcensus.catalog.table import read_events
from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.base import Settings
from gwcensus.config.project import Config
from gwcensus.config.selection import Selection
from gwcensus.errors import InputError
from gwcensus.files import write_text
from gwcensus.pipeline import layout
from gwcensus.pipeline.checks import collecting, find_problems, members
from gwcensus.pipeline.checksums import Checksums
from gwcensus.pipeline.job import Stamp
from gwcensus.pipeline.versions import code_versions, model_libraries, source_digest
from gwcensus.seeds import derive_seed

Key = tuple[str, str]
"""A job's kind and name."""


@dataclass
class Plan:
    """The graph of jobs. Jobs on a cluster read it, since they must not plan again."""

    needs: dict[str, dict[str, dict[str, list[str]]]] = field(default_factory=dict)
    """By kind and name of a job, the names of those that it needs, by kind."""
    ranks: dict[str, int] = field(default_factory=dict)
    """For each sampling job, the MPI ranks that it gets if there are cores enough."""
    costs: dict[str, int] = field(default_factory=dict)
    """For each sampling job whose `ranks` were not set, live points times events."""
    surroundings: dict[str, Any] = field(default_factory=dict)
    project: dict[str, Any] = field(default_factory=dict)
    """The `config` after any overrides, and the `events` in use: what an archive records."""
    stamps: dict[Key, Stamp] = field(default_factory=dict)
    """Each comes after those that it needs. They have files of their own, which `load` leaves."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / layout.PLAN).read_bytes()))

    def needed_by(self, kind: str, name: str) -> set[Key]:
        return {(k, n) for k, names in self.needs[kind][name].items() for n in names}

    def with_earlier(self, jobs: set[Key]) -> set[Key]:
        """These jobs, and all that they rest on."""
        found = set(jobs)
        for key in reversed(self.stamps):
            if key in found:
                found |= self.needed_by(*key)
        return found

    def with_later(self, jobs: set[Key]) -> set[Key]:
        """These jobs, and all that rest on them."""
        found = set(jobs)
        for key in self.stamps:
            if found & self.needed_by(*key):
                found.add(key)
        return found

    def write(self, folder: Path) -> None:
        for stamp in self.stamps.values():
            stamp.write(folder)
        write_text(folder / layout.PLAN, json.dumps(vars(self) | {"stamps": {}}))


def draft_plan(config: Config, folder: Path, conda: bool = False) -> Plan:
    """Check everything, and plan every job. A run in progress in the folder is not disturbed."""
    problems: list[str] = []
    events = None
    with collecting(problems):
        events = read_events(config.events)
    problems += find_problems(config, events)
    planner = Planner(config, folder, conda)
    planner.add("cosmology", "table", planner.dump(config, "cosmology"), [])
    for event in planner.used(events or []):
        with collecting(problems, f"{event.name}: "):
            planner.add_event(event)
    if problems or events is None:
        raise InputError(*problems)

    for name in planner.selections:
        planner.add_selection(name, config.selections[name])
    planner.add_results(events)
    planner.add_calibration()
    planner.record(events)
    return planner.finish()


class Planner:
    def __init__(self, config: Config, folder: Path, conda: bool) -> None:
        self.config, self.files, self.conda = config, Checksums(folder), conda
        self.plan = Plan()
        self.stamps = self.plan.stamps

    @property
    def cosmology(self) -> Stamp:
        return self.stamps["cosmology", "table"]

    @property
    def selections(self) -> list[str]:
        """Those that some analysis uses."""
        return sorted({analysis.selection for analysis in self.config.analyses.values()})

    def used(self, events: list[Event]) -> list[Event]:
        """Those that some analysis holds."""
        held = {e for analysis in self.config.analyses.values() for e in members(analysis, events)}
        return [event for event in events if event in held]

    def add(self, kind: str, name: str, settings: dict[str, Any], needs: list[Stamp]) -> Stamp:
        digests: dict[str, dict[str, str]] = {}
        for other in needs:
            digests.setdefault(other.kind, {})[other.name] = other.digest
        code = code_versions(kind, self.conda)
        if not self.conda:
            code = code | model_libraries(self.files.models(settings))
        return self._enter(Stamp(kind, name, settings, code, digests))

    def add_calibration(self) -> None:
        calibration = self.config.calibration
        shared = self.dump(self.config, "seed", "max_redshift")
        shared["calibration"] = self.dump(calibration, exclude={"catalogs", "batch"})
        ends = [*range(0, calibration.catalogs, calibration.batch), calibration.catalogs]
        batches = [
            self.add("mocks", f"{first:05}", shared | {"catalogs": [first, end]}, [])
            for first, end in pairwise(ends)
        ]
        self.add("calibration", "all", shared, batches)

    def adopt(self, kind: str, name: str, output: Path) -> None:
        """Plan a job whose output was made elsewhere."""
        self._enter(Stamp(kind, name, {"adopted": self.files.identify(output)}, {}, {}))

    def _enter(self, stamp: Stamp) -> Stamp:
        needs = {kind: list(names) for kind, names in stamp.needs.items()}
        self.plan.needs.setdefault(stamp.kind, {})[stamp.name] = needs
        self.stamps[stamp.kind, stamp.name] = stamp
        return stamp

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

    def add_results(self, events: list[Event]) -> None:
        """Every job that follows from the prepared events and selections."""
        analyses = self.config.analyses
        updates = [
            self._add_analysis(name, each, members(each, events)) for name, each in analyses.items()
        ]
        figures = self.add("figures", "all", {"analyses": list(analyses)}, updates)
        self.add("report", "all", figures.settings, [*updates, figures])

    def _add_analysis(self, name: str, analysis: AnalysisSettings, events: list[Event]) -> Stamp:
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
        walks = analysis.sampler.queue
        self.plan.ranks[name] = min(analysis.sampler.ranks or max(walks // 4, 1), walks)
        if not analysis.sampler.ranks:
            self.plan.costs[name] = analysis.sampler.nlive * len(events)
        return self.add(
            "sample", name, settings, [*needs, self.stamps["selection", analysis.selection]]
        )

    def record(self, events: list[Event]) -> None:
        unused = set(self.config.selections) - set(self.selections)
        left_out = {"events": True, "mirror": True, "selections": unused}
        self.plan.project = {
            "config": self.dump(self.config, exclude=left_out),
            "events": [asdict(event) for event in self.used(events)],
        }

    def finish(self) -> Plan:
        self.plan.surroundings = {
            "files": self.files.places,
            "mirror": self.config.mirror and str(self.config.mirror),
            "checkpoint_seconds": self.config.checkpoint_seconds,
            "conda": self.conda,
            "source": source_digest(),
        }
        self.files.save()
        return self.plan
