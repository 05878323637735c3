"""Finds how much a function with an `axis` can take at once: a table, and many resamples."""

import copy
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jelrs._estimates.recheck import agree
from jelrs._input.outputs import Outputs
from jelrs._utils.types import Floats, Shape

from .containers import Array, Container
from .probes import Probes
from .refits import Refits
from .user_function import quietly

# As a share of the largest value that is compared.
_ROUNDING = 1e-9


def on_arrays(refits: Refits, *, stacks: bool) -> Refits:
    """As SciPy calls a function: with arrays whose last axis has the rows."""
    found = refits.on([Array(container.rows_last(), -1) for container in refits.containers])
    # Stacking deletions would drop a mask.
    found.stacks = stacks and not any(np.ma.is_masked(own.rows_last()) for own in found.containers)
    found.function = refits.function.along(-1)
    return found


def can_stack(probes: Probes) -> bool:
    """Whether resamples give the same values together as one at a time."""
    refits, function = probes.refits, probes.refits.function
    count = next(count for count in itertools.count(2) if count not in function.shape)
    # Two halves share no row, so that not even their largest values agree by chance.
    rng, drawn = np.random.default_rng(0), []
    for _, places, _ in refits.by_argument(probes.rows):
        rows = probes.rows[places]
        halves = itertools.islice(itertools.cycle(np.array_split(rng.permutation(rows), 2)), count)
        drawn.append([rng.choice(half, len(rows)) for half in halves])
    resamples = np.hstack(drawn) if refits.independent else np.array(drawn[0])
    together = quietly(lambda: function.many(refits.stacked(probes.rows, resamples), count).copy())
    alone = [probes.on_rows(rows, None) for rows in resamples]
    return not isinstance(together, Exception) and _agree(together, np.array(alone))


class Table(NamedTuple):
    """Arrays of which the function takes one column at a time. A 1-D one goes with every column."""

    refits: Refits
    arrays: list[NDArray[Any]]
    batch: Shape

    @classmethod
    def of(cls, refits: Refits, *, stacks: bool) -> Self | None:
        """None if the data are not numbers in columns that match."""
        found = quietly(lambda: on_arrays(refits, stacks=stacks))
        if isinstance(found, Exception):
            return None
        arrays = [container.rows_last() for container in found.containers]
        shapes = {array.shape[:-1] for array in arrays} - {()}
        is_numeric = all(array.dtype.kind in "biuf" for array in arrays)
        return cls(found, arrays, shapes.pop()) if is_numeric and len(shapes) == 1 else None

    def column(self, column: int) -> Refits:
        place = np.unravel_index(column, self.batch)
        containers: Sequence[Container] = [
            own if array.ndim == 1 else Array(array[place], -1)
            for own, array in zip(self.refits.containers, self.arrays, strict=True)
        ]
        found = self.refits.on(containers)
        found.function = copy.copy(found.function)
        return found

    def is_done_at_once(self, probes: Probes, components: Shape) -> bool:
        """Whether one call gives the first and the last column what calls of their own do."""
        whole = first_value(self.refits, probes)
        if whole is None or whole[0].shape != self.batch + components or whole[0].labels:
            return False
        rows = whole[1].reshape(np.prod(self.batch), -1)
        alone = [first_value(self.column(column), probes) for column in (0, len(rows) - 1)]
        values = [np.full(0, np.nan) if own is None else own[1].ravel() for own in alone]
        return all(map(_agree, values, rows[[0, -1]]))


def first_value(refits: Refits, probes: Probes) -> tuple[Outputs, Floats] | None:
    """On the rows of `probes`, or None if the function cannot take these arguments."""
    found = refits.function.trial(*refits.arguments(probes.rows, probes.design.weights))
    return None if isinstance(found, Exception) else found


def _agree(found: Floats, expected: Floats) -> bool:
    sizes = np.abs(np.where(np.isfinite(expected), expected, 0))
    return agree(found, expected, _ROUNDING * sizes.max(axis=0) if sizes.size else 0.0)
