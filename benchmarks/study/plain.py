"""The built-in statistics on independent rows, by each calibration and by the usual peers."""

import functools
import itertools

import numpy as np
import scipy.stats

import jelrs
import specimens

from .tally import ends, tally
from .truths import LAWS, true_value

RESAMPLES = 399
METHODS = ("corrected", "chi2", "f", "bartlett", "bootstrap", "SciPy BCa", "normal")
# The name, law and size of the settings on which all methods are compared.
TWENTY = list(itertools.product(("mean", "variance", "pearson", "gini", "auc"), LAWS, (25, 80)))


def scipy_bca(statistic, data, rng):
    """SciPy draws the rows and makes the interval. Only the estimates are ours."""
    if isinstance(statistic, jelrs.stats.MaximumLikelihood):
        raise ValueError("a numerical optimisation for each resample is too slow to simulate")
    if statistic._tags.serial:
        raise ValueError("SciPy does not resample blocks")
    arrays = list(data.values())

    def by_batch(*resamples, axis):
        return np.asarray(statistic(dict(zip(data, resamples, strict=True)), axis=axis)).T

    def one_by_one(rows):
        return np.ravel(statistic({name: values[rows] for name, values in data.items()}))[-1]

    options = {"n_resamples": RESAMPLES, "rng": rng}
    if statistic._tags.matrices or not statistic._tags.batches or "rank" in data:
        return scipy.stats.bootstrap(
            [np.arange(len(arrays[0]))], one_by_one, **options
        ).confidence_interval
    return scipy.stats.bootstrap(
        arrays, by_batch, paired=not statistic._tags.independent, **options
    ).confidence_interval


def interval(method, statistic, data, rng):
    if method == "SciPy BCa":
        return np.nan, *scipy_bca(statistic, data, rng)
    if method == "normal":
        fit = jelrs.jackknife(data, statistic)
        return fit.estimate, *scipy.stats.norm.interval(0.95, fit.estimate, fit.standard_error)
    # The default is the corrected calibration, except on count data.
    chosen = None if method == "corrected" else method
    return ends(jelrs.jel(data, statistic, calibration=chosen, n_resamples=RESAMPLES, rng=rng))


def simulate(name, kind, n, repetitions, methods=METHODS):
    statistic = specimens.statistics()[name]
    return tally(
        functools.partial(specimens.data, statistic, LAWS[kind], n),
        {method: functools.partial(interval, method, statistic) for method in methods},
        true_value(name, kind),
        repetitions,
        seed=n,
    )


def mean_error(settings, method):
    """The mean absolute error of coverage, over the results of `simulate`."""
    return np.mean([abs(figures[method].coverage - 0.95) for figures in settings])
