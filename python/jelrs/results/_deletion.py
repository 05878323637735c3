"""The members that `jel` and `jackknife` results share, since both rest on deleting units."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, cast

from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._estimates.transform import transform
from jelrs._inference.block_correction import BlockCorrection
from jelrs._input.failures import Failures
from jelrs._utils.types import Floats, Shaped

from ._base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class DeletionResult(Result):
    _estimates: Likelihood
    # The same from deleting single rows, which the block correction needs.
    _single_rows: Likelihood | None

    @property
    def bias_corrected(self) -> Shaped:
        """The estimate that the pseudo-values belong to, minus its bias."""
        return self._member(self._pseudo_values.estimate - self._spread[1])

    @property
    def pseudo_values(self) -> Floats:
        """One for each unit along the first axis, NaN where a unit was omitted.

        Samples come in argument order, and clusters in order of first appearance.
        """
        dense = self._pseudo_values.dense()
        return self._by_unit(
            dense.values + dense.origin[:, None] if dense.origin.any() else dense.values
        )

    @property
    def leave_one_out(self) -> Floats:
        """The estimate without each unit, laid out as `pseudo_values`."""
        return self._by_unit(self._pseudo_values.dense().leave_one_out())

    def transform(self, f: Callable[[Any], Any]) -> Self:
        """The result for `f` of the parameter, such as a logarithm, a ratio or a contrast.

        `f` is called on the whole estimate and on each leave-one-out value. The new result's
        intervals are not clipped.
        """
        if not callable(f):
            raise TypeError(f"`f` must be a function of the estimate, not {type(f).__name__}")
        single_rows = self._single_row_pseudo_values
        return self._derive(
            transform(f, self._pseudo_values), single_rows and transform(f, single_rows)
        )

    def plot_influence(
        self, relative: bool = False, component: Any = 0, *, ax: "Axes | None" = None
    ) -> "Axes":
        """T(-i) - T for each unit, in percent of T if `relative`, with the largest few named.

        `component` is the position or label of the element to show.
        """
        from . import _plots

        (element, name), design = self._element(component), self._estimates.info.design
        part = self._pseudo_values.part(slice(element, element + 1))
        changes = -part.changes().values[0]
        if relative:
            if part.estimate[0] == 0:
                raise ValueError("the estimate is zero, so a change cannot be `relative` to it")
            changes = 100 * changes / part.estimate[0]
        kind = "block" if design.blocks else "cluster" if design.clusters else "row"
        return _plots.influence(ax, changes, design.label_unit, kind, name, relative)

    @abstractmethod
    def _derive(self, pseudo_values: PseudoValues, single_rows: PseudoValues | None) -> Self:
        """A result of the same verb and calibration for other pseudo-values."""

    def _check_comparable(self, other: Self) -> None:
        """Refuse a result of the same verb that cannot be subtracted from this one."""

    @property
    def _deletions(self) -> "DeletionResult":
        """The result whose estimates are the pseudo-values."""
        return self

    @property
    def _pseudo_values(self) -> PseudoValues:
        return cast("PseudoValues", self._deletions._estimates)

    @property
    def _single_row_pseudo_values(self) -> PseudoValues | None:
        return cast("PseudoValues | None", self._deletions._single_rows)

    @functools.cached_property
    def _spread(self) -> Floats:
        return self._pseudo_values.spread()

    def _covariances(self, out: Floats) -> None:
        self._pseudo_values.covariances(out)


def settle(
    likelihood: Likelihood, single_rows: Likelihood | None, answered: Failures
) -> BlockCorrection | None:
    """Completes the failures, raises or warns of them, and returns the block correction.

    The `answered` elements are degenerate, but get an interval in another way.
    """
    info, correction, notes = likelihood.info, None, likelihood.notes
    if single_rows is not None:
        likelihood.refuse(single_rows.failures)
        correction = BlockCorrection.of(info, single_rows.series())
        notes = notes + correction.notes(info.design)
    if likelihood.sizes.positive_weight is not None:
        likelihood.refuse_too_few_units(
            likelihood.sizes.degrees_of_freedom(info.design) < 1,
            "the design has no degrees of freedom: no stratum has 2 units of positive weight",
        )
    if likelihood.degenerate:
        degenerate = likelihood.degenerate.items()
        likelihood.mark_constant({e: failure for e, failure in degenerate if e not in answered})
    if likelihood.failures or notes:
        info.raise_or_warn(likelihood.failures, notes)
    likelihood.failures = answered | likelihood.failures
    return correction
