"""Smoothed quantiles and the smoothed CDF."""

import numpy as np
from scipy.stats import norm


def biweight(u):
    u = np.clip(u, -1, 1)
    return 0.5 + (15 * u - 10 * u**3 + 3 * u**5) / 16


def step(p, at, h, scale="logit"):
    if scale == "linear":
        return biweight((at - p) / h)
    with np.errstate(divide="ignore"):
        return biweight((np.log(at / (1 - at)) - np.log(p) + np.log1p(-p)) / h)


def smooth_quantile(x, q, h):
    return np.sort(x) @ -np.diff(step(np.arange(len(x) + 1) / len(x), q, h))


def smooth_cdf(x, weights=None):
    return np.average(biweight((np.array([1.1, 2.5]) - x[:, None]) / 0.8), 0, weights)


def default_smooth_quantile(q, whole):
    """The smooth quantile of any rows, with the default bandwidth of the whole sample."""
    return lambda x: smooth_quantile(x, q, 3 / np.cbrt(len(whole) * q * (1 - q)))


def narrowed_bandwidths(x, points, widest):
    """The default bandwidths of the smoothed CDF, given the one that they start from."""
    p = np.mean(x[:, None] <= points, axis=0)
    e = 2 * np.sqrt(p * (1 - p) / len(x))
    ends = np.quantile(x, np.clip([p - e, p + e], 0, 1))
    return np.minimum(widest, np.abs(ends - points).min(axis=0))


def combined_interval(a, b, level=0.95):
    """Of the difference of two results, from their own intervals."""

    def distances(level):
        (low_a, high_a), (low_b, high_b) = (fit.confidence_interval(level) for fit in (a, b))
        down, up = (
            (a.estimate - low_a, high_b - b.estimate),
            (high_a - a.estimate, b.estimate - low_b),
        )
        return np.maximum([down, up], 0).swapaxes(0, 1)

    lower_level = 2 * norm.cdf(norm.ppf((1 + level) / 2) / np.sqrt(2)) - 1
    down, up = np.maximum(np.hypot(*distances(level)), np.add(*distances(lower_level)))
    return a.estimate - b.estimate - down, a.estimate - b.estimate + up
