"""Ranking metrics from every pair of rows, and their entries in the catalogue."""

from functools import partial

import numpy as np

from jelrs import stats
from oracles import diagnostics
from oracles.entry import Entry


def roc_auc(y, score, weights=None):
    y, weights = y == 1, np.ones(len(y)) if weights is None else weights
    return diagnostics.auc(score[y], score[~y], (weights[y], weights[~y]))


def average_precision(y, score, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    positives = (y == 1) & (weights > 0)
    above = (score >= score[positives, None]) * weights
    return np.average(above @ (y == 1) / above.sum(axis=1), weights=weights[positives])


def each_class(metric, average, y, scores, weights=None):
    classes = range(scores.shape[1])
    values = np.array([metric(y == k, scores[:, k], weights) for k in classes])
    shares = [np.average(y == k, weights=weights) for k in classes]
    return {None: values, "macro": values.mean(), "weighted": values @ shares}[average]


def two_classes(rng, n, ties):
    y = rng.permutation(np.arange(n) % 9 < 4).astype(float)
    score = rng.normal(0.6 * y)
    return y, np.round(2 * score) if ties else score


def three_classes(rng, n, ties):
    y = rng.permutation(np.arange(n) % 7 % 3).astype(float)
    scores = rng.normal(0.6 * (y[:, None] == np.arange(3)))
    return y, np.round(2 * scores) if ties else scores


def binary(statistic, metric):
    return Entry(statistic, metric, two_classes, power=None, weighted=metric, min_rows=32)


def several(statistic, metric):
    literal = partial(each_class, metric, statistic.average)
    return Entry(
        statistic, literal, three_classes, power=None, weighted=literal, batches=False, min_rows=50
    )


ENTRIES = {
    "roc_auc": binary(stats.RocAuc(), roc_auc),
    "roc_auc_weighted": several(stats.RocAuc(average="weighted"), roc_auc),
    "roc_auc_each": several(stats.RocAuc(average=None), roc_auc),
    "average_precision": binary(stats.AveragePrecision(), average_precision),
    "average_precision_macro": several(stats.AveragePrecision(), average_precision),
}
