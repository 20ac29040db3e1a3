"""What goes into the archive of a finished run."""

import csv
import hashlib
import io
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from gwcensus.catalog.event import COLUMNS, Event
from gwcensus.errors import InputError
from gwcensus.pipeline import layout, takeover
from gwcensus.pipeline.archive import format as form
from gwcensus.pipeline.job import Job, file_key, planned, with_files
from gwcensus.pipeline.plan import Plan
from gwcensus.results.format import by_credit, notice, read_summary, to_json

Members = dict[str, Path | str]

README = """\
# A gwcensus run

Population inference for {events} gravitational-wave events, made with gwcensus {version}.
Open `results/report.html` for the findings. {notice}

| Path | Content |
|---|---|
| `results/` | Posteriors, tables and figures of: {analyses} |
| `config.yaml`, `events.csv` | Every setting and event. Data files are named, not included |
| `inputs/` | The reweighted event samples and found injections that the analyses read |
| `models/` | The author's own population models, if any |
| `archive.json` | Format version, seeds, software, machines, data credits and checksums |
| `{lock}` | The environment that this gwcensus pins; `archive.json` has the versions that ran |
| `SHA256SUMS` | Checksums, for `sha256sum -c SHA256SUMS` |

To repeat the analyses from `inputs/`, with no network, and compare:

    gwcensus reproduce THIS-FILE -d NEW-FOLDER{flag}

## Data credits

{credits}
"""


def write_archive(folder: Path, path: Path) -> None:
    """Pack a folder's last run, as that run was configured."""
    analyses = planned(folder, "update")
    with takeover.lock(folder):
        members = _members(folder, analyses)
        try:
            form.pack(path, members)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another place.") from None


def _members(folder: Path, analyses: list[str]) -> Members:
    plan = Plan.load(folder)
    jobs = {
        kind: [Job.load(folder, kind, name) for name in planned(folder, kind)]
        for kind in (*form.INPUTS, "sample", *layout.RESULTS)
    }
    jobs["calibration"] = [job for job in jobs["calibration"] if job.is_current]
    if unfinished := [job for each in jobs.values() for job in each if not job.is_current]:
        raise InputError(
            f"{unfinished[0].output} is out of date, or a file that goes with it is missing; "
            "finish the run before packing it."
        )
    if not plan.project:
        raise InputError(f"{folder} holds a reproduction; share the archive that it came from.")

    members = _outputs(folder, jobs)
    files = _UserFiles(jobs["report"][0], members)
    config = {"events": form.EVENTS} | with_files(plan.project["config"], files.add)
    abouts = [read_summary(folder, name)["about"] for name in analyses]
    events = {name: info for about in abouts for name, info in about["events"].items()}
    lock = layout.CONDA_ENVIRONMENT if plan.surroundings["conda"] else layout.LOCK
    record = {
        "format_version": form.FORMAT_VERSION,
        "gwcensus": version("gwcensus"),
        "seed": config["seed"],
        "event_seeds": {
            job.settings["event"]["name"]: job.settings["seed"] for job in jobs["reweight"]
        },
        "jobs": describe_jobs(folder),
        "credits": {name: info.get("credit") for name, info in events.items()},
        "files_not_included": files.left_out,
    }
    return members | {
        form.RECORD: to_json(record),
        form.CONFIG: yaml.safe_dump(config, sort_keys=False),
        form.EVENTS: _table([Event(**row) for row in plan.project["events"]], events),
        lock.name: lock,
        "README.md": README.format(
            events=len(events),
            version=record["gwcensus"],
            notice=notice(config["samples"]),
            analyses=", ".join(analyses),
            lock=lock.name,
            flag=" --run-models" * any(name.startswith("models/") for name in members),
            credits="\n".join(
                f"- {by} ({', '.join(names)})" for by, names in by_credit(events).items()
            ),
        ),
    }


def describe_jobs(folder: Path) -> dict[str, Any]:
    """The software and machine of each job that a reproduction repeats."""
    jobs = (Job.load(folder, k, name) for k in ("sample", "update") for name in planned(folder, k))
    return {
        f"{job.stamp.kind}/{job.stamp.name}": job.stamp.code | {"machine": job.receipt.machine}
        for job in jobs
    }


def _outputs(folder: Path, jobs: dict[str, list[Job]]) -> Members:
    members: Members = {
        pattern.format(name=job.stamp.name): job.output
        for kind, pattern in form.INPUTS.items()
        for job in jobs[kind]
    }
    tops = (top for kind in layout.RESULTS for job in jobs[kind] for top in job.results)
    for path in (path for top in tops for path in (top, *top.rglob("*"))):
        if path.is_file() and not path.name.startswith("."):
            members[path.relative_to(folder).as_posix()] = path
    return members


class _UserFiles:
    """Names the user's files without their folders. Models are packed, and data is not."""

    def __init__(self, job: Job, members: Members) -> None:
        self.job, self.members = job, members
        self.left_out: dict[str, str] = {}
        """By checksum, a file's name."""

    def add(self, file: dict[str, Any]) -> str:
        if not file["name"].endswith(".py"):
            self.left_out[file["sha256"]] = file["name"]
            return str(file["name"])
        model = self.job.locate(file)
        home = f"models/{hashlib.sha256(file_key(file).encode()).hexdigest()[:8]}"
        for name in (model.name, *file.get("uses", ())):
            path = model.parent / name
            private = (str(each).encode() + b"/" for each in (Path.home(), model.parent.resolve()))
            if name.startswith("..") or any(text in path.read_bytes() for text in private):
                raise InputError(
                    f"{path} would tie the archive to this machine. Keep what {model.name} uses "
                    "beside it, name it relative to `__file__`, and run again."
                )
            self.members[f"{home}/{name}"] = path
        return f"{home}/{model.name}"


def _table(events: list[Event], infos: dict[str, Any]) -> str:
    """The event table without the user's notes, folders, passwords and access tokens."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for event in events:
        row = vars(event) | {"source": event.file_name, "sha256": infos[event.name]["sha256"]}
        if event.is_remote:
            url = urlsplit(event.source)
            row["source"] = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        writer.writerow(row | ({"p_astro": ">0.99"} if event.p_astro_bound else {}))
    return text.getvalue()
