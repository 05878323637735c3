"""Count data, plain and in designs. Each true value is a formula of the cells' probabilities."""

import numpy as np

import jelrs
from jelrs import stats

from .tally import Scenario


def confusion(prevalences, right=0.8):
    """A row is predicted right with this chance, and otherwise as any other class."""
    count = len(prevalences)
    rates = np.where(np.eye(count), right, (1 - right) / (count - 1))
    return np.array(prevalences)[:, None] / np.sum(prevalences) * rates


def f1(p):
    return 2 * np.diag(p) / (p.sum(0) + p.sum(1))


def kappa(p):
    return 1 - (1 - np.trace(p)) / (1 - p.sum(0) @ p.sum(1))


def matthews(p):
    true, predicted = p.sum(1), p.sum(0)
    spread = (1 - true @ true) * (1 - predicted @ predicted)
    return (np.trace(p) - true @ predicted) / np.sqrt(spread)


class Design:
    """Equal clusters, whose rows have this correlation in every cell."""

    def __init__(self, clusters, size=1, within=0.0, strata=None, is_weighted=False):
        self.labels, self.within = np.repeat(np.arange(clusters), size), within
        self.keywords = {"groups": self.labels} if size > 1 else {}
        self.keywords |= {"strata": self.labels % strata} if strata else {}
        self.is_weighted = is_weighted

    def draw(self, rng, p):
        """A column of levels for each axis of the table `p`, and the keywords."""
        n, shares = len(self.labels), np.ravel(p)[None]
        if self.within:
            shares = rng.dirichlet(shares[0] * (1 / self.within - 1), self.labels[-1] + 1)
            shares = shares[self.labels]
        cells = np.sum(rng.random((n, 1)) > shares.cumsum(1)[:, :-1], axis=1)
        weights = {"weights": rng.lognormal(0, 0.7, n)} if self.is_weighted else {}
        return np.unravel_index(cells, np.shape(p)), self.keywords | weights


def metric(statistic, p, truth, design, then=None):
    def fit(verb, rng):
        data, keywords = design.draw(rng, p)
        result = verb(data, statistic, **keywords)
        return result.transform(then) if then else result

    return Scenario(truth, fit)


def proportion(p, design):
    return metric("proportion", [1 - p, p], p, design)


def two_arms(statistic, risks, truth, design):
    def fit(verb, rng):
        ((x,), first), ((y,), second) = (design.draw(rng, [1 - p, p]) for p in risks)
        keywords = {name: (first[name], second[name]) for name in first}
        return verb((x, y), statistic, paired=False, **keywords)

    return Scenario(truth, fit)


def two_models(statistic, formula, design):
    """The second is right less often, and mostly errs where the first does."""
    p = np.array([[[0.58, 0.06], [0.02, 0.04]], [[0.04, 0.01], [0.04, 0.21]]])

    def fit(verb, rng):
        (truth, *models), keywords = design.draw(rng, p)
        first, second = (verb((truth, own), statistic, **keywords) for own in models)
        return jelrs.difference(first, second, paired=True)

    return Scenario(formula(p.sum(2)) - formula(p.sum(1)), fit)


def top_bin(design):
    def fit(verb, rng):
        risk = rng.random(len(design.labels))
        _, keywords = design.draw(rng, [1.0])
        return verb((rng.random(len(risk)) < risk, risk), stats.CalibrationCurve(10), **keywords)

    return Scenario(0.95, fit)


ROWS, WEIGHTED = Design(200), Design(200, is_weighted=True)
CLUSTERS, SURVEY = Design(20, 10, 0.2), Design(30, 30, 0.05, 15, True)
RARE, FOUR, TEN = confusion([9, 1]), confusion([10, 5, 3, 2]), confusion(1 / np.arange(1, 11))
THIRTY = confusion([1] * 30, 0.7)
RECALLS, MACRO_F1 = stats.Recall(average=None), stats.F1(average="macro")

SCENARIOS = {
    "proportion 0.006, 15 strata of 2 clusters of 30": proportion(0.006, Design(30, 30, 0, 15)),
    "proportion 0.05, the same, correlated and weighted": proportion(0.05, SURVEY),
    "proportion 0.03, 200 weighted rows": proportion(0.03, WEIGHTED),
    "proportion 0.03, 20 clusters, correlation 0.5": proportion(0.03, Design(20, 10, 0.5)),
    "proportion 0.02, 50 clusters, correlation 0.9": proportion(0.02, Design(50, 10, 0.9)),
    "risk difference, 10 clusters in each arm": two_arms(
        "mean_difference", (0.2, 0.1), 0.1, Design(10, 10, 0.2)
    ),
    "risk ratio, 200 weighted rows in each arm": two_arms("risk_ratio", (0.2, 0.1), 2, WEIGHTED),
    "odds ratio, a survey in each arm": two_arms("odds_ratio", (0.2, 0.1), 2.25, SURVEY),
    "F1, prevalence 0.1, weighted": metric("f1", RARE, f1(RARE)[1], WEIGHTED),
    "F1, prevalence 0.1, clusters": metric("f1", RARE, f1(RARE)[1], CLUSTERS),
    "recall, prevalence 0.1, weighted": metric("recall", RARE, 0.8, WEIGHTED),
    "recall, prevalence 0.1, clusters": metric("recall", RARE, 0.8, CLUSTERS),
    "Matthews, prevalence 0.1, a survey": metric(
        "matthews_correlation", RARE, matthews(RARE), SURVEY
    ),
    "macro F1, 4 classes, clusters": metric(MACRO_F1, FOUR, f1(FOUR).mean(), CLUSTERS),
    "macro F1, 10 classes": metric(MACRO_F1, TEN, f1(TEN).mean(), ROWS),
    "macro precision, 10 classes": metric(
        stats.Precision(average="macro"), TEN, np.mean(np.diag(TEN) / TEN.sum(0)), ROWS
    ),
    "macro F1, 30 classes": metric(MACRO_F1, THIRTY, f1(THIRTY).mean(), ROWS),
    "weighted F1, 10 classes": metric(
        stats.F1(average="weighted"), TEN, f1(TEN) @ TEN.sum(1), ROWS
    ),
    "balanced accuracy, 10 classes": metric("balanced_accuracy", TEN, 0.8, ROWS),
    "Matthews, 10 classes": metric("matthews_correlation", TEN, matthews(TEN), ROWS),
    "kappa, 10 classes, weighted": metric("cohens_kappa", TEN, kappa(TEN), WEIGHTED),
    "calibration, top of 10 bins": top_bin(ROWS),
    "calibration, top of 10 bins, weighted": top_bin(WEIGHTED),
    "paired difference of F1": two_models("f1", lambda p: f1(p)[1], ROWS),
    "paired difference of kappa, clusters": two_models("cohens_kappa", kappa, CLUSTERS),
    "ratio of two recalls": metric(RECALLS, RARE, 1, ROWS, lambda r: r[1] / r[0]),
}
