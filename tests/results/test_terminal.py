import subprocess
import sys

import pytest
from results.synthetic import make

from gwcensus.cli.terminal.logs import causes
from gwcensus.cli.terminal.stages import Stages
from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job, Stamp
from gwcensus.pipeline.records import write_record
from gwcensus.report.console import print_results

SNAKEFILE = """
rule all:
    input: "a.txt", "b.txt"

rule make_thing:
    output: "{name}.txt"
    log: "{name}.log"
    shell: "if [ -e broken ]; then cat broken >{log}; exit 1; fi; touch {output}"
"""


@pytest.fixture
def project(tmp_path):
    """A toy workflow, beside the stamps of a current report, a current analysis and a stale one."""
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    needs = {"update_events": {"demo": {}, "stale": {}}, "write_report": {"all": {}}}
    write_record(tmp_path / layout.PLAN, {"needs": needs})
    for kind, name in [
        ("update_events", "demo"),
        ("update_events", "stale"),
        ("write_report", "all"),
    ]:
        (stamp := Stamp(kind, name, {}, {}, {}, ["Snakefile"])).write(tmp_path)
        if name != "stale":
            Job(tmp_path, stamp).finish()
    make(tmp_path, "demo", draws=5)
    make(tmp_path, "stale", draws=5)
    (tmp_path / "results/report.html").touch()
    return tmp_path


def snakemake(folder, *options):
    command = [sys.executable, "-m", "snakemake", "--logger", "gwcensus", "-c1", "-k", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_run_shows_stages_and_ends_with_the_results(project):
    first, again = snakemake(project), snakemake(project)
    stages = [line.partition("] ")[2] for line in first.stderr.splitlines()]
    assert stages == ["Make thing: 2 jobs", "Make thing: done"]
    assert again.stderr == "Everything is up to date.\n"
    assert first.stdout == again.stdout
    assert "0.60 -> 0.40" in first.stdout and "stale" not in first.stdout
    assert first.stdout.endswith(f"Report: {project / 'results/report.html'}\n")


def test_a_failure_shows_its_cause_once(project):
    (project / "broken").write_text("a remark\nerror: events.csv: [bold] is wrong; mend it.\n")
    run = snakemake(project)
    assert run.returncode == 1 and run.stdout == ""
    assert run.stderr.splitlines()[1:] == ["events.csv: [bold] is wrong; mend it."]


def test_other_errors_and_dry_runs_keep_snakemakes_words(project):
    assert "No rule to produce nonsense" in snakemake(project, "nonsense").stderr
    dry = snakemake(project, "--dry-run").stdout
    assert "rule make_thing:" in dry and "Report:" not in dry


def test_causes(tmp_path):
    log = tmp_path / "job.log"
    log.write_text("iteration 50: dlogz 3\nTraceback (most recent call last):\nKeyError: 'x'\n")
    [crash] = causes("sample_population", [str(log)], None)
    assert str(log) in crash and crash.endswith("KeyError: 'x'") and "iteration" not in crash
    log.write_text("Resuming from the checkpoint.\niteration 50: dlogz 3\n")
    [killed] = causes("sample_population", [str(log)], "Slurm says OUT_OF_MEMORY.")
    assert "Sample population stopped" in killed and "OUT_OF_MEMORY" in killed


@pytest.mark.parametrize("on_terminal", [True, False])
def test_sampling_progress(tmp_path, capsys, monkeypatch, on_terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(on_terminal)))
    (tmp_path / "demo.log").write_text("iteration 50: dlogz 9\niteration 100: dlogz 3\n")
    stages = Stages({"sample_population": 1}, no_color=False)
    stages.start(1, "sample_population", str(tmp_path / "demo.log"))
    stages.refresh()
    stages.stop()
    shown = capsys.readouterr().err
    assert "demo, iteration 100: dlogz 3" in shown
    assert ("\x1b[" in shown) == on_terminal


def test_the_results_of_many_analyses_fit_and_warn_once(tmp_path, capsys):
    names = [f"analysis_{i}" for i in range(10)]
    for name in names:
        make(tmp_path, name, samples="summary", reliable=name != "analysis_3", draws=5)
    print_results(tmp_path, names)
    shown = capsys.readouterr().out
    assert all(name in shown for name in names)
    assert max(map(len, shown.splitlines())) <= 120
    assert "Warning (analysis_3): Too few injections." in shown
    assert shown.count("The data are made up.") == shown.count("--config samples=released") == 1
