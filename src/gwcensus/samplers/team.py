"""Sharing work among threads. `ranks` does the same among MPI ranks.

A sampler cuts its work into tasks that carry their own random seeds, in a way that does not depend
on the team. So its results are the same for any count and kind of workers.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from gwcensus.config.sampler import TASKS

Worker = TypeVar("Worker", covariant=True)
Result = TypeVar("Result")


class Team(Generic[Worker]):
    """A pool whose functions take the worker as their first argument. By default it works alone."""

    def __init__(self, worker: Worker, mapper: Callable[..., Any] = map) -> None:
        self.worker, self._mapper = worker, mapper

    def map(self, function: Callable[[Any, Any], Result], tasks: Sequence[Any]) -> list[Result]:
        """Call `function(worker, task)` for each task, and return the results in order."""
        return list(self._mapper(partial(function, self.worker), tasks))


def task_seeds(rng: np.random.Generator) -> list[int]:
    """A seed for each of the `TASKS` tasks of a batch."""
    return list(rng.integers(2**63, size=TASKS).tolist())


@contextmanager
def threads(worker: Any, count: int) -> Iterator[Team[Any]]:
    """A team of threads that share one worker, whose compiled code releases Python's lock."""
    with ThreadPoolExecutor(count) as pool:
        yield Team(worker, pool.map if count > 1 else map)
