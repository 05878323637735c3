"""Serial statistics of some rows of a series, which keep their neighbours."""

import numpy as np
from scipy import signal


def autoregressive(rho, shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=(shape[0] + 100, *shape[1:]))
    return signal.lfilter([1], [1, -rho], noise, axis=0)[100:]


def autocorrelation(x, rows, lags=(1, 3)):
    z = x - x[rows].mean()
    return [
        z[rows[rows + lag < len(x)]] @ z[rows[rows + lag < len(x)] + lag] / (z[rows] @ z[rows])
        for lag in lags
    ]


def autoregression(x, rows, order=2):
    z, rows = x - x[rows].mean(), rows[rows >= order]
    return np.linalg.lstsq(z[rows[:, None] - np.arange(1, order + 1)], z[rows])[0]
