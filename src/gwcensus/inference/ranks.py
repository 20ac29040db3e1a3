"""Sharing work among MPI ranks, with rank 0 taking its share."""

import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from gwcensus.errors import InputError

Worker = TypeVar("Worker")
Result = TypeVar("Result")


class Team(Generic[Worker]):
    """Rank 0's handle on one worker per rank. With no communicator it works alone."""

    def __init__(self, worker: Worker, comm: Any = None) -> None:
        self.worker, self.comm = worker, comm
        self.size: int = comm.size if comm else 1

    def map(self, method: Callable[[Worker, Any], Result], tasks: Sequence[Any]) -> list[Result]:
        """Apply a method of the worker to each task, and return the results in order."""
        if not self.comm:
            return [method(self.worker, task) for task in tasks]
        shares = [(method, tasks[rank :: self.size]) for rank in range(self.size)]
        done = self._work(self.comm.scatter(shares))
        return [done[i % self.size][i // self.size] for i in range(len(tasks))]

    def _work(self, share: Any) -> Any:
        method, tasks = share
        return self.comm.gather([method(self.worker, task) for task in tasks])

    def serve(self) -> None:
        while share := self.comm.scatter(None):
            self._work(share)


def run_team(
    size: int,
    make_worker: Callable[[], Worker],
    lead: Callable[[Team[Worker]], None],
) -> None:
    """Call `lead` on rank 0 while the others serve it. Every rank calls this.

    An exception on any rank is printed and ends them all, since the rest would wait for ever.
    """
    if size == 1:
        return lead(Team(make_worker()))
    from mpi4py import MPI  # importing it starts MPI, which one rank does without

    comm = MPI.COMM_WORLD
    try:
        if comm.size != size:
            raise InputError(
                f"{size} MPI ranks were asked for, but this process is in a world of {comm.size}. "
                "The launcher does not match the MPI library; under Slurm use `srun --mpi=pmi2`."
            )
        # Rank 0 goes first, so that it alone compiles and the others find its cache.
        team = Team(make_worker(), comm) if comm.rank == 0 else None
        hosts = comm.allgather(socket.gethostname())
        if team:
            print(f"{size} ranks on {', '.join(dict.fromkeys(hosts))}", flush=True)
            lead(team)
            comm.scatter([None] * size)
        else:
            Team(make_worker(), comm).serve()
    except BaseException as error:  # a user's model may also call `sys.exit`
        print(
            error if isinstance(error, InputError) else traceback.format_exc(),
            file=sys.stderr,
            flush=True,
        )
        comm.Abort(1)
    return None
