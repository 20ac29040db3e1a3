import json
import socket
import sys

import h5py
import pytest
from workflow.miniature import BIN, Project, call, dry_jobs

import gwcensus
from gwcensus.config.project import load_config
from gwcensus.config.sampler import Sampler
from gwcensus.fitting.sampling import sample_posterior
from gwcensus.pipeline import layout


def test_a_run_writes_every_result(finished, common):
    results = finished.results()
    names = ("posterior.h5", "summary.json", "p_astro.csv", "events.csv", "events/GW 4$.h5")
    assert {f"results/both/{name}" for name in names} <= results.keys()
    assert "results/first/events/GW3.h5" not in results
    assert list(finished.folder.glob("results/figures/*.pdf"))
    assert "results/report.html" in (common / "output.txt").read_text()
    assert not finished.stale()

    summary = json.loads(results["results/both/summary.json"])
    assert -1 < summary["parameters"]["alpha"]["median"] < 4
    assert summary["p_astro"]["GW1"]["p_astro"] == 1
    assert "2 ranks on" in finished.log("sample_population/both")


def test_the_target_inputs_suffices_for_the_likelihood(project, finished):
    with project.rows() as rows:
        rows[2]["p_astro"] = 0.1
    output = project.run("inputs")
    assert "Sample population" not in output

    point = {"alpha": 2, "beta": 1}
    before = gwcensus.Analysis.load(finished.folder, "both").evaluate(point)
    after = gwcensus.Analysis.load(project.folder, "both").evaluate(point)
    assert after.vt == before.vt
    assert after.p_astro["GW3"] < before.p_astro["GW3"]
    with pytest.raises(gwcensus.InputError, match="no finished analysis 'both'"):
        gwcensus.Result.load(project.folder, "both")


def test_a_refit_is_the_library_s_fit_without_the_event(project):
    with project.config() as config:
        config["analyses"]["both"]["refit"] = ["GW3"]
    project.run("--cores", "1", "work/posteriors/both.GW3.npz")
    likelihood = gwcensus.Analysis.load(project.folder, "both").likelihood.without("GW3")
    expected = sample_posterior(likelihood, Sampler(**config["analyses"]["both"]["sampler"]), 1)
    assert project.posterior("both.GW3")["values"] == expected.values.tolist()


def test_the_folder_of_an_earlier_release_keeps_nothing_stale(project):
    """That release named its kinds of job otherwise, and had files of its own for each event."""
    work, logs = project.folder / "work", project.folder / "logs"
    (logs / "sample").unlink()
    for folder in (work / "stamps", work / "receipts", logs):
        (folder / "sample_population").rename(folder / "sample")
        (folder / "update_events").rename(folder / "update")
    (work / "events/GW1.h5").touch()
    results = project.results()
    project.run("inputs")
    [kept] = (project.folder / "outdated").iterdir()
    assert Project(kept).results() == results and not project.results()
    assert (kept / "logs/sample/both.log").exists() and not list(logs.glob("sample/*"))
    assert not [*work.glob("*/update"), *work.glob("events/*.h5")]


def test_assumptions_that_bite_are_noted(project):
    with h5py.File(project.folder / "config/data/35.h5", "r+") as file:
        file["redshift"][:100] = 1.95
    with project.config() as config:
        first = config["analyses"]["first"]
        light = {"alpha": 2, "beta": 1, "mmin": 6, "mmax": 20, "lamb": 0}
        population = config["analyses"]["both"]["population"]
        first["reference"] = {"population": population, "parameters": light}
    output = project.run("--cores", "1", "results/first/summary.json")
    assert "cannot produce GW1, so ln evidence has an arbitrary zero" in output
    assert "samples of GW1 lie beyond `max_redshift`" in output


def test_init_writes_a_configuration_to_edit(tmp_path):
    call(BIN / "gwcensus", "init", tmp_path)
    path = tmp_path / "config/config.yaml"
    assert load_config(path, {}, tmp_path).samples == "released"
    assert "To download: 18 sample files" in Project(tmp_path).run("-n")

    path.write_text("edited")
    assert "exists already" in call(BIN / "gwcensus", "init", tmp_path, fails=True)
    assert path.read_text() == "edited"


def said(output):
    """The lines of a run's output that are not about its progress."""
    return [line for line in output.splitlines() if not line.startswith(("Using ", "["))]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("source", "absent.h5", "(GW2): there is no file"),
        ("sha256", "0" * 64, "GW2: data/14.h5 has the sha256 checksum"),
        ("p_astro", "52", "(GW2): p_astro is 52; it must lie between 0 and 1."),
        (None, None, "sead"),
    ],
)
def test_bad_input_stops_before_any_job(tmp_path, column, cell, message):
    project = Project.create(tmp_path)
    with project.rows() as rows, project.config() as config:
        if column:
            rows[1][column] = cell
        else:
            config["sead"] = 1
    [line] = said(project.run(fails=True))
    assert message in line
    assert not {"results", "logs"} & {path.name for path in tmp_path.iterdir()}


def test_each_failed_download_gives_one_message_and_no_file(project, server, tmp_path):
    (tmp_path / "other.h5").write_bytes(b"not what was asked for")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with project.rows() as rows:
            rows[2] |= {"source": f"{server}/other.h5", "sha256": "0" * 64}
            rows[3] |= {"source": f"http://127.0.0.1:{closed.getsockname()[1]}/other.dat"}
        moved, announced, *lines = said(project.run("--cores", "2", fails=True))
    unreachable, wrong = sorted(lines)
    assert "outdated" in moved and announced.startswith("To download: 2 sample files")
    assert unreachable.startswith("GW 4$: cannot download") and "`mirror`" in unreachable
    assert wrong.startswith("GW3: ") and "correct the address or the checksum" in wrong
    assert not list(project.folder.glob("work/batches/b.*"))
    assert not list(project.folder.rglob("*.partial"))
    assert [path.name for path in (project.folder / "results").iterdir()] == ["first"]


def test_plain_snakemake_agrees_with_gwcensus_run(project):
    with project.rows() as rows:
        rows[2]["p_astro"] = 0.1
    output = call(BIN / "snakemake", "-n", "-d", project.folder, cwd=layout.ROOT)
    assert dry_jobs(output) == {
        "sample_population/both",
        "update_events/both",
        "draw_figures/all",
        "write_report/all",
    }


PARENT = """\
from gwcensus.pipeline.layout import ROOT

configfile: "parent.yaml"

module census:
    snakefile: str(ROOT / "Snakefile")
    config: {"configfile": "a copy/config/config.yaml", "seed": config["census_seed"]}
    prefix: "a copy"

use rule * from census as census_*

onstart:
    census.onstart()

rule mine:
    default_target: True
    input: "a copy/results/first/p_astro.csv"
    output: "mine.csv"
    shell: "cp {input:q} {output}"
"""


def test_another_workflow_loads_this_one_as_a_module(project, finished, tmp_path):
    (tmp_path / "Snakefile").write_text(PARENT)
    (tmp_path / "parent.yaml").write_text("census_seed: 1")
    with project.rows() as rows:
        rows[1]["p_astro"] = 0.8
    command = sys.executable, "-m", "snakemake", "--cores", "1"
    assert dry_jobs(call(*command, cwd=tmp_path)) == {"update_events/first"}
    assert "GW2,0.8," in (tmp_path / "mine.csv").read_text()
    assert "Nothing to be done" in call(*command, cwd=tmp_path)
    shown = dry_jobs(call(*command, "-n", "census_all", cwd=tmp_path))
    assert shown == {
        "sample_population/both",
        "update_events/both",
        "draw_figures/all",
        "write_report/all",
    }
    assert "simulate_injections/simulated.0" in dry_jobs(
        call(*command, "-n", "--config", "census_seed=2", cwd=tmp_path)
    )


CHECKPOINTED = """
checkpoint choose:
    output: "choice.txt"
    shell: "echo first >{output}"

def chosen(wildcards):
    with checkpoints.choose.get().output[0].open() as file:
        return f"a copy/results/{file.read().strip()}/events.csv"

rule late:
    input: chosen
    output: "late.csv"
    shell: "cp {input:q} {output}"
"""


def test_a_parent_may_come_to_need_a_job_only_after_a_checkpoint(project, tmp_path):
    (tmp_path / "Snakefile").write_text(PARENT + CHECKPOINTED)
    (tmp_path / "parent.yaml").write_text("census_seed: 1")
    (project.folder / "results/first/events.csv").write_text("cut short")
    output = call(sys.executable, "-m", "snakemake", "--cores", "1", "late", cwd=tmp_path)
    assert dry_jobs(output) == {"update_events/first"}
    assert "GW2" in (tmp_path / "late.csv").read_text()


def test_a_wrong_target_is_refused_and_moves_nothing(project):
    with project.rows() as rows:
        rows[2]["p_astro"] = 0.1
    for target in ("results/absent/summary.json", "work/batches/absent.json"):
        [line] = said(project.run(target, fails=True))
        assert "absent" in line and "check the target" in line
    assert not (project.folder / "outdated").exists()
