"""Two searches over a simulated and a read selection, from the plan to a reproduction."""

import json

import h5py
import numpy as np
import pytest
from workflow.miniature import BIN, Project, call, write_event

import gwcensus
from gwcensus import InputError
from gwcensus.validation.project import simulate

OWN = "def steady(redshift):\n    return 1 + 0 * redshift\n"
CELLS = [
    {"search": "LVK", "gps": 1.13e9},
    {"search": "LVK", "gps": 1.18e9},
    {"search": "IAS", "gps": 1.240e9, "p_astro_ogc": 0.8, "far": 0.1},
    {"search": "IAS", "gps": 1.241e9, "far": 0.6},
]


@pytest.fixture(scope="module")
def two(tmp_path_factory, common):
    """`both` spans O1-O2 and O3a. `first` has O3a's events alone, above a threshold."""
    folder = tmp_path_factory.mktemp("searches")
    simulate(folder / "mock", signals=2, noise=0, exact=True, samples=10, injections=4000)
    project = Project.create(folder / "run")
    path = (folder / "mock/data/injections.h5").rename(project.folder / "config/o3a.h5")
    with h5py.File(path, "a") as file:
        file["far_ias"] = np.geomspace(1e-4, 2, 4000)
    with project.rows() as rows:
        for row, cells in zip(rows, CELLS, strict=True):
            row |= cells
    with project.config() as config:
        config["selections"]["read"] = {"injections": {"file": "o3a.h5", "runs": ["O3a"]}}
        config["searches"] = {"LVK": {}, "IAS": {"reference": "log_flat"}, "OGC": {"rate": 2}}
        (project.folder / "config/own.py").write_text(OWN)
        models = {"mass": "truncated_power_law", "spin": "none", "redshift": "own.py:steady"}
        values = {"alpha": 2, "beta": 0, "mmin": 5, "mmax": 60}
        config["searches"]["OGC"]["reference"] = {"population": models, "parameters": values}
        both, first = config["analyses"].values()
        both["selection"] = ["simulated", "read"]
        first |= {"selection": "read", "snr_threshold": None, "thresholds_match": False}
        first |= {"catalogs": ["B"], "marginal_events": True, "far_threshold": 0.5}
        first["search_order"] = ["OGC"]
    with pytest.MonkeyPatch.context() as patch:  # as `environment` does for each test
        patch.setenv("GWCENSUS_CACHE", str(common / "cache"))
        project.run("--cores", "1")
    return project


@pytest.fixture
def copy(two, tmp_path):
    call("cp", "-r", two.folder, tmp_path / "copy")
    return Project(tmp_path / "copy")


def test_the_library_gives_the_workflow_likelihood_and_the_parts_of_vt_add(two):
    config = json.loads(two.config_file.read_text())
    settings, point = config["analyses"]["both"], {"alpha": 2, "beta": 1}
    read = {"file": two.folder / "config/o3a.h5", "runs": ["O3a"]}
    table, simulated = two.folder / "config/events.csv", config["selections"]["simulated"]

    searches = {name: config["searches"][name] for name in ("LVK", "IAS")}

    def made(**changes):
        return gwcensus.Analysis(table, searches=searches, **settings | changes)

    found = gwcensus.Analysis.load(two.folder, "both").evaluate(point)
    assert made(selection=[simulated, read]).evaluate(point) == found
    early = made(selection=simulated, catalogs=["A"]).evaluate(point)
    late = made(selection=[read], snr_threshold=None, catalogs=["B"]).evaluate(point)
    assert found.vt == pytest.approx(early.vt + late.vt, rel=1e-5)


def test_results_say_what_each_search_assumed(two):
    both, first = (gwcensus.Result.load(two.folder, name) for name in ("both", "first"))
    assert {k: v["reference"] for k, v in both.about["searches"].items()} == {
        "IAS": "log_flat",
        "LVK": "flat",
    }
    assert first.p_astro["p_astro_published"].to_dict() == {"GW3": 0.8}
    page = (two.folder / "results/report.html").read_text()
    for words in ("redshift: steady", "at the given rate of 2 ", "FAR below 0.5 per year"):
        assert words in page
    assert "simulated + read" in page


def test_a_search_reruns_only_the_analyses_that_use_it(copy):
    report = {"draw_figures/all", "write_report/all"}
    with copy.config() as config:
        config["searches"]["unused"] = {"reference": "ias_o1o2"}
    assert copy.stale() == set()
    with copy.config() as config:
        config["searches"]["IAS"]["reference"] = "flat"
    assert copy.stale() == {"sample_population/both", "update_events/both"} | report


def test_selections_of_one_time_are_refused(copy):
    with copy.config() as config:
        config["selections"]["read"]["injections"]["runs"] = ["O2", "O3a"]
    with pytest.raises(InputError, match="the selections simulated and read both cover O2"):
        copy.plan()


def test_a_scored_candidate_takes_the_reference_of_its_search(copy):
    write_event(path := copy.folder / "config/data/new.h5", 30)
    scored = {s: gwcensus.score(copy.folder, "both", path, 0.6, search=s) for s in ("ias", "LVK")}
    with pytest.raises(InputError, match="no event of a search 'OGC'"):
        gwcensus.score(copy.folder, "both", path, 0.6, search="OGC")

    # The same sum over the posterior, with the likelihood of a table that holds the candidate.
    samples = gwcensus.Result.load(copy.folder, "both").samples
    with copy.rows() as rows:
        rows.append(rows[3] | {"name": "new", "p_astro": 0.6, "source": path, "gps": 1.242e9})
    copy.run("--cores", "1", "inputs")
    likelihood = gwcensus.Analysis.load(copy.folder, "both").likelihood
    terms = likelihood.terms(samples[["alpha", "beta"]].values)
    weights = np.exp(terms.log_likelihood - samples["log_likelihood"])
    expected = np.average(terms.real[:, -1], weights=weights)
    assert scored["ias"].p_astro == pytest.approx(expected, abs=1e-3)
    assert abs(scored["LVK"].p_astro - expected) > 0.01


def test_an_archive_keeps_the_searches(two, tmp_path):
    call(BIN / "gwcensus", "archive", "-d", two.folder, "-o", tmp_path / "run.zip")
    command = [BIN / "gwcensus", "reproduce", tmp_path / "run.zip", "-d", tmp_path / "again", "-c1"]
    assert "has model code of its own" in call(*command, fails=True)
    call(*command, "--run-models")
    for name in ("both", "first"):
        assert Project(tmp_path / "again").posterior(name) == two.posterior(name)
