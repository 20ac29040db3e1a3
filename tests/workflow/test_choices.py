"""Which configuration a run takes, and which file of a mirror an event gets."""

import hashlib
import json

import pytest
from workflow.miniature import Project, settings, write_event

from gwcensus.errors import InputError
from gwcensus.sources.packs import read_pack


def test_config_yml_is_read(project):
    project.config_file.rename(project.config_file.with_suffix(".yml"))
    assert "Nothing to be done" in project.run("-n")
    project.config_file.write_text(json.dumps(settings()))
    assert "both config.yaml and config.yml" in project.run("-n", fails=True)


@pytest.mark.parametrize(
    "name",
    [
        "config.yaml",
        "config/Config.YAML",
        "config/config.yaml.txt",
        "config/config.json",
        "config/o3.yaml",
        "configs/config.yaml",
        "census.yml",
        "config/events.csv",
    ],
)
def test_the_paper_never_stands_in_for_a_misnamed_configuration(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings()))
    output = Project(tmp_path).run("-n", fails=True)
    assert str(path) in output and "--configfile" in output


def test_the_paper_never_replaces_a_run_of_another_configuration(project, tmp_path):
    (project.folder / "config").rename(tmp_path / "elsewhere")
    assert "--configfile" in project.run("inputs", fails=True)
    assert (project.folder / "results/report.html").exists()


def test_an_empty_folder_gets_the_paper_and_is_told_so(tmp_path):
    (tmp_path / "site.yaml").write_text("max-threads: 2")
    output = Project(tmp_path).run("-n", "work/cosmology/table.npz")
    assert "the paper's analyses" in output


@pytest.fixture
def namesakes(tmp_path, server):
    """Two events whose addresses end in samples.h5, and a mirror that holds the second's file."""
    project, checksums = Project.create(tmp_path / "project"), {}
    with project.rows() as rows, project.config() as config:
        for row, mass_1 in zip(rows[:2], (35, 14), strict=True):
            (folder := tmp_path / f"served_{mass_1}").mkdir()
            checksums[row["name"]] = write_event(folder / "samples.h5", mass_1)
            row["source"] = f"{server}/{folder.name}/samples.h5"
        config["mirror"] = str(tmp_path / "mirror")
    (tmp_path / "mirror").mkdir()
    write_event(tmp_path / "mirror/samples.h5", 14)
    return project, checksums


def checksums_read(project):
    project.run("--cores", "1", "work/batches/a.0.json")
    packs = {name: read_pack(project.folder / f"work/events/{name}.bin") for name in ("GW1", "GW2")}
    return {name: pack.about["info"]["sha256"] for name, pack in packs.items()}


def test_a_mirrored_file_that_two_addresses_could_mean_is_refused(namesakes):
    project, _ = namesakes
    with pytest.raises(InputError, match=r"GW1: .*samples\.h5 could .* GW2.*mirror/GW1"):
        project.plan()
    with project.config() as config:
        for analysis in config["analyses"].values():
            analysis["exclude"] = ["GW2"]
    with pytest.raises(InputError, match="could"):
        project.plan()


def test_checksums_tell_namesakes_apart(namesakes, tmp_path):
    project, checksums = namesakes
    with project.rows() as rows:
        rows[0]["sha256"] = checksums["GW1"]
        rows[1]["md5"] = hashlib.md5((tmp_path / "mirror/samples.h5").read_bytes()).hexdigest()
    (tmp_path / "served_14/samples.h5").unlink()
    assert checksums_read(project) == checksums


def test_a_folder_named_for_the_event_tells_namesakes_apart(namesakes, tmp_path):
    project, checksums = namesakes
    (tmp_path / "mirror/samples.h5").unlink()
    (tmp_path / "served_14").rename(tmp_path / "mirror/GW2")
    assert checksums_read(project) == checksums
