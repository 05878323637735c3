"""Regressions by dense least squares."""

import numpy as np

from oracles.models import sample


def design(x, intercept=True):
    return np.c_[np.ones((len(x), int(intercept))), x]


def ols(y, x, w=1.0, intercept=True):
    root = np.sqrt(w * np.ones(len(y)))
    return np.linalg.lstsq(design(x, intercept) * root[:, None], y * root)[0]


def error_variance(y, x, intercept=True):
    z = design(x, intercept)
    return np.sum((y - z @ ols(y, x, intercept=intercept)) ** 2) / (len(y) - z.shape[1])


def imputed_mean(y, x, w=1.0, intercept=True):
    w, missing = w * np.ones(len(y)), np.isnan(y)
    slopes = ols(y[~missing], x[~missing], w[~missing], intercept)
    return np.average(np.where(missing, design(x, intercept) @ slopes, y), weights=w)


NOISE = np.array([[0.05, 0.01], [0.01, 0.03]])


def varying_error_variance(all_t, pieces, noise, intercept=True):
    """The estimator on dense matrices, with the knots of `all_t`."""
    knots = np.unique(np.sort(all_t)[np.arange(pieces + 1) * (len(all_t) - 1) // pieces])

    def variance(y, x, w, t):
        w = np.c_[np.ones((len(y), int(intercept))), w]
        hats = np.column_stack([np.interp(t, knots, peak) for peak in np.eye(len(knots))])
        basis = (hats[:, :, None] * w[:, None]).reshape(len(y), -1)
        slopes, _, rank, _ = np.linalg.lstsq(basis, np.c_[x, y], rcond=1e-11)
        residuals, m = np.c_[x, y] - basis @ slopes, len(y) - rank
        r, u = residuals[:, :-1], residuals[:, -1]
        return (u @ u - u @ r @ np.linalg.solve(r.T @ r - m * noise, r.T @ u)) / (m - x.shape[1])

    return variance


def varying_sample(kind, n=90, seed=0):
    rng, (response, x) = np.random.default_rng(seed), sample(n, 2, seed)
    t = rng.integers(7, size=n) / 3 if kind == "tied" else rng.exponential(size=n)
    w = {"rare": rng.random((n, 2)) < 0.12, "none": np.empty((n, 0)), "t itself": t[:, None]}.get(
        kind, rng.normal(size=(n, 2))
    )
    return response + np.sin(2 * t) * (1 + w.sum(axis=1)), x, w, t
