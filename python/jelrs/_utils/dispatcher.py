"""Splits the work of filling an array over an executor or joblib's processes."""

import concurrent.futures
import itertools
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import progress, workers
from .types import Floats, Shape

_T = TypeVar("_T")


class Dispatcher(NamedTuple):
    """Where work runs: on the executor, else in this many of joblib's processes, else here."""

    executor: concurrent.futures.Executor | None = None
    processes: int | None = None

    def fill(
        self,
        out: Floats,
        axis: int,
        work: Callable[[Any, Floats], _T],
        inputs: Callable[[range], Any] = lambda span: span,
        *,
        runs: Sequence[int] = (),
        grain: int = 1,
    ) -> dict[range, _T]:
        """Fills a matrix in spans of one axis, and returns what `work` said of each span.

        `work(inputs(span), part)` fills that span's part of `out`. Each worker is sent `work` once,
        so that holds the data that all spans need, and `inputs` only a span's own. The axis may
        consist of `runs` of given lengths. No span then crosses from one run to the next, and each
        starts a multiple of `grain` into its run.
        """
        runs = runs or [out.shape[axis]]

        def part(span: range) -> Floats:
            return out[:, span.start : span.stop] if axis else out[span.start : span.stop]

        if self.executor is not None:
            pool = workers.of_executor(self.executor)
        elif self.processes and self.processes > 1:
            pool = workers.Joblib(self.processes)
        else:
            return {span: work(inputs(span), part(span)) for span in _split(runs, grain, 1)}

        import cloudpickle

        # Pickled by value, so that a lambda gets through any executor, and each task has its own.
        code = cloudpickle.dumps(work)
        spans = _split(runs, grain, pool.count_tasks(len(code), sum(runs)))
        shared = pool.store(code)
        # Made one at a time, so that each copy of the data is freed once it is pickled.
        tasks = (
            (shared, pool.store(cloudpickle.dumps(inputs(span))), part(span).shape)
            for span in spans
        )
        values, answers = zip(*pool.run(_run_task, tasks, len(spans)), strict=True)
        np.concatenate(values, axis, out)
        return dict(zip(spans, answers, strict=True))


LOCAL = Dispatcher()


def _split(runs: Sequence[int], grain: int, count: int) -> list[range]:
    length = -(-sum(runs) // (count * grain)) * grain
    return [
        range(at, min(at + length, stop))
        for start, stop in itertools.pairwise(itertools.accumulate(runs, initial=0))
        for at in range(start, stop, length)
    ]


def _run_task(code: Sequence[Any], inputs: Sequence[Any], shape: Shape) -> tuple[Floats, Any]:
    part = np.empty(shape)
    with progress.Watch(False, ""):
        return part, _load(code)(_load(inputs), part)


def _load(buffers: Sequence[Any]) -> Any:
    return pickle.loads(buffers[0] if len(buffers) == 1 else b"".join(buffers))
