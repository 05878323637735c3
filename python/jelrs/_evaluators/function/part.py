"""The user's function on one set of rows: the whole call's, or one column's of a table."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs import _core
from jelrs._design.design import Design
from jelrs._design.sample_sizes import Omitted
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import Flags, Floats, Indices

from .probes import Probes
from .refits import Refits
from .resamples import Resamples

TOO_FEW_ROWS = "too few rows: each sample needs at least 2 without a missing value"


def has_enough_rows(design: Design, complete: Flags | None) -> bool:
    return complete is None or all(
        complete[start:stop].sum() >= 2 for start, stop in design.sample_ranges()
    )


class Observed(NamedTuple):
    """What remains of a design without its incomplete rows."""

    rows: Indices
    design: _core.Design
    # The number of each remaining unit in the whole design.
    units: Indices
    omitted: Omitted | None

    @classmethod
    def of(cls, whole: Design, complete: Flags | None) -> Self:
        if complete is None:
            return cls(np.arange(sum(whole.sizes)), whole.native, np.arange(whole.n_units), None)
        if not has_enough_rows(whole, complete):
            raise ValueError(TOO_FEW_ROWS)
        design, kept, former, omitted = whole.native.omitting(complete)
        return cls(kept.astype(np.intp), design, former.astype(np.intp), omitted)


@dataclass(eq=False)
class Part:
    refits: Refits
    # Which rows have no missing value, if some are omitted.
    complete: Flags | None
    # The column of the batch that it stands for, or None if it gives all outputs.
    column: int | None = None
    # The last design asked for. It holds a Rust object, so another process makes it again.
    _observed: tuple[Design, Observed] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_observed": None}

    @property
    def elements(self) -> slice:
        first = (self.column or 0) * (width := self.refits.width)
        return slice(first, first + width)

    def observed(self, design: Design) -> Observed:
        if (known := self._observed) is None or known[0] is not design:
            known = self._observed = design, Observed.of(design, self.complete)
        return known[1]

    def probes(self, design: Design) -> Probes:
        return Probes(self.refits, *self.observed(design)[:2])

    def resamples(self, design: Design, seed: int, workers: int | None) -> Resamples:
        rows, remaining, *_ = self.observed(design)
        return Resamples(self.refits, rows, remaining, seed, workers, design.rare_class_hint)

    def arguments(self, design: Design) -> tuple[list[Any], Any]:
        """The function's arrays and weights for the estimate."""
        rows, remaining, *_ = self.observed(design)
        return self.refits.arguments(rows, remaining.weights)

    def leave_out(self, design: Design, dispatcher: Dispatcher, left: Floats) -> None:
        """Fills a row of leave-one-out values for each output. An omitted unit gets NaN."""
        _, remaining, units, _ = self.observed(design)
        found = left if self.complete is None else np.empty((len(left), len(units)))
        work = functools.partial(self._delete, design)
        if self.refits.deletes_plain_rows(remaining):
            dispatcher.fill(found, 1, work, runs=remaining.sizes, grain=self.refits.grain)
        else:
            dispatcher.fill(found, 1, work)
        if found is not left:
            left[:] = np.nan
            left[:, units] = found

    def _delete(self, design: Design, units: range, out: Floats) -> None:
        rows, remaining, numbers, _ = self.observed(design)
        self.refits.deletions(
            rows, remaining, lambda unit: design.name_unit(numbers[unit]), units, out.T
        )
