"""PLS and PCA by singular value decompositions of the data."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from jelrs.stats import PLS


def standardized(x, scale):
    deviations = x.std(axis=0, ddof=1) if scale else np.ones(x.shape[1])
    return (x - x.mean(axis=0)) / deviations, deviations


def signed(vector):
    return vector * np.sign(vector[np.argmax(np.abs(vector))])


def pls(y, x, count, scale):
    """By deflating the data themselves."""
    (x, deviations), y = standardized(x, scale), (y - y.mean(axis=0)).reshape(len(y), -1)
    parts = []
    for _ in range(count):
        weight = signed(np.linalg.svd(x.T @ y, full_matrices=False)[0][:, 0])
        score = x @ weight
        parts.append((weight, x.T @ score / (score @ score), y.T @ score / (score @ score)))
        x = x - np.outer(score, parts[-1][1])
    w, loadings, q = map(np.array, zip(*parts, strict=True))
    slopes = (w.T @ np.linalg.solve(loadings @ w.T, q)).T / deviations
    return {"coefficients": slopes, "weights": w, "loadings": loadings}


def pca(x, count, scale):
    _, values, vectors = np.linalg.svd(standardized(x, scale)[0], full_matrices=False)
    loadings = np.array([signed(vector) for vector in vectors[:count]])
    return {"loadings": loadings, "variances": values[:count] ** 2 / (len(x) - 1)}


def aligned_refit(statistic, data):
    """`statistic` on any rows, aligned to its value on `data`."""

    def raw(*arrays):
        method = pls if isinstance(statistic, PLS) else pca
        return method(*arrays, statistic.n_components, statistic.scale)[statistic.output]

    full = raw(*data)

    def aligned(*arrays):
        found = raw(*arrays)
        if statistic.output in ("coefficients", "variances"):
            return found.ravel()
        if statistic.align == "sign":
            return (found * np.sign(np.sum(found * full, axis=1, keepdims=True))).ravel()
        return (found.T @ orthogonal_procrustes(found.T, full.T)[0]).T.ravel()

    return aligned
