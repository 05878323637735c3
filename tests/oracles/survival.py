"""Kaplan and Meier's curve, and the equations of the survival regressions."""

import functools

import numpy as np
from scipy import optimize

from oracles.regression import error_variance


def sample(seed, n=40, ties=True, p=2):
    rng = np.random.default_rng(seed)
    x = np.c_[rng.normal(size=(n, p - 1)), rng.integers(2, size=n)]
    life = 5 * np.exp(0.4 * x.sum(axis=1) + rng.normal(size=n))
    limit = rng.exponential(20, size=n)
    time = np.minimum(life, limit)
    return np.ceil(time) if ties else time, (life <= limit).astype(float), x


def kaplan_meier(time, event, at):
    def one(at):
        times = np.unique(time[(event == 1) & (time <= at)])
        return np.prod([1 - event[time == t].sum() / (time >= t).sum() for t in times])

    return np.array([one(point) for point in at])


def score(name, data, beta, kept=slice(None), bandwidth=None):
    """U on the kept rows, pair by pair."""
    share = (data[0][None] < data[0][:, None]).mean(axis=1)[kept]
    time, event, x = (np.asarray(array, float)[kept] for array in data)
    fitted, n = x @ beta, len(time)
    if name == "aft":
        residual = np.log(time) - fitted
        gap = residual[None] - residual[:, None]
        weight = np.clip(0.5 + gap / (2 * bandwidth), 0, 1) if bandwidth else gap >= -1e-10
    elif name == "hazards":
        weight = (time[None] > time[:, None]) + (time[None] == time[:, None]) * (1 - event / 2)
        weight = weight / (1 - share[:, None])
    else:
        times = np.unique(time[event == 0])
        censored = ((time == times[:, None]) & (event == 0)).sum(axis=1)
        factors = 1 - censored / (censored + (time > times[:, None]).sum(axis=1))
        uncensored = np.where(times < time[:, None], factors, 1).prod(axis=1)
        weight = np.maximum(share[None] - share[:, None], 0) / uncensored[:, None]
    if name != "aft":
        weight = weight / (1 + np.exp(fitted[:, None] - fitted[None]))
    weight = event[:, None] * weight
    return (weight.sum(axis=1) - weight.sum(axis=0)) @ x / (n * (n - 1))


def default_bandwidth(name, time, event, x):
    """The half-width of the AFT model's ramp. The other models have none."""
    if name != "aft":
        return None
    return 2 * np.sqrt(error_variance(np.log(time[event == 1]), x[event == 1]) / len(time))


def root(name, data, bandwidth):
    start = np.zeros(data[2].shape[1])
    return optimize.root(
        lambda beta: score(name, data, beta, bandwidth=bandwidth), start, tol=1e-14
    ).x


def coefficients(name, *data):
    return root(name, data, default_bandwidth(name, *data))


def refit(name, *whole):
    """The coefficients of any rows, with the bandwidth of the whole sample."""
    bandwidth = default_bandwidth(name, *whole)
    return lambda *data: root(name, data, bandwidth)


def newton_step(name, *whole):
    """The coefficients of the numbered rows, after one Newton step from the whole sample's."""
    equations = functools.partial(score, name, whole, bandwidth=default_bandwidth(name, *whole))
    beta = coefficients(name, *whole)
    steps = 1e-6 * np.eye(len(beta))
    jacobian = (
        np.transpose([equations(beta + step) - equations(beta - step) for step in steps]) / 2e-6
    )
    return lambda rows: beta - np.linalg.solve(jacobian, equations(beta, rows))
