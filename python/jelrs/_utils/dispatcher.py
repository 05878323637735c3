"""Splits the work of filling an array over an executor or joblib's processes."""

import concurrent.futures
import itertools
import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import progress
from .types import Floats, Shape

_T = TypeVar("_T")

# An executor does not say how many workers it has. This many parts keep a few dozen busy.
_PARTS = 64
_PARTS_PER_PROCESS = 8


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

        `work(inputs(span), part)` fills that span's part of `out`. Every worker is sent `work`, but
        only its own `inputs`. The axis may consist of `runs` of given lengths. No span then crosses
        from one run to the next, and each starts a multiple of `grain` into its run.
        """
        is_local = self.executor is None and (self.processes or 1) == 1
        spans = self._split(runs or [out.shape[axis]], grain, is_local)
        parts = [out[:, s.start : s.stop] if axis else out[s.start : s.stop] for s in spans]
        if is_local:
            return {span: work(inputs(span), part) for span, part in zip(spans, parts, strict=True)}
        # Made one at a time, so that each copy of the data is freed once it is pickled.
        tasks = ((inputs(span), part.shape) for span, part in zip(spans, parts, strict=True))
        values, answers = zip(*self._send(work, tasks, len(spans)), strict=True)
        np.concatenate(values, axis, out)
        return dict(zip(spans, answers, strict=True))

    def _split(self, runs: Sequence[int], grain: int, is_local: bool) -> list[range]:
        parts = _PARTS if self.executor else _PARTS_PER_PROCESS * (self.processes or 1)
        length = -(-sum(runs) // (grain if is_local else parts * grain)) * grain
        return [
            range(at, min(at + length, stop))
            for start, stop in itertools.pairwise(itertools.accumulate(runs, initial=0))
            for at in range(start, stop, length)
        ]

    def _send(
        self, work: Callable[..., Any], tasks: Iterable[tuple[Any, Shape]], count: int
    ) -> list[Any]:
        """The tasks' results, in order. An exception in a worker is raised here."""
        import cloudpickle

        # Pickled by value, so that a lambda gets through any executor.
        code = cloudpickle.dumps(work)
        pickled = ((code, cloudpickle.dumps(inputs), shape) for inputs, shape in tasks)
        if self.executor is None:
            import joblib

            calls = (joblib.delayed(_run_task)(*task) for task in pickled)
            results = joblib.Parallel(self.processes, return_as="generator")(calls)
            return list(progress.track(results, count))
        futures = [self.executor.submit(_run_task, *task) for task in pickled]
        try:
            pending = set(futures)
            while pending:
                done, pending = concurrent.futures.wait(
                    pending, 0.1, concurrent.futures.FIRST_EXCEPTION
                )
                for future in done:
                    future.result()
                progress.report(1 - len(pending) / len(futures))
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()


LOCAL = Dispatcher()


def _run_task(code: bytes, inputs: bytes, shape: Shape) -> tuple[Floats, Any]:
    part = np.empty(shape)
    with progress.Watch(False, ""):
        return part, pickle.loads(code)(pickle.loads(inputs), part)
