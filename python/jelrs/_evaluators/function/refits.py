"""Calls the user's function on some of the rows, and without each unit in turn."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from jelrs import _core
from jelrs._utils import progress
from jelrs._utils.types import Codes, Floats, Indices

from .containers import Array, Container
from .user_function import UserFunction

# A vectorized function gets about this many numbers at once, so that they stay in cache.
_CHUNK = 1 << 16


class Refits:
    """Rows are numbered through all samples, as in a design. `rows` are those of the given design.

    An `out` has a row of the function's values for each deletion.
    """

    # Whether the function takes many resamples in one call, along an axis before the rows'.
    stacks = False

    def __init__(
        self,
        function: UserFunction,
        containers: Sequence[Container],
        independent: bool,
        weighted: bool,
    ) -> None:
        self.function, self.containers = function, containers
        self.independent, self.weighted = independent, weighted
        sizes = [container.size for container in containers]
        # The number of each argument's first row.
        self.firsts = [0, *itertools.accumulate(sizes[:-1])] if independent else [0] * len(sizes)

    @property
    def width(self) -> int:
        """The number of the function's outputs."""
        return math.prod(self.function.shape)

    @property
    def grain(self) -> int:
        """Work that is split at multiples of this makes the same calls, and so the same bits."""
        return self._chunk_length(_CHUNK) if self.stacks else 1

    def on(self, containers: Sequence[Container]) -> Self:
        """The same, on other containers of the same rows."""
        moved = copy.copy(self)
        moved.containers = containers
        return moved

    def by_argument(self, rows: Indices) -> Iterator[tuple[Container, slice, int]]:
        """Each argument's container, the places of its rows in `rows`, and its first row."""
        places = [slice(None)] * len(self.containers)
        if self.independent:
            starts = [np.count_nonzero(rows < first) for first in self.firsts]
            places = [slice(*ends) for ends in itertools.pairwise([*starts, len(rows)])]
        return zip(self.containers, places, self.firsts, strict=True)

    def arguments(
        self,
        rows: Indices,
        weights: Floats | None,
        drawn: bool = False,
        clusters: Codes | None = None,
    ) -> tuple[list[Any], Any]:
        """The function's arrays and weights. `rows` come sample after sample."""
        arrays, samples = [], []
        for container, places, first in self.by_argument(rows):
            own = rows[places] - first if first else rows[places]
            labels = None if clusters is None else clusters[places]
            arrays.append(container.drawn(own, labels) if drawn else container.take(own))
            samples.append(places)
        if not self.weighted:
            return arrays, None
        weights = np.ones(len(rows)) if weights is None else weights
        if self.independent:
            return arrays, tuple(weights[places].copy() for places in samples)
        return arrays, weights.copy()

    def without(
        self, rows: Indices, design: _core.Design, units: Sequence[int], drawn: bool = False
    ) -> tuple[list[Any], Any]:
        """The function's arrays and weights once these units are deleted."""
        kept, clusters = design.rows_without(units), design.cluster_of_row if drawn else None
        weights = design.weights_without(units)[kept] if self.weighted else None
        labels = None if clusters is None else clusters[kept]
        return self.arguments(rows[kept], weights, drawn, labels)

    def on_resample(
        self, rows: Indices, weights: Floats | None, clusters: Codes | None = None
    ) -> Floats:
        return np.array(self.function.one(*self.arguments(rows, weights, True, clusters)), ndmin=1)

    def stacked(self, rows: Indices, drawn: Indices) -> list[Any]:
        """The arrays of several resamples of `rows` at once. `drawn` has a row for each."""
        return [
            container.take(drawn[:, places] - first if first else drawn[:, places])
            for container, places, first in self.by_argument(rows)
        ]

    def deletes_plain_rows(self, design: _core.Design) -> bool:
        """Whether one row is all that changes from each deletion to the next."""
        return design.deletes_single_rows and not self.weighted

    def deletions(
        self,
        rows: Indices,
        design: _core.Design,
        name_unit: Callable[[int], str],
        units: range,
        out: Floats,
    ) -> None:
        """If it `deletes_plain_rows`, the `units` must lie in one sample."""
        if not self.deletes_plain_rows(design):
            calls = self._without_units(rows, design, units, False)
            return self._call_each(calls, units, name_unit, out)
        deletions = self._without_rows(rows, units)
        if not self.stacks:
            return self._call_each(zip(deletions, itertools.repeat(None)), units, name_unit, out)
        for chunk in self.chunks(len(units)):
            arrays = list(itertools.islice(deletions, len(chunk)))
            if len(chunk) == 1:
                out[chunk.start] = self.function.one(arrays[0], None)
            else:
                stacks = [np.stack(each, axis=-2) for each in zip(*arrays, strict=True)]
                out[chunk.start : chunk.stop] = self.function.many(stacks, len(chunk))

    def standard_errors(self, rows: Indices, design: _core.Design) -> list[float]:
        """By the jackknife within one resample."""
        estimate = self.on_resample(rows, design.weights, design.cluster_of_row)
        units, left = range(design.n_units), np.empty((design.n_units, len(estimate)))
        with progress.Watch(False, ""):
            calls = self._without_units(rows, design, units, True)
            self._call_each(calls, units, "unit {} of a resample".format, left)
        return _core.resample_standard_errors(estimate, left.T, design)

    def chunks(self, count: int) -> Iterator[range]:
        """`range(count)` in pieces that a vectorized function can take at once."""
        start = 0
        while start < count:
            progress.report(start / count)
            chunk = range(start, start + self._chunk_length(count - start))
            yield chunk
            start = chunk.stop

    def _chunk_length(self, most: int) -> int:
        """No chunk is as long as an axis of the value, so that its own axis can be recognized."""
        numbers = sum(c.values.size if isinstance(c, Array) else c.size for c in self.containers)
        length = min(max(1, _CHUNK // numbers), most)
        while length > 1 and length in self.function.shape:
            length -= 1
        return length

    def _call_each(
        self,
        calls: Iterator[tuple[Sequence[Any], Any]],
        units: range,
        name_unit: Callable[[int], str],
        out: Floats,
    ) -> None:
        one, place, stride = self.function.one, 0, 1 + len(units) // 200
        # Storing a float in a 1-D array takes a third of the time.
        slots = out if self.function.shape else out[:, 0]
        try:
            for place, (arrays, weights) in enumerate(calls):
                slots[place] = one(arrays, weights)
                if not place % stride:
                    progress.report(place / len(units))
        except Exception as error:
            error.add_note(f"{self.function.title} was called without {name_unit(units[place])}")
            raise

    def _without_rows(self, rows: Indices, units: range) -> Iterator[Sequence[Any]]:
        streams: list[Iterator[Any]] = []
        for container, places, first in self.by_argument(rows):
            own, span = rows[places] - first, range(len(rows))[places]
            if units.start in span:
                deleted = range(units.start - span.start, units.stop - span.start)
                streams.append(container.without_each(own, deleted))
            else:
                streams.append(map(container.take, itertools.repeat(own, len(units))))
        return zip(*streams, strict=True)

    def _without_units(
        self, rows: Indices, design: _core.Design, units: range, drawn: bool
    ) -> Iterator[tuple[Sequence[Any], Any]]:
        return (self.without(rows, design, [unit], drawn) for unit in units)
