"""Weighted second moments, pair by pair."""

import numpy as np


def pair_mean(values, weights):
    """Of a matrix over the distinct pairs of rows."""
    products = np.outer(weights, weights)
    np.fill_diagonal(products, 0)
    return (products * values).sum() / products.sum()


def covariance(x, y, weights, ddof=1):
    if ddof == 0:
        return np.cov(x, y, aweights=weights, ddof=0)[0, 1]
    return pair_mean(np.subtract.outer(x, x) * np.subtract.outer(y, y) / 2, weights)
