"""The members that only some statistics give. They are made from the kernel's by-products."""

from typing import ClassVar

import numpy as np

from jelrs._core import Status
from jelrs._estimates.base import Estimates
from jelrs._inference.block_correction import BlockCorrection
from jelrs._inference.calibration import asymptotic_distribution
from jelrs._utils.arrays import read_only, shaped
from jelrs._utils.types import Floats, Shaped

from ._tables import heading
from ._test import TestResult


class UnavailableError(AttributeError, ValueError):
    """This statistic, verb or design does not give the member."""


class StatisticMembers:
    _verb: ClassVar[str]
    _estimates: Estimates

    @property
    def bandwidth(self) -> Shaped:
        """The bandwidth of a smoothed statistic for each element, or of `AFT`'s ramp."""
        if "ramp" in self._estimates.extras:
            return self._extra("ramp").item()
        widths, shape = self._extra("bandwidth"), self._estimates.info.shape
        # A difference of two quantiles has a bandwidth for each, along a last axis.
        return shaped(widths, (*shape, 2) if widths.size > len(self._estimates.estimate) else shape)

    @property
    def leverage(self) -> Floats:
        """Of `OLS`: the diagonal of the hat matrix."""
        return self._by_row(self._extra("leverage"))

    @property
    def loo_residuals(self) -> Floats:
        """Of `OLS`: each row's error when it is predicted from the other rows."""
        return self._by_row(self._extra("loo_residuals"))

    @property
    def studentized_residuals(self) -> Floats:
        """Of `OLS` without weights: the externally studentized residuals."""
        return self._by_row(self._extra("studentized_residuals"))

    @property
    def outlier_pvalues(self) -> Floats:
        """Of `OLS` without weights: Bonferroni p-values of the `studentized_residuals`."""
        from scipy import special

        ratios = np.abs(self._extra("studentized_residuals", "outlier_pvalues"))
        count, df = len(ratios), len(ratios) - len(self._estimates.estimate) - 1
        # Student's distribution is slow to compute, and all but the largest ratios have p = 1.
        large, pvalues = ratios > -special.stdtrit(df, 0.5 / count), np.ones(count)
        pvalues[large] = np.minimum(1, 2 * count * special.stdtr(df, -ratios[large]))
        return self._by_row(pvalues)

    @property
    def press(self) -> Shaped:
        """Of `OLS`, `PLS` and `PCA`: the sum of squared errors in predicting deleted rows."""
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
        """Of `EstimatingEquations`: all of theta, nuisance parameters too."""
        return self._extra("parameters")

    @property
    def overidentification(self) -> TestResult | None:
        """Of `EstimatingEquations`: the test of the model, or None without spare equations."""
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
        """Of `MaximumLikelihood`: the sum of the log densities at the estimate."""
        return self._extra("log_likelihood").item()

    @property
    def scores(self) -> Floats:
        """Of `MaximumLikelihood`: each row's derivatives of the log density, with shape (n, p)."""
        return self._extra("scores").reshape(len(self._estimates.estimate), -1).T

    @property
    def information(self) -> Floats:
        """Of `MaximumLikelihood`: the observed information, with shape (p, p)."""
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
