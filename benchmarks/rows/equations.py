"""Estimating equations and censored regression."""

import numpy as np

import jelrs
from harness import Job, row
from jelrs import stats


@row("profile intervals of 3 coefficients, n = 500", "statsmodels `conf_int_el`", 10)
def profile_intervals(rng):
    from statsmodels.regression.linear_model import OLS

    x = np.c_[np.ones(500), rng.normal(size=(500, 2))]
    y = x @ [1, 2, -1] + rng.normal(size=500)
    equations = stats.EstimatingEquations(lambda t, y, x: x * (y - x @ t)[:, None], np.zeros(3))

    def peer():
        fit = OLS(y, x).fit()
        return [fit.conf_int_el(k) for k in range(3)]

    return Job(lambda: jelrs.jel((y, x), equations).confidence_interval(), peer)


@row("AFT, all intervals, 20,000 x 3", "the same at n = 2,000", 1 / 15)
def aft_growth(rng):
    def intervals(n):
        x = rng.normal(size=(n, 3))
        life, limit = np.exp(x @ [0.5, -0.3, 0] + rng.normal(size=n)), rng.exponential(5, size=n)
        data = np.minimum(life, limit), life <= limit, x
        return lambda: jelrs.jel(data, "aft").confidence_interval()

    return Job(intervals(20_000), intervals(2000))
