"""Ranking metrics with their intervals, beside the peers' estimates alone."""

import jelrs
from harness import Job, row

SIZE = 1_000_000


def labels_and_scores(rng):
    y_true = rng.random(SIZE) < 0.3
    return y_true, rng.normal(y_true)


def job(rng, statistic, peer, clusters=None):
    y_true, y_score = data = labels_and_scores(rng)
    groups = clusters and rng.integers(clusters, size=SIZE)
    return Job(
        lambda: jelrs.jel(data, statistic, groups=groups).confidence_interval(),
        lambda: peer(y_true, y_score),
        # Memory is measured against the input as float64.
        (y_true.astype(float), y_score, *([groups] if clusters else [])),
    )


@row("ROC AUC from labels, n = 1,000,000", "scors", 2, memory=4)
def roc_auc(rng):
    import scors

    return job(rng, "roc_auc", scors.roc_auc)


@row("average precision, n = 1,000,000", "scors", 1.5, memory=4)
def average_precision(rng):
    import scors

    return job(rng, "average_precision", scors.average_precision)


@row("average precision, n = 1,000,000", "scikit-learn", 5)
def average_precision_sklearn(rng):
    from sklearn.metrics import average_precision_score

    return job(rng, "average_precision", average_precision_score)


@row("average precision, n = 1,000,000 in 30,000 clusters", "scikit-learn", 2, memory=4)
def average_precision_clusters(rng):
    from sklearn.metrics import average_precision_score

    return job(rng, "average_precision", average_precision_score, 30_000)
