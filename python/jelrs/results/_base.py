"""The members that the results of all verbs share."""

import contextlib
import functools
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jelrs._core import Status
from jelrs._estimates.base import Estimates
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._estimates.replicates import Replicates
from jelrs._inference.block_correction import BlockCorrection, BlockReport, block_report
from jelrs._inference.floors import Floors
from jelrs._inference.null_distributions import NullDistribution
from jelrs._input.alignment import require_order
from jelrs._input.arrays import as_float_array
from jelrs._input.failures import Failure, Failures, JelWarning, statuses, unless_refused
from jelrs._input.frames import entry_labels, is_table, row_labels
from jelrs._input.labels import text
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, read_only, shaped
from jelrs._utils.progress import Watch
from jelrs._utils.types import UNBOUNDED, Alternative, Floats, Indices, Shape, Shaped

from ._members import StatisticMembers
from ._tables import Table, Tabular, heading
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConfidenceInterval(NamedTuple):
    """The two ends of an interval, as a named tuple.

    Both are NaN for an element that has no answer.

    Attributes
    ----------
    low : float or ndarray
        The lower end, with the estimate's shape.
    high : float or ndarray
        The upper end, with the estimate's shape.

    Examples
    --------
    >>> import jelrs
    >>> interval = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9]).confidence_interval()
    >>> round(interval.low, 3)
    3.208
    >>> low, high = interval
    >>> round(high - low, 3)
    5.561
    """

    low: Shaped
    high: Shaped


class Hypotheses(NamedTuple):
    """A tested value, broadcast against the elements and flattened."""

    shape: Shape
    elements: Indices
    values: Floats
    alternative: Alternative


@dataclass(frozen=True, eq=False, repr=False)
class Result(StatisticMembers, Tabular, ABC):
    """The base of the verbs' results. A member has the estimate's shape unless it says so."""

    _estimates: Estimates
    _correction: BlockCorrection | None

    @property
    def estimate(self) -> Shaped:
        """The statistic on all the data.

        Returns
        -------
        estimate : float or ndarray
            Of shape batch + components: the columns that a built-in ran on, then the
            entries of a vector statistic. One number is a float.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> table = np.random.default_rng(0).exponential(size=(100, 3))
        >>> jelrs.jel(table, jelrs.stats.Quantile([0.25, 0.75])).estimate.round(2)
        array([[0.46, 1.82],
               [0.34, 1.51],
               [0.35, 1.63]])
        """
        return self._member(self._estimates.estimate)

    @property
    def standard_error(self) -> Shaped:
        """The standard error of the estimate.

        From `jel` and `jackknife` it is the jackknife's, and from `bootstrap` the standard
        deviation of the replicates. The correction of `Blocks` does not change it.

        Returns
        -------
        standard_error : float or ndarray
            With the estimate's shape.

        Examples
        --------
        >>> import jelrs
        >>> round(jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9]).standard_error, 3)
        1.193
        """
        return self._member(self._spread[0])

    @property
    def bias(self) -> Shaped:
        """The estimated bias of the estimate T.

        From `jel` and `jackknife` it is (n - 1) (mean of `leave_one_out` - T) for one sample
        of n rows or clusters. From `bootstrap` it is the mean of the replicates minus T.

        Returns
        -------
        bias : float or ndarray
            With the estimate's shape.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> round(jelrs.jackknife([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], np.var).bias, 3)
        -1.423
        """
        return self._member(self._spread[1])

    @property
    def bias_corrected(self) -> Shaped:
        """The estimate minus its bias.

        Returns
        -------
        bias_corrected : float or ndarray
            With the estimate's shape.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.bootstrap([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "std", rng=0)
        >>> round(fit.estimate, 2), round(fit.bias_corrected, 2)
        (3.77, 4.06)
        """
        return self._member(self._estimates.estimate - self._spread[1])

    @property
    def covariance(self) -> Shaped:
        """The covariance between the components or, for a scalar statistic, between the columns.

        Returns
        -------
        covariance : float or ndarray
            Of shape batch + (k, k) for k components, or (m, m) for a scalar statistic on m
            columns. For a single number it is the squared standard error.

        Raises
        ------
        ValueError
            If the columns lost different rows under `nan_policy="omit"`.

        Examples
        --------
        >>> import jelrs
        >>> table = [[1, 2], [2, 3], [3, 3], [5, 7], [8, 9], [13, 18]]
        >>> jelrs.jackknife(table, "mean").covariance.round(2)
        array([[3.38, 4.47],
               [4.47, 6.07]])
        """
        return read_only(self._covariance)

    @property
    def status(self) -> Shaped:
        """Whether each element has an answer: "ok", or the cause of its NaN.

        Returns
        -------
        status : str or ndarray of str
            With the estimate's shape. "no_variation" and "constant" mean that the data hold
            no measure of uncertainty. "separated" is a perfect ranking, for which `jel` still
            gives a bound. For others, such as "identical", "too_few_rows", "collinear" or
            "not_converged", the call's `JelWarning` gives the message.

        Examples
        --------
        >>> import jelrs
        >>> cases = [[5, 2], [6, 5], [7, 6], [8, 3]]
        >>> controls = [[1, 1], [2, 4], [3, 0], [4, 2]]
        >>> jelrs.jel((cases, controls), "auc").status.tolist()
        ['separated', 'ok']
        """
        return self._member(statuses(self._estimates.failures, len(self._estimates.estimate)))

    @property
    def n(self) -> Shaped:
        """The number of rows used.

        Returns
        -------
        n : int, ndarray or tuple
            A tuple for several samples. A count is an array with the batch's shape if the
            columns lost different rows.

        Examples
        --------
        >>> import jelrs
        >>> jelrs.jel(([3, 5, 6, 8], [1, 2, 4, 5, 7]), "auc").n
        (4, 5)
        """
        rows = self._estimates.sizes.rows(self._estimates.info.design)
        counts = tuple(self._count(sample) for sample in rows.T)
        return counts if len(counts) > 1 else counts[0]

    @property
    def n_units(self) -> Shaped:
        """The rows, clusters or blocks that are deleted or drawn, in all samples together.

        Returns
        -------
        n_units : int or ndarray
            An array with the batch's shape if the columns lost different numbers of units.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.jackknife([1, 2, 3, 5, 8, 13], "mean", groups=list("aabbcc"))
        >>> fit.n, fit.n_units
        (6, 3)
        """
        return self._count(self._estimates.sizes.units(self._estimates.info.design))

    @property
    def blocks(self) -> BlockReport | None:
        """The blocks used and their correction, or None without `blocks`.

        Returns
        -------
        report : named tuple or None
            `length`, `step` and `kind` are those of `Blocks`, with the defaults filled in.
            `rho` is the lag 1 autocorrelation of the pseudo-values, `kappa` the share of the
            variance that the blocks capture, and `nu` their degrees of freedom. These three
            have the batch's shape, and are None with `correct=False`.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> noise = np.random.default_rng(0).normal(size=402)
        >>> series = np.convolve(noise, [1, 0.8, 0.6], "valid")
        >>> report = jelrs.jel(series, blocks=jelrs.Blocks()).blocks
        >>> report.length, report.step, round(report.rho, 2), round(report.kappa, 2)
        (20, 2, 0.63, 0.85)
        """
        return block_report(self._estimates.info, self._correction)

    @property
    def block_length(self) -> int | None:
        """The number of rows in a block, or None without `blocks`.

        Returns
        -------
        length : int or None
            The length that was given or chosen. For stationary blocks, their mean length.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> series = np.random.default_rng(0).normal(size=400)
        >>> jelrs.jel(series, blocks=jelrs.Blocks()).block_length
        20
        """
        plan = self._estimates.info.design.blocks
        return None if plan is None else plan.length

    @abstractmethod
    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Each element's interval, clipped to the range of the parameter."""

    @abstractmethod
    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        """Test each element against `value`, which is broadcast."""

    def to_frame(self, confidence_level: float = 0.95) -> Any:
        """A row for each element, in the frame library that the data came in.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The level of the interval. A bootstrap's is of the default `method`.

        Returns
        -------
        frame : DataFrame or Table
            Of pandas, polars or pyarrow, whichever the data came in. For arrays it is the
            first of those that is installed.
            The labels come first. Then come `estimate`, `standard_error`, `bias`, `low`,
            `high`, `n` (of all samples together), `status` and, with blocks, `block_length`.

        Raises
        ------
        ImportError
            If none of the three libraries is installed.

        Examples
        --------
        >>> import numpy as np
        >>> import pandas as pd
        >>> import jelrs
        >>> costs = np.random.default_rng(0).lognormal(size=(120, 2))
        >>> frame = jelrs.jel(pd.DataFrame(costs, columns=["drug", "placebo"])).to_frame()
        >>> frame[["column", "estimate", "low", "high", "n", "status"]].round(2)
            column  estimate   low  high    n status
        0     drug      1.35  1.14  1.66  120     ok
        1  placebo      1.85  1.46  2.77  120     ok
        """
        info, unknown = self._estimates.info, math.nan
        low, high = self.confidence_interval(confidence_level)
        columns = {"estimate": self.estimate, "standard_error": unknown, "bias": unknown}
        # A tied quantile has an interval, but no jackknife.
        with unless_refused():
            columns |= {"standard_error": self.standard_error, "bias": self.bias}
        rows = self._estimates.sizes.rows(info.design).sum(axis=1)
        n = info.per_element(rows).reshape(info.shape) if len(rows) > 1 else rows[0]
        columns |= {"low": low, "high": high, "n": n, "status": self.status}
        if info.labels.series and not info.batch:
            columns = {"column": info.labels.variable, **columns}
        if self.block_length is not None:
            columns["block_length"] = self.block_length
        return Table.of((), info, columns).frame()

    def plot(self, confidence_level: float = 0.95, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the estimates and their intervals, with matplotlib.

        A curve such as `ROC` on a grid gets a band of pointwise intervals, and anything else
        a forest plot.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> rng = np.random.default_rng(0)
        >>> cases, controls = rng.normal(1, size=150), rng.normal(size=250)
        >>> curve = jelrs.jel((cases, controls), jelrs.stats.ROC(np.linspace(0.1, 0.9, 9)))
        >>> ax = curve.plot(0.9)
        >>> ax.get_title()
        'pointwise 90% intervals'
        """
        from . import _plots

        info, estimate = self._estimates.info, self._estimates.estimate
        low, high = map(np.ravel, self.confidence_interval(confidence_level))
        if info.labels.curve is None or info.n_components == 1:
            names = info.names(range(len(estimate)))
            return _plots.forest(ax, names, estimate, (low, high), info.caption, confidence_level)
        curves = info.labels._replace(components=()).of_elements(
            info.batch, (), range(info.n_columns)
        )
        rows = np.reshape([estimate, low, high], (3, -1, info.n_components))
        points = self._estimates.extras.get("mean_predicted", info.labels.components[0][1])
        points = np.broadcast_to(points, rows.shape[1:])
        return _plots.bands(
            ax, points, curves, rows, info.labels.curve, info.labels.variable, confidence_level
        )

    @property
    @abstractmethod
    def _method(self) -> str: ...

    @property
    @abstractmethod
    def _source(self) -> PseudoValues | Replicates:
        """What the standard error, the bias and the covariance come from."""

    @functools.cached_property
    def _spread(self) -> Floats:
        return self._source.spread()

    def _table(self) -> Table:
        columns, lines = {"estimate": self.estimate}, self._heading()()
        if self._correction is not None:
            lines.append(self._correction.describe())
        with warnings.catch_warnings(action="ignore", category=JelWarning):
            with contextlib.suppress(ValueError):
                columns["std error"] = self.standard_error
            try:
                columns["95% low"], columns["95% high"] = self.confidence_interval()
            except ValueError as refusal:
                lines.append(f"no 95% interval: {refusal}")
        if self._estimates.failures:
            columns["status"] = self.status
        info = self._estimates.info
        return Table.of(lines, info, columns)

    def _watched(self) -> Watch:
        """For a member whose work may be long."""
        return Watch(self._estimates.info.progress, self._verb)

    def _element(self, which: Any) -> tuple[int, str]:
        """The element at a position or with a label, and what a plot calls it."""
        info, count = self._estimates.info, len(self._estimates.estimate)
        if isinstance(which, int | np.integer) and -count <= which < count:
            element = int(which) % count
        elif (label := text(which)) in (names := info.names(range(count))):
            element = names.index(label)
        else:
            raise ValueError(
                f"`component` must be a label or a position below {count}, not {which!r}"
            )
        if element in self._unanswered:
            raise ValueError(
                f"this element has no answer: {self._estimates.failures[element].message}"
            )
        name = ", ".join(info.names([element]))
        return element, f"{info.caption}: {name}" if name else info.caption

    def _heading(self) -> Callable[[], list[str]]:
        return functools.partial(heading, self._estimates.info, self._estimates.sizes, self._method)

    def _member(self, values: NDArray[Any]) -> Shaped:
        return read_only(shaped(values, self._estimates.info.shape))

    def _by_unit(self, values: Floats) -> Floats:
        """Rows of units or replicates, with that axis first and then the estimate's shape."""
        return read_only(values.T.reshape(-1, *self._estimates.info.shape))

    def _count(self, counts: Indices) -> Shaped:
        if counts.min() == counts.max():
            return int(counts[0])
        return read_only(counts.reshape(self._estimates.info.batch))

    @property
    def _joint_shape(self) -> tuple[Shape, Shape]:
        """The axes that joint methods run over one by one, and those that they take together."""
        info = self._estimates.info
        return (info.batch, info.components) if info.components else ((), info.batch)

    def _require_same_rows(self, what: str, columns: Any = slice(None)) -> None:
        info, sizes = self._estimates.info, self._estimates.sizes
        if info.components or sizes.row_counts is None or len(sizes.row_counts) == 1:
            return
        for per_column in sizes.filled(info.design):
            if (per_column[columns] != per_column[columns][:1]).any():
                raise ValueError(
                    f'{what} needs the same rows in every column, but under `nan_policy="omit"` '
                    "the columns lost different rows: drop the incomplete rows first"
                )

    @functools.cached_property
    def _covariance(self) -> Shaped:
        self._require_same_rows("`covariance`")
        apart, together = self._joint_shape
        width = math.prod(together)
        out = allocate((math.prod(apart), width, width), "the covariances")
        with np.errstate(over="ignore"):
            self._source.covariances(out)
        if np.isinf(out).any() and not np.isinf(self._spread[0]).any():
            raise ValueError("the covariance is too large for a float: rescale the data")
        return shaped(out, (*apart, width, width) if together else ())

    def _interval(
        self,
        ends: Floats,
        failures: Failures | None = None,
        *,
        is_exact: bool = False,
        may_be_infinite: bool = False,
    ) -> ConfidenceInterval:
        """Clips the rows of lower and upper ends, and refuses those with `failures` or no width.

        An equation's interval `is_exact`: it may be a single point, or have an infinite end.
        """
        info, known = self._estimates.info, self._estimates.failures
        if info.bounds != UNBOUNDED:
            ends = np.minimum(np.maximum(ends, info.bounds[0]), info.bounds[1])
        if not (known or failures or info.shape):
            low, high = ends.ravel().tolist()
            if -math.inf < low < high < math.inf:
                return ConfidenceInterval(low, high)
        found = dict(failures or {})
        usable = ends[0] <= ends[1] if is_exact else ends[0] < ends[1]
        if not (is_exact or may_be_infinite):
            usable &= np.isfinite(ends).all(axis=0)
        for element in np.flatnonzero(~usable).tolist():
            found.setdefault(element, self._unusable(*ends[:, element]))
        found = {element: failure for element, failure in found.items() if element not in known}
        info.raise_or_warn(found)
        ends[:, [*self._unanswered, *found]] = np.nan
        return ConfidenceInterval(shaped(ends[0], info.shape), shaped(ends[1], info.shape))

    @property
    def _floors(self) -> Floors | None:
        """Least p-values that the verb's own intervals and tests do not allow for."""
        return Floors.of(self._estimates)

    def _floored(self, ends: Floats, level: float) -> Floats:
        return ends if (floors := self._floors) is None else floors.widen(ends, level)

    def _unusable(self, low: float, high: float) -> Failure:
        kind = "has zero width" if low == high else "is not finite"
        message = (
            f"the interval {kind}: the data hold too little variation for this method and level"
        )
        return self._estimates.info.failure(Status.NO_VARIATION, message)

    @property
    def _unanswered(self) -> list[int]:
        return list(self._estimates.failures)

    def _values(self, value: Any) -> Floats:
        info = self._estimates.info
        if info.shape and (given := entry_labels(value)) is not None:
            *others, labels = info.axes.values()
            require_order(labels, given)
            if others and is_table(value) and (index := row_labels(value)) is not None:
                require_order(others[-1], index.tolist())
        return as_float_array(value, "value")

    def _hypotheses(self, value: Any, alternative: Alternative) -> Hypotheses:
        validation.one_of(alternative, "alternative", ("two-sided", "less", "greater"))
        own, values = self._estimates.info.shape, self._values(value)
        elements = np.arange(math.prod(own)).reshape(own)
        try:
            elements, values = np.broadcast_arrays(elements, values)
        except ValueError:
            raise ValueError(
                f"`value` has shape {values.shape}, which does not broadcast with the "
                f"estimate's, {own}"
            ) from None
        tested = Hypotheses(values.shape, elements.flatten(), values.flatten(), alternative)
        if (np.isnan(tested.values) & ~np.isnan(self._estimates.estimate[tested.elements])).any():
            raise ValueError("`value` must be a number, not NaN")
        return tested

    def _test_result(
        self,
        tested: Hypotheses,
        statistic: Floats,
        pvalue: Floats,
        df: Shaped,
        *,
        failures: Failures | None = None,
        status: NDArray[np.str_] | None = None,
        weights: Callable[[], Floats] | None = None,
    ) -> TestResult:
        """`failures` are new with this test. `status` is that of the tests that have an answer."""
        estimates = self._estimates
        if (floors := self._floors) is not None:
            pvalue = floors.lift(pvalue, tested.elements, tested.values, tested.alternative)
        found = {
            e: failure for e, failure in (failures or {}).items() if e not in estimates.failures
        }
        estimates.info.raise_or_warn(found)
        own = statuses(found | estimates.failures, len(estimates.estimate))[tested.elements]
        if found or estimates.failures:
            lost = np.isin(tested.elements, [*self._unanswered, *found])
            statistic, pvalue = np.where(lost, np.nan, statistic), np.where(lost, np.nan, pvalue)
            is_null = (own == Status.IDENTICAL) & (tested.values == 0)
            statistic[is_null], pvalue[is_null] = 0, 1
        if status is not None:
            own = np.where(own == Status.OK, status, own)
        numbers = (shaped(array, tested.shape) for array in (statistic, pvalue, own, tested.values))
        statistic, pvalue, own, values = numbers
        df = shaped(df, tested.shape) if isinstance(df, np.ndarray) else df
        return TestResult(
            statistic,
            pvalue,
            df,
            own,
            values,
            tested.alternative,
            self._heading(),
            weights,
            False,
            estimates.info,
        )

    def _wald_ends(self, null: NullDistribution, level: float) -> Floats:
        reach = np.sqrt(null.critical_values(level)) * self._spread[0]
        return np.array([self._estimates.estimate - reach, self._estimates.estimate + reach])

    def _t_statistics(self, tested: Hypotheses) -> Floats:
        with np.errstate(all="ignore"):
            errors: Floats = self._spread[0, tested.elements]
            return (self._estimates.estimate[tested.elements] - tested.values) / errors

    def _wald_pvalues(self, null: NullDistribution, tested: Hypotheses, t: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return null.pvalues(t * np.abs(t), tested.elements, tested.alternative)

    def _wald_test(self, null: NullDistribution, tested: Hypotheses, df: Shaped) -> TestResult:
        t = self._t_statistics(tested)
        return self._test_result(tested, t, self._wald_pvalues(null, tested, t), df)
