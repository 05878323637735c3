"""Evaluates the user's function on deletions and resamples, in memory linear in the data."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core, _progress
from .._gate import floats
from .._types import Codes, Floats, Indices
from ._attempts import Attempts, Draws
from ._containers import Array, Container
from ._function import Function

# A vectorized function gets about this many numbers at once, so that they stay in cache.
_CHUNK = 1 << 16


class Evaluator:
    """Rows are numbered through the samples, as in the design. `rows` are those that a design has,
    and results have a row of values for each deletion or replicate."""

    def __init__(
        self, function: Function, containers: Sequence[Container], independent: bool, weighted: bool
    ) -> None:
        if function.vectorized:
            containers = [Array(container.rows_last(), -1) for container in containers]
        self.function, self.containers = function, containers
        self.independent, self.weighted = independent, weighted
        sizes = [container.size for container in containers]
        self.firsts = [0, *itertools.accumulate(sizes[:-1])] if independent else [0] * len(sizes)

    @property
    def grain(self) -> int:
        """Work that is cut at multiples of this makes the same calls, and so the same bits."""
        return self._chunk_length(_CHUNK) if self.function.vectorized else 1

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
            labels = None if clusters is None else clusters[part]
            arrays.append(container.drawn(own, labels) if drawn else container.take(own))
        if not self.weighted:
            return arrays, None
        weights = np.ones(len(rows)) if weights is None else weights
        return arrays, tuple(
            weights[part].copy() for part in parts
        ) if self.independent else weights.copy()

    def on(self, rows: Indices, weights: Floats | None, clusters: Codes | None = None) -> Floats:
        """The value on a resample."""
        return np.array(self.function.one(*self.arguments(rows, weights, True, clusters)), ndmin=1)

    def slides(self, design: _core.Design) -> bool:
        """Whether one row is all that changes from each deletion to the next."""
        return design.deletes_single_rows and not self.weighted

    def deletions(
        self, rows: Indices, design: _core.Design, units: range, name_unit: Callable[[int], str]
    ) -> Floats:
        """If the design `slides`, `units` must lie in one sample."""
        if not self.slides(design):
            return self._call_each(
                self._unit_deletions(rows, design, units, False), units, name_unit
            )
        deletions = self._row_deletions(rows, units)
        if not self.function.vectorized:
            return self._call_each(zip(deletions, itertools.repeat(None)), units, name_unit)
        out = self._empty(len(units))
        for chunk in self._chunks(len(units)):
            arrays = list(itertools.islice(deletions, len(chunk)))
            if len(chunk) == 1:
                out[chunk.start] = self.function.one(arrays[0], None)
            else:
                stacks = [np.stack(each, axis=-2) for each in zip(*arrays, strict=True)]
                out[chunk.start : chunk.stop] = self.function.many(stacks, len(chunk))
        return out

    def resample_deletions(self, rows: Indices, design: _core.Design) -> Floats:
        units = range(sum(design.strata[0]))
        return self._call_each(
            self._unit_deletions(rows, design, units, True), units, "unit {} of a resample".format
        )

    def replicates(self, rows: Indices, design: _core.Design, draws: Draws) -> Floats:
        found = Attempts(self._empty(len(draws.replicates)), draws.total)
        if self.weighted or design.cluster_of_row is not None or design.strata[1] is not None:
            for place, replicate in enumerate(draws.replicates):
                places, resample = design.resample(draws.seed, replicate)
                arguments = self.arguments(
                    rows[places], resample.weights, True, resample.cluster_of_row
                )
                found.attempt(place, self.function.one, *arguments)
            return found.values
        is_whole = len(rows) == self.firsts[-1] + self.containers[-1].size
        for chunk in self._chunks(len(draws.replicates)):
            drawn = np.empty((len(chunk), len(rows)), np.intp)
            design.draw_rows(draws.seed, draws.replicates[chunk.start], drawn, draws.workers)
            drawn = drawn if is_whole else rows[drawn]
            if self.function.vectorized and len(chunk) > 1:
                parts = zip(self.containers, self._parts(rows), self.firsts, strict=True)
                arrays = [
                    c.take(drawn[:, part] - first if first else drawn[:, part])
                    for c, part, first in parts
                ]
                if found.attempt_many(chunk, self.function.many, arrays):
                    continue
            for place, own in zip(chunk, drawn, strict=True):
                found.attempt(place, self.function.one, *self.arguments(own, None, True))
        return found.values

    def residual_replicates(self, order: int, draws: Draws) -> Floats:
        (container,) = self.containers
        series = floats(container.rows_last(), "data")
        if series.ndim != 1:
            raise ValueError("`ARResiduals` resamples one series, so the data must be 1-D")
        found = Attempts(self._empty(len(draws.replicates)), draws.total)
        for chunk in self._chunks(len(draws.replicates)):
            simulated, first = np.empty((len(chunk), len(series))), draws.replicates[chunk.start]
            _core.simulate_autoregression(
                series, order, draws.seed, first, simulated, draws.workers
            )
            is_many = self.function.vectorized and len(chunk) > 1
            if is_many and found.attempt_many(chunk, self.function.many, [simulated.copy()]):
                continue
            for place, values in zip(chunk, simulated, strict=True):
                found.attempt(place, self.function.one, [container.like(values)], None)
        return found.values

    def _empty(self, count: int) -> Floats:
        return np.empty((count, math.prod(self.function.shape)))

    def _parts(self, rows: Indices) -> list[slice]:
        """Where each argument's rows lie in `rows`."""
        if not self.independent:
            return [slice(None)] * len(self.containers)
        starts = [np.count_nonzero(rows < first) for first in self.firsts]
        return [slice(*ends) for ends in itertools.pairwise([*starts, len(rows)])]

    def _chunk_length(self, most: int) -> int:
        """No chunk is as long as an axis of the value, so that its own axis can be recognized."""
        numbers = sum(c.values.size if isinstance(c, Array) else c.size for c in self.containers)
        length = min(max(1, _CHUNK // numbers), most)
        while length > 1 and length in self.function.shape:
            length -= 1
        return length

    def _chunks(self, count: int) -> Iterator[range]:
        start = 0
        while start < count:
            _progress.report(start / count)
            chunk = range(start, start + self._chunk_length(count - start))
            yield chunk
            start = chunk.stop

    def _call_each(
        self,
        calls: Iterator[tuple[Sequence[Any], Any]],
        units: range,
        name_unit: Callable[[int], str],
    ) -> Floats:
        out, one, place = self._empty(len(units)), self.function.one, 0
        # A float goes into a flat array in a third of the time.
        slots = out if self.function.shape else out[:, 0]
        stride = 1 + len(units) // 200
        try:
            for place, (arrays, weights) in enumerate(calls):
                slots[place] = one(arrays, weights)
                if not place % stride:
                    _progress.report(place / len(units))
        except Exception as error:
            error.add_note(f"{self.function.title} was called without {name_unit(units[place])}")
            raise
        return out

    def _row_deletions(self, rows: Indices, units: range) -> Iterator[Sequence[Any]]:
        streams: list[Iterator[Any]] = []
        for container, part, first in zip(
            self.containers, self._parts(rows), self.firsts, strict=True
        ):
            own, span = rows[part] - first, range(len(rows))[part]
            if units.start in span:
                streams.append(
                    container.without_each(
                        own, range(units.start - span.start, units.stop - span.start)
                    )
                )
            else:
                streams.append(map(container.take, itertools.repeat(own, len(units))))
        return zip(*streams, strict=True)

    def _unit_deletions(
        self, rows: Indices, design: _core.Design, units: range, drawn: bool
    ) -> Iterator[tuple[Sequence[Any], Any]]:
        clusters = design.cluster_of_row if drawn else None
        for unit in units:
            kept, weights = design.deletion(unit)
            labels = None if clusters is None else clusters[kept]
            yield self.arguments(
                rows[kept], None if weights is None else weights[kept], drawn, labels
            )
