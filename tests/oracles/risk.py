"""Distortion risk measures."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from jelrs import stats


def dual_power(s):
    return 1 - (1 - s) ** 2


def wavy(s):
    return np.sin(5 * s)


def distorted(g, relative=False):
    def function(x):
        value = np.sort(x)[::-1] @ np.diff(g(np.arange(len(x) + 1) / len(x)))
        return value / x.mean() if relative else value

    return function


def shortfall(level):
    return lambda s: np.minimum(s / (1 - level), 1)


def held_shortfall(whole, level, relative=False):
    """The expected shortfall of any rows, about the quantile of the whole sample."""
    quantile = np.sort(whole)[math.ceil(len(whole) * level - 1e-9) - 1]

    def function(x):
        value = quantile + np.maximum(x - quantile, 0).mean() / (1 - level)
        return value / x.mean() if relative else value

    return function


# Each class, a value of its parameter, and the distortion that they stand for.
MEASURES = [
    (stats.ProportionalHazardsTransform, 0.7, lambda s: s**0.7),
    (stats.RightTailDeviation, 0.6, lambda s: s**0.6 - s),
    (stats.WangTransform, 0.8, lambda s: ndtr(ndtri(s) + 0.8)),
    (stats.WangTransform, -2.0, lambda s: ndtr(ndtri(s) - 2)),
    (stats.DistortionRisk, wavy, wavy),
]
