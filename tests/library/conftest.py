"""A small mock project, and the same analysis made in memory."""

import subprocess
import sys
from pathlib import Path

import h5py
import pandas as pd
import pytest
import yaml

import gwcensus
from gwcensus.validation.project import simulate

SETTINGS = {
    "reference": "flat",
    "thresholds_match": True,
    "population": {"mass": "truncated_power_law", "spin": "none"},
    "priors": {"alpha": {"uniform": [-2, 6]}, "mmin": 5, "mmax": 87, "lamb": 0},
}
P_ASTRO = {"GW1": 1, "GW2": 1, "GW3": 1, "GW4": 0.9, "GW5": 0.7, "GW6": 0.4}


def read(path):
    with h5py.File(path) as file:
        return {name: column[()] for name, column in file.items()} | dict(file.attrs)


@pytest.fixture(scope="session")
def mock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library") / "my-run"
    simulate(folder, signals=7, noise=0, exact=True, samples=500, injections=8000)
    return folder


@pytest.fixture(scope="session")
def events(mock):
    return {f"GW{i}": pd.DataFrame(read(mock / f"data/mock{i}.h5")) for i in range(1, 7)}


@pytest.fixture(scope="session")
def found(mock):
    return read(mock / "data/injections.h5")


@pytest.fixture(scope="session")
def make(events, found):
    """Makes the usual analysis, with any arguments changed."""
    usual = {"events": events, "selection": found, "p_astro": P_ASTRO} | SETTINGS
    return lambda **changes: gwcensus.Analysis(**usual | changes)


@pytest.fixture(scope="session")
def analysis(make):
    return make()


@pytest.fixture(scope="session")
def result(analysis):
    return analysis.fit(seed=1, progress=False)


@pytest.fixture(scope="session")
def project(mock):
    """The workflow's run of the usual analysis, under the name that the examples use."""
    rows = [f"{name},mock,{p},../data/mock{name[2]}.h5" for name, p in P_ASTRO.items()]
    (mock / "config/events.csv").write_text("\n".join(["name,catalog,p_astro,source", *rows]))
    config = {
        "events": "events.csv",
        "selections": {"mock": {"injections": "../data/injections.h5"}},
        "analyses": {"gwtc1_ias": {"selection": "mock"} | SETTINGS},
    }
    (mock / "config/config.yaml").write_text(yaml.safe_dump(config))
    command = [Path(sys.executable).with_name("gwcensus"), "run", "-d", mock, "--cores", "1"]
    subprocess.run([*command, "results/gwtc1_ias/summary.json"], check=True)
    return mock
