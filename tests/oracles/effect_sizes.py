"""Ratios and effect sizes, as their textbook formulas."""

import numpy as np
from scipy import stats as laws

from jelrs import stats
from oracles import samplers
from oracles.entry import Entry
from oracles.moments import covariance


def mean(x, w=None):
    return np.average(x, weights=w)


def std(x, w, ddof=1):
    return covariance(x, x, w, ddof) ** 0.5


def cohens_d(x, y, weights=None):
    v, w = (np.ones(len(x)), np.ones(len(y))) if weights is None else weights
    degrees = [own.sum() ** 2 / (own @ own) - 1 for own in (v, w)]
    pooled = np.average([std(x, v) ** 2, std(y, w) ** 2], weights=degrees)
    return (mean(x, v) - mean(y, w)) / np.sqrt(pooled)


def ratio_terms(a, b, w):
    return mean(a, w) / mean(b, w), mean(b, w)


def mean_ratio_terms(x, y, w):
    below = mean(y, w[len(x) :])
    return mean(x, w[: len(x)]) / below, below


def variation_terms(x, w):
    value = np.sqrt(mean((x - mean(x, w)) ** 2, w)) / mean(x, w)
    return value, 1 / value


EFFECT_SIZES = {
    "ratio": Entry(
        stats.Ratio(),
        lambda a, b: a.sum() / b.sum(),
        samplers.columns(2),
        power=0,
        weighted=lambda a, b, w: (a @ w) / (b @ w),
        with_denominator=ratio_terms,
    ),
    "mean_ratio": Entry(
        stats.MeanRatio(),
        lambda x, y: x.mean() / y.mean(),
        samplers.samples(2),
        power=0,
        independent=True,
        weighted=lambda x, y, w: mean(x, w[0]) / mean(y, w[1]),
        with_denominator=mean_ratio_terms,
    ),
    "cohens_d": Entry(
        stats.CohensD(),
        cohens_d,
        samplers.samples(2),
        power=0,
        independent=True,
        weighted=cohens_d,
    ),
    "sharpe_ratio": Entry(
        stats.SharpeRatio(),
        lambda x: x.mean() / x.std(ddof=1),
        samplers.columns(1),
        power=0,
        weighted=lambda x, w: mean(x, w) / std(x, w),
    ),
    "annual_sharpe_ratio": Entry(
        stats.SharpeRatio(0.3, 12),
        lambda x: 12**0.5 * (x.mean() - 0.3) / x.std(ddof=1),
        samplers.columns(1),
        power=None,
        weighted=lambda x, w: 12**0.5 * (mean(x, w) - 0.3) / std(x, w),
    ),
    "coefficient_of_variation": Entry(
        stats.CoefficientOfVariation(),
        laws.variation,
        samplers.columns(1),
        power=0,
        weighted=lambda x, w: std(x, w, 0) / mean(x, w),
        with_denominator=variation_terms,
    ),
}
