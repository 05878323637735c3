"""Bootstrap replicates of a function that may be undefined on some of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _progress
from .._faults import MOST_FAILED
from .._types import Floats

# What a function raises when a resample is degenerate. Anything else is a bug in it.
UNDEFINED = (ArithmeticError, ValueError)


class Draws(NamedTuple):
    seed: int
    replicates: range
    # Of the whole call, of which `replicates` may be a part.
    total: int
    workers: int | None


class Attempts:
    """Fills a row of `values` for each replicate, with NaN where the function was undefined."""

    def __init__(self, values: Floats, total: int) -> None:
        self.values, self.total = values, total
        self.raised = 0
        self.first_error: Exception | None = None

    def attempt(self, place: int, function: Callable[..., Any], *arguments: Any) -> None:
        _progress.report(place / len(self.values))
        try:
            self.values[place] = function(*arguments)
        except UNDEFINED as error:
            self.values[place] = np.nan
            self.raised, self.first_error = self.raised + 1, self.first_error or error
            if self.raised > MOST_FAILED * self.total:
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
