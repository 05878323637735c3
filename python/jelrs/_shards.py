"""Sends ranges of columns, deletions or replicates to other processes."""

import concurrent.futures
import itertools
import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from . import _progress

_T = TypeVar("_T")

# An executor does not say how many workers it has. This many parts keep a few dozen busy.
_PARTS = 64
_PARTS_PER_PROCESS = 8


class Runner(NamedTuple):
    """Where the parts run: on the executor, else in this many of joblib's processes, else here."""

    executor: concurrent.futures.Executor | None = None
    processes: int | None = None

    @property
    def is_local(self) -> bool:
        return self.executor is None and (self.processes or 1) == 1

    def split(self, counts: Iterable[int], grain: int = 1) -> list[range]:
        """Consecutive runs of these lengths, each cut at multiples of `grain` from its start."""
        ends = list(itertools.accumulate(counts, initial=0))
        parts = (
            1
            if self.is_local
            else _PARTS
            if self.executor
            else _PARTS_PER_PROCESS * (self.processes or 1)
        )
        length = -(-ends[-1] // (parts * grain)) * grain
        runs = itertools.pairwise(ends)
        return [
            range(at, min(at + length, stop))
            for start, stop in runs
            for at in range(start, stop, length)
        ]

    def map(self, function: Callable[[Any], _T], parts: Sequence[Any]) -> list[_T]:
        """`function` of each part, in order. An exception in a worker is raised here."""
        if self.is_local:
            return [function(part) for part in parts]
        import cloudpickle

        # Pickled once, and by value, so that a lambda gets through any executor.
        code = cloudpickle.dumps(function)
        if self.executor is None:
            import joblib

            calls = (joblib.delayed(_call)(code, part) for part in parts)
            results = joblib.Parallel(self.processes, return_as="generator")(calls)
            return list(_progress.track(results, len(parts)))
        futures = [self.executor.submit(_call, code, part) for part in parts]
        try:
            pending = set(futures)
            while pending:
                done, pending = concurrent.futures.wait(
                    pending, 0.1, concurrent.futures.FIRST_EXCEPTION
                )
                for future in done:
                    future.result()
                _progress.report(1 - len(pending) / len(futures))
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()


LOCAL = Runner()


def _call(code: bytes, part: Any) -> Any:
    with _progress.Watch(False, ""):
        return pickle.loads(code)(part)
