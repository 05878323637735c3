"""The few extra calls that find out what kind of function the user's is."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jelrs import _core
from jelrs._design.strata import Strata
from jelrs._estimates.recheck import agree
from jelrs._utils.types import Codes, Flags, Floats, Indices

from .refits import Refits
from .user_function import quietly

_COPIES = 8
# The calls that measure a function's own noise, and what one unit changes.
_REPEATS, _DELETIONS = 4, 3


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
    def unit_of_row(self) -> Indices:
        """Of rows or clusters, not blocks."""
        clusters = self.design.cluster_of_row
        return np.arange(len(self.rows)) if clusters is None else clusters.astype(np.intp)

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

    def on_rows(self, rows: Indices, weights: Floats | None, labels: Codes | None = None) -> Floats:
        """On these rows, handed over as a resample is."""
        return self._attempt(lambda: self.refits.on_resample(rows, weights, labels))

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
        return self.on_rows(rows, weights)

    def repeated_units(self, copies: Indices) -> Floats:
        """On that many copies of each row or cluster. Each copy of a cluster has its own label."""
        clusters = self.design.cluster_of_row
        if clusters is None:
            return self.repeated(copies)
        of_row = copies[clusters]
        places = np.arange(len(self.rows)).repeat(of_row)
        copy = np.arange(len(places)) - (np.cumsum(of_row) - of_row)[places]
        labels = ((np.cumsum(copies) - copies)[clusters[places]] + copy).astype(np.uint32)
        return self.on_rows(self.rows[places], self.weights[places], labels)

    def orders(self) -> Iterator[Indices]:
        """Ranks for the units, the same in every call: shuffled, reversed, and moved up by one."""
        rng, units = np.random.default_rng(0), np.arange(self.design.n_units)
        yield from (rng.permutation(units), -units, np.roll(units, 1))
        while True:
            yield rng.permutation(units)

    def in_order(self, ranks: Indices) -> Floats:
        """On all units once, laid out as a resample is."""
        design, units = self.design, self.unit_of_row
        draws = np.argsort(np.lexsort((ranks, design.stratum_of_unit))).astype(np.uint32)[units]
        places = np.lexsort((draws, np.arange(len(design.sizes)).repeat(design.sizes)))
        labels = None if design.cluster_of_row is None else draws[places]
        return self.on_rows(self.rows[places], self.weights[places], labels)

    def renumbered(self) -> Floats:
        """On the rows as they are, with each cluster under the number of another."""
        cycle = next(self.orders())
        labels = np.roll(cycle, 1)[np.argsort(cycle)].astype(np.uint32)[self.unit_of_row]
        arguments = self.refits.arguments(self.rows, self.weights, True, labels)
        return self._attempt(lambda: self.refits.function.one(*arguments))

    def on_most(self, *, drawn: bool) -> Floats:
        """Without a quarter of the units, as a resample or as a deletion would be handed over."""
        gone = next(self.orders())[: max(1, self.design.n_units // 4)]
        kept = self.design.rows_without(gone.tolist())
        arguments = self.refits.arguments(self.rows[kept], self.weights[kept], drawn)
        return self._attempt(lambda: self.refits.function.one(*arguments))

    def gives(self, value: Floats, estimate: Floats) -> bool:
        """Whether `value` is the estimate, but for the noise of an optimizer or a simulation."""
        known = np.isfinite(estimate)
        if agree(value[known], estimate[known]):
            return True
        again = np.array([self.reweighted(1.0) for _ in range(_REPEATS)])
        left = [self.without(unit[None]) for unit in next(self.orders())[:_DELETIONS]]
        with np.errstate(all="ignore"):
            slack = 10 * np.ptp(again, axis=0) + 0.01 * np.fmax.reduce(np.abs(left - again[0]))
        return agree(value[known], estimate[known], np.nan_to_num(slack, posinf=0)[known])

    def _attempt(self, call: Callable[[], Floats | float]) -> Floats:
        found = quietly(lambda: np.array(call(), ndmin=1))
        return np.full(self.refits.width, np.nan) if isinstance(found, Exception) else found
