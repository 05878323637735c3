"""Designs, transforms and callables, each with a true value from its formula."""

import math

import numpy as np
from scipy import signal
from scipy.stats import expon, norm, trim_mean

import jelrs
from jelrs import stats

from . import counts
from .tally import Scenario

# The share of a row's variance that it has in common with its cluster.
WITHIN = 0.3


def unequal(rng, count):
    """Labels of clusters whose sizes are lognormal, with a median of 8 rows."""
    return np.repeat(np.arange(count), np.ceil(rng.lognormal(2, 1, count)).astype(int))


def one_large(rng, count):
    """The first cluster holds a third of the rows."""
    return np.repeat(np.arange(count), [5 * (count - 1)] + [10] * (count - 1))


def normal(rng, labels):
    """Standard normal rows, correlated within clusters."""
    shared = rng.normal(size=labels.max() + 1)[labels]
    return math.sqrt(WITHIN) * shared + math.sqrt(1 - WITHIN) * rng.normal(size=len(labels))


def exponential(rng, labels):
    return -norm.logsf(normal(rng, labels))


def correlated(rng, labels):
    """A correlation of 0.6."""
    x = normal(rng, labels)
    return x, 0.6 * x + 0.8 * normal(rng, labels)


def two_means(rng, labels):
    """Correlated columns with the means 3 and 1."""
    x = exponential(rng, labels)
    return np.column_stack([x + 2 * exponential(rng, labels), x])


def clustered(statistic, truth, law, sizes, count, strata=None, then=None):
    def fit(verb, rng):
        labels = sizes(rng, count)
        result = verb(law(rng, labels), statistic, groups=labels, strata=strata and labels % strata)
        return result.transform(then) if then else result

    return Scenario(truth, fit)


def weighted(statistic, truth, law, weights):
    def fit(verb, rng):
        own = weights(rng)
        return verb(law(rng, np.arange(len(own))), statistic, weights=own)

    return Scenario(truth, fit)


def uneven(rng):
    return rng.lognormal(size=200)


def dominant(rng):
    return np.r_[111, np.ones(999)]


def two_samples(statistic, truth, sizes, count, paired=False):
    """The first sample is shifted by 1. If `paired`, each cluster has rows in both."""

    def fit(verb, rng):
        first, second = sizes(rng, count), unequal(rng, count)
        rows = normal(rng, np.r_[first, second + count * (not paired)])
        samples = rows[: len(first)] + 1, rows[len(first) :]
        return verb(samples, statistic, groups=(first, second), paired=paired)

    return Scenario(truth, fit)


def series(statistic, truth, n, rho=0.5):
    """A normal AR(1) with the mean 1 and the variance 1."""

    def fit(verb, rng):
        shocks = rng.normal(size=n + 100) * math.sqrt(1 - rho**2)
        x = 1 + signal.lfilter([1], [1, -rho], shocks)[100:]
        return verb(x, statistic, blocks=jelrs.Blocks())

    return Scenario(truth, fit)


def plain(statistic, truth, law, n, then=None):
    def fit(verb, rng):
        result = verb(law(rng, np.arange(n)), statistic)
        return result.transform(then) if then else result

    return Scenario(truth, fit)


def ratio(means):
    return means[0] / means[1]


def difference_of_ratios(verb, rng):
    sides = (verb(two_means(rng, np.arange(n)), "mean").transform(ratio) for n in (30, 60))
    return jelrs.difference(*sides, paired=False)


def risk_ratio(verb, rng):
    arms = 1.0 * (rng.random(1000) < 0.04), 1.0 * (rng.random(1000) < 0.02)
    return verb(arms, lambda a, b, axis: a.mean(axis) / b.mean(axis), paired=False)


def tail_mean(x):
    return x[x >= np.quantile(x, 0.9)].mean()


def quintile_share_ratio(x):
    low, high = np.quantile(x, [0.2, 0.8])
    return x[x > high].mean() / x[x <= low].mean()


def weighted_mean(x, weights):
    return x @ weights / weights.sum()


def partial_mean(start, stop):
    """The mean of the exponential law between two of its quantiles."""
    return expon.expect(lb=expon.ppf(start), ub=expon.ppf(stop)) / (stop - start)


AUC = norm.cdf(1 / math.sqrt(2))
DESIGNS = {
    "mean, 6 normal rows": plain("mean", 0, normal, 6),
    "mean, 12 normal rows": plain("mean", 0, normal, 12),
    "mean, 10 unequal clusters": clustered("mean", 0, normal, unequal, 10),
    "mean, 10 unequal clusters, exponential": clustered("mean", 1, exponential, unequal, 10),
    "mean, 30 unequal clusters, exponential": clustered("mean", 1, exponential, unequal, 30),
    "variance, 30 unequal clusters": clustered("variance", 1, normal, unequal, 30),
    "Gini, 30 unequal clusters, exponential": clustered("gini", 0.5, exponential, unequal, 30),
    "Pearson, 30 unequal clusters": clustered("pearson", 0.6, correlated, unequal, 30),
    "Spearman, 30 unequal clusters": clustered(
        "spearman", 6 / math.pi * math.asin(0.3), correlated, unequal, 30
    ),
    "median, 30 unequal clusters": clustered("median", 0, normal, unequal, 30),
    "mean, one large cluster of 50": clustered("mean", 0, normal, one_large, 50),
    "variance, one large cluster of 50": clustered("variance", 1, normal, one_large, 50),
    "median, one large cluster of 50": clustered("median", 0, normal, one_large, 50),
    "Pearson, one large cluster of 50": clustered("pearson", 0.6, correlated, one_large, 50),
    "mean difference, 15 + 15 unequal clusters": two_samples("mean_difference", 1, unequal, 15),
    "mean difference, one large cluster": two_samples("mean_difference", 1, one_large, 30),
    "AUC, 15 + 15 unequal clusters": two_samples("auc", AUC, unequal, 15),
    "AUC, 30 clusters in both samples": two_samples("auc", AUC, unequal, 30, paired=True),
    "mean, 200 lognormal weights, exponential": weighted("mean", 1, exponential, uneven),
    "Gini, 200 lognormal weights, exponential": weighted("gini", 0.5, exponential, uneven),
    "Pearson, 200 lognormal weights": weighted("pearson", 0.6, correlated, uneven),
    "mean, one weight of 10% in 1,000": weighted("mean", 0, normal, dominant),
    "mean, 15 strata of 2 unequal clusters": clustered("mean", 0, normal, unequal, 30, 15),
    "the same, exponential": clustered("mean", 1, exponential, unequal, 30, 15),
    "mean, 3 strata of 10 unequal clusters": clustered("mean", 0, normal, unequal, 30, 3),
    "mean, one large cluster of 50, 2 strata": clustered("mean", 0, normal, one_large, 50, 2),
    "mean, one large cluster of 50, 25 strata": clustered("mean", 0, normal, one_large, 50, 25),
}
BLOCKS = {
    f"{name}, n = {n}": series(statistic, truth, n)
    for name, statistic, truth in [
        ("mean", "mean", 1),
        ("variance", "variance", 1),
        ("standard deviation", "std", 1),
        ("autocorrelation", stats.Autocorrelation(), 0.5),
        ("autoregression", stats.Autoregression(), 0.5),
        ("mean over standard deviation, a callable", lambda x: x.mean() / x.std(), 1),
    ]
    for n in (50, 200)
}
TRANSFORMS = {
    "exp of a mean, n = 20": plain("mean", 1, normal, 20, np.exp),
    "log of a variance, n = 50": plain("variance", 0, normal, 50, np.log),
    "log of a median, n = 50": plain("median", math.log(math.log(2)), exponential, 50, np.log),
    "ratio of means, n = 20": plain("mean", 3, two_means, 20, ratio),
    "ratio of means, n = 80": plain("mean", 3, two_means, 80, ratio),
    "inverse ratio, n = 20": plain("mean", 1 / 3, two_means, 20, lambda m: m[1] / m[0]),
    "product of means, n = 30": plain("mean", 3, two_means, 30, np.prod),
    "ratio of variances, n = 80": plain("variance", 5, two_means, 80, ratio),
    "ratio of means, one large cluster": clustered("mean", 3, two_means, one_large, 50, then=ratio),
    "difference of two ratios, n = 30 and 60": Scenario(0, difference_of_ratios),
}
CALLABLES = {
    "trimmed mean, n = 100": plain(
        lambda x: trim_mean(x, 0.1), partial_mean(0.1, 0.9), exponential, 100
    ),
    "mean of the top tenth, n = 200": plain(tail_mean, partial_mean(0.9, 1), exponential, 200),
    "quintile share ratio, n = 200": plain(
        quintile_share_ratio, partial_mean(0.8, 1) / partial_mean(0, 0.2), exponential, 200
    ),
    "coefficient of variation, n = 50": plain(lambda x: x.std() / x.mean(), 1, exponential, 50),
    "ratio of means, n = 20": plain(lambda x: ratio(x.mean(axis=0)), 3, two_means, 20),
    "risk ratio of 4% to 2%, 1,000 in each arm": Scenario(2, risk_ratio),
    "mean, one large cluster of 50": clustered(np.mean, 0, normal, one_large, 50),
    "weighted mean, 200 lognormal weights": weighted(weighted_mean, 1, exponential, uneven),
}
GROUPS = {"design": DESIGNS, "blocks": BLOCKS, "transform": TRANSFORMS, "callable": CALLABLES}
GROUPS["count data"] = counts.SCENARIOS
