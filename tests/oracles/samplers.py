"""Data for the catalogue, from a generator, a number of rows and whether to make ties."""

import numpy as np
from scipy.special import expit

from oracles import models, ranks, survival
from oracles.regression import varying_sample
from oracles.time_series import autoregressive


def tied(arrays, ties):
    return [np.round(2 * array) if ties else array for array in arrays]


def columns(count):
    """Positive, skewed and correlated."""

    def sampler(rng, n, ties):
        shared = rng.exponential(size=n)
        return tied([shared + rng.exponential(size=n) for _ in range(count)], ties)

    return sampler


def samples(count):
    """Independent, and of unequal sizes."""

    def sampler(rng, n, ties):
        return tied([rng.exponential(size=n + 3 * k) + 0.3 * k for k in range(count)], ties)

    return sampler


def normal_pair(rng, n, ties):
    return ranks.sample(n, (0.1, 0.15) if ties else (0, 0), rng)


def ranked_sets(rng, n, ties):
    rank = 1.0 + np.arange(n) % 5 // 2
    return *tied([rng.exponential(size=n) + rank], ties), rank


def regression(rng, n, ties):
    return tied(models.sample(n, 3, rng), ties)


def predictors(rng, n, ties):
    return regression(rng, n, ties)[1:]


def nonresponse(rng, n, ties):
    y, x = regression(rng, n, ties)
    y[1::4] = np.nan
    return y, x


def varying_coefficients(rng, n, ties):
    return varying_sample("tied" if ties else "plain", n, rng)


def censored_regression(rng, n, ties):
    return survival.sample(rng, n, ties)


def censored(rng, n, ties):
    return censored_regression(rng, n, ties)[:2]


def partly_verified(rng, n, ties):
    score, x = tied(rng.normal(size=(2, n)), ties)
    is_ill, is_verified = rng.random((2, n)) < expit([0.6 * score, 0.8 + 0.3 * score])
    return score, np.where(is_verified, is_ill, np.nan), x


def series(rng, n, ties):
    return tied([autoregressive(0.4, (n,), rng)], ties)
