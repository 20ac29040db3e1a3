"""What each change reruns."""

import os
import shutil

import pytest
from workflow.miniature import BIN, KINDS, Project, call, write_event

from gwcensus.pipeline import layout, versions
from gwcensus.pipeline.plan import OUTPUTS

POSTERIOR = "work/posteriors/both.npz"
SHOWN = {"draw_figures/all", "write_report/all"}
BOTH = {"sample_population/both", "update_events/both"} | SHOWN
FIRST = {"sample_population/first", "update_events/first"} | SHOWN
A, B = {"prepare_events/a.0"}, {"prepare_events/b.0"}
EVENTS = A | B
INJECTIONS = {
    "simulate_injections/simulated.0",
    "simulate_injections/simulated.1",
    "gather_injections/simulated",
}


def cosmetics(project):
    with project.rows() as rows:
        rows.reverse()
        rows[0] |= {"note": "changed", "remark": "new"}
    project.config_file.write_text(project.config_file.read_text() + "\n# a comment\n")
    for path in project.folder.glob("config/**/*"):
        path.touch()


def cell(row, **cells):
    def change(project):
        with project.rows() as rows:
            rows[row] |= cells

    return change


def setting(*keys, to):
    def change(project):
        with project.config() as block:
            for key in keys[:-1]:
                block = block[key]
            block[keys[-1]] = to

    return change


def edit(name, old, new):
    def change(project):
        path = project.folder / "config" / name
        path.write_text(path.read_text().replace(old, new))

    return change


def add_event(project):
    write_event(project.folder / "config/data/new.h5", 20)
    with project.rows() as rows:
        rows.insert(0, {"name": "GW0", "catalog": "B", "p_astro": 1, "source": "data/new.h5"})


def remove_event(project):
    with project.rows() as rows:
        del rows[2]


def replace_samples(project):
    """With the same size and time stamp."""
    before = (path := project.folder / "config/data/25.h5").stat()
    write_event(path, 25, seed=1)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "cosmetics": (cosmetics, set()),
    "ranks": (setting("analyses", "both", "sampler", "ranks", to=3), set()),
    "p_astro that one analysis uses": (cell(2, p_astro=0.7), BOTH),
    "p_astro that another only prints": (cell(1, p_astro=0.7), BOTH | {"update_events/first"}),
    "event added": (add_event, BOTH | B),
    "event removed": (remove_event, BOTH | B),
    "event's samples": (replace_samples, BOTH | B),
    "event's prior": (cell(0, mass_prior="source_flat"), BOTH | FIRST | A),
    "event's size": (cell(3, size=5000), set()),
    "keeping downloads": (setting("keep_downloads", to=True), set()),
    "priors": (setting("analyses", "first", "priors", "mmin", to=5), FIRST),
    "model": (setting("analyses", "both", "population", "spin", to="beta_tilt"), BOTH),
    "threshold": (setting("analyses", "both", "snr_threshold", to=10), BOTH),
    "selection": (
        setting("selections", "simulated", "simulate", "low_frequency", to=25),
        BOTH | FIRST | INJECTIONS | {"tabulate_snr/simulated"},
    ),
    "unused selection": (setting("selections", "spare", to={"simulate": {}}), set()),
    "seed": (setting("seed", to=2), BOTH | FIRST | INJECTIONS | EVENTS),
    "cosmology": (
        setting("cosmology", to="Planck18"),
        BOTH | FIRST | INJECTIONS | EVENTS | {"tabulate_cosmology/table"},
    ),
    "own model": (edit("own.py", "** kappa", "** (2 * kappa)"), FIRST),
    "own model's import": (edit("miniature_helper.py", "1", "2"), FIRST),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_outdates_just_what_depends_on_it(project, name):
    change, expected = CHANGES[name]
    change(project)
    assert project.stale() == expected


def as_it_is(project):
    return project


def forgotten(project):
    shutil.rmtree(project.folder / ".snakemake")
    return project


def moved(project):
    return Project(project.folder.rename(project.folder.with_name("moved")))


def misdated(project):
    """As by a wrong clock: all in the future, and each stage's outputs after the next one's."""
    for age, (main, *_) in enumerate(OUTPUTS.values()):
        for path in project.folder.glob(main.format(name="*")):
            os.utime(path, (4e9 - age, 4e9 - age))
    return forgotten(project)


@pytest.mark.parametrize("disturb", [as_it_is, moved, misdated])
def test_snakemake_runs_just_the_outdated_jobs(project, disturb):
    project = disturb(project)
    assert project.dry_run() == set()
    replace_samples(project)
    assert project.dry_run() == BOTH | B


def test_jobs_run_although_their_inputs_are_dated_in_the_future(project):
    replace_samples(misdated(project))
    os.utime(project.folder / "config/data/25.h5", (4e9, 4e9))
    project.run("inputs")
    assert project.stale() == BOTH


def test_a_setting_changed_and_changed_back(project, finished):
    target, original = "results/both/summary.json", finished.results()
    cell(2, p_astro=0.1)(forgotten(project))
    os.utime(project.folder / "work/posteriors/both.npz", (4e9, 4e9))
    output = project.run("--cores", "1", target)
    assert "Sample population: 1 job" in output and "Prepare" not in output
    assert project.results()[target] != original[target]

    [kept] = (project.folder / "outdated").iterdir()
    assert (kept / target).read_bytes() == original[target]
    assert (kept / "results/report.html").exists()
    assert not (project.folder / "results/report.html").exists()
    difference = call(BIN / "gwcensus", "diff", kept, project.folder)
    assert "GW3: published p_astro 0.60 -> 0.10" in difference
    assert f"Only in {project.folder}: first" in difference

    cell(2, p_astro=0.6)(project)
    project.run("--cores", "1", target)
    assert "ranks" not in project.log("sample_population/both")  # the finished run had two
    assert project.results() == original


def test_a_renamed_analysis_leaves_results_and_loses_nothing(project, finished):
    (project.folder / "results/notes.txt").write_text("mine")
    with project.config() as config:
        config["analyses"]["second"] = config["analyses"].pop("first")
    project.run("inputs")
    assert {path.name for path in (project.folder / "results").iterdir()} == {"both", "notes.txt"}
    [kept] = (project.folder / "outdated").iterdir()
    assert project.results() | Project(kept).results() == finished.results()

    shutil.copy(finished.config_file, project.config_file)
    assert project.dry_run() == {"update_events/first"} | SHOWN


def test_a_lost_result_or_receipt_is_made_again(project):
    (project.folder / "results/both/p_astro.csv").unlink()
    (project.folder / "work/receipts/prepare_events/a.0.json").unlink()
    (project.folder / "results/figures/overview.png").unlink()
    shutil.rmtree(project.folder / "work/shards")  # nothing needs them any more
    assert project.dry_run() == {"prepare_events/a.0", "update_events/both", "draw_figures/all"}


def test_a_target_is_made_although_a_setting_was_changed_back(project, finished):
    project.run("--config", "analyses={both: {sampler: {effective_samples: 700}}}", "--", POSTERIOR)
    project.run("--cores", "1", "results/both/summary.json")
    assert project.results() == finished.results()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--forcerun", "sample_population"], BOTH | FIRST),
        (["--forcerun", "results/first/p_astro.csv"], {"update_events/first"} | SHOWN),
        (["--force", "results/report.html"], {"write_report/all"}),
        (
            ["--forceall", "work/batches/a.0.json"],
            {"tabulate_cosmology/table", "prepare_events/a.0"},
        ),
    ],
)
def test_forcing_reaches_just_those_jobs_and_the_ones_after(project, options, expected):
    assert misdated(project).dry_run(*options) == expected


def test_a_forced_fit_takes_its_old_results_away(project):
    project.run(POSTERIOR, "--forcerun", "sample_population")
    assert project.stale() == BOTH - {"sample_population/both"}
    assert [path.name for path in (project.folder / "results").iterdir()] == ["first"]


def test_a_fit_on_two_ranks_leaves_standard_input_alone(project):
    (project.folder / POSTERIOR).unlink()
    command = project.command("--cores", "2", POSTERIOR)
    output = call("sh", "-c", '"$@"; cat', "-", *command, input="unread")
    assert "2 ranks on" in project.log("sample_population/both") and output.endswith("unread")


def test_summaries_and_released_samples_share_only_the_selection(tmp_path):
    shutil.copytree(layout.ROOT / "config", tmp_path / "config")
    project = Project(tmp_path)
    before = project.plan().stamps
    edit("config.yaml", "samples: summary", "samples: released")(project)
    after = project.plan().stamps
    same = {kind for kind, name in before if before[kind, name] == after[kind, name]}
    assert same & KINDS == {
        *("tabulate_cosmology", "tabulate_snr", "simulate_injections", "gather_injections")
    }


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("dynesty", BOTH | FIRST),
        ("lalsuite", BOTH | FIRST | INJECTIONS | {"tabulate_snr/simulated"}),
        ("matplotlib", SHOWN),
    ],
)
def test_a_library_s_version(project, monkeypatch, library, expected):
    real = versions.installed
    monkeypatch.setattr(versions, "installed", lambda name: "0" if name == library else real(name))
    assert project.stale() == expected


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of the package's source, which stamps take for the real one."""
    shutil.copytree(
        versions._SOURCE / "gwcensus",
        tmp_path / "src/gwcensus",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    monkeypatch.setattr(versions, "_SOURCE", tmp_path / "src")
    versions._step.cache_clear(), versions._own_files.cache_clear()
    yield tmp_path / "src/gwcensus"
    versions._step.cache_clear(), versions._own_files.cache_clear()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("samplers/walk.py", BOTH | FIRST),
        ("catalog/reweight.py", BOTH | FIRST | EVENTS),
        ("report/templates/style.css", SHOWN),  # both import Result, which can show itself
        ("cli/project.py", set()),
    ],
)
def test_the_package_s_own_code(project, source, file, expected):
    (source / file).write_text((source / file).read_text() + "\n# edited\n")
    assert project.stale() == expected


def test_a_job_refuses_to_run_with_other_versions_than_planned():
    code, source = versions.code_versions("sample_population"), versions.source_digest()
    versions.check_running(code, source, conda=False)
    for name, planned in {
        "gwcensus": (code, "0"),
        "numba": (code | {"numba": "0"}, source),
    }.items():
        with pytest.raises(versions.InputError, match=f"another version of {name}"):
            versions.check_running(*planned, conda=False)


def test_under_conda_stamps_hold_the_pinned_versions():
    pins = layout.CONDA_ENVIRONMENT.read_text()
    for step in (versions._SOURCE / "gwcensus/pipeline/steps").glob("[!_]*.py"):
        code = versions.code_versions(step.stem, conda=True)
        assert len(code) == len(versions.code_versions(step.stem))
        assert all(f"- {name} =={code[name]}\n" in pins for name in code.keys() - {"gwcensus"})
