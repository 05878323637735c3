"""The losses of predictions, as their textbook formulas."""

import numpy as np

from jelrs import stats
from oracles import samplers
from oracles.effect_sizes import mean
from oracles.entry import Entry


def brier_score(y, p, w=None):
    if p.ndim == 1:
        return mean((y - p) ** 2, w)
    return mean(((np.eye(p.shape[1])[y.astype(int)] - p) ** 2).sum(axis=1), w)


def log_loss(y, p, w=None):
    chances = np.column_stack([1 - p, p]) if p.ndim == 1 else p
    return mean(-np.log(chances[np.arange(len(y)), y.astype(int)]), w)


def mae(y, p, w=None):
    return mean(np.abs(y - p), w)


def mse(y, p, w=None):
    return mean((y - p) ** 2, w)


def rmse(y, p, w=None):
    return np.sqrt(mse(y, p, w))


def r2_terms(y, p, w=None):
    variance = mse(y, mean(y, w), w)
    return 1 - mse(y, p, w) / variance, variance


def r2(y, p, w=None):
    return r2_terms(y, p, w)[0]


def two_classes(rng, n, ties):
    p = rng.integers(1, 5, n) / 5 if ties else rng.beta(2, 2, n)
    return 1.0 * (rng.random(n) < p), p


def three_classes(rng, n, ties):
    y = rng.permutation(np.arange(n) % 3)
    odds = np.eye(3)[y] + (rng.integers(1, 3, (n, 3)) if ties else rng.exponential(size=(n, 3)))
    return 1.0 * y, odds / odds.sum(axis=1, keepdims=True)


def loss(statistic, literal, sampler=None, power=None, **options):
    sampler = sampler or samplers.columns(2)
    return Entry(statistic, literal, sampler, power=power, weighted=literal, **options)


LOSSES = {
    "brier_score": loss(stats.BrierScore(), brier_score, two_classes),
    "brier_score_of_three": loss(stats.BrierScore(), brier_score, three_classes, batches=False),
    "log_loss": loss(stats.LogLoss(), log_loss, two_classes),
    "log_loss_of_three": loss(stats.LogLoss(), log_loss, three_classes, batches=False),
    "mae": loss(stats.MAE(), mae, power=1),
    "mse": loss(stats.MSE(), mse, power=2),
    "rmse": loss(stats.RMSE(), rmse, power=1),
    "r2": loss(stats.R2(), r2, power=0, with_denominator=r2_terms),
}
