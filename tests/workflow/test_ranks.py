"""A team of MPI ranks, and how it ends."""

import sys

import pytest
from workflow.miniature import BIN, call

TEAM = """\
import signal, sys, time
import psutil
from mpi4py import MPI
from gwcensus.errors import InputError
from gwcensus.samplers.ranks import run_team

def reach(place):
    if (place, MPI.COMM_WORLD.rank) == {where}:
        {fault}

def work(worker, task):
    reach("task")
    return task * task

def lead(team):
    print(team.map(work, range(5)))
    reach("lead")

try:
    run_team({size}, lambda: reach("start"), lead)
except InputError as error:
    sys.exit(str(error))
print("returned")
"""


@pytest.fixture
def team(tmp_path):
    def run(where=None, fault="pass", size=2, fails=True):
        script = tmp_path / "team.py"
        script.write_text(TEAM.format(where=where, fault=fault, size=size))
        return call(BIN / "mpiexec", "-n", "2", sys.executable, script, fails=fails)

    return run


def test_results_come_in_order_and_one_rank_returns(team):
    assert team(fails=False).splitlines()[1:] == ["[0, 1, 4, 9, 16]", "returned"]


def test_a_world_of_another_size_is_refused(team):
    assert "3 MPI ranks were asked for, but this process is in a world of 2" in team(size=3)


@pytest.mark.parametrize(
    ("where", "fault", "message"),
    [
        (("start", 0), "1 / 0", "ZeroDivisionError"),
        (("start", 1), "1 / 0", "ZeroDivisionError"),
        (("task", 0), "1 / 0", "ZeroDivisionError"),
        (("task", 1), "sys.exit(0)", "SystemExit"),
        (("task", 1), "raise ValueError(lambda: 0)", "ValueError: <function"),
        (("lead", 0), "1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_fault_on_any_rank_is_shown_and_ends_them_all(team, where, fault, message):
    output = team(where, fault)
    assert message in output and "in reach" in output and "returned" not in output


def test_bad_input_on_another_rank_gives_its_message_alone(team):
    assert team(("start", 1), "raise InputError('the file has moved.')") == "the file has moved.\n"


def test_an_interrupt_ends_them_all(team):
    launcher = "psutil.Process().parent().parent()"
    fault = f"{launcher}.send_signal(signal.SIGINT); time.sleep(60); print('slept')"
    output = team(("task", 1), fault)
    assert "slept" not in output and "returned" not in output
