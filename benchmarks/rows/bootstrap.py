"""The bootstrap, block resampling and the bootstrap calibration."""

import numpy as np

import jelrs
from harness import Job, row


def interval(data, statistic, count, **options):
    return lambda: jelrs.bootstrap(
        data, statistic, n_resamples=count, rng=0, **options
    ).confidence_interval()


def mean_against_foostrap(x, count):
    from foostrap import foostrap

    return Job(
        interval(x, "mean", count), lambda: foostrap(x, boot_samples=count, random_state=0), (x,)
    )


@row("BCa, mean, n = 1,000, 9,999 resamples", "foostrap", 3)
def bca_small(rng):
    return mean_against_foostrap(rng.exponential(size=1000), 9999)


@row("BCa, mean, n = 100,000, 1,999 resamples", "foostrap", 3)
def bca_medium(rng):
    return mean_against_foostrap(rng.exponential(size=100_000), 1999)


# 25 times the input is 200 MB.
@row("BCa, mean, n = 1,000,000, 499 resamples", "foostrap", 1, memory=25)
def bca_large(rng):
    return mean_against_foostrap(rng.exponential(size=1_000_000), 499)


@row("BCa, Pearson, n = 5,000, 9,999 resamples", "foostrap", 2)
def bca_pearson(rng):
    from foostrap import foostrap

    pairs = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 5000)
    return Job(
        interval(tuple(pairs.T), "pearson", 9999),
        lambda: foostrap(pairs, statistic="pearson", boot_samples=9999, random_state=0),
    )


@row("stationary blocks of 20, mean, n = 10,000, 9,999 resamples", "tsbootstrap, compiled", 10)
def stationary_blocks(rng):
    from scipy.signal import lfilter
    from tsbootstrap import StationaryBlock, bootstrap_reduce

    x = lfilter([1], [1, -0.5], rng.normal(size=10_000))
    options = {"statistic": "mean", "n_bootstraps": 9999, "random_state": 0, "backend": "compiled"}
    return Job(
        interval(x, "mean", 9999, blocks=jelrs.Blocks(20, kind="stationary")),
        lambda: bootstrap_reduce(x, method=StationaryBlock(avg_block_length=20), **options),
    )


@row("BCa, AUC, n = 10,000, 1,999 resamples", "SciPy with `roc_auc_score`, percentile", 50)
def bootstrap_auc(rng):
    from scipy.stats import bootstrap
    from sklearn.metrics import roc_auc_score

    is_case = rng.random(10_000) < 0.5
    score = rng.normal(size=len(is_case)) + is_case
    options = {"paired": True, "vectorized": False, "method": "percentile", "rng": 0}
    return Job(
        interval((score[is_case], score[~is_case]), "auc", 1999),
        lambda: bootstrap((is_case, score), roc_auc_score, n_resamples=1999, **options),
    )


@row("bootstrap calibration, mean, n = 100, 9,999 resamples", "SciPy BCa", 3)
def calibration(rng):
    from scipy.stats import bootstrap

    x = rng.exponential(size=100)
    return Job(
        lambda: jelrs.jel(
            x, calibration="bootstrap", n_resamples=9999, rng=0
        ).confidence_interval(),
        lambda: bootstrap((x,), np.mean, rng=0),
    )


@row("BCa, vectorized Python function, n = 1,000, 9,999 resamples", "SciPy BCa", 1.5)
def vectorized_callable(rng):
    from scipy.stats import bootstrap

    def variation(x, axis):
        return x.std(axis=axis) / x.mean(axis=axis)

    x = rng.exponential(size=1000)
    return Job(interval(x, variation, 9999), lambda: bootstrap((x,), variation, rng=0))
