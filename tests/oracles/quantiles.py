"""Smoothed quantiles and the smoothed CDF."""

import numpy as np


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
