import json
import os
import shutil
import stat
import zipfile
from pathlib import Path

import h5py
import pytest
from workflow.miniature import BIN, Project, call

from gwcensus.errors import InputError
from gwcensus.pipeline.archive import format as archive_format
from gwcensus.pipeline.archive.contents import write_archive
from gwcensus.pipeline.archive.reproduce import set_up
from gwcensus.pipeline.archive.verdict import verdict
from gwcensus.result import Result
from gwcensus.results.diff import Difference, describe

VERSION_1 = Path(__file__).with_name("archive-v1.zip")
"""The miniature project's analysis `both`, without its figures and larger arrays."""
QUICKLY = "--cores", "1", "--until", "update_events"


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def test_an_archive_holds_nothing_private_and_reproduces_exactly(project, finished, tmp_path):
    archive, again = tmp_path / "run.zip", tmp_path / "again"
    call(BIN / "gwcensus", "archive", "-d", project.folder, "-o", archive)
    shutil.rmtree(project.folder)
    packed = members(archive)
    assert packed.keys() >= {
        *("README.md", "SHA256SUMS", "archive.json", "config.yaml", "events.csv"),
        *("requirements.lock", "inputs/events/GW1.h5", "inputs/selections/simulated.h5"),
        *("results/report.html", *finished.results()),
    }
    assert {Path(n).name for n in packed if n.startswith("models/")} == {
        "own.py",
        "miniature_helper.py",
    }
    for private in (finished.folder, project.folder, BIN, f"{Path.home()}/", "reader:secret"):
        assert not [name for name, content in packed.items() if os.fsencode(private) in content]
    assert b"private" not in packed["events.csv"]

    with pytest.raises(InputError, match=r"own\.py.*--run-models"):
        set_up(archive, again, run_models=False)
    assert not list(again.iterdir())
    output = call(BIN / "gwcensus", "reproduce", archive, "-d", again, "--run-models", *QUICKLY)
    assert "Compared exactly" in output and output.count("identical numbers") == 2
    assert {log.parent.name for log in again.glob("logs/*_*/*")} == {
        "sample_population",
        "update_events",
    }
    assert Project(again).posterior("both") == finished.posterior("both")

    # A small difference fails the exact comparison, and only a large one the statistical.
    record = json.loads(packed["archive.json"])
    elsewhere = {"jobs": {name: job | {"machine": "M"} for name, job in record["jobs"].items()}}
    for shift, agrees in ((1e-9, True), (3, False)):
        with h5py.File(again / "archive/results/both/posterior.h5", "r+") as file:
            file["posterior/hyperparameter_samples"][:, 0] += shift
        assert not verdict(again, record)[0]
        reproduced, lines = verdict(again, elsewhere)
        assert reproduced == agrees
        assert lines[0].startswith("Compared statistically") and "machine was M" in lines[1]


def test_format_version_1_still_reproduces(tmp_path):
    output = call(BIN / "gwcensus", "reproduce", VERSION_1, "-d", tmp_path, *QUICKLY)
    assert "Compared statistically" in output
    assert "both: identical numbers" in output or "both: agrees within" in output
    assert "machine was absent" not in output
    stamp = json.loads((tmp_path / "work/stamps/sample_population/both.json").read_bytes())
    assert "free_counts" not in members(VERSION_1)["config.yaml"].decode()
    assert stamp["settings"]["analysis"]["free_counts"] == "none"


def test_only_an_archive_is_overwritten(project, tmp_path):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as file:
        file.writestr("README.md", "mine")
    for path in (project.folder / "config/events.csv", tmp_path / "photos.zip"):
        before = path.read_bytes()
        with pytest.raises(InputError, match="is not a gwcensus archive"):
            write_archive(project.folder, path)
        assert path.read_bytes() == before
    write_archive(project.folder, shutil.copy(VERSION_1, tmp_path / "old.zip"))
    assert "results/first/summary.json" in members(tmp_path / "old.zip")


@pytest.mark.parametrize(
    "lost", ["work/receipts/update_events/both.json", "results/both/events/GW1.h5"]
)
def test_an_unfinished_run_is_not_packed(project, tmp_path, lost):
    (project.folder / lost).unlink()
    with pytest.raises(InputError, match=r"results/both/.* (has not been made|is missing)"):
        write_archive(project.folder, tmp_path / "run.zip")
    assert not (tmp_path / "run.zip").exists()


def rezipped(**changes):
    """Change members, or with None remove them, and leave the manifest as it is."""

    def write(path):
        with zipfile.ZipFile(path, "w") as file:
            for name, content in (members(VERSION_1) | changes).items():
                if content is not None:
                    file.writestr(name, content)

    return write


def repacked(name, old, new):
    """Edit a member, with a manifest to match."""

    def write(path):
        with zipfile.ZipFile(VERSION_1) as file:
            file.extractall(folder := path.with_suffix(""))
            files = {each: folder / each for each in file.namelist() if each != "SHA256SUMS"}
        archive_format.pack(path, files | {name: files[name].read_text().replace(old, new)})

    return write


def with_link(path):
    link = zipfile.ZipInfo("results/link")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(shutil.copy(VERSION_1, path), "a") as file:
        file.writestr(link, "..")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "there is no file"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-100]), "is damaged"),
        (rezipped(**{"config.yaml": "seed: 2"}), "'config.yaml' does not match"),
        (rezipped(**{"events.csv": None}), "'events.csv' is missing"),
        (rezipped(extra="text"), "'extra' does not match"),
        (rezipped(**{"../../escaped": "text"}), "points outside"),
        (rezipped(**{"/escaped": "text"}), "points outside"),
        (with_link, "is a link"),
        (repacked("events.csv", "GW1,", "../GW1,"), "points outside"),
        (repacked("config.yaml", "truncated_power_law", "../../m.py:f"), "outside itself"),
        (repacked("archive.json", '"format_version": 1', '"format_version": 99'), "upgrade"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, write, message):
    write(archive := tmp_path / "bad.zip")
    with pytest.raises(InputError, match=message):
        set_up(archive, tmp_path / "again", run_models=True)
    assert not list(tmp_path.glob("again/*")) and not (tmp_path / "escaped").exists()


def test_reproducing_needs_an_empty_folder_or_its_own(tmp_path):
    assert set_up(VERSION_1, tmp_path / "a", False) == set_up(VERSION_1, tmp_path / "a", False)
    with pytest.raises(InputError, match="is not empty"):
        set_up(VERSION_1, tmp_path, False)


def test_a_reproduction_is_not_mistaken_for_a_new_project(tmp_path):
    assert "Compared" not in call(BIN / "gwcensus", "reproduce", VERSION_1, "-d", tmp_path, "-n")
    assert "holds a reproduction" in Project(tmp_path).run("-n", fails=True)


def test_diff_names_events_and_measures_shifts(finished):
    first, both = (Result.load(finished.folder, name) for name in ("first", "both"))
    lines = list(describe(first.folder, both.folder))
    assert lines[0] == "first -> both" and "  events added: GW 4$, GW3" in lines

    old, new = first.samples["alpha"], both.samples["alpha"]
    shift = (new.median() - old.median()) / ((old.std() ** 2 + new.std() ** 2) / 2) ** 0.5
    assert Difference(first, both).parameters.at["alpha", "shift"] == pytest.approx(shift)
    assert any(line.startswith("  alpha") and line.endswith(f"{shift:+.2f} sd") for line in lines)
    assert list(describe(both.folder, both.folder)) == ["both", "  identical numbers"]
    with pytest.raises(InputError, match="holds no results"):
        list(describe(both.folder, finished.folder / "work"))
