"""The members that `jel` and `jackknife` results share, since both rest on deleting units."""

from abc import abstractmethod
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, cast

from jelrs._estimates.function import Function
from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._estimates.transform import transform
from jelrs._inference.block_correction import BlockCorrection
from jelrs._inference.floors import transform_floors
from jelrs._input.failures import Failures
from jelrs._utils.types import Floats, Shaped

from ._base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class DeletionResult(Result):
    """The base of the results that have pseudo-values."""

    # The same from deleting single rows, which the block correction needs.
    _single_rows: Likelihood | None

    @property
    def bias_corrected(self) -> Shaped:
        """The estimate that the pseudo-values belong to, minus its bias.

        That is `estimate - bias`, unless `jel` tested an equation. It then starts from the
        estimate of `jackknife`, which for a `Quantile` is the smoothed one.

        Returns
        -------
        bias_corrected : float or ndarray
            With the estimate's shape.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> fit = jelrs.jackknife([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], np.var)
        >>> round(fit.estimate, 3), round(fit.bias_corrected, 3)
        (12.81, 14.233)
        """
        return self._member(self._pseudo_values.estimate - self._spread[1])

    @property
    def pseudo_values(self) -> Floats:
        """The jackknife pseudo-value of each unit.

        Returns
        -------
        pseudo_values : ndarray
            The units along the first axis, then the estimate's shape, with NaN where a unit
            was omitted. Samples come in argument order, and clusters in order of first
            appearance.

        See Also
        --------
        leave_one_out : The estimates that they are made from.

        Notes
        -----
        With N units in all samples, T the estimate and T(-i) the estimate without unit i,

            rows or clusters         V_i = T + (N - 1) (T - T(-i))
            in a stratum of n_h      V_i = T + sqrt(N (N - 1) (n_h - 1) / n_h) (T - T(-i))
            blocks of l of n rows    V_i = T + (n / l - 1) (T - T(-i))

        Examples
        --------
        Those of a mean are the data.

        >>> import jelrs
        >>> jelrs.jackknife([1, 2, 4, 9], "mean").pseudo_values.round(3)
        array([1., 2., 4., 9.])
        >>> jelrs.jackknife([1, 2, 4, 9], "std").pseudo_values.round(3)
        array([3.419, 2.112, 1.159, 9.654])
        """
        dense = self._pseudo_values.dense()
        return self._by_unit(
            dense.values + dense.origin[:, None] if dense.origin.any() else dense.values
        )

    @property
    def leave_one_out(self) -> Floats:
        """The estimate without each unit, laid out as `pseudo_values`.

        Returns
        -------
        leave_one_out : ndarray
            The units along the first axis, then the estimate's shape, with NaN where a unit
            was omitted.

        Examples
        --------
        >>> import jelrs
        >>> jelrs.jackknife([1, 2, 4, 9], "mean").leave_one_out.round(3)
        array([5.   , 4.667, 4.   , 2.333])
        """
        return self._by_unit(self._pseudo_values.dense().leave_one_out())

    def transform(self, f: Callable[[Any], Any]) -> Self:
        """The result for `f` of the parameter, such as a logarithm, a ratio or a contrast.

        The statistic is not computed again: the new pseudo-values come from `f` of the
        `leave_one_out` values. Under `jel`'s default or "bootstrap" calibration, and without
        `blocks`, an output that is a monotone function of one element takes `f` of that
        element's ends, and its p-values. Any other allows for the curvature of `f`.

        Parameters
        ----------
        f : callable
            A smooth function that returns a number or an array, or a dict or Series that labels
            its outputs. It is called on the whole estimate, on each leave-one-out value and on
            other values nearby.

        Returns
        -------
        result : JelResult or JackknifeResult
            Of the same class and calibration, with the shape that `f` returns. Its intervals
            are not clipped.

        See Also
        --------
        jelrs.difference : The difference between two results.

        Examples
        --------
        The ratio of two columns' means:

        >>> import numpy as np
        >>> import jelrs
        >>> costs = np.random.default_rng(0).lognormal(size=(120, 2))
        >>> ratio = jelrs.jel(costs).transform(lambda mean: mean[0] / mean[1])
        >>> round(ratio.estimate, 3)
        0.731
        >>> [round(end, 3) for end in ratio.confidence_interval()]
        [0.438, 1.005]
        """
        if not callable(f):
            raise TypeError(f"`f` must be a function of the estimate, not {type(f).__name__}")
        return self._transform(Function(f, self._estimates.estimate, self._estimates.info.shape))

    def plot_influence(
        self, relative: bool = False, component: Any = 0, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw how much deleting each unit changes the estimate, with matplotlib.

        The change is T(-i) - T, and the three largest are named.

        Parameters
        ----------
        relative : bool, default False
            Show the changes in percent of the estimate T, which must not be zero.
        component : int or label, default 0
            The element to show: its position in the flattened estimate, or its label.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        Row 5 matters the most.

        >>> import jelrs
        >>> fit = jelrs.jackknife([1, 2, 3, 5, 8, 30, 4, 6, 2, 9], "mean")
        >>> ax = fit.plot_influence(relative=True)
        >>> ax.texts[0].get_text()
        '5'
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

    def _transform(self, f: Function) -> Self:
        sides = self._pseudo_values, self._single_row_pseudo_values
        whole, single_rows = (side and transformed(f, side, curved=False) for side in sides)
        return self._derive(cast("PseudoValues", whole), single_rows)

    def _check_comparable(self, other: Self) -> None:
        """Refuse a result of the same verb that cannot be subtracted from this one."""

    @property
    def _deletions(self) -> "DeletionResult":
        """The result whose estimates are the pseudo-values."""
        return self

    @property
    def _pseudo_values(self) -> PseudoValues:
        return cast("PseudoValues", self._deletions._estimates)

    _source = _pseudo_values

    @property
    def _single_row_pseudo_values(self) -> PseudoValues | None:
        return cast("PseudoValues | None", self._deletions._single_rows)


def transformed(f: Function, source: PseudoValues, *, curved: bool) -> PseudoValues:
    """`transform`, with the floors carried over."""
    result = transform(f, source, curved=curved)
    result.extras |= transform_floors(f, source)
    return result


def settle(
    likelihood: Likelihood,
    single_rows: Likelihood | None,
    answered: Failures,
    *,
    stretches: bool = True,
    excused: Container[int] = (),
) -> BlockCorrection | None:
    """Completes the failures, raises or warns of them, and returns the block correction.

    The `answered` elements are degenerate, but get an interval in another way.
    """
    info, correction = likelihood.info, None
    if single_rows is not None:
        likelihood.refuse(single_rows.failures)
        correction = BlockCorrection.of(info, single_rows.series(), stretches=stretches)
    likelihood.refuse_without_degrees_of_freedom()
    if likelihood.degenerate:
        # A tied quantile's interval needs no pseudo-values.
        for element in likelihood.tied.tolist():
            likelihood.degenerate.pop(element, None)
        degenerate = likelihood.degenerate.items()
        likelihood.mark_constant({e: failure for e, failure in degenerate if e not in answered})
    if likelihood.failures:
        info.raise_or_warn({e: own for e, own in likelihood.failures.items() if e not in excused})
    likelihood.failures = answered | likelihood.failures
    return correction
