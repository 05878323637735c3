"""Measures of diagnostic accuracy, from every pair or triple of rows."""

import numpy as np

from oracles.quantiles import step


def auc(x, y, weights=None):
    wins = np.sign(np.subtract.outer(x, y)) / 2 + 0.5
    return np.average(wins, weights=None if weights is None else np.outer(*weights))


def vus(x, y, z):
    x, y, z = np.ix_(x, y, z)
    one_tie = ((x == y) & (y < z)) | ((x < y) & (y == z))
    return np.mean(((x < y) & (y < z)) + one_tie / 2 + ((x == y) & (y == z)) / 6)


def roc(x, y, fpr, h, scale="logit"):
    weights = step(np.arange(len(y) + 1) / len(y), fpr, h, scale)
    return np.mean([weights[(y > case).sum() : (y >= case).sum() + 1].mean() for case in x])


def partial_auc(x, y, low, high):
    """The area under each straight piece of the ROC polygon, cut to the range."""
    cutoffs = np.append(np.inf, np.unique(np.append(x, y))[::-1])
    fpr, tpr = ((sample >= cutoffs[:, None]).mean(axis=1) for sample in (y, x))
    area = 0
    for piece in np.flatnonzero(np.diff(fpr)):
        ends = np.clip(fpr[piece : piece + 2], low, high)
        area += np.diff(ends)[0] * np.interp(
            ends.mean(), fpr[piece : piece + 2], tpr[piece : piece + 2]
        )
    return area
