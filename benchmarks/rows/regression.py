"""Least squares, partial least squares and the high-dimensional test."""

import numpy as np

import jelrs
from harness import Job, row
from jelrs import stats


def linear_model(rng, n, p):
    x = rng.normal(size=(n, p))
    return x @ rng.normal(size=p) + rng.normal(size=n), x


@row("OLS intervals for all coefficients, 100,000 x 10", 'statsmodels `fit(cov_type="HC3")`', 3)
def ols_intervals(rng):
    import statsmodels.api as sm

    y, x = linear_model(rng, 100_000, 10)
    with_ones = sm.add_constant(x)
    return Job(
        lambda: jelrs.jel((y, x), "ols").confidence_interval(),
        lambda: sm.OLS(y, with_ones).fit(cov_type="HC3").conf_int(),
    )


@row("jackknife residuals and outlier test, 5,000 x 5", "statsmodels `outlier_test`", 100)
def ols_outliers(rng):
    import statsmodels.api as sm

    y, x = linear_model(rng, 5000, 5)
    with_ones = sm.add_constant(x)

    def ours():
        fit = jelrs.jackknife((y, x), "ols")
        return fit.studentized_residuals, fit.outlier_pvalues

    return Job(ours, lambda: sm.OLS(y, with_ones).fit().outlier_test())


@row(
    "PLS jackknife with cross-validation, 500 x 100, 5 components",
    "refitting scikit-learn `PLSRegression`",
    50,
)
def pls_jackknife(rng):
    from sklearn.cross_decomposition import PLSRegression

    y, x = linear_model(rng, 500, 100)

    def ours():
        fit = jelrs.jackknife((y, x), stats.PLS(5))
        return fit.standard_error, fit.press

    def peer():
        slopes, press = [], 0.0
        for held in np.eye(len(y), dtype=bool):
            refit = PLSRegression(5, scale=False).fit(x[~held], y[~held])
            slopes.append(refit.coef_)
            press += (y[held] - refit.predict(x[held])) ** 2
        return np.sqrt(len(y) - 1) * np.std(slopes, axis=0), press

    return Job(ours, peer)


@row("high-dimensional test, 200 + 200 rows, 20,000 columns", "`np.std` of both samples", 1 / 3)
def high_dimensional(rng):
    x, y = rng.normal(size=(2, 200, 20_000))
    return Job(
        lambda: jelrs.high_dimensional_mean_test(x, y).pvalue, lambda: (np.std(x), np.std(y))
    )
