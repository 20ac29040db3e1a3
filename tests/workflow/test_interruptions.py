"""Kills, checkpoints and locks."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from workflow.miniature import signal_all, wait_for

from gwcensus.pipeline import layout
from gwcensus.samplers.checkpoint import Checkpoint

POSTERIOR = "work/posteriors/both.npz"

STALL = """\
import os, sys, time

def stall(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(".bin") and os.path.exists(arguments[1]):
        time.sleep(600)

sys.addaudithook(stall)
"""


@pytest.fixture
def frozen(project, tmp_path):
    """A run of two ranks that is stuck after its first checkpoint; and its jobs, suspended."""
    (project.folder / POSTERIOR).unlink()
    (tmp_path / "sitecustomize.py").write_text(STALL)
    search = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    command, jobs = project.command("--cores", "2", POSTERIOR), []
    run = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": search})
    try:
        checkpoint = project.folder / "work/checkpoints/sample_population/both.bin"
        wait_for(lambda: checkpoint.exists() or run.poll() is not None)
        jobs = psutil.Process(run.pid).children(recursive=True)
        signal_all(jobs, signal.SIGSTOP)
        yield run, jobs
    finally:
        signal_all(jobs, signal.SIGKILL)
        run.kill()
        run.wait()


def test_a_killed_run_resumes_on_other_ranks(project, finished, frozen):
    run, jobs = frozen
    signal_all([run, *jobs], signal.SIGKILL)
    run.wait()
    with project.config() as config:
        config["analyses"]["both"]["sampler"]["ranks"] = 5
    project.run("--cores", "3", POSTERIOR)
    log = project.log("sample_population/both")
    assert "Resuming" in log and "3 ranks on" in log  # never more than the cores
    assert project.posterior("both") == finished.posterior("both")
    assert not list(project.folder.glob("work/checkpoints/*/*"))


@pytest.mark.parametrize("request_to_stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_the_run_alone_ends_its_ranks(project, finished, frozen, request_to_stop):
    run, jobs = frozen
    signal_all(jobs, signal.SIGCONT)
    run.send_signal(request_to_stop)
    assert run.wait(timeout=120) != 0  # the fit is stalled for far longer
    wait_for(lambda: not any(map(is_alive, jobs)))
    project.run("--cores", "1", POSTERIOR)
    assert "Resuming" in project.log("sample_population/both")
    assert project.posterior("both") == finished.posterior("both")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_live_run_keeps_its_folder_and_a_dead_one_s_jobs_give_way(project, frozen):
    run, jobs = frozen

    def state():
        files = [*project.folder.glob("work/*/**/*"), *project.folder.glob("results/**/*")]
        return {path: path.stat().st_mtime_ns for path in [*files, project.folder / layout.PLAN]}

    before = state()
    assert "update_events/first" in project.dry_run("--config", "seed=2")
    assert "another run is using" in project.run("--config", "seed=2", fails=True)
    assert state() == before

    run.kill()
    run.wait()
    project.run("inputs")
    signal_all(jobs, signal.SIGCONT)
    wait_for(lambda: "A newer run has taken over" in project.log("sample_population/both"))
    assert not (project.folder / POSTERIOR).exists()


def test_only_an_intact_checkpoint_of_the_same_job_is_resumed(tmp_path, capsys):
    path = tmp_path / "state.bin"
    Checkpoint(path, "a" * 64, interval=0).save_if_due([1, 2])
    assert Checkpoint(path, "a" * 64).load() == [1, 2]
    assert Checkpoint(path, "b" * 64).load() is None
    assert "other inputs, settings or code" in capsys.readouterr().out
    whole = path.read_bytes()
    for damaged in (whole[:-1], whole[:10], b"", whole[:-2] + b"??"):
        path.write_bytes(damaged)
        assert Checkpoint(path, "a" * 64).load() is None
        assert "is damaged; starting afresh" in capsys.readouterr().out
