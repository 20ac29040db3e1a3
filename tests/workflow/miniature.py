"""A miniature project of made-up events, and ways to run it."""

import csv
import hashlib
import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import psutil
import yaml

from gwcensus.config.project import load_config
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.plan import OUTPUTS, draft_plan

BIN = Path(sys.executable).parent
EVENTS = [
    ("GW1", "A", 1, 35),
    ("GW2", "A", 0.9, 14),
    ("GW3", "B", 0.6, 25),
    ("GW 4$", "B", 0.4, 42),
]

MODEL = """\
from miniature_helper import SLOPE


def growing(redshift, kappa):
    return (1 + SLOPE * redshift) ** kappa
"""


def write_event(path, mass_1, seed=0):
    rng, count = np.random.default_rng([seed, mass_1]), 400
    with h5py.File(path, "w") as file:
        file["mass_1"] = mass_1 * np.exp(0.1 * rng.standard_normal(count))
        file["mass_ratio"] = rng.uniform(0.6, 1, count)
        file["redshift"] = rng.uniform(0.05, 0.2, count)
        file["prior"] = np.ones(count)
    return hashlib.sha256(path.read_bytes()).hexdigest()


def settings():
    """`both` weighs all four events by their p_astro; `first` takes catalog A's two as real."""
    both = {
        "selection": "simulated",
        "snr_threshold": 9,
        "thresholds_match": True,
        "reference": "flat",
        "population": {"mass": "truncated_power_law", "spin": "none"},
        "priors": {
            "alpha": {"uniform": [-1, 4]},
            "beta": {"uniform": [0, 4]},
            "mmin": 6,
            "mmax": 55,
            "lamb": 0,
        },
        "sampler": {"effective_samples": 500},
        "max_refits": 0,
    }
    first = both | {"catalogs": ["A"], "marginal_events": False}
    simulate = {"draws": 30_000, "shards": 2, "mass_range": [3, 100]}
    return {
        "events": "events.csv",
        "checkpoint_seconds": 0,
        "selections": {"simulated": {"simulate": simulate}},
        "analyses": {"both": both, "first": first},
    }


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(cls, folder, served=None, address=None):
        """With a server's folder and address, the last event has to be downloaded."""
        project, data = cls(folder), folder / "config/data"
        data.mkdir(parents=True)
        rows = []
        for name, catalog, p_astro, mass_1 in EVENTS:
            row = {"name": name, "catalog": catalog, "p_astro": p_astro, "note": "private"}
            if served and name == "GW 4$":
                digest = write_event(served / "remote.h5", mass_1)
                rows.append(row | {"source": f"{address}/remote.h5", "sha256": digest})
            else:
                write_event(data / f"{mass_1}.h5", mass_1)
                rows.append(row | {"source": f"data/{mass_1}.h5", "sha256": ""})
        project.write_rows(rows)
        project.config_file.write_text(json.dumps(settings()))
        return project

    @property
    def config_file(self):
        return self.folder / "config/config.yaml"

    @contextmanager
    def config(self):
        config = yaml.safe_load(self.config_file.read_text())
        yield config
        self.config_file.write_text(json.dumps(config))

    def write_rows(self, rows):
        columns = list({column: None for row in rows for column in row})
        with (self.folder / "config/events.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(rows)

    @contextmanager
    def rows(self):
        rows = list(csv.DictReader((self.folder / "config/events.csv").read_text().splitlines()))
        yield rows
        self.write_rows(rows)

    def use_own_model(self):
        """Give `first` a model file that imports another."""
        (self.folder / "config/own.py").write_text(MODEL)
        (self.folder / "config/miniature_helper.py").write_text("SLOPE = 1\n")
        with self.config() as config:
            first = config["analyses"]["first"]
            first["population"]["redshift"] = "own.py:growing"
            first["priors"]["kappa"] = first["priors"].pop("lamb") + 1

    def plan(self):
        return draft_plan(load_config(self.config_file, {}, self.folder), self.folder)

    def stale(self):
        """The jobs of the default target that are not current, as `kind/name`."""
        return {
            f"{kind}/{name}"
            for (kind, name), stamp in self.plan().stamps.items()
            if kind in KINDS and not Job(self.folder, stamp).is_current
        }

    def command(self, *arguments):
        return [BIN / "gwcensus", "run", "-d", self.folder, *arguments]

    def run(self, *arguments, fails=False):
        return call(*self.command(*arguments), fails=fails)

    def dry_run(self, *arguments):
        return dry_jobs(self.run("-n", *arguments))

    def results(self):
        """Every analysis's files, by name."""
        folders = (path.parent for path in self.folder.glob("results/*/summary.json"))
        files = (path for folder in folders for path in folder.rglob("[!.]*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in files}

    def posterior(self, name):
        with np.load(self.folder / f"work/posteriors/{name}.npz") as file:
            return {key: file[key].tolist() for key in file}

    def log(self, job):
        return (self.folder / f"logs/{job}.log").read_text()


KINDS = OUTPUTS.keys() - {"fetch_injections", "analyse_mocks", "score_calibration"}


def dry_jobs(output):
    """The jobs that a dry run lists, as `kind/name`."""
    return set(re.findall(r"log: .*logs/(\S+)\.log", output))


def call(*command, fails=False, **options):
    """A command's output, once it has ended as expected."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900, **options
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


def wait_for(condition):
    for _ in range(12_000):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def signal_all(processes, signal):
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.send_signal(signal)
