"""Score tests from their textbook forms, and from a general optimiser."""

import numpy as np
from scipy import optimize
from scipy.special import xlogy
from scipy.stats import norm

Z = norm.ppf(0.975)


def events(k, n):
    return np.arange(n) < k


def rows_of(table):
    """Labels and predictions that have this confusion matrix."""
    table = np.asarray(table)
    return np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(table))


def wilson(k, n, z=Z):
    half = z * np.sqrt(k * (n - k) / n + z**2 / 4)
    return (k + z**2 / 2 + np.array([-half, half])) / (n + z**2)


def pearson(counts, fitted):
    return np.sum((counts - fitted) ** 2 / np.maximum(fitted, 1e-300))


# The first arm's risk, given the second's and the value, and the range of the second's.
TWO_ARMS = {
    "mean_difference": lambda d: (lambda q: q + d, max(0, -d), min(1, 1 - d)),
    "mean_ratio": lambda r: (lambda q: r * q, 0, min(1, 1 / r)),
    "odds_ratio": lambda r: (lambda q: r * q / (1 - q + r * q), 0, 1),
}


def two_arm_statistic(name, value, k, n):
    """Mee's, Koopman's or Cornfield's, by bisection on the slope of the likelihood."""
    (first, low, high), k, n = TWO_ARMS[name](value), np.array(k), np.array(n)
    for _ in range(60):
        risks = np.array([first((q := (low + high) / 2) + 1e-30j), q + 1e-30j])
        slope = np.sum(k * np.log(risks) + (n - k) * np.log(1 - risks)).imag
        low, high = (q, high) if slope > 0 else (low, q)
        if high - low < 1e-13:
            break
    return pearson(np.r_[k, n - k], np.r_[n * risks.real, n * (1 - risks.real)])


def constrained_statistic(function, table, value, starts=12):
    """Pearson's statistic at the best fit that SLSQP finds with `function` held at `value`."""
    table, rng = np.asarray(table, float), np.random.default_rng(0)
    counts, total = table.ravel(), table.sum()
    constraints = [
        {"type": "eq", "fun": lambda p: p.sum() - 1},
        {"type": "eq", "fun": lambda p: function(p.reshape(table.shape)) - value},
    ]
    with np.errstate(all="ignore"):
        fits = [
            optimize.minimize(
                lambda p: -xlogy(counts, p).sum() / total,
                rng.dirichlet(counts + 1),
                jac=lambda p: -counts / p / total,
                method="SLSQP",
                bounds=[(1e-12, 1)] * len(counts),
                constraints=constraints,
                options={"ftol": 1e-14, "maxiter": 300},
            )
            for _ in range(starts)
        ]
    best = min((fit for fit in fits if fit.success), key=lambda fit: fit.fun)
    return pearson(counts, total * best.x)
