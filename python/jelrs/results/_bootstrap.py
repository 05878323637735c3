"""The result of `bootstrap`."""

import contextlib
import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._estimates.recheck import Recheck
from jelrs._estimates.replicates import Replicates
from jelrs._evaluators.base import Evaluator
from jelrs._inference.block_correction import BlockCorrection
from jelrs._inference.bootstrap_intervals import (
    BiasCorrected,
    Distribution,
    Percentile,
    Pivot,
    Reflected,
    Widened,
    quantile_acceleration,
)
from jelrs._inference.few_units import FewUnits
from jelrs._inference.null_distributions import ChiSquare, NullDistribution
from jelrs._input.failures import UNDEFINED, Failures
from jelrs._utils import validation
from jelrs._utils.arrays import read_only, shaped
from jelrs._utils.types import Alternative, Floats, Indices, Shaped

from ._base import ConfidenceInterval, Hypotheses, Result
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method: TypeAlias = Literal["bca", "percentile", "basic", "normal", "studentized"]
# Standard errors, accelerations, and the elements that have neither.
_Jackknife: TypeAlias = tuple[Floats, Floats, Failures]

_NO_JACKKNIFE = '. This method needs the jackknife; `method="percentile"` does not'


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult(Result):
    """A statistic's bootstrap replicates, and the intervals and tests that they give.

    `bootstrap` returns it. It is immutable and prints as a table. Its members are:

        estimates    estimate, standard_error, bias, bias_corrected, covariance, status
        inference    confidence_interval(), test()
        replicates   bootstrap_distribution, n_failed
        design       n, n_units, blocks, block_length
        output       to_frame(), plot(), plot_distribution()

    Some statistics add members, such as `bandwidth` or `parameters`.

    `method` is "bca" by default, but "normal" with few clusters or small strata. Under `blocks`
    or `scheme` it is "normal", widened by the block correction, and "bca" and "studentized"
    are refused.

    An infinite replicate is a value, which an end may take. It makes the standard error infinite.

    See Also
    --------
    bootstrap : Makes this result.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> x = np.random.default_rng(0).exponential(size=60)
    >>> fit = jelrs.bootstrap(x, "gini", rng=0)
    >>> round(fit.estimate, 3), round(fit.standard_error, 3)
    (0.506, 0.039)
    >>> [round(end, 3) for end in fit.confidence_interval(0.9, method="basic")]
    [0.452, 0.579]
    """

    _verb = "bootstrap"
    _estimates: Replicates
    _evaluator: Evaluator
    _recheck: Recheck | None
    _seed: int
    _residual_order: int | None
    _n_failed: Indices
    # Made at once where an executor helps, since that may be shut down when BCa asks for it.
    _early_jackknife: _Jackknife | None

    @classmethod
    def _from_estimates(
        cls,
        replicates: Replicates,
        evaluator: Evaluator,
        recheck: Recheck | None,
        seed: int,
        correction: BlockCorrection | None,
        residual_order: int | None,
    ) -> Self:
        info, values = replicates.info, replicates.values
        failed = np.isnan(values)
        n_failed = np.count_nonzero(
            failed.reshape(-1, info.n_components, values.shape[1]).any(axis=1), axis=1
        )
        counts, hint = np.count_nonzero(failed, axis=1), info.design.rare_class_hint
        if residual_order is not None:
            hint = ""
        replicates.refuse(_with_hint(replicates.too_many_failures(counts, "replicates"), hint))
        tolerance = 4 * _core.REFIT_ROUNDING * np.abs(replicates.estimate)
        is_constant = _core.is_constant(values, tolerance, info.workers)
        message = (
            "no variation: the replicates are all equal, as for constant data or perfectly "
            "separated samples, so the bootstrap has no measure of uncertainty"
        )
        replicates.mark_constant(info.failures_where(is_constant, Status.NO_VARIATION, message))
        info.raise_or_warn(replicates.failures)
        early = None
        if _jackknifes_early(evaluator, replicates) and not _is_serial(replicates, residual_order):
            with contextlib.suppress(*UNDEFINED):
                early = _jackknife(evaluator)
        local = evaluator.local()
        return cls(replicates, correction, local, recheck, seed, residual_order, n_failed, early)

    @property
    def bootstrap_distribution(self) -> Floats:
        """The statistic on each resample.

        Returns
        -------
        replicates : ndarray
            The `n_resamples` replicates along the first axis, then the estimate's shape,
            with NaN for any that failed.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.bootstrap([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "mean", rng=0)
        >>> fit.bootstrap_distribution[:5].round(1)
        array([4.4, 4.8, 6.7, 5.6, 4.8])
        """
        return self._by_unit(self._estimates.values)

    @property
    def n_failed(self) -> Shaped:
        """For each column, the replicates left out because the statistic was undefined on them.

        Returns
        -------
        n_failed : int or ndarray
            With the batch's shape. An element that loses over 1% is refused.

        Examples
        --------
        A resample in which `x` is constant has no correlation.

        >>> import jelrs
        >>> x, y = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1], [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
        >>> jelrs.bootstrap((x, y), "pearson", rng=0).n_failed
        22
        """
        return read_only(shaped(self._n_failed, self._estimates.info.batch))

    def confidence_interval(
        self, confidence_level: float = 0.95, method: Method | None = None
    ) -> ConfidenceInterval:
        """Each element's bootstrap interval.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        method : {"bca", "percentile", "basic", "normal", "studentized"} or None, default None
            The kind of interval. None is "bca", which may also be spelled "BCa", but "normal"
            with few clusters or small strata. Under `blocks` or `scheme` None is "normal", and
            "bca" and "studentized" are refused.

        Returns
        -------
        interval : ConfidenceInterval
            `low` and `high`, each with the estimate's shape, and clipped to the range of the
            parameter. They are NaN for an element that has no answer. An end that the
            replicates cannot bound is infinite.

        Raises
        ------
        ValueError
            If a tail holds less than one replicate, except for "normal". Also if the interval
            has zero width or the method is undefined, as BCa is when all replicates lie on one
            side of the estimate. In a batch, such an element gets NaN and a `JelWarning`.

        Notes
        -----
        Let T be the estimate, Q the quantiles of the replicates as `np.quantile` gives them,
        Phi the normal distribution function and z its quantile at p. The end at
        p = (1 - level) / 2 or (1 + level) / 2 is

            "percentile"    Q(p)
            "basic"         2 T - Q(1 - p)
            "normal"        T + z * standard error, with no bias term
            "bca"           Q(Phi(b + (b + z) / (1 - a (b + z))))
            "studentized"   T - t(1 - p) * jackknife standard error

        In Efron's BCa, Phi(b) is the share of replicates below T, with ties counting one
        half. The acceleration a comes from the statistic's jackknife, or from a closed form
        for `Quantile` and `Median`. For a quantile of tied data both are 0.

        t is the quantile of (replicate - T) over the replicate's own jackknife standard
        error, so there is no inner bootstrap. For a callable that costs n calls for each
        replicate.

        Under `groups` or `strata`, all but "studentized" put sqrt(N / nu) times Student's
        quantile in place of z, and Phi of that in place of p. N is the number of units, and nu
        is N minus the strata. Rao and Wu's weights need no sqrt(N / nu). An end is infinite
        if its tail is then rarer than one replicate, or than the most extreme resample. The
        default is "normal" if nu is below 9, or N / nu above 1.3.

        Under `blocks` or `scheme`, only "normal" is widened by the block correction.

        An infinite replicate leaves "normal" without ends. Where that is the default, the
        default gives the percentiles of the same widened level.

        References
        ----------
        Efron and Tibshirani (1993), An Introduction to the Bootstrap.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = np.random.default_rng(0).exponential(size=60)
        >>> fit = jelrs.bootstrap(x, "mean", rng=0)
        >>> for method in ["bca", "percentile", "studentized"]:
        ...     low, high = fit.confidence_interval(0.95, method)
        ...     print(f"{method}: {low:.3f} to {high:.3f}")
        bca: 0.850 to 1.419
        percentile: 0.817 to 1.359
        studentized: 0.838 to 1.432
        """
        level, chosen = validation.confidence_level(confidence_level), self._choose(method)
        tail, count = (1 - level) / 2, self._estimates.count
        tails = np.array([[tail], [1 - tail]])
        if chosen == "normal":
            ends = self._wald_ends(self._normal(), level)
            if method is None and (unbounded := self._estimates.has_infinite).any():
                ends = np.where(unbounded, self._stand_in().ends(tails), ends)
            return self._interval(self._floored(ends, level), may_be_infinite=True)
        if tail * (count + 1) < 1 - 1e-9:
            raise ValueError(
                f"at a `confidence_level` of {level}, each tail holds less than one of the "
                f"{count} replicates: `n_resamples` must be at least "
                f"{math.ceil(1 / tail - 1 - 1e-9)}"
            )
        pivot, failures = self._pivot(chosen)
        ends = self._floored(pivot.ends(tails), level)
        return self._interval(ends, failures, may_be_infinite=True)

    def test(
        self, value: Any, alternative: Alternative = "two-sided", method: Method | None = None
    ) -> TestResult:
        """Test each element against `value`, by inverting the interval of that `method`.

        Parameters
        ----------
        value : float or array_like
            The parameter's value under the null hypothesis. It is broadcast against the
            estimate, so one call can test many values.
        alternative : {"two-sided", "less", "greater"}, default "two-sided"
            "less" or "greater" is for a parameter that is less or greater than `value`.
        method : {"bca", "percentile", "basic", "normal", "studentized"} or None, default None
            The kind of interval. None is "bca", which may also be spelled "BCa", but "normal"
            with few clusters or small strata. Under `blocks` or `scheme` None is "normal", and
            "bca" and "studentized" are refused.

        Returns
        -------
        result : TestResult
            With the broadcast shape. For every method its `statistic` is
            (estimate - value) / standard error, and its `df` is None.

        See Also
        --------
        confidence_interval : The methods, and when they are undefined.

        Notes
        -----
        A one-sided p-value is the tail at which an end of the interval meets `value`, and a
        two-sided one is twice the smaller tail. Except for "normal", a tail is at least
        1 / (n_resamples + 1).

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = np.random.default_rng(0).exponential(size=60)
        >>> fit = jelrs.bootstrap(x, "mean", rng=0)
        >>> round(fit.test(1, alternative="greater").pvalue, 3)
        0.262
        >>> round(fit.test(fit.confidence_interval(0.95).low).pvalue, 3)
        0.05
        """
        tested, chosen = self._hypotheses(value, alternative), self._choose(method)
        t, failures = self._t_statistics(tested), Failures()
        if chosen == "normal":
            # An infinite standard error rejects nothing, not even an infinite value.
            unbounded = self._estimates.has_infinite[tested.elements]
            pvalue = self._wald_pvalues(self._normal(), tested, np.where(unbounded, 0.0, t))
            if method is None and unbounded.any():
                pvalue = np.where(unbounded, self._pvalues(self._stand_in(), tested), pvalue)
        else:
            pivot, failures = self._pivot(chosen)
            pvalue = self._pvalues(pivot, tested)
        return self._test_result(tested, t, pvalue, None, failures=failures)

    def plot_distribution(
        self,
        component: Any = 0,
        confidence_level: float = 0.95,
        method: Method | None = None,
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a histogram of the replicates, with the estimate and its interval.

        It needs matplotlib.

        Parameters
        ----------
        component : int or label, default 0
            The element to show: its position in the flattened estimate, or its label.
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.
        method : {"bca", "percentile", "basic", "normal", "studentized"} or None, default None
            The kind of interval. None is "bca", which may also be spelled "BCa", but "normal"
            with few clusters or small strata. Under `blocks` or `scheme` None is "normal", and
            "bca" and "studentized" are refused.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import jelrs
        >>> fit = jelrs.bootstrap([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "mean", rng=0)
        >>> ax = fit.plot_distribution(confidence_level=0.9, method="percentile")
        >>> [entry.get_text() for entry in ax.get_legend().get_texts()]
        ['estimate', '90% interval']
        """
        from . import _plots

        element, name = self._element(component)
        low, high = (
            np.ravel(ends)[element] for ends in self.confidence_interval(confidence_level, method)
        )
        values, estimate = self._estimates.values[element], self._estimates.estimate[element]
        return _plots.distribution(
            ax, values[np.isfinite(values)], estimate, (low, high), name, confidence_level
        )

    @property
    def _is_serial(self) -> bool:
        return _is_serial(self._estimates, self._residual_order)

    @property
    def _method(self) -> str:
        drawn = f" of AR({self._residual_order}) residuals" if self._residual_order else ""
        count, default = self._estimates.count, self._choose(None)
        return f"bootstrap, {count} resamples{drawn}, {default} interval by default"

    def _choose(self, method: Any) -> Method:
        if method is None:
            is_coarse = self._few_units is not None and self._few_units.has_short_tails
            return "normal" if self._is_serial or is_coarse else "bca"
        # SciPy spells it "BCa".
        chosen: Method = "bca" if method == "BCa" else method
        validation.one_of(chosen, "method", ("bca", "percentile", "basic", "normal", "studentized"))
        if self._is_serial and chosen in ("bca", "studentized"):
            raise ValueError(
                f"the {chosen} interval assumes independent rows, so it is refused under `blocks` "
                'or `scheme`: use the default, "percentile" or "basic"'
            )
        return chosen

    @functools.cached_property
    def _few_units(self) -> FewUnits | None:
        return FewUnits.of(self._estimates)

    def _normal(self) -> NullDistribution:
        if self._correction is not None:
            return self._correction.null_distribution(self._estimates.info, 1.0)
        return ChiSquare(1) if self._few_units is None else self._few_units.null_distribution()

    def _pivot(self, method: Method) -> tuple[Pivot, Failures]:
        """The method's pivot, and the elements that it cannot serve."""
        estimates, failures = self._estimates, Failures()
        pivot: Pivot
        if method == "percentile":
            pivot = Percentile(self._distribution)
        elif method == "basic":
            errors = Distribution(estimates.values - estimates.estimate[:, None])
            pivot = Reflected(errors, estimates.estimate, np.ones_like(estimates.estimate))
        else:
            with self._watched():
                pivot, failures = self._bias_corrected if method == "bca" else self._studentized
        if self._few_units is None or method == "studentized":
            return pivot, failures
        return self._widened(pivot), failures

    def _widened(self, pivot: Pivot) -> Pivot:
        """To the level that the normal interval has."""
        finest = np.array([1 / (self._estimates.count + 1)])
        if self._few_units is not None:
            finest = np.maximum(finest, self._few_units.finest)
        return Widened(pivot, self._normal(), finest)

    def _stand_in(self) -> Pivot:
        """For a default normal interval whose standard error is infinite."""
        return self._widened(Percentile(self._distribution))

    def _pvalues(self, pivot: Pivot, tested: Hypotheses) -> Floats:
        # The replicates cannot show a smaller share than one of them.
        below, above = np.maximum(
            pivot.tails(tested.elements, tested.values), 1 / (self._estimates.count + 1)
        )
        both = np.minimum(1, 2 * np.minimum(below, above))
        return np.asarray({"greater": below, "less": above, "two-sided": both}[tested.alternative])

    @functools.cached_property
    def _distribution(self) -> Distribution:
        return Distribution(self._estimates.values)

    @functools.cached_property
    def _jackknife(self) -> _Jackknife:
        return self._early_jackknife or _jackknife(self._unchanged_evaluator())

    def _unchanged_evaluator(self) -> Evaluator:
        if self._recheck is not None:
            self._recheck()
        return self._evaluator

    @functools.cached_property
    def _bias_corrected(self) -> tuple[Pivot, Failures]:
        estimates, info = self._estimates, self._estimates.info
        if quantiles := self._evaluator.tags.quantiles:
            rows = np.broadcast_to(estimates.sizes.rows(info.design)[:, 0], info.n_columns)
            acceleration, failures = quantile_acceleration(np.array(quantiles), rows), Failures()
        else:
            _, acceleration, failures = self._jackknife
            # Where a replicate may be infinite, so may a deletion. That leaves no acceleration.
            excused = [element for element in failures if estimates.has_infinite[element]]
            acceleration = acceleration.copy()
            acceleration[excused] = 0
            failures = {e: failure for e, failure in failures.items() if e not in excused}
        pivot = BiasCorrected(self._distribution, estimates.estimate, self._rounding, acceleration)
        pivot.leave_uncorrected(estimates.tied)
        message = (
            "all replicates lie on one side of the estimate, so BCa is undefined: see "
            '`method="basic"`'
        )
        return pivot, info.failures_where(
            np.isinf(pivot.bias), Status.UNDEFINED, message
        ) | failures

    @functools.cached_property
    def _studentized(self) -> tuple[Pivot, Failures]:
        estimates, (error, _, failures) = self._estimates, self._jackknife
        strata = estimates.info.design.strata
        if strata.reweighted and min(strata.sizes) < 3:
            raise ValueError(
                "a studentized interval needs 3 units in every stratum: a resample draws one fewer"
            )
        # A replicate and its standard error must be of one statistic, on the same rows.
        evaluator, drawn = self._unchanged_evaluator().for_deletions(), estimates
        if evaluator is not self._evaluator:
            drawn = evaluator.replicates(
                estimates.info.design, self._seed, self._estimates.count, None
            )
        misses = drawn.values - drawn.estimate[:, None]
        errors = evaluator.replicate_errors(self._seed, self._estimates.count)
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(
                (errors == 0) & (np.abs(misses) <= self._rounding[:, None]), 0.0, misses / errors
            )
        # An infinite replicate has no standard error, and lies beyond every other.
        t = np.where(np.isinf(misses), misses, t)
        pivot = Reflected(Distribution(t), estimates.estimate, error)
        failed = estimates.too_many_failures(
            self._estimates.count - pivot.errors.counts, "replicates' jackknives"
        )
        failed = _with_hint(failed)
        message = "the jackknife standard error is zero, so nothing can be studentized"
        constant = estimates.info.failures_where(error == 0, Status.NO_VARIATION, message)
        return pivot, failed | constant | failures

    @property
    def _rounding(self) -> Floats:
        """How near to the estimate a replicate is tied with it."""
        errors = np.where(self._estimates.has_infinite, 0.0, self._spread[0])
        return _core.REFIT_ROUNDING / 4 * np.abs(self._estimates.estimate) + 1e-11 * errors

    @property
    def _source(self) -> Replicates:
        return self._estimates


def _is_serial(replicates: Replicates, residual_order: int | None) -> bool:
    return replicates.info.design.blocks is not None or residual_order is not None


def _jackknifes_early(evaluator: Evaluator, replicates: Replicates) -> bool:
    """Only a callable's is worth sending out, and not if it would dwarf the call that was made."""
    is_modest = replicates.info.design.n_units <= 20 * replicates.count
    return evaluator.dispatcher.executor is not None and evaluator.statistic is None and is_modest


def _jackknife(evaluator: Evaluator) -> _Jackknife:
    """Standard errors and accelerations, both 0 where deletions change nothing."""
    pseudo_values = evaluator.pseudo_values(evaluator.info.design)
    spread = pseudo_values.spread()
    spread[:, list(pseudo_values.degenerate)] = 0
    return spread[0], spread[3], _with_hint(pseudo_values.failures)


def _with_hint(failures: Failures, hint: str = _NO_JACKKNIFE) -> Failures:
    return {e: failure._replace(message=failure.message + hint) for e, failure in failures.items()}
