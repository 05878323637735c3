"""Distortion risk measures."""

import math

import numpy as np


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
