"""The empirical likelihood of rows that depend on a parameter, by general-purpose optimisers."""

import numpy as np
from scipy import optimize


def joint_ratio(rows):
    """-2 log R for "the rows have mean zero", by damped Newton steps."""
    rows = np.asarray(rows).reshape(len(rows), -1)
    multiplier = np.zeros(rows.shape[1])
    for _ in range(200):
        scaled = rows / (1 + rows @ multiplier)[:, None]
        step = np.linalg.lstsq(scaled, np.ones(len(rows)))[0]
        decrement = np.linalg.norm(scaled @ step)
        multiplier += step / (1 + decrement)
        if decrement < 1e-10:
            return 2 * np.log1p(rows @ multiplier).sum()
    return np.inf


def least_ratio(rows_at, start):
    """The minimum of the ratio of `rows_at(parameters)` near `start`, and where it lies."""
    found = optimize.minimize(
        lambda parameters: joint_ratio(rows_at(parameters)),
        start,
        method="Nelder-Mead",
        options={"xatol": 1e-8, "fatol": 1e-12},
    )
    return found.fun, found.x


def units_of(n, groups=None, blocks=None):
    """The rows of each unit. `blocks` are circular, and given as (length, step)."""
    if blocks is not None:
        return [np.arange(start, start + blocks[0]) % n for start in range(0, n, blocks[1])]
    labels = np.arange(n) if groups is None else np.asarray(groups)
    return [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())]
