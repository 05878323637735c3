"""Smoothed CDFs, quantiles and diagnostic accuracy."""

import numpy as np

import jelrs
from harness import Job, row
from jelrs import stats

N = 1_000_000


def interval(data, statistic):
    return lambda: jelrs.jel(data, statistic).confidence_interval()


def against_argsort(samples, statistic):
    pooled = np.concatenate(samples)
    return Job(interval(samples, statistic), lambda: np.argsort(pooled), samples)


@row("ROC at 99 points, n = 1,000,000", "scikit-learn `roc_curve`", 2, memory=10)
def roc_grid(rng):
    from sklearn.metrics import roc_curve

    is_case = rng.random(N) < 0.5
    score = rng.normal(size=N) + is_case
    samples = score[is_case], score[~is_case]
    return Job(
        interval(samples, stats.ROC(np.arange(1, 100) / 100)),
        lambda: roc_curve(is_case, score),
        samples,
    )


@row("SmoothCDF at 1,000 points, n = 1,000,000", "`np.argsort`", 1 / 3, memory=10)
def cdf_grid(rng):
    return against_argsort((rng.normal(size=N),), stats.SmoothCDF(np.linspace(-3, 3, 1000)))


@row("median, n = 1,000,000", "`np.argsort`", 1 / 1.5)
def median(rng):
    return against_argsort((rng.lognormal(size=N),), "median")


@row("IQR, n = 1,000,000", "`np.argsort`", 1 / 1.5)
def interquartile_range(rng):
    return against_argsort((rng.lognormal(size=N),), "iqr")


@row("partial AUC, n = 1,000,000", "`np.argsort`", 1 / 1.5)
def partial_auc(rng):
    return against_argsort(
        tuple(rng.normal(mean, size=N // 2) for mean in (1, 0)), stats.PartialAUC((0, 0.3))
    )


@row("VUS, n = 1,000,000", "`np.argsort`", 1 / 1.5)
def volume(rng):
    return against_argsort(tuple(rng.normal(mean, size=N // 3) for mean in range(3)), "vus")


@row("BCa, median, n = 100,000, 1,999 resamples", "foostrap", 100)
def bootstrap_median(rng):
    from foostrap import foostrap

    x = rng.lognormal(size=100_000)
    return Job(
        lambda: jelrs.bootstrap(x, "median", n_resamples=1999, rng=0).confidence_interval(),
        lambda: foostrap(x, statistic="quantile", boot_samples=1999, random_state=0),
    )
