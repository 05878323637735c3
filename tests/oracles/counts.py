"""The statistics of count data, from their textbook formulas, and their catalogue entries."""

import numpy as np

from jelrs import stats
from oracles.entry import Entry

THRESHOLDS = [0.6, 0.3]


def flags(rng, n, ties):
    return (1.0 * (rng.random(n) < 0.4),)


def two_arms(rng, n, ties):
    return 1.0 * (rng.random(n) < 0.55), 1.0 * (rng.random(n + 3) < 0.45)


def labels(classes):
    def sampler(rng, n, ties):
        truth = rng.integers(classes, size=n)
        return 1.0 * truth, 1.0 * np.where(
            rng.random(n) < 0.3, truth, rng.integers(classes, size=n)
        )

    return sampler


def risks(rng, n, ties):
    risk = np.round(rng.random(n), 1 if ties else 9)
    return 1.0 * (rng.random(n) < 0.3 + 0.4 * risk), risk


def table(truth, predicted, weights, classes=2):
    cells = (classes * truth + predicted).astype(int)
    return np.bincount(cells, weights, classes**2).reshape(classes, classes)


def precision(m):
    return np.diag(m) / m.sum(0)


def recall(m):
    return np.diag(m) / m.sum(1)


def f_beta(m, beta=1):
    return (1 + beta**2) * np.diag(m) / (beta**2 * m.sum(1) + m.sum(0))


def kappa(m):
    chance = m.sum(0) @ m.sum(1) / m.sum() ** 2
    return (np.trace(m) / m.sum() - chance) / (1 - chance)


def matthews(m):
    true, predicted = m.sum(1) / m.sum(), m.sum(0) / m.sum()
    spread = (1 - true @ true) * (1 - predicted @ predicted)
    return (np.trace(m) / m.sum() - true @ predicted) / np.sqrt(spread)


def likelihood_ratios(m):
    return (m[1] / m[1].sum() / (m[0] / m[0].sum()))[::-1]


def positive_shares(m):
    return m[:, 1] / m.sum(1)


def odds(x, weights):
    return np.average(x, weights=weights) / np.average(1 - x, weights=weights)


def entry(statistic, weighted, sampler, **options):
    def literal(*arrays):
        return weighted(*arrays, [None, None] if options.get("independent") else None)

    options |= {"power": None, "weighted": weighted, "min_rows": 80, "is_count_data": True}
    return Entry(statistic, literal, sampler, **options)


def of_table(statistic, formula, classes=2):
    return entry(statistic, lambda *data: formula(table(*data, classes)), labels(classes))


ENTRIES = {
    "proportion": entry(stats.Proportion(), lambda x, w: np.average(x, weights=w), flags),
    "odds_ratio": entry(
        stats.OddsRatio(), lambda x, y, w: odds(x, w[0]) / odds(y, w[1]), two_arms, independent=True
    ),
    "accuracy": of_table(stats.Accuracy(), lambda m: np.trace(m) / m.sum(), 3),
    "precision": of_table(stats.Precision(), lambda m: precision(m)[1]),
    "precisions": of_table(stats.Precision(average=None), precision, 3),
    "recall": of_table(stats.Recall(positive=0), lambda m: recall(m)[0]),
    "macro_f1": of_table(stats.F1(average="macro"), lambda m: f_beta(m).mean(), 3),
    "f1_curve": entry(
        stats.F1(threshold=THRESHOLDS),
        lambda y, risk, w: [f_beta(table(y, risk >= at, w))[1] for at in THRESHOLDS],
        risks,
    ),
    "weighted_f_beta": of_table(
        stats.FBeta(2, average="weighted"), lambda m: np.average(f_beta(m, 2), weights=m.sum(1)), 3
    ),
    "specificity": of_table(stats.Specificity(), lambda m: recall(m)[0]),
    "negative_predictive_value": of_table(
        stats.NegativePredictiveValue(), lambda m: precision(m)[0]
    ),
    "likelihood_ratios": of_table(stats.LikelihoodRatios(), likelihood_ratios),
    "balanced_accuracy": of_table(stats.BalancedAccuracy(), lambda m: recall(m).mean(), 3),
    "matthews_correlation": of_table(stats.MatthewsCorrelation(), matthews, 3),
    "cohens_kappa": of_table(stats.CohensKappa(), kappa),
    "calibration_curve": entry(
        stats.CalibrationCurve(2),
        lambda y, risk, w: positive_shares(table(risk > 0.5, y, w)),
        risks,
    ),
}
