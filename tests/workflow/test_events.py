"""Events are prepared in batches, and downloads are needed only once."""

import shutil
from collections import Counter

import h5py
import numpy as np
import pytest
from workflow.conftest import serving
from workflow.miniature import Project, write_event

from gwcensus.catalog.event import Event
from gwcensus.pipeline.archive.contents import write_archive
from gwcensus.pipeline.batches import divide

BATCHES = "--cores", "1", "--until", "prepare_events"


def prepared(project):
    """The names of the events that the logs of the last batches to run mention."""
    logs = list(project.folder.glob("logs/prepare_events/*"))
    names = {line for log in logs for line in log.read_text().splitlines()}
    shutil.rmtree(project.folder / "logs/prepare_events")
    return names


def test_only_the_events_that_changed_are_prepared_again(project):
    assert prepared(project) == {"GW1", "GW2", "GW3", "GW 4$"}
    write_event(project.folder / "config/data/14.h5", 14, seed=1)
    write_event(project.folder / "config/data/new.h5", 20)
    with project.rows() as rows:
        rows[2] = {"name": "GW0", "catalog": "B", "p_astro": 1, "source": "data/new.h5"}
    project.run("inputs")
    assert prepared(project) == {"GW0", "GW2"}

    (project.folder / "work/events/GW1.bin").write_bytes(b"rot")
    project.run("inputs")
    assert prepared(project) == {"GW1"}
    project.run("inputs", "--forcerun", "work/batches/a.0.json")
    assert prepared(project) == {"GW1", "GW2"}


def test_one_run_names_every_bad_file_and_keeps_the_good_ones(project):
    prepared(project)
    with project.rows() as rows:
        for name in ("bad", "good", "worse"):
            write_event(path := project.folder / f"config/data/{name}.h5", 20, seed=len(name))
            if name != "good":
                path.write_bytes(path.read_bytes()[: 1000 * len(name)])
            rows.append({"name": name, "catalog": "B", "p_astro": 1, "source": f"data/{name}.h5"})
    output = project.run("inputs", fails=True)
    assert "bad (bad.h5): it is truncated" in output and "worse (worse.h5): it is trunc" in output
    assert "good" not in output and "good" in prepared(project)
    with project.rows() as rows:
        rows[:] = [row for row in rows if row["name"] not in ("bad", "worse")]
    project.run("inputs")
    assert prepared(project) == set()


def test_batches_are_few_even_and_stable():
    events = [Event(f"GW{i}", "O4") for i in range(5000)]
    batches = divide(events, downloaded=False)
    sizes = list(map(len, batches.values()))
    assert len(sizes) == 9 and sum(sizes) == 5000 and max(sizes) < 1.2 * min(sizes)
    fewer = divide(events[:0:-1], downloaded=False)
    assert Counter(fewer[name] == batches[name] for name in batches) == {True: 8, False: 1}


def write_release(path, mass_1):
    """An event's file with 2 MB of things that no analysis reads."""
    rng = np.random.default_rng(mass_1)
    with h5py.File(path, "w") as file:
        file["mass_1_det"] = rng.normal(mass_1, 2, 400)
        file["mass_ratio"] = rng.uniform(0.6, 1, 400)
        file["luminosity_distance"] = rng.uniform(300, 900, 400)
        file["skymap"] = rng.random(250_000)


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A project whose four events are to be downloaded into an empty cache, and the requests."""
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "cache"))
    project, requests = Project.create(tmp_path / "project"), []
    shutil.rmtree(project.folder / "config/data")
    (tmp_path / "served").mkdir()
    with serving(tmp_path / "served", requests) as host:
        with project.rows() as rows:
            for i, row in enumerate(rows):
                write_release(tmp_path / f"served/{i}.h5", 20 + i)
                row["source"] = f"http://{host}/{i}.h5"
                row |= {"mass_prior": "detector_flat", "distance_prior": "euclidean"}
        yield project, requests


def megabytes(*folders):
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*")) / 1e6


def test_a_download_is_announced_and_needed_only_once(released, tmp_path):
    project, requests = released
    with project.rows() as rows:
        rows[0]["size"] = 10**9
    assert "4 sample files, 1.0 GB and 3 of unknown size" in project.run("-n")
    assert not requests
    with project.rows() as rows:
        rows[0]["size"] = 3_000_000
    output = project.run(*BATCHES)
    assert output.index("To download: 4 sample files, 9.0 MB") < output.index("Prepare events")
    assert Counter(method for method, _ in requests) == {"HEAD": 3, "GET": 4}
    assert megabytes(tmp_path / "cache", project.folder) < 1
    first = (project.folder / "work/events/GW1.bin").read_bytes()

    requests.clear()
    shutil.rmtree(project.folder / "work")  # the cache suffices
    assert "download" not in project.run(*BATCHES)
    assert (project.folder / "work/events/GW1.bin").read_bytes() == first
    shutil.rmtree(tmp_path / "cache")  # and so does the project
    assert "download" not in project.run(*BATCHES, "--config", "seed=2", "cosmology=Planck18")
    assert (project.folder / "work/events/GW1.bin").read_bytes() != first
    assert not requests

    prepared(project)
    write_release(tmp_path / "served/new.h5", 30)
    with project.rows() as rows:
        rows.append(
            rows[1] | {"name": "GW5", "source": rows[1]["source"].replace("1.h5", "new.h5")}
        )
    output = project.run(*BATCHES, "--config", "seed=2", "cosmology=Planck18")
    assert "To download: 1 sample file, 2.0 MB" in output
    assert requests == [("HEAD", "/new.h5"), ("GET", "/new.h5")] and prepared(project) == {"GW5"}


def test_downloads_can_be_kept(released, tmp_path):
    project, _ = released
    assert "are kept in" in project.run(*BATCHES, "--config", "keep_downloads=true")
    [kept] = tmp_path.glob("cache/downloads/*/0.h5")
    assert kept.read_bytes() == (tmp_path / "served/0.h5").read_bytes()
    assert project.dry_run(*BATCHES) == set()


def test_an_archive_needs_no_download(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "empty"))
    shutil.rmtree(project.folder / "work/extracts")
    write_archive(project.folder, tmp_path / "run.zip")
    shutil.unpack_archive(tmp_path / "run.zip", tmp_path / "run")
    [copy] = tmp_path.glob("run/inputs/events/GW_4*.h5")
    with h5py.File(copy) as file:
        assert np.median(file["mass_1"]) == pytest.approx(42, rel=0.05)
