"""The members that `jel` and `jackknife` results share, since both rest on deleting units."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._correction import Correction
from .._faults import Faults
from .._table import Table
from .._types import Flags, Floats
from ._base import Result


class DeletionResult(Result):
    _findings: Table
    # Under corrected blocks, the pseudo-values of single rows.
    _single_rows: Table | None

    @classmethod
    def _settle(
        cls, table: Table, single_rows: Table | None, answered: Faults, **fields: Any
    ) -> Self:
        """Refuses or warns of the faults, apart from those that are `answered` all the same."""
        subject, correction, notes = table.subject, None, []
        if single_rows is not None:
            table.refuse(single_rows.faults)
            correction = Correction.of(subject.design, single_rows)
            notes = correction.notes(subject.design)
        if table.census.live is not None:
            message = (
                "the design has no degrees of freedom: no stratum has 2 units of positive weight"
            )
            refuse_columns(table, table.census.degrees_of_freedom(subject.design) < 1, message)
        if table.flat:
            table.mark_constant({e: fault for e, fault in table.flat.items() if e not in answered})
        if table.faults or notes:
            subject.announce(table.faults, notes)
        table.faults = answered | table.faults
        return cls(_findings=table, _single_rows=single_rows, _correction=correction, **fields)

    @property
    def pseudo_values(self) -> Floats:
        """One for each unit along the first axis, NaN where a unit was omitted.

        Samples come in argument order, and clusters in order of first appearance.
        """
        table = self._table
        return self._by_unit(
            table.values + table.origin[:, None] if table.origin.any() else table.values
        )

    @property
    def leave_one_out(self) -> Floats:
        """The estimate without each unit, laid out as `pseudo_values`."""
        return self._by_unit(self._table.leave_one_out())

    def transform(self, f: Callable[[Any], Any]) -> Self:
        """The result for `f` of the parameter, such as a logarithm, a ratio or a contrast.

        `f` is called on the whole estimate and on each leave-one-out value. The new result's
        intervals are not clipped.
        """
        if not callable(f):
            raise TypeError(f"`f` must be a function of the estimate, not {type(f).__name__}")
        title = f"{getattr(f, '__name__', 'f')}({self._table.subject.title})"
        single_rows = self._single_rows and self._single_rows.transform(f, title)
        return self._derive(self._table.transform(f, title), single_rows)

    @abstractmethod
    def _derive(self, table: Table, single_rows: Table | None) -> Self:
        """A result of the same verb and settings for other pseudo-values."""

    def _check_comparable(self, other: Self) -> None:
        """Refuse a result of the same verb that cannot be subtracted from this one."""

    @property
    def _table(self) -> Table:
        return self._findings

    @functools.cached_property
    def _spread(self) -> Floats:  # type: ignore[override]
        return self._table.spread()

    def _residuals(self) -> Floats:
        return self._table.residuals()


def refuse_columns(table: Table, columns: Flags, message: str) -> None:
    """Refuses columns for having too few units. One flag stands for all."""
    if columns.any():
        elements = np.broadcast_to(table.subject.per_element(columns), table.estimate.shape)
        fault = table.subject.fault("too_few_units", message)
        table.refuse(dict.fromkeys(np.flatnonzero(elements).tolist(), fault))
