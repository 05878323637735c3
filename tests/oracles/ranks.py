"""Rank correlations and copulas from midranks, and data for them."""

import numpy as np
from scipy import optimize
from scipy.special import ndtri
from scipy.stats import kendalltau, rankdata, spearmanr

from jelrs import stats

ROW = np.arange(1, 121)


PAIR = 1.0 * (37 * ROW % 101), 1.0 * (37 * ROW % 101) + ROW**2 % 89


def sample(count, steps=(0, 0), seed=1):
    x, noise = np.random.default_rng(seed).normal(size=(2, count))
    columns = zip((x, x + noise), steps, strict=True)
    return [np.round(column / step) if step else column for column, step in columns]


def kendall(x, y):
    return kendalltau(x, y).statistic


def spearman(x, y):
    return spearmanr(x, y).statistic


def smoothed_copula(points, half_widths, scale=1, sign=1):
    def step(values, centre, half_width):
        z = np.clip((centre - (rankdata(sign * values) - 0.5) / len(values)) / half_width, -1, 1)
        return 0.5 + 15 / 16 * (z - 2 * z**3 / 3 + z**5 / 5)

    return lambda x, y: [
        scale * np.mean(np.minimum(step(x, u, h_u), step(y, v, h_v)))
        for (u, v), (h_u, h_v) in zip(points, half_widths, strict=True)
    ]


def copula(points, count):
    points = np.array(points)
    default = np.sqrt(points * (1 - points)) / np.cbrt(count)
    half_widths = np.minimum(default, np.minimum(points, 1 - points))
    return stats.Copula(*points.T), smoothed_copula(points, half_widths)


BRACKETS = {
    "gaussian": (-0.999, 0.999),
    "clayton": (1e-4, 30),
    "gumbel": (1, 30),
    "frank": (-20, 21),
}


def tail_copula(k, bandwidth, count):
    """The upper one at (1, 1), for any rows of a sample of `count`."""
    t = k / count
    smoothed = smoothed_copula([(t, t)], [(bandwidth * t, bandwidth * t)], 1 / t, -1)
    return lambda x, y: smoothed(x, y)[0]


def log_density(family, u, v, t):
    if family == "gaussian":
        a, b = ndtri(u), ndtri(v)
        return -np.log(1 - t**2) / 2 - (t**2 * (a**2 + b**2) - 2 * t * a * b) / (2 * (1 - t**2))
    if family == "clayton":
        return np.log(1 + t) - (1 + t) * np.log(u * v) - (2 + 1 / t) * np.log(u**-t + v**-t - 1)
    if family == "gumbel":
        p, q = -np.log(u), -np.log(v)
        w = (p**t + q**t) ** (1 / t)
        return -w + (t - 1) * np.log(p * q) + (1 - 2 * t) * np.log(w) + np.log(w + t - 1)
    d = np.exp(-t * u) + np.exp(-t * v) - np.exp(-t * (u + v)) - np.exp(-t)
    return np.log(t * (1 - np.exp(-t)) / d**2) - t * (u + v)


def mean_score(family, theta, x, y):
    """By a complex step in the log density, so that it shares no formula with the package."""
    u, v = (rankdata(column) / (len(column) + 1) for column in (x, y))
    return log_density(family, u, v, theta + 1e-30j).imag.mean() * 1e30


def copula_parameter(family, x, y):
    low, high = BRACKETS[family]
    if family in ("clayton", "gumbel") and mean_score(family, low, x, y) <= 0:
        return round(low)
    return optimize.brentq(lambda t: mean_score(family, t, x, y), low, high, xtol=1e-15)
