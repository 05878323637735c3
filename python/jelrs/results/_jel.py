"""The result of `jel`."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from jelrs._core import Status
from jelrs._estimates.base import Estimates
from jelrs._estimates.counts import CountData
from jelrs._estimates.function import Function
from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._estimates.recheck import Recheck
from jelrs._estimates.transform import estimates_alone, refuse_tied_inputs
from jelrs._inference.calibration import Calibration
from jelrs._inference.floors import Floored
from jelrs._inference.methods import (
    Method,
    Overridden,
    adjusted_ceiling,
    beyond_ceiling,
)
from jelrs._inference.null_distributions import NullDistribution
from jelrs._inference.score import score_among
from jelrs._inference.separation import with_separation
from jelrs._inference.short_series import with_floor
from jelrs._inference.transforms import DirectOutputs
from jelrs._input.failures import Failure, Failures, raise_or_warn, statuses
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, pick, shaped
from jelrs._utils.dispatcher import LOCAL, Dispatcher
from jelrs._utils.progress import Watch
from jelrs._utils.types import Alternative, Floats, Indices
from jelrs.stats import Statistic

from ._base import ConfidenceInterval, Hypotheses
from ._deletion import DeletionResult, settle, transformed
from ._jackknife import JackknifeResult
from ._tables import heading
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The range of 5 values misses their mean over 6% of the time.
_FEWEST_UNITS = 6
_UNITS_PER_DIMENSION = 5
_BOUNDARY_POINTS = 200
_PROFILE_POINTS = 161


@dataclass(frozen=True, eq=False, repr=False)
class JelResult(DeletionResult):
    """The empirical likelihood of a statistic's pseudo-values, or of its estimating equation.

    `jel` returns it. It is immutable and prints as a table. Its members are:

        estimates   estimate, standard_error, bias, bias_corrected, covariance, status
        inference   confidence_interval(), test(), joint_test(), confidence_region(),
                    transform()
        deletions   pseudo_values, leave_one_out
        design      n, n_units, blocks, block_length
        output      to_frame(), plot(), plot_profile(), plot_region(), plot_influence()

    Some statistics add members, such as `leverage`, `press` or `bandwidth`. For an equation,
    the members that need leave-one-out values are those of `jackknife` on the same data,
    computed when first asked for. So are those of count data, and they are NaN where
    `jackknife` has no answer, as with no events.

    See Also
    --------
    jel : Makes this result, and gives the formulas.
    difference : Compare two results.

    Examples
    --------
    >>> import jelrs
    >>> fit = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9])
    >>> fit
    Mean: jackknife empirical likelihood, corrected calibration
    x: n = 10
    estimate  std error  95% low  95% high
         5.3    1.19304  3.20838   8.76894
    >>> round(fit.test(4).pvalue, 3)
    0.226
    """

    _verb = "jel"
    # `_inference` has them, where the calibration takes them.
    _floors = None
    _calibration: Calibration
    _inference: Method
    # None for the user's function, a difference or a transform.
    _statistic: Statistic | None
    # Where the intervals need no pseudo-values, this makes them for the members that do.
    _jackknife: Callable[[], DeletionResult] | None
    # The elements that have the score interval.
    _counts: CountData | None = None
    # Of the user's functions that its members still call.
    _rechecks: tuple[Recheck, ...] = ()

    @classmethod
    def _from_estimates(
        cls,
        likelihood: Likelihood,
        single_rows: Likelihood | None,
        calibration: Calibration,
        dispatcher: Dispatcher = LOCAL,
        statistic: Statistic | None = None,
        jackknife: Callable[[], DeletionResult] | None = None,
        counts: CountData | None = None,
    ) -> Self:
        design = likelihood.info.design
        if likelihood.sizes.positive_weight is not None or design.n_units < _FEWEST_UNITS:
            units = likelihood.sizes.positive_weight_units(design)
            message = (
                f"`jel` needs at least {_FEWEST_UNITS} units (rows, clusters or blocks), and has "
                f"{units.min()}: use `jackknife`"
            )
            likelihood.refuse_too_few_units(units < _FEWEST_UNITS, message)
        separated = {
            e: failure
            for e, failure in likelihood.degenerate.items()
            if failure.status is Status.SEPARATED
        }
        is_default = calibration.name is None
        counted = () if counts is None else set(counts.elements.tolist())
        correction = settle(
            likelihood, single_rows, separated, stretches=is_default, excused=counted
        )
        method: Method = calibration.method(likelihood, correction, dispatcher)
        if correction is not None and is_default:
            deleted = None if jackknife is None else lambda: jackknife()._pseudo_values
            method = with_floor(method, likelihood, correction, deleted)
        chance = None if statistic is None else statistic._tags.chance
        has_floors = not calibration.is_published
        method = with_separation(method, likelihood, separated, chance, has_floors=has_floors)
        result = cls(likelihood, correction, single_rows, calibration, method, statistic, jackknife)
        return result if counts is None else result._with_counts(counts)

    @classmethod
    def _without_deletions(
        cls,
        estimates: Estimates,
        method: Method,
        calibration: Calibration,
        deletions: Callable[[], PseudoValues],
        counts: CountData | None,
        statistic: Statistic | None = None,
    ) -> Self:
        """Where no interval needs the pseudo-values, so that they are made only when asked for."""
        if estimates.failures:
            estimates.info.raise_or_warn(estimates.failures)
        jackknife = functools.partial(_jackknife, deletions, is_quiet=counts is not None)
        answered = counts and counts.without(list(estimates.failures))
        return cls(estimates, None, None, calibration, method, statistic, jackknife, answered)

    def _with_counts(self, counts: CountData) -> Self:
        """With the score interval for some elements, whatever their pseudo-values are."""
        estimates, score = score_among(counts, self._estimates)
        return replace(
            self._overridden(counts.elements, score),
            _estimates=estimates,
            _jackknife=functools.partial(_itself, self),
            _counts=counts.without(list(estimates.failures)),
        )

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Each element's interval: the values that the two-sided `test` accepts.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.

        Returns
        -------
        interval : ConfidenceInterval
            `low` and `high`, each with the estimate's shape, and clipped to the range of the
            parameter. They are NaN for an element that has no answer.

        Raises
        ------
        ValueError
            If there is no interval at this level, as when the critical value lies above
            the ceiling of `adjusted=True`, or a published calibration would exclude the
            estimate. If only some elements have none, they get NaN and a `JelWarning`.

        See Also
        --------
        confidence_region : The joint region of two components.
        plot_profile : The curve that the interval is cut from.

        Notes
        -----
        The ends are where -2 log R meets the critical value of the `calibration`. The interval
        need not be symmetric. That of an estimating equation may be a single point. An end
        that the data cannot bound is infinite.

        An AUC of 1 gets the exact bound ((1 - level) / 2)^(1 / k) as its lower end, with k
        the size of the smaller sample. An AUC of 0 gets the mirror image. Count data get the
        score interval, which holds the values that Pearson's chi-square test accepts.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9])
        >>> [round(end, 3) for end in fit.confidence_interval()]
        [3.208, 8.769]
        >>> [round(end, 3) for end in fit.confidence_interval(0.99)]
        [2.53, 10.275]
        """
        level = validation.confidence_level(confidence_level)
        with self._watched():
            ends, failures = self._inference.intervals(level)
        return self._interval(ends, failures, is_exact=self._inference.is_exact)

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        """Test each element against `value`, by its empirical likelihood ratio.

        Parameters
        ----------
        value : float or array_like
            The parameter's value under the null hypothesis. It is broadcast against the
            estimate, so one call can test many values.
        alternative : {"two-sided", "less", "greater"}, default "two-sided"
            "less" or "greater" is for a parameter that is less or greater than `value`.

        Returns
        -------
        result : TestResult
            With the broadcast shape. Its `statistic` is -2 log R, corrected as the
            `calibration` has it, and its `weights` attain R.

        See Also
        --------
        joint_test : One test of all components.
        jelrs.screen : Tests of many columns, adjusted for their number.

        Notes
        -----
        By default the statistic is zero at the estimate, and is the square of a number that
        is referred to Student's law. Under "chi2", "f" and "bartlett" it is -2 log R itself,
        which is zero at the mean of the pseudo-values and infinite outside their open range.
        An infinite statistic has the status "outside_hull". A one-sided test uses the signed
        square root. Under `blocks` it is reported after their scaling and correction. On count
        data it is Pearson's X^2, over the design effect.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9])
        >>> test = fit.test(4, alternative="greater")
        >>> round(test.statistic, 3), round(test.pvalue, 3)
        (1.689, 0.113)

        Several values at once:

        >>> tests = fit.test([4, 8, 20])
        >>> tests.pvalue.round(3)
        array([0.226, 0.107, 0.   ])
        """
        tested = self._hypotheses(value, alternative)
        with self._watched():
            found = self._inference.tests(tested.elements, tested.values, alternative)
        statistic, pvalue, is_outside, failures = found
        status = np.where(is_outside, Status.OUTSIDE_HULL, Status.OK)
        length = self._estimates.info.design.n_units + self._calibration.adjusted
        weights = functools.partial(self._weights, tested, length)
        return self._test_result(
            tested, statistic, pvalue, 1, failures=failures, status=status, weights=weights
        )

    def joint_test(self, value: Any) -> TestResult:
        """Test all components at once or, for a scalar statistic, all columns of the batch.

        Parameters
        ----------
        value : float or array_like
            The parameter's value under the null hypothesis, broadcast to the estimate's shape.

        Returns
        -------
        result : TestResult
            One two-sided test, or one for each column of a batch of vectors. Its `statistic`
            is -2 log R, and its `df` is the rank of the components.

        Raises
        ------
        ValueError
            With fewer than 5 units for each component, or an element that has no answer, or
            columns that lost different rows. Also under the "bartlett" calibration, and for
            the weights and loadings of `PLS` and `PCA`.

        Warns
        -----
        JelWarning
            If a column of a batch of vectors has no test, and gets NaN. Also if smoothed
            points of a grid overlap, so that the test is unreliable.

        See Also
        --------
        confidence_region : The values of two components that a joint test accepts.
        jelrs.high_dimensional_mean_test : Two samples with too many columns for this test.

        Notes
        -----
        By default the pseudo-values are centred on the estimate, and the calibration is "f".
        Collinear components lower the degrees of freedom to their rank, and a value off their
        plane is outside the hull of the pseudo-values.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> table = np.random.default_rng(0).exponential(size=(50, 3))
        >>> test = jelrs.jel(table).joint_test([1, 1, 1])
        >>> round(test.statistic, 3), test.df, round(test.pvalue, 3)
        (3.312, 3, 0.375)
        """
        likelihood, adjusted = self._likelihood, self._calibration.adjusted
        rule = self._calibration.rule(likelihood.info.design)
        apart, together = self._joint_shape
        values = self._values(value)
        try:
            values = np.broadcast_to(values, apart + together).copy()
        except ValueError:
            raise ValueError(
                f"`value` must have the estimate's shape, {apart + together}, not {values.shape}"
            ) from None
        if (np.isnan(values.ravel()) & ~np.isnan(likelihood.estimate)).any():
            raise ValueError("`value` must hold numbers, not NaN")

        def test(elements: Indices) -> Floats:
            ratio, rank, weights = likelihood.joint(elements, values.ravel()[elements], rule)
            test = self._joint_null(elements, rank).joint_test(ratio)
            return np.concatenate([test, [rank], weights])

        length = 3 + likelihood.info.design.n_units + adjusted
        found, failures = self._for_each_group(
            "`joint_test`", np.arange(math.prod(together)), test, length
        )
        statistic, pvalue, rank = found.T[:3].copy()
        return TestResult(
            shaped(statistic, apart),
            shaped(pvalue, apart),
            shaped(np.nan_to_num(rank).astype(int), apart),
            shaped(
                np.where(np.isinf(statistic), Status.OUTSIDE_HULL, statuses(failures, len(found))),
                apart,
            ),
            shaped(values, apart + together),
            "two-sided",
            self._heading(joint=True),
            functools.partial(np.reshape, found.T[3:], (-1, *apart)),
            True,
            likelihood.info,
        )

    def confidence_region(
        self, confidence_level: float = 0.95, components: tuple[int, int] = (0, 1)
    ) -> Floats:
        """Points round the joint region of two components, anticlockwise.

        The other components are left free. The calibration is that of `joint_test`.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        components : tuple of two ints, default (0, 1)
            The positions of the two components or, for a scalar statistic, of two columns.

        Returns
        -------
        points : ndarray, shape (200, 2)
            The boundary. A batch of vectors puts its own axes first.

        Raises
        ------
        ValueError
            With fewer than two components or 10 units, and wherever `joint_test` would refuse
            the two components.

        See Also
        --------
        plot_region : Draw the region.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> fit = jelrs.jel(np.random.default_rng(0).exponential(size=(50, 2)))
        >>> points = fit.confidence_region(0.95)
        >>> points.shape
        (200, 2)

        A point of the boundary is just rejected.

        >>> round(fit.joint_test(points[0]).pvalue, 3)
        0.05
        """
        likelihood, adjusted = self._likelihood, self._calibration.adjusted
        rule = self._calibration.rule(likelihood.info.design)
        apart, together = self._joint_shape
        level, info = validation.confidence_level(confidence_level), likelihood.info

        def boundary(elements: Indices) -> Floats:
            critical = self._joint_null(elements, 2).critical_values(level).item()
            units = pick(likelihood.sizes.units(info.design), elements // info.n_components)[0]
            if adjusted and critical >= adjusted_ceiling(units):
                raise ValueError(beyond_ceiling(level))
            return likelihood.boundary(elements, critical, rule, _BOUNDARY_POINTS).ravel()

        chosen = _two_of(components, math.prod(together))
        found, _ = self._for_each_group(
            "`confidence_region`", chosen, boundary, 2 * _BOUNDARY_POINTS
        )
        return found.reshape(*apart, _BOUNDARY_POINTS, 2)

    def plot_profile(
        self, component: Any = 0, confidence_level: float = 0.95, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the test statistic against the tested value, with the interval that it gives.

        It needs matplotlib.

        Parameters
        ----------
        component : int or label, default 0
            The element to show: its position in the flattened estimate, or its label.
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        ValueError
            If the element has no answer, has an infinite interval, or is a perfect ranking.

        Examples
        --------
        >>> import jelrs
        >>> ax = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9]).plot_profile()
        >>> ax.texts[0].get_text()
        '95% interval: 3.208 to 8.769'
        """
        from . import _plots

        (element, name), likelihood = self._element(component), self._estimates
        if element in self._separated:
            raise ValueError("perfectly separated samples have a bound, but no likelihood to plot")
        low, high = (np.ravel(ends)[element] for ends in self.confidence_interval(confidence_level))
        if not np.isfinite(high - low):
            raise ValueError("the interval has no finite ends to plot between")
        margin = 0.35 * (high - low) or 0.1 * abs(low) or 1
        values = np.clip(
            np.linspace(low - margin, high + margin, _PROFILE_POINTS), *likelihood.info.bounds
        )
        values = np.unique([*values, low, high])
        with self._watched():
            statistic, *_ = self._inference.tests(
                np.full(len(values), element), values, "two-sided"
            )
        critical = self._inference.critical_statistic(confidence_level, element)
        critical = (
            min(critical, statistic[np.isfinite(statistic)].max() or critical)
            if np.isinf(critical)
            else critical
        )
        return _plots.profile(
            ax,
            values,
            statistic,
            likelihood.estimate[element],
            (low, high),
            critical,
            name,
            confidence_level,
        )

    def plot_region(
        self,
        confidence_level: float = 0.95,
        components: tuple[int, int] = (0, 1),
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the `confidence_region` of two components and their estimate, with matplotlib.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        components : tuple of two ints, default (0, 1)
            The positions of the two components or, for a scalar statistic, of two columns.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        ValueError
            For a batch of several vectors, and wherever `confidence_region` refuses.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> fit = jelrs.jel(np.random.default_rng(0).exponential(size=(50, 2)))
        >>> ax = fit.plot_region(0.9)
        >>> ax.get_title()
        'Mean: 90% confidence region'
        """
        from . import _plots

        info, (apart, together) = self._estimates.info, self._joint_shape
        if math.prod(apart) > 1:
            raise ValueError("`plot_region` shows one column: pass that column alone to `jel`")
        boundary = self.confidence_region(confidence_level, components).reshape(-1, 2)
        chosen = _two_of(components, math.prod(together))
        names = info.names(chosen.tolist())
        return _plots.region(
            ax, boundary, self._estimates.estimate[chosen], names, info.title, confidence_level
        )

    def _weights(self, tested: Hypotheses, length: int) -> Floats:
        elements, values = tested.elements, tested.values
        out = allocate((len(elements), length), "the weights")
        self._inference.weights(elements, values, out)
        if self._counts is not None:
            # A fit that puts mass in an empty cell has no weights for the units.
            chosen = np.isin(elements, self._counts.elements)
            own = out[chosen]
            self._pseudo_values.weights(elements[chosen], values[chosen], "centred", own)
            out[chosen] = own
        out[np.isin(elements, self._unanswered)] = np.nan
        return out.T.reshape(-1, *tested.shape)

    def _derive(
        self,
        pseudo_values: PseudoValues,
        single_rows: PseudoValues | None,
        counts: CountData | None = None,
    ) -> Self:
        self._calibration.check_design(pseudo_values.info.design, has_blocks=False)
        return self._from_estimates(pseudo_values, single_rows, self._calibration, counts=counts)

    def _overridden(self, elements: Indices, other: Method) -> Self:
        return replace(self, _inference=Overridden(self._inference, elements, other))

    def _rechecking(self, *rechecks: Recheck | None) -> Self:
        if not any(rechecks):
            return self
        return replace(self, _rechecks=(*self._rechecks, *filter(None, rechecks)))

    def _watched(self) -> Watch:
        for recheck in self._rechecks:
            recheck()
        return super()._watched()

    def _transform(self, f: Function) -> Self:
        source, has_blocks = self._estimates, self._estimates.info.design.blocks is not None
        # Blocks keep their own intervals, which tied quantiles do not have.
        if self._calibration.is_published or (has_blocks and not len(source.tied)):
            return super()._transform(f)
        with self._watched():
            direct = DirectOutputs.find(f, self._inference, source, self._unanswered, self._counts)
        outputs, counts, rechecks = direct.mapped, direct.counts, (*self._rechecks, f.recheck())
        if has_blocks or not direct.are_all:
            whole = transformed(f, self._pseudo_values, curved=not has_blocks)
            whole.move_estimates(outputs, f.value[outputs])
            refuse_tied_inputs(f, source, whole, outputs)
            single_rows = self._single_row_pseudo_values
            single_rows = single_rows and transformed(f, single_rows, curved=False)
            result = self._derive(whole, single_rows, counts)
            if direct.monotone is None:
                return result if counts is None else result._rechecking(*rechecks)
            return result._overridden(outputs, direct.monotone)._rechecking(*rechecks)

        # No interval needs the leave-one-out values, so `f` is not called on them until asked.
        estimates = estimates_alone(f, source, direct.inputs, direct.is_lost)
        with self._watched():
            method = direct.method(estimates)
        deletions = functools.partial(_transformed_deletions, f, self)
        result = self._without_deletions(estimates, method, self._calibration, deletions, counts)
        return result._rechecking(*rechecks)

    def _check_comparable(self, other: Self) -> None:
        if self._calibration[:2] == other._calibration[:2]:
            return
        first, second = (
            (side._calibration.choice(side._pseudo_values, joint=False), side._calibration.adjusted)
            for side in (self, other)
        )
        if first != second:
            raise ValueError(
                f"`difference` needs the same `calibration` and `adjusted`, not {first} and "
                f"{second}"
            )

    @property
    def _deletions(self) -> DeletionResult:
        return self if self._jackknife is None else self._jackknife_result

    @property
    def _likelihood(self) -> Likelihood:
        """What joint methods solve. A monotone transform has none but its pseudo-values'."""
        return self._estimates if isinstance(self._estimates, Likelihood) else self._pseudo_values

    @functools.cached_property
    def _jackknife_result(self) -> DeletionResult:
        assert self._jackknife is not None
        with self._watched():
            return self._jackknife()

    @property
    def _method(self) -> str:
        others = self._calibration.describe(self._estimates, joint=False)
        if self._counts is None:
            return others
        is_whole = len(self._counts.elements) + len(self._unanswered) >= len(
            self._estimates.estimate
        )
        return "score interval for count data" if is_whole else f"{others}; score for count data"

    def _heading(self, *, joint: bool = False) -> Callable[[], list[str]]:
        info = self._estimates.info
        method = self._calibration.describe(self._estimates, joint=True) if joint else self._method
        return functools.partial(heading, info, self._estimates.sizes, method)

    @property
    def _separated(self) -> Indices:
        failures = self._estimates.failures.items()
        found = [
            e
            for e, failure in failures
            if failure.status is Status.SEPARATED and e in self._likelihood.degenerate
        ]
        return np.array(found, np.intp)

    @property
    def _unanswered(self) -> list[int]:
        return list(self._estimates.failures.keys() - self._separated.tolist())

    def _joint_null(self, elements: Indices, rank: int) -> NullDistribution:
        return self._calibration.joint_null_distribution(
            self._likelihood, self._correction, elements, rank
        )

    def _for_each_group(
        self, what: str, chosen: Indices, work: Callable[[Indices], Floats], length: int
    ) -> tuple[Floats, Failures]:
        """A row of `work` on the `chosen` elements of each group that is taken jointly."""
        likelihood, (apart, together) = self._likelihood, self._joint_shape
        caveat = self._statistic and self._statistic._joint_caveat(likelihood.extras)
        found, failures = allocate((math.prod(apart), length), f"the results of {what}"), {}
        watch = self._watched()
        for group in range(len(found)):
            elements = group * math.prod(together) + chosen
            try:
                self._check_joint(what, elements)
                with watch:
                    found[group] = work(elements)
            except ValueError as refusal:
                if not apart or isinstance(refusal, MemoryError):
                    raise
                known = likelihood.failures.get(int(elements[0]), Failure(Status.NO_JOINT_TEST, ""))
                found[group], failures[group] = np.nan, known._replace(message=str(refusal))
        raise_or_warn(failures, apart, (), [caveat] if caveat else [])
        return found, failures

    def _check_joint(self, what: str, elements: Indices) -> None:
        likelihood, info = self._likelihood, self._estimates.info
        columns, needed = elements // info.n_components, _UNITS_PER_DIMENSION * len(elements)
        units = pick(likelihood.sizes.positive_weight_units(info.design), columns).max()
        if units < needed:
            design = info.design
            can_screen = design.has_single_rows and design.weights is None and not design.stratified
            raise ValueError(
                f"{what} of {len(elements)} components needs at least {needed} units, and has "
                f"{units}: with fewer it rejects far too often. The means of two independent "
                "samples have `high_dimensional_mean_test`. Else take each element alone, by `test`"
                + " or `screen`"
                * can_screen
            )
        if lost := likelihood.failures.keys() & elements.tolist():
            raise ValueError(
                f"{what} needs every element, but at {min(lost)}: "
                f"{likelihood.failures[min(lost)].message}"
            )
        is_smoothed = isinstance(likelihood, PseudoValues) and not self._calibration.is_published
        if is_smoothed and np.isin(elements, self._estimates.tied).any():
            raise ValueError(
                f"{what} fails on a smooth quantile whose value many rows share: use `Quantile`"
            )
        if isinstance(self._inference, Floored) and isinstance(likelihood, PseudoValues):
            is_floored = self._inference.floors.exceed(self._spread[0], elements)
            if is_floored.any():
                raise ValueError(
                    f"{what} needs every element's variance, but at {elements[is_floored][0]} the "
                    "pseudo-values show too little of it, as in a thin tail or for a degenerate "
                    "kernel: use `test` or `confidence_interval`, which allow for that"
                )
        self._require_same_rows(what, columns)


def _transformed_deletions(f: Function, parent: JelResult) -> PseudoValues:
    return transformed(f, parent._pseudo_values, curved=True)


def _jackknife(deletions: Callable[[], PseudoValues], *, is_quiet: bool) -> JackknifeResult:
    """Count data have an interval where the jackknife has no answer, so its NaN is no news."""
    pseudo_values = deletions()
    settle(pseudo_values, None, {}, excused=range(len(pseudo_values.estimate) * is_quiet))
    return JackknifeResult(pseudo_values, None, None)


def _itself(result: JelResult) -> JelResult:
    return result


def _two_of(components: Any, width: int) -> Indices:
    if width < 2:
        raise ValueError("a `confidence_region` needs two components: use `confidence_interval`")
    chosen = np.asarray(components)
    is_pair = chosen.shape == (2,) and chosen.dtype.kind in "iu"
    if not is_pair or ((chosen < -width) | (chosen >= width)).any() or len(set(chosen % width)) < 2:
        raise ValueError(
            f"`components` must be two different integers below {width}, not {components!r}"
        )
    return chosen.astype(np.intp) % width
