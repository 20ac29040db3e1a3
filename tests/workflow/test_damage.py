"""Damaged results and work files are noticed, made again, and never packed."""

import os

import pytest
from workflow.miniature import BIN, call

import gwcensus
from gwcensus.errors import InputError


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def alter(path):
    """Change one digit, and keep the size and the time stamp."""
    before, content = path.stat(), bytearray(path.read_bytes())
    place = max(content.rfind(digit) for digit in b"0123456789")
    content[place] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def scramble(path):
    path.write_bytes(b"\xff\x00\xfe")


MAKERS = {
    "results/both/posterior.h5": "update_events/both",
    "results/both/events/GW1.h5": "update_events/both",
    "results/figures/overview.png": "draw_figures/all",
    "results/tables.tex": "write_report/all",
    "work/posteriors/both.npz": "sample_population/both",
    "work/events/GW1.bin": "prepare_events/a.0",
    "work/selections/simulated.h5": "gather_injections/simulated",
    "work/shards/simulated.0.h5": "simulate_injections/simulated.0",
    "work/cosmology/table.npz": "tabulate_cosmology/table",
    "work/receipts/update_events/first.*": "update_events/first",
}


@pytest.mark.parametrize("damage", [truncate, alter, scramble])
def test_each_damaged_file_outdates_just_its_own_job(project, damage):
    for pattern, job in MAKERS.items():
        [path] = project.folder.glob(pattern)
        whole = path.read_bytes()
        damage(path)
        assert project.stale() == {job}, pattern
        path.write_bytes(whole)


def test_one_run_mends_everything(project, finished):
    project.run("inputs")  # so that the sound files' checksums are remembered
    damaged = ["results/both/posterior.h5", "work/events/GW1.bin", "work/cosmology/table.npz"]
    damaged.append("work/shards/simulated.0.h5")
    for name in (*damaged, "work/plan.json", "work/stamps/update_events/both.json"):
        truncate(project.folder / name)
    for name in (
        "work/stamps/sample_population/first.json",
        "work/checksums.json",
        "work/owner.txt",
    ):
        scramble(project.folder / name)
    output = project.run("--cores", "1")
    assert "results/both/posterior.h5 is damaged" in output
    assert "Traceback" not in output and "Sample population" not in output
    assert project.results() == finished.results() and not project.stale()
    for name in damaged:
        assert (project.folder / name).read_bytes() == (finished.folder / name).read_bytes()


def test_a_damaged_table_in_the_cache_is_not_used(project, finished, tmp_path, monkeypatch):
    monkeypatch.setenv("GWCENSUS_CACHE", str(tmp_path / "cache"))
    table = "work/cosmology/table.npz"
    for _ in range(2):
        (project.folder / table).unlink()
        project.run(table)
        assert (project.folder / table).read_bytes() == (finished.folder / table).read_bytes()
        [shared] = tmp_path.glob("cache/cosmologies/*")
        alter(shared)


def test_a_wrong_remembered_checksum_is_not_believed(project):
    project.run("inputs")
    alter(project.folder / "work/checksums.json")
    assert project.dry_run() == set()


@pytest.mark.parametrize(
    "name",
    [
        "results/both/posterior.h5",
        "work/events/GW1.bin",
        "work/stamps/update_events/both.json",
        "work/plan.json",
    ],
)
def test_nothing_damaged_is_packed(project, tmp_path, name):
    truncate(project.folder / name)
    archive = tmp_path / "run.zip"
    output = call(BIN / "gwcensus", "archive", "-d", project.folder, "-o", archive, fails=True)
    assert "damaged" in output and "gwcensus run" in output and "Traceback" not in output
    assert not archive.exists()


@pytest.mark.parametrize(
    "name", ["work/events/GW1.bin", "work/stamps/update_events/both.json", "work/plan.json"]
)
def test_a_damaged_input_is_not_loaded(project, name):
    truncate(project.folder / name)
    with pytest.raises(InputError, match=r"damaged.*gwcensus run"):
        gwcensus.Analysis.load(project.folder, "both")
