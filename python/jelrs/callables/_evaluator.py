"""Evaluates the user's function on deletions and resamples, in memory linear in the data."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._faults import MOST_FAILED, allocate
from .._gate import floats
from .._types import Codes, Floats, Indices
from ._containers import Array, Container
from ._function import Function

# A vectorized function gets about this many numbers at once, so that they stay in cache.
_CHUNK = 1 << 16

# What a function raises when a resample is degenerate. Anything else is a bug in it.
UNDEFINED = (ArithmeticError, ValueError)


class Evaluator:
    """Rows are numbered through the samples, as in the design."""

    def __init__(
        self, function: Function, containers: Sequence[Container], independent: bool, weighted: bool
    ) -> None:
        if function.vectorized:
            containers = [Array(container.rows_last(), -1) for container in containers]
        self.function, self.containers = function, containers
        self.independent, self.weighted = independent, weighted
        sizes = [container.size for container in containers]
        self.firsts = [0, *itertools.accumulate(sizes[:-1])] if independent else [0] * len(sizes)

    def arguments(
        self,
        rows: Indices,
        weights: Floats | None,
        drawn: bool = False,
        clusters: Codes | None = None,
    ) -> tuple[list[Any], Any]:
        """The function's arrays and weights. `rows` come sample after sample."""
        parts = self._parts(rows)
        arrays = []
        for container, part, first in zip(self.containers, parts, self.firsts, strict=True):
            own = rows[part] - first if first else rows[part]
            arrays.append(
                container.drawn(own, None if clusters is None else clusters[part])
                if drawn
                else container.take(own)
            )
        if not self.weighted:
            return arrays, None
        weights = np.ones(len(rows)) if weights is None else weights
        return arrays, tuple(
            weights[part].copy() for part in parts
        ) if self.independent else weights.copy()

    def on(self, rows: Indices, weights: Floats | None, clusters: Codes | None = None) -> Floats:
        """The value on a resample."""
        return np.array(self.function.one(*self.arguments(rows, weights, True, clusters)), ndmin=1)

    def deletions(
        self,
        rows: Indices,
        design: _core.Design,
        name_unit: Callable[[int], str],
        drawn: bool = False,
    ) -> Floats:
        """A row of values for each unit of `design`, whose rows are `rows`."""
        out = self._allocate(sum(design.pools[0]), "the leave-one-out values")
        is_plain = design.deletes_single_rows and not self.weighted and not drawn
        if is_plain and self.function.vectorized:
            self._delete_in_chunks(rows, out)
            return out
        one, unit = self.function.one, 0
        calls = self._row_deletions(rows) if is_plain else self._unit_deletions(rows, design, drawn)
        try:
            for unit, (arrays, weights) in enumerate(calls):
                out[unit] = one(arrays, weights)
        except Exception as error:
            error.add_note(f"{self.function.title} was called without {name_unit(unit)}")
            raise
        return out

    def replicates(
        self, rows: Indices, design: _core.Design, seed: int, count: int, workers: int | None
    ) -> "Attempts":
        found = Attempts(self._allocate(count, "the replicates of `n_resamples`"))
        if self.weighted or design.cluster_of_row is not None or design.pools[1] is not None:
            for replicate in range(count):
                places, resample = design.resample(seed, replicate)
                arguments = self.arguments(
                    rows[places], resample.weights, True, resample.cluster_of_row
                )
                found.attempt(replicate, self.function.one, *arguments)
            return found
        is_whole = len(rows) == self.firsts[-1] + self.containers[-1].size
        for chunk in self._chunks(count):
            drawn = np.empty((len(chunk), len(rows)), np.intp)
            design.draw_rows(seed, chunk.start, drawn, workers)
            drawn = drawn if is_whole else rows[drawn]
            if self.function.vectorized and len(chunk) > 1:
                parts = zip(self.containers, self._parts(rows), self.firsts, strict=True)
                arrays = [
                    c.take(drawn[:, part] - first if first else drawn[:, part])
                    for c, part, first in parts
                ]
                if found.attempt_many(chunk, self.function.many, arrays):
                    continue
            for replicate, own in zip(chunk, drawn, strict=True):
                found.attempt(replicate, self.function.one, *self.arguments(own, None, True))
        return found

    def residual_replicates(
        self, order: int, seed: int, count: int, workers: int | None
    ) -> "Attempts":
        (container,) = self.containers
        series = floats(container.rows_last(), "data")
        if series.ndim != 1:
            raise ValueError("`ARResiduals` resamples one series, so the data must be 1-D")
        found = Attempts(self._allocate(count, "the replicates of `n_resamples`"))
        for chunk in self._chunks(count):
            simulated = np.empty((len(chunk), len(series)))
            _core.simulate_autoregression(series, order, seed, chunk.start, simulated, workers)
            is_many = self.function.vectorized and len(chunk) > 1
            if is_many and found.attempt_many(chunk, self.function.many, [simulated.copy()]):
                continue
            for replicate, values in zip(chunk, simulated, strict=True):
                found.attempt(replicate, self.function.one, [container.like(values)], None)
        return found

    def _allocate(self, count: int, what: str) -> Floats:
        return allocate((count, math.prod(self.function.shape)), what)

    def _parts(self, rows: Indices) -> list[slice]:
        """Where each argument's rows lie in `rows`."""
        if not self.independent:
            return [slice(None)] * len(self.containers)
        starts = [np.count_nonzero(rows < first) for first in self.firsts]
        return [slice(*ends) for ends in itertools.pairwise([*starts, len(rows)])]

    def _chunks(self, count: int) -> Iterator[range]:
        """No chunk is as long as an axis of the value, so that its own axis can be recognized."""
        numbers = sum(c.values.size if isinstance(c, Array) else c.size for c in self.containers)
        start = 0
        while start < count:
            length = min(max(1, _CHUNK // numbers), count - start)
            while length > 1 and length in self.function.shape:
                length -= 1
            yield range(start, start + length)
            start += length

    def _row_deletions(self, rows: Indices) -> Iterator[tuple[Sequence[Any], None]]:
        own = [
            rows[part] - first for part, first in zip(self._parts(rows), self.firsts, strict=True)
        ]
        if not self.independent:
            streams = [container.without_each(rows) for container in self.containers]
            return zip(zip(*streams, strict=True), itertools.repeat(None))

        def from_sample(sample: int) -> Iterator[tuple[Sequence[Any], None]]:
            for rest in self.containers[sample].without_each(own[sample]):
                others = enumerate(self.containers)
                yield [rest if index == sample else c.take(own[index]) for index, c in others], None

        return itertools.chain.from_iterable(map(from_sample, range(len(own))))

    def _unit_deletions(
        self, rows: Indices, design: _core.Design, drawn: bool
    ) -> Iterator[tuple[Sequence[Any], Any]]:
        clusters = design.cluster_of_row if drawn else None
        for unit in range(sum(design.pools[0])):
            kept, weights = design.deletion(unit)
            yield self.arguments(
                rows[kept],
                None if weights is None else weights[kept],
                drawn,
                None if clusters is None else clusters[kept],
            )

    def _delete_in_chunks(self, rows: Indices, out: Floats) -> None:
        calls = self._row_deletions(rows)
        for part in self._parts(rows)[: None if self.independent else 1]:
            own = out[part]
            for chunk in self._chunks(len(own)):
                deletions = [arrays for arrays, _ in itertools.islice(calls, len(chunk))]
                if len(chunk) == 1:
                    own[chunk.start] = self.function.one(deletions[0], None)
                    continue
                stacks = [np.stack(arrays, axis=-2) for arrays in zip(*deletions, strict=True)]
                own[chunk.start : chunk.stop] = self.function.many(stacks, len(chunk))


class Attempts:
    """A row of values for each replicate, NaN where the function was undefined."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.raised = 0
        self.first_error: Exception | None = None

    def attempt(self, replicate: int, function: Callable[..., Any], *arguments: Any) -> None:
        try:
            self.values[replicate] = function(*arguments)
        except UNDEFINED as error:
            self.values[replicate] = np.nan
            self.raised, self.first_error = self.raised + 1, self.first_error or error
            if self.raised > MOST_FAILED * len(self.values):
                raise ValueError(
                    f"over {MOST_FAILED:.0%} of the replicates failed. The first raised "
                    f"{self.first_error!r}"
                ) from self.first_error

    def attempt_many(
        self, chunk: range, function: Callable[..., Any], arrays: Sequence[Any]
    ) -> bool:
        """False if the chunk must be tried one by one, to find which replicates fail."""
        try:
            self.values[chunk.start : chunk.stop] = function(arrays, len(chunk))
        except UNDEFINED:
            return False
        return True
