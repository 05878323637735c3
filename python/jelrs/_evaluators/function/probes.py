"""The few extra calls that find out what kind of function the user's is."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jelrs import _core
from jelrs._design.strata import Strata
from jelrs._utils.types import Flags, Floats, Indices

from .refits import Refits

_COPIES = 8


class Probes(NamedTuple):
    """The function on altered data. Each method gives NaN if the function cannot take them."""

    refits: Refits
    rows: Indices
    design: _core.Design

    @property
    def weights(self) -> Floats:
        weights = self.design.weights
        return np.ones(len(self.rows)) if weights is None else weights

    @property
    def has_equal_units(self) -> bool:
        """Whether all units have the same number of rows, and the function gets no weights."""
        clusters = self.design.cluster_of_row
        return not self.refits.weighted and (clusters is None or not np.ptp(np.bincount(clusters)))

    def plain(self) -> "Probes":
        """Of the rows of positive weight, as independent and unweighted rows."""
        kept, starts = self.weights > 0, np.cumsum(self.design.sizes)[:-1]
        sizes = [int(sample.sum()) for sample in np.split(kept, starts)]
        design = _core.Design(sizes, Strata(sizes), None, None, None, False)
        return Probes(self.refits, self.rows[kept], design)

    def without(self, units: Indices) -> Floats:
        refits, deleted = self.refits, units.ravel().tolist()
        return self._attempt(
            lambda: refits.function.one(*refits.without(self.rows, self.design, deleted))
        )

    def fading(self, units: Indices) -> Floats:
        """With every row repeated, a row of values as these units lose one copy at a time."""
        deleted = ~self.design.rows_without(units.ravel().tolist())
        return np.array(
            [self.repeated(_COPIES - gone * deleted, 1 / _COPIES) for gone in range(_COPIES + 1)]
        )

    def reweighted(self, factors: Floats | float) -> Floats:
        """With each row's weight multiplied by its factor."""
        refits = self.refits
        return self._attempt(
            lambda: refits.function.one(*refits.arguments(self.rows, self.weights * factors))
        )

    def is_total(self, estimate: Floats, rows: Flags | bool = True) -> bool:
        """Whether the `estimate` depends on the scale of the flagged rows' weights."""
        # A power of two leaves every bit of a ratio as it is.
        scaled = self.reweighted(np.where(rows, 4.0, 1.0))
        return not (np.isnan(scaled) | np.isclose(scaled, estimate, rtol=1e-6, atol=0)).all()

    def repeated(self, copies: Indices, factor: float = 1.0) -> Floats:
        """On that many copies of each row, with every weight multiplied by `factor`."""
        rows, weights = self.rows.repeat(copies), factor * self.weights.repeat(copies)
        return self._attempt(lambda: self.refits.on_resample(rows, weights))

    def repeated_units(self, copies: Indices) -> Floats:
        """On that many copies of each row or cluster. Each copy of a cluster has its own label."""
        clusters = self.design.cluster_of_row
        if clusters is None:
            return self.repeated(copies)
        of_row = copies[clusters]
        places = np.arange(len(self.rows)).repeat(of_row)
        copy = np.arange(len(places)) - (np.cumsum(of_row) - of_row)[places]
        labels = ((np.cumsum(copies) - copies)[clusters[places]] + copy).astype(np.uint32)
        return self._attempt(
            lambda: self.refits.on_resample(self.rows[places], self.weights[places], labels)
        )

    def _attempt(self, call: Callable[[], Floats | float]) -> Floats:
        try:
            with np.errstate(all="ignore"):
                return np.array(call(), ndmin=1)
        # The user did not ask for these calls, so no error in them may end the verb.
        except Exception:
            return np.full(math.prod(self.refits.function.shape), np.nan)
