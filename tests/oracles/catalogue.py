"""Statistics beside their literal definitions, for the tests that every statistic must pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats as laws

from jelrs import stats
from oracles.diagnostics import auc, partial_auc, roc, vus
from oracles.moments import covariance
from oracles.quantiles import smooth_cdf, smooth_quantile


class Entry(NamedTuple):
    statistic: stats.Statistic
    literal: Callable
    arrays: int = 1
    independent: bool = False
    # With a last argument of weights: one array, or one for each sample.
    weighted: Callable | None = None
    # The power of the data's unit that the value is in.
    power: int = 0

    def data(self, seed, n=24, ties=False):
        rng = np.random.default_rng(seed)
        shared = rng.exponential(size=n)
        arrays = [
            rng.exponential(size=n + 3 * k) + 0.3 * k
            if self.independent
            else shared + rng.exponential(size=n)
            for k in range(self.arrays)
        ]
        return tuple(np.round(2 * array) if ties else array for array in arrays)


MOMENTS = {
    "mean": Entry(stats.Mean(), np.mean, weighted=lambda x, w: np.average(x, weights=w), power=1),
    "mean_difference": Entry(
        stats.MeanDifference(),
        lambda x, y: x.mean() - y.mean(),
        2,
        True,
        lambda x, y, w: np.average(x, weights=w[0]) - np.average(y, weights=w[1]),
        1,
    ),
    "variance": Entry(
        stats.Variance(),
        lambda x: x.var(ddof=1),
        weighted=lambda x, w: covariance(x, x, w),
        power=2,
    ),
    "variance_0": Entry(
        stats.Variance(0), np.var, weighted=lambda x, w: covariance(x, x, w, 0), power=2
    ),
    "variance_3": Entry(stats.Variance(3), lambda x: x.var(ddof=3), power=2),
    "std": Entry(
        stats.Std(),
        lambda x: x.std(ddof=1),
        weighted=lambda x, w: covariance(x, x, w) ** 0.5,
        power=1,
    ),
    "skewness": Entry(stats.Skewness(), lambda x: np.mean(((x - x.mean()) / x.std()) ** 3)),
    "kurtosis": Entry(stats.Kurtosis(), lambda x: np.mean(((x - x.mean()) / x.std()) ** 4) - 3),
    "covariance": Entry(
        stats.Covariance(), lambda x, y: np.cov(x, y)[0, 1], 2, weighted=covariance, power=2
    ),
    "pearson": Entry(
        stats.Pearson(),
        lambda x, y: laws.pearsonr(x, y).statistic,
        2,
        weighted=lambda x, y, w: (
            covariance(x, y, w) / (covariance(x, x, w) * covariance(y, y, w)) ** 0.5
        ),
    ),
}

RANKS = {
    "auc": Entry(stats.AUC(), auc, 2, True, auc),
    "vus": Entry(stats.VUS(), vus, 3, True),
    "roc": Entry(
        stats.ROC([0.4, 0.6], 0.9), lambda x, y: [roc(x, y, t, 0.9) for t in (0.4, 0.6)], 2, True
    ),
    "roc_linear": Entry(
        stats.ROC(0.4, 0.4, "linear"), lambda x, y: roc(x, y, 0.4, 0.4, "linear"), 2, True
    ),
    "partial_auc": Entry(
        stats.PartialAUC((0.15, 0.6)), lambda x, y: partial_auc(x, y, 0.15, 0.6), 2, True
    ),
    "mean_sensitivity": Entry(
        stats.PartialAUC((0.5, 1), True), lambda x, y: 2 * partial_auc(x, y, 0.5, 1), 2, True
    ),
    "smooth_quantile": Entry(
        stats.SmoothQuantile([0.45, 0.55], 2.5),
        lambda x: [smooth_quantile(x, q, 2.5) for q in (0.45, 0.55)],
        power=1,
    ),
    "quantile_range": Entry(
        stats.QuantileRange((0.42, 0.58), 2),
        lambda x: smooth_quantile(x, 0.58, 2) - smooth_quantile(x, 0.42, 2),
        power=1,
    ),
    "quantile_difference": Entry(
        stats.QuantileDifference(0.5, 1.5),
        lambda x, y: smooth_quantile(x, 0.5, 1.5) - smooth_quantile(y, 0.5, 1.5),
        2,
        True,
        power=1,
    ),
}

# Those whose parameters are not in the data's units.
UNIT_FREE = MOMENTS | RANKS
ALL = UNIT_FREE | {
    "smooth_cdf": Entry(stats.SmoothCDF([1.1, 2.5], 0.8), smooth_cdf, weighted=smooth_cdf)
}
WEIGHTED = {name: entry for name, entry in ALL.items() if entry.weighted}
