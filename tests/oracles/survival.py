"""Kaplan and Meier's curve, and the equations of the survival regressions."""

import numpy as np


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
