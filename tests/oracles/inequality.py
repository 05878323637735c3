"""Measures of spread and inequality."""

import math

import numpy as np


def absolute_deviation(x):
    return np.abs(x - x.mean()).mean()


def gini_mean_difference(x, weights=None):
    w = np.ones(len(x)) if weights is None else weights
    pairs = np.outer(w, w) * (1 - np.eye(len(x)))
    return (pairs * np.abs(x[:, None] - x)).sum() / pairs.sum()


def gini(x, weights=None):
    return gini_mean_difference(x, weights) / (2 * np.average(x, weights=weights))


def weighted_moments(x):
    n, x = len(x), np.sort(x)
    return [
        sum(math.comb(j, r) * x[j] for j in range(n)) / math.comb(n - 1, r) / n for r in (3, 0, 1)
    ]


def ranked_set_mean(x, rank):
    return np.mean([x[rank == r].mean() for r in (1, 2, 3)])
