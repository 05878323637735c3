"""The members that only some statistics give. They are made from the kernel's by-products."""

from typing import ClassVar

import numpy as np

from jelrs._core import Status
from jelrs._estimates.base import Estimates
from jelrs._inference.block_correction import BlockCorrection
from jelrs._inference.calibration import asymptotic_distribution
from jelrs._utils.arrays import read_only, shaped
from jelrs._utils.memory import scipy_special
from jelrs._utils.types import Floats, Shaped

from ._tables import heading
from ._test import TestResult


class UnavailableError(AttributeError, ValueError):
    """This statistic, verb or design does not give the member."""


class StatisticMembers:
    """The base that gives a result the members of particular statistics."""

    _verb: ClassVar[str]
    _estimates: Estimates

    @property
    def bandwidth(self) -> Shaped:
        """The bandwidth of a smoothed statistic for each element, or of `AFT`'s ramp.

        `SmoothCDF`, `ROC`, `Quantile`, `Median`, `SmoothQuantile`, `QuantileRange`, `IQR`,
        `QuantileDifference` and `AFT` give it. It is fixed from the whole sample, and kept
        when rows are deleted or drawn. It is 0 where tied data are not smoothed.

        Returns
        -------
        bandwidth : float or ndarray
            With the estimate's shape. A difference of two quantiles has one for each, along a
            last axis. `AFT` has a single float.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = np.random.default_rng(0).normal(size=200)
        >>> round(jelrs.jel(x, jelrs.stats.SmoothCDF(0.5)).bandwidth, 3)
        0.149
        """
        if "ramp" in self._estimates.extras:
            return self._extra("ramp").item()
        widths, shape = self._extra("bandwidth"), self._estimates.info.shape
        # A difference of two quantiles has a bandwidth for each, along a last axis.
        return shaped(widths, (*shape, 2) if widths.size > len(self._estimates.estimate) else shape)

    @property
    def mean_predicted(self) -> Floats:
        """Of `CalibrationCurve`: the mean predicted probability in each bin.

        Returns
        -------
        mean_predicted : ndarray
            With the estimate's shape. It is weighted as the estimate is.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import jelrs
        >>> y, risk = [0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.6, 0.7, 0.8]
        >>> jelrs.jel((y, risk), jelrs.stats.CalibrationCurve(2)).mean_predicted.round(3)
        array([0.2, 0.7])
        """
        return self._extra("mean_predicted").reshape(self._estimates.info.shape)

    @property
    def leverage(self) -> Floats:
        """Of `OLS`: the diagonal of the hat matrix.

        Returns
        -------
        leverage : ndarray, shape (n,)
            For each row of the input, and NaN for an omitted one.

        Raises
        ------
        AttributeError
            For other statistics, from `bootstrap`, and under `groups`, `strata` or `blocks`.
            The error is also a ValueError.

        Examples
        --------
        >>> import jelrs
        >>> y, x = [1.1, 1.9, 3.2, 3.9, 8.0, 6.1], [1, 2, 3, 4, 5, 6]
        >>> fit = jelrs.jackknife((y, x), "ols")
        >>> fit.leverage.round(2)
        array([0.52, 0.3 , 0.18, 0.18, 0.3 , 0.52])
        """
        return self._by_row(self._extra("leverage"))

    @property
    def loo_residuals(self) -> Floats:
        """Of `OLS`: each row's error when it is predicted from the other rows.

        Returns
        -------
        residuals : ndarray, shape (n,)
            e / (1 - h), with e the row's residual and h its `leverage`. NaN for an omitted row.

        Raises
        ------
        AttributeError
            For other statistics, from `bootstrap`, and under `groups`, `strata` or `blocks`.
            The error is also a ValueError.

        Examples
        --------
        >>> import jelrs
        >>> y, x = [1.1, 1.9, 3.2, 3.9, 8.0, 6.1], [1, 2, 3, 4, 5, 6]
        >>> fit = jelrs.jackknife((y, x), "ols")
        >>> fit.loo_residuals.round(2)
        array([ 0.44, -0.35, -0.25, -0.93,  2.95, -2.26])
        """
        return self._by_row(self._extra("loo_residuals"))

    @property
    def studentized_residuals(self) -> Floats:
        """Of `OLS` without weights: the externally studentized residuals.

        Returns
        -------
        residuals : ndarray, shape (n,)
            e / (s sqrt(1 - h)), with e the row's residual, h its `leverage` and s the residual
            standard deviation of the fit without it. Infinite if that fit is exact, and NaN
            for an omitted row.

        Raises
        ------
        AttributeError
            For other statistics, from `bootstrap`, and under `weights`, `groups`, `strata` or
            `blocks`. The error is also a ValueError.

        Examples
        --------
        >>> import jelrs
        >>> y, x = [1.1, 1.9, 3.2, 3.9, 8.0, 6.1], [1, 2, 3, 4, 5, 6]
        >>> fit = jelrs.jackknife((y, x), "ols")
        >>> fit.studentized_residuals.round(2)
        array([ 0.21, -0.21, -0.16, -0.62, 16.03, -1.39])
        """
        return self._by_row(self._extra("studentized_residuals"))

    @property
    def outlier_pvalues(self) -> Floats:
        """Of `OLS` without weights: Bonferroni p-values of the `studentized_residuals`.

        The test assumes normal errors of equal variance.

        Returns
        -------
        pvalues : ndarray, shape (n,)
            min(1, 2 n P(Student(n - k - 1) > abs(t))), with k coefficients and t the row's
            studentized residual. NaN for an omitted row.

        Raises
        ------
        AttributeError
            For other statistics, from `bootstrap`, and under `weights`, `groups`, `strata` or
            `blocks`. The error is also a ValueError.

        Examples
        --------
        >>> import jelrs
        >>> y, x = [1.1, 1.9, 3.2, 3.9, 8.0, 6.1], [1, 2, 3, 4, 5, 6]
        >>> fit = jelrs.jackknife((y, x), "ols")
        >>> fit.outlier_pvalues.round(3)
        array([1.   , 1.   , 1.   , 1.   , 0.003, 1.   ])
        """
        special = scipy_special()
        ratios = np.abs(self._extra("studentized_residuals", "outlier_pvalues"))
        count, df = len(ratios), len(ratios) - len(self._estimates.estimate) - 1
        # Student's distribution is slow to compute, and all but the largest ratios have p = 1.
        large, pvalues = ratios > -special.stdtrit(df, 0.5 / count), np.ones(count)
        pvalues[large] = np.minimum(1, 2 * count * special.stdtr(df, -ratios[large]))
        return self._by_row(pvalues)

    @property
    def press(self) -> Shaped:
        """Of `OLS`, `PLS` and `PCA`: the sum of squared errors in predicting deleted rows.

        Returns
        -------
        press : float or ndarray
            For `OLS` a float, the sum of the squared `loo_residuals`, with any `weights` scaled
            to average 1. For `PLS` and `PCA` an array of `n_components` + 1 sums, for 0
            components and up.

        Raises
        ------
        AttributeError
            For other statistics, from `bootstrap`, under `blocks`, and for `OLS` under `groups`
            or `strata`. The error is also a ValueError.

        Notes
        -----
        `PLS` and `PCA` predict each row from the fit without it or, under `groups`, without
        its cluster. `PCA` predicts each entry from the row's other entries, since a projected
        row always fits better with more components.

        References
        ----------
        Allen (1974), for `OLS`.

        Bro, Kjeldahl, Smilde and Kiers (2008), for entry-wise cross-validation.

        Examples
        --------
        Choose the number of components by cross-validation.

        >>> import numpy as np
        >>> import jelrs
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(50, 2)) @ rng.normal(size=(2, 8))
        >>> y = X[:, 0] + rng.normal(size=50)
        >>> X += rng.normal(scale=0.1, size=X.shape)
        >>> jelrs.jackknife((y, X), jelrs.stats.PLS(4)).press.round(1)
        array([271. ,  49.4,  49. ,  59.6,  56.1])
        """
        estimates = self._estimates
        if "loo_residuals" not in estimates.extras:
            return self._extra("press")
        errors, weights = self._extra("loo_residuals"), estimates.info.design.weights
        if weights is not None:
            present = estimates.sizes.present
            weights = weights if present is None else weights[present[0]]
            errors = errors * np.sqrt(weights / weights[weights > 0].mean())
        with np.errstate(over="ignore"):
            return float(np.sum(errors * errors))

    @property
    def parameters(self) -> Floats:
        """Of `EstimatingEquations`: all of theta, nuisance parameters too.

        Returns
        -------
        theta : ndarray, shape (p,)
            In the order of `start`. `estimate` has only the entries of `interest`.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> def moments(theta, x):
        ...     return np.column_stack([x - theta[0], (x - theta[0]) ** 2 - theta[1]])
        >>> variance = jelrs.stats.EstimatingEquations(moments, [5, 10], interest=1)
        >>> jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], variance).parameters.round(2)
        array([ 5.3 , 12.81])
        """
        return self._extra("parameters")

    @property
    def overidentification(self) -> TestResult | None:
        """Of `EstimatingEquations`: the test of the model, or None without spare equations.

        Returns
        -------
        result : TestResult or None
            For r equations and p < r parameters, the test that all the equations have mean
            zero. The least -2 log R is referred to chi-square with r - p degrees of freedom.
            In small samples it rejects too often.

        Raises
        ------
        AttributeError
            For other statistics, and from `jackknife` or `bootstrap` under `blocks`. The error
            is also a ValueError.

        References
        ----------
        Qin and Lawless (1994).

        Examples
        --------
        Do these counts have a variance equal to their mean?

        >>> import numpy as np
        >>> import jelrs
        >>> def poisson(theta, x):
        ...     return np.column_stack([x - theta[0], (x - theta[0]) ** 2 - theta[0]])
        >>> counts = np.repeat([0, 1, 2, 3, 4, 5, 6], [14, 27, 27, 17, 9, 4, 2])
        >>> fit = jelrs.jel(counts, jelrs.stats.EstimatingEquations(poisson, [2]))
        >>> fit.overidentification.df, round(fit.overidentification.pvalue, 2)
        (1, 0.88)
        """
        info, extras = self._estimates.info, self._estimates.extras
        if "parameters" in extras and "model_test" not in extras:
            return None
        (ratio, df), correction = self._extra("model_test", "overidentification"), None
        if info.design.blocks is not None:
            equations = self._extra("equations", "overidentification")
            if info.design.blocks.correct:
                correction = BlockCorrection.of(info, [equations.reshape(-1, info.design.sizes[0])])
        null = asymptotic_distribution(info.design, correction, np.zeros(1, np.intp), int(df))
        method = "empirical likelihood test that all the equations have mean zero"
        return TestResult(
            *null.joint_test(ratio),
            int(df),
            Status.OK.value,
            0.0,
            "two-sided",
            heading(info, self._estimates.sizes, method).copy,
            _is_joint=True,
        )

    @property
    def log_likelihood(self) -> float:
        """Of `MaximumLikelihood`: the sum of the log densities at the estimate.

        Returns
        -------
        log_likelihood : float
            Over the rows used.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
        >>> def exponential(theta, x):
        ...     return np.log(theta[0]) - theta[0] * x
        >>> fit = jelrs.jel(x, jelrs.stats.MaximumLikelihood(exponential, [0.5]))
        >>> round(fit.log_likelihood, 3)
        -26.677
        """
        return self._extra("log_likelihood").item()

    @property
    def scores(self) -> Floats:
        """Of `MaximumLikelihood`: each row's derivatives of the log density at the estimate.

        Returns
        -------
        scores : ndarray, shape (n, p)
            A row for each row used, and a column for each parameter.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
        >>> def exponential(theta, x):
        ...     return np.log(theta[0]) - theta[0] * x
        >>> fit = jelrs.jel(x, jelrs.stats.MaximumLikelihood(exponential, [0.5]))
        >>> fit.scores[:3].round(2)
        array([[4.3],
               [3.3],
               [2.3]])
        """
        return self._extra("scores").reshape(len(self._estimates.estimate), -1).T

    @property
    def information(self) -> Floats:
        """Of `MaximumLikelihood`: the observed information.

        Returns
        -------
        information : ndarray, shape (p, p)
            Minus the second derivatives of `log_likelihood`. If the model is right, its
            inverse estimates the covariance of the estimate.

        Raises
        ------
        AttributeError
            For other statistics. The error is also a ValueError.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
        >>> def exponential(theta, x):
        ...     return np.log(theta[0]) - theta[0] * x
        >>> fit = jelrs.jel(x, jelrs.stats.MaximumLikelihood(exponential, [0.5]))
        >>> fit.information.round(1)
        array([[280.9]])
        """
        return self._extra("information").reshape(len(self._estimates.estimate), -1)

    def _extra(self, name: str, member: str | None = None) -> Floats:
        """A by-product, flat and read-only, for the `member` of the same name unless given."""
        if name not in self._estimates.extras:
            title, member = self._estimates.info.title, member or name
            raise UnavailableError(f"`{self._verb}` of {title} has no member `{member}` here")
        return read_only(self._estimates.extras[name].ravel())

    def _by_row(self, values: Floats) -> Floats:
        """With NaN for the omitted rows."""
        rows, present = values, self._estimates.sizes.present
        if present is not None:
            rows = np.full(present.shape[1], np.nan)
            rows[present[0]] = values
        return read_only(rows)
