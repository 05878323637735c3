"""The result of `jackknife`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._inference.null_distributions import ChiSquare, NullDistribution, ScaledF
from jelrs._utils import validation
from jelrs._utils.arrays import pick
from jelrs._utils.types import Alternative, Floats

from ._base import ConfidenceInterval
from ._deletion import DeletionResult, settle
from ._test import TestResult


@dataclass(frozen=True, eq=False, repr=False)
class JackknifeResult(DeletionResult):
    """The jackknife of a statistic. Its interval is estimate +- t * standard error.

    `jackknife` returns it. It is immutable and prints as a table. Its members are:

        estimates   estimate, standard_error, bias, bias_corrected, covariance, status
        inference   confidence_interval(), test(), transform()
        deletions   pseudo_values, leave_one_out
        design      n, n_units, blocks, block_length
        output      to_frame(), plot(), plot_influence()

    Some statistics add members, such as `leverage`, `press` or `bandwidth`.

    See Also
    --------
    jackknife : Makes this result, and gives the formulas.
    JelResult : The same members, with intervals that follow the skewness.

    Examples
    --------
    >>> import jelrs
    >>> fit = jelrs.jackknife([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "std")
    >>> round(fit.estimate, 3), round(fit.standard_error, 3), round(fit.bias, 3)
    (3.773, 1.017, -0.137)
    >>> [round(end, 3) for end in fit.confidence_interval()]
    [1.473, 6.072]
    """

    _verb = "jackknife"
    _method = "jackknife"

    @classmethod
    def _from_estimates(cls, pseudo_values: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return cls(pseudo_values, settle(pseudo_values, single_rows, {}), single_rows)

    def _derive(self, pseudo_values: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return self._from_estimates(pseudo_values, single_rows)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Each element's symmetric interval, estimate +- t * standard error.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The confidence level, between 0 and 1.

        Returns
        -------
        interval : ConfidenceInterval
            `low` and `high`, each with the estimate's shape, and clipped to the range of the
            parameter. They are NaN for an element that has no answer.

        Notes
        -----
        t is Student's quantile. Its degrees of freedom are the units minus 1 for one sample,
        Welch's for several, and the units minus the strata under `strata`. Under `blocks` the
        multiplier comes from their correction, or from the normal law with `correct=False`.
        The interval is centred on `estimate`, not on `bias_corrected`.

        Examples
        --------
        For a mean it is Student's interval.

        >>> import jelrs
        >>> fit = jelrs.jackknife([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "mean")
        >>> [round(end, 3) for end in fit.confidence_interval(0.95)]
        [2.601, 7.999]
        """
        level = validation.confidence_level(confidence_level)
        ends = self._floored(self._wald_ends(self._null(), level), level)
        return self._interval(ends, may_be_infinite=self._floors is not None)

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        """Test each element against `value`, by a t test with the jackknife standard error.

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
            With the broadcast shape. Its `statistic` is (estimate - value) / standard error,
            referred to the same law as in `confidence_interval`.

        Examples
        --------
        For a difference of means it is Welch's test.

        >>> import jelrs
        >>> x, y = [6, 8, 5, 12, 9, 9, 5], [4, 7, 5, 6, 3]
        >>> test = jelrs.jackknife((x, y), "mean_difference").test(0)
        >>> round(test.statistic, 3), round(test.df, 2), round(test.pvalue, 3)
        (2.263, 9.89, 0.047)
        """
        tested = self._hypotheses(value, alternative)
        return self._wald_test(
            self._null(), tested, pick(self._degrees_of_freedom(), tested.elements)
        )

    def _degrees_of_freedom(self) -> Floats:
        info, sizes = self._pseudo_values.info, self._pseudo_values.sizes
        if info.design.blocks is not None:
            return (
                np.array([np.inf])
                if self._correction is None
                else info.per_element(self._correction.nu)
            )
        counted = info.per_element(sizes.degrees_of_freedom(info.design)).astype(float)
        if info.design.stratified or len(info.design.strata.sizes) == 1:
            return counted
        # Welch's count includes units of zero weight, which carry no information.
        welch: Floats = np.clip(self._spread[2], 1, np.maximum(counted, 1))
        return welch

    def _null(self) -> NullDistribution:
        if self._correction is not None:
            return self._correction.null_distribution(self._pseudo_values.info, 1.0)
        if self._pseudo_values.info.design.blocks is not None:
            return ChiSquare(1)
        return ScaledF(1, self._degrees_of_freedom())
