"""The members that `jel` and `jackknife` results share, since both rest on deleting units."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from .._correction import Correction
from .._faults import Faults
from .._findings import Findings
from .._likelihood import Likelihood
from .._table import PseudoValues
from .._transform import transform
from .._types import Flags, Floats, Shaped
from ._base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DeletionResult(Result):
    _findings: Likelihood
    # Under corrected blocks, the same for single rows.
    _single_rows: Likelihood | None

    @classmethod
    def _settle(
        cls, findings: Likelihood, single_rows: Likelihood | None, answered: Faults, **fields: Any
    ) -> Self:
        """Refuses or warns of the faults, apart from those that are `answered` all the same."""
        subject, correction, notes = findings.subject, None, findings.notes
        if single_rows is not None:
            findings.refuse(single_rows.faults)
            correction = Correction.of(subject.design, single_rows)
            notes = notes + correction.notes(subject.design)
        if findings.census.live is not None:
            message = (
                "the design has no degrees of freedom: no stratum has 2 units of positive weight"
            )
            refuse_columns(
                findings, findings.census.degrees_of_freedom(subject.design) < 1, message
            )
        if findings.flat:
            findings.mark_constant(
                {e: fault for e, fault in findings.flat.items() if e not in answered}
            )
        if findings.faults or notes:
            subject.announce(findings.faults, notes)
        findings.faults = answered | findings.faults
        return cls(_findings=findings, _single_rows=single_rows, _correction=correction, **fields)

    @property
    def bias_corrected(self) -> Shaped:
        """The estimate that the pseudo-values belong to, minus its bias."""
        return self._member(self._table.estimate - self._spread[1])

    @property
    def pseudo_values(self) -> Floats:
        """One for each unit along the first axis, NaN where a unit was omitted.

        Samples come in argument order, and clusters in order of first appearance.
        """
        table = self._table.dense()
        return self._by_unit(
            table.values + table.origin[:, None] if table.origin.any() else table.values
        )

    @property
    def leave_one_out(self) -> Floats:
        """The estimate without each unit, laid out as `pseudo_values`."""
        return self._by_unit(self._table.dense().leave_one_out())

    def transform(self, f: Callable[[Any], Any]) -> Self:
        """The result for `f` of the parameter, such as a logarithm, a ratio or a contrast.

        `f` is called on the whole estimate and on each leave-one-out value. The new result's
        intervals are not clipped.
        """
        if not callable(f):
            raise TypeError(f"`f` must be a function of the estimate, not {type(f).__name__}")
        single_rows = self._table_of_rows
        return self._derive(transform(f, self._table), single_rows and transform(f, single_rows))

    def plot_influence(
        self, relative: bool = False, component: Any = 0, *, ax: "Axes | None" = None
    ) -> "Axes":
        """T(-i) - T for each unit, in percent of T if `relative`, with the largest few named.

        `component` is the position or label of the element to show.
        """
        from .. import _plots

        (element, name), design = self._element(component), self._findings.subject.design
        part = self._table.part(slice(element, element + 1))
        changes = -part.deletions()[0][0]
        if relative:
            if part.estimate[0] == 0:
                raise ValueError("the estimate is zero, so a change cannot be `relative` to it")
            changes = 100 * changes / part.estimate[0]
        kind = "block" if design.blocks else "cluster" if design.clusters else "row"
        return _plots.influence(ax, changes, design.label_unit, kind, name, relative)

    @abstractmethod
    def _derive(self, table: PseudoValues, single_rows: PseudoValues | None) -> Self:
        """A result of the same verb and settings for other pseudo-values."""

    def _check_comparable(self, other: Self) -> None:
        """Refuse a result of the same verb that cannot be subtracted from this one."""

    @property
    def _deletions(self) -> "DeletionResult":
        """The result whose findings are the pseudo-values."""
        return self

    @property
    def _table(self) -> PseudoValues:
        return cast("PseudoValues", self._deletions._findings)

    @property
    def _table_of_rows(self) -> PseudoValues | None:
        return cast("PseudoValues | None", self._deletions._single_rows)

    @functools.cached_property
    def _spread(self) -> Floats:
        return self._table.spread()

    def _covariances(self, out: Floats) -> None:
        self._table.covariances(out)


def refuse_columns(findings: Findings, columns: Flags, message: str) -> None:
    """Refuses columns for having too few units. One flag stands for all."""
    if columns.any():
        elements = np.broadcast_to(findings.subject.per_element(columns), findings.estimate.shape)
        fault = findings.subject.fault("too_few_units", message)
        findings.refuse(dict.fromkeys(np.flatnonzero(elements).tolist(), fault))
