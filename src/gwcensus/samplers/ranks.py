"""Sharing work among MPI ranks, with rank 0 taking its share.

A fault on any rank is sent to rank 0 and raised there, and the others are then dismissed. Calling
MPI's abort instead can end the launcher before it has passed the message on to the log.
"""

import signal
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from gwcensus.errors import InputError
from gwcensus.samplers.team import Team

Worker = TypeVar("Worker")
Result = TypeVar("Result")


def _do_share(comm: Any, worker: Callable[[], Any], function: Any, tasks: Sequence[Any]) -> Any:
    """Do this rank's tasks. Rank 0 is given each rank's results, or the fault that it met."""
    outcome: list[Any] | Exception
    try:
        ready = worker()
        outcome = [function(ready, task) for task in tasks]
    except InputError as error:
        outcome = error
    except BaseException:  # a user's model may call `sys.exit`, or raise what cannot be pickled
        outcome = RuntimeError(f"rank {comm.rank} failed.\n{traceback.format_exc()}")
    return comm.gather(outcome)


class Ranks(Team[Worker]):
    """Rank 0's handle on one worker in each rank. Functions and tasks must pickle."""

    def __init__(self, worker: Worker, comm: Any) -> None:
        super().__init__(worker)
        self.comm = comm

    def map(self, function: Callable[[Any, Any], Result], tasks: Sequence[Any]) -> list[Result]:
        size = self.comm.size
        shares = [(function, tasks[rank::size]) for rank in range(size)]
        done = _do_share(self.comm, lambda: self.worker, *self.comm.scatter(shares))
        for outcome in done:
            if isinstance(outcome, Exception):
                raise outcome
        return [done[i % size][i // size] for i in range(len(tasks))]


def _host(_worker: Any, _task: Any) -> str:
    return socket.gethostname()


def run_team(
    size: int,
    make_worker: Callable[[], Worker],
    lead: Callable[[Team[Worker]], None],
) -> None:
    """Call `lead` on rank 0 while the other ranks serve it.

    Every rank must call this, but only rank 0 returns from it.
    """
    if size == 1:
        return lead(Team(make_worker()))
    from mpi4py import MPI  # importing it starts MPI, which one rank does without

    comm = MPI.COMM_WORLD
    if comm.size != size:
        raise InputError(
            f"{size} MPI ranks were asked for, but this process is in a world of {comm.size}. "
            "The launcher does not match the MPI library; under Slurm use `srun --mpi=pmi2`."
        )
    # As an exception, Ctrl-C could fall between two messages and leave the others waiting.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if comm.rank > 0:
        # Made on the first task, so that rank 0 alone compiles and the others find its cache.
        worker = cache(make_worker)
        while share := comm.scatter(None):
            _do_share(comm, worker, *share)
        sys.exit()
    try:
        team = Ranks(make_worker(), comm)
        hosts = dict.fromkeys(team.map(_host, range(size)))
        print(f"{size} ranks on {', '.join(hosts)}", flush=True)
        return lead(team)
    finally:
        comm.scatter([None] * size)
