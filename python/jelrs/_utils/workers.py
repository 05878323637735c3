"""Runs tasks on an executor or on joblib, so that each worker is sent large data only once."""

import concurrent.futures
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from . import progress

# Many tasks balance the load, move the progress bar, and leave little running after an error.
_MOST_TASKS, _MOST_PER_PROCESS = 64, 8
# But each unpickles and prepares the data. They get this many bytes in all, if that can be done.
_BUDGET = 1 << 24
# Where nothing is sent again, a worker gets a few tasks anyway, if each has this many steps.
_FEW_TASKS, _STEPS_EACH = 4, 64
# For an executor that does not say how many workers it has.
_USUAL_COUNT = 8
# Dask warns of a task with over 10 MB in it, and a few bytes are not worth a task of their own.
_LARGEST_PIECE, _LEAST_STORED = 1 << 23, 1 << 16


class Workers(ABC):
    @abstractmethod
    def count_tasks(self, size: int, steps: int) -> int:
        """How many to cut a job of so many `steps` into, if all need the same `size` bytes."""

    @abstractmethod
    def store(self, data: bytes) -> Sequence[Any]:
        """An argument for any number of tasks, which get it as consecutive buffers."""

    @abstractmethod
    def run(self, function: Callable[..., Any], tasks: Iterable[Any], count: int) -> list[Any]:
        """`function(*task)` for each task, in order. An exception in a worker is raised here."""


class Joblib(Workers):
    def __init__(self, processes: int) -> None:
        self.processes = processes

    def count_tasks(self, size: int, steps: int) -> int:
        return min(_count_tasks(self.processes, size, steps), _MOST_PER_PROCESS * self.processes)

    def store(self, data: bytes) -> Sequence[Any]:
        # joblib writes a large array once, for all its workers to map.
        return [np.frombuffer(data, np.uint8)]

    def run(self, function: Callable[..., Any], tasks: Iterable[Any], count: int) -> list[Any]:
        import joblib

        backend, _ = joblib.parallel.get_active_backend()
        kind = "generator" if backend.supports_return_generator else "list"
        calls = (joblib.delayed(function)(*task) for task in tasks)
        return list(progress.track(joblib.Parallel(self.processes, return_as=kind)(calls), count))


class Pool(Workers):
    """Any executor. Its workers keep nothing between tasks, so large data make one task each."""

    def __init__(self, executor: concurrent.futures.Executor) -> None:
        self.executor = executor

    def count_tasks(self, size: int, steps: int) -> int:
        # Python's pools and loky's use this name.
        count = getattr(self.executor, "_max_workers", None) or _USUAL_COUNT
        shares_memory = isinstance(self.executor, concurrent.futures.ThreadPoolExecutor)
        return _count_tasks(count, size, steps if shares_memory else 0)

    def store(self, data: bytes) -> Sequence[Any]:
        return [data]

    def run(self, function: Callable[..., Any], tasks: Iterable[Any], count: int) -> list[Any]:
        futures: list[concurrent.futures.Future[Any]] = []
        try:
            futures.extend(self.executor.submit(function, *task) for task in tasks)
            while (done := _count_done(futures)) < count:
                if self.is_closed():
                    raise concurrent.futures.CancelledError("the executor was closed")
                progress.report(done / count)
                concurrent.futures.wait(futures, 0.1, concurrent.futures.FIRST_EXCEPTION)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def is_closed(self) -> bool:
        """Whether it has gone without settling its futures."""
        return False


class Dask(Pool):
    """Dask's executor. The data become the results of tasks, which each worker fetches once.

    Unlike scattered data, those outlive a worker's death, and can wait for a cluster to scale up.
    """

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self.client = executor._client
        self.stored: list[Any] = []

    def count_tasks(self, size: int, steps: int) -> int:
        threads = 0 if self.is_closed() else sum(self.client.nthreads().values())
        return _count_tasks(threads or _USUAL_COUNT, size, steps)

    def store(self, data: bytes) -> Sequence[Any]:
        # The first is stored whatever its size. All tasks need it, so cancelling it frees them all.
        if self.stored and len(data) < _LEAST_STORED:
            return [data]
        pieces = [
            self.client.submit(bytes, data[start : start + _LARGEST_PIECE], pure=False)
            for start in range(0, len(data), _LARGEST_PIECE)
        ]
        self.stored += pieces
        return pieces

    def run(self, function: Callable[..., Any], tasks: Iterable[Any], count: int) -> list[Any]:
        try:
            return super().run(function, tasks, count)
        finally:
            if not self.is_closed():
                self.client.cancel(self.stored)

    def is_closed(self) -> bool:
        return bool(self.client.status != "running")


def of_executor(executor: concurrent.futures.Executor) -> Workers:
    dask = sys.modules.get("distributed.cfexecutor")
    return Dask(executor) if dask and isinstance(executor, dask.ClientExecutor) else Pool(executor)


def _count_done(futures: Iterable[concurrent.futures.Future[Any]]) -> int:
    """Raises if one has failed, or was cancelled by a shutdown, of which `wait` never hears."""
    return len([future.result() for future in futures if future.done()])


def _count_tasks(workers: int, size: int, steps: int) -> int:
    """A multiple of `workers`, so that they finish together."""
    cheap = min(_MOST_TASKS, _BUDGET // size) // workers
    return workers * max(1, cheap, min(_FEW_TASKS, steps // (_STEPS_EACH * workers)))
