"""OLS, ErrorVariance and ImputedMean."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from jelrs import stats
from oracles.models import (
    X,
    assert_deletions,
    assert_replicates,
    assert_same_for_any_threads,
    i,
    sample,
    y,
)
from oracles.regression import design, error_variance, imputed_mean, ols
from oracles.support import assert_example, assert_same_spread, literal_deletions


def exact_ols(y, z):
    """By elimination on the normal equations, in rational arithmetic."""
    table = np.vectorize(Fraction)(np.c_[z, y])
    system = table[:, :-1].T @ table
    for j in range(len(system)):
        system[j] /= system[j, j]
        for k in set(range(len(system))) - {j}:
            system[k] -= system[k, j] * system[j]
    return system[:, -1].astype(float)


REFERENCES = {stats.OLS: ols, stats.ErrorVariance: error_variance, stats.ImputedMean: imputed_mean}
WEIGHTED = [stats.OLS, stats.ImputedMean]


def data_for(kind, n=60, p=3):
    response, x = sample(n, p)
    if kind is stats.ImputedMean:
        response[1::4] = np.nan
    return response, x


def test_ols_example():
    fit = jelrs.jel((y, X), "ols", calibration="chi2")
    assert_allclose(fit.estimate, [0.7188548382, 2.003005182, -0.9311144381, 0.6068387087], 1e-9)
    assert_allclose(fit.joint_test([1, 2, -1, 0.5]).statistic, 2.252284687, 1e-9)
    assert_allclose(np.array(fit.confidence_interval())[:, 1], [1.612270918, 2.369433228], 1e-9)
    assert_allclose(fit.standard_error[1], 0.1910902556, 1e-9)
    clustered = jelrs.jackknife((y, X), "ols", groups=i % 10)
    assert_allclose(clustered.standard_error[1], 0.1754994633, 1e-9)
    fit = jelrs.jackknife((y + 3 * (i == 7), X), "ols")
    assert_allclose(
        [fit.press, fit.leverage[6], fit.studentized_residuals[6], fit.outlier_pvalues[6]],
        [26.07488741, 0.10592422, 2.573769264, 0.5781162451],
        1e-9,
    )


def test_error_variance_example():
    fit = jelrs.jel((y, X), "error_variance", calibration="chi2")
    assert_example(fit, 0.5168581411, 0.4, 2.016675847, [0.3588597701, 0.7110048377])


def test_imputed_mean_example():
    fit = jelrs.jel(
        (np.where(i % 3 == 0, np.nan, y), X), "imputed_mean", weights=1 + i % 5, calibration="chi2"
    )
    assert_example(fit, 1.771321107, 2, 0.3110171169, [1.007098227, 2.619723476])


@pytest.mark.parametrize("units", ["rows", "clusters", "blocks"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kind", REFERENCES)
def test_deletions_are_refits(kind, intercept, units):
    response, x = data_for(kind)

    def reference(y, x):
        return REFERENCES[kind](y, x, intercept=intercept)

    assert_deletions(kind(intercept), reference, (response, x), units)
    assert_deletions(kind(intercept), reference, (response, x + np.array([0, 50, 9])), units)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("kind", WEIGHTED)
def test_survey_deletions_are_refits(kind, stratified, clustered):
    data, rows = data_for(kind), np.arange(60)
    weights = np.random.default_rng(2).exponential(size=60) * (rows % 11 > 0)
    units, strata = rows // 3 if clustered else rows, np.minimum(rows // 12, 2) * stratified
    expected = []
    for unit in np.unique(units):
        in_stratum = strata == strata[units == unit][0]
        size = len(np.unique(units[in_stratum]))
        boost = np.where(in_stratum, size / (size - 1), 1)
        expected.append(REFERENCES[kind](*data, weights * boost * (units != unit)))
    fit = jelrs.jackknife(
        data,
        kind(),
        weights=weights * 1e6,
        groups=units if clustered else None,
        strata=strata if stratified else None,
    )
    assert_allclose(fit.estimate, REFERENCES[kind](*data, weights), 1e-12)
    assert_same_spread(fit.leave_one_out, expected)


@pytest.mark.parametrize("cluster_size", [None, 2, 5])
@pytest.mark.parametrize("p", [1, 6])
@pytest.mark.parametrize("kind", REFERENCES)
def test_replicates_are_refits(kind, p, cluster_size):
    assert_replicates(kind(), REFERENCES[kind], data_for(kind, 80, p), cluster_size)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"strata": np.arange(80) % 4},
        {"strata": np.arange(80) % 2, "groups": np.arange(80) % 16},
    ],
)
@pytest.mark.parametrize("kind", WEIGHTED)
def test_survey_replicates_are_refits(kind, keywords):
    def reference(y, x, weights):
        return REFERENCES[kind](y, x, weights)

    data = data_for(kind, 80, 5)
    keywords = keywords | {"weights": 1 + np.arange(80) % 7, "n_resamples": 20, "rng": 0}
    fast = jelrs.bootstrap(data, kind(), **keywords)
    slow = jelrs.bootstrap(data, reference, paired=True, nan_policy="pass", **keywords)
    assert_same_spread(fast.bootstrap_distribution, slow.bootstrap_distribution)


def test_block_replicates_are_refits():
    keywords = {"blocks": jelrs.Blocks(5, correct=False), "n_resamples": 20, "rng": 0}
    fast = jelrs.bootstrap((y, X), "ols", **keywords)
    slow = jelrs.bootstrap((y, X), lambda y, x: ols(y, x), paired=True, **keywords)
    assert_same_spread(fast.bootstrap_distribution, slow.bootstrap_distribution)


def test_agrees_with_statsmodels():
    response, x = sample(5000, 4)
    response[17] += 20
    fit, peer = jelrs.jackknife((response, x), "ols"), sm.OLS(response, design(x)).fit()
    shift = (fit.estimate - fit.leave_one_out).mean(axis=0)
    covariance = (peer.cov_HC3 - 5000 * np.outer(shift, shift)) * 4999 / 5000
    assert_allclose(fit.covariance, covariance, 1e-9)
    assert_allclose(stats.ErrorVariance()(response, x), peer.scale, 1e-12)

    fit = jelrs.jackknife((response[:80], x[:80]), "ols")
    peer = sm.OLS(response[:80], design(x[:80])).fit()
    influence, outliers = peer.get_influence(), peer.outlier_test()
    assert_allclose(fit.leverage, influence.hat_matrix_diag, 1e-11)
    assert_allclose(fit.loo_residuals, influence.resid_press, 1e-10)
    assert_allclose(fit.press, influence.ess_press, 1e-12)
    assert_allclose(fit.studentized_residuals, outliers[:, 0], 1e-10)
    assert_allclose(fit.outlier_pvalues, outliers[:, 2], 1e-9)


def test_diagnostics_keep_the_input_rows():
    fit = jelrs.jackknife((np.where(i == 5, np.nan, y), X), "ols", nan_policy="omit")
    kept = jelrs.jackknife((y[i != 5], X[i != 5]), "ols")
    for name in ("leverage", "loo_residuals", "studentized_residuals", "outlier_pvalues"):
        assert_array_equal(getattr(fit, name), np.insert(getattr(kept, name), 4, np.nan))
    assert pickle.loads(pickle.dumps(fit)).press == kept.press


def test_weighted_diagnostics():
    weights = 1.0 + i % 5
    fit = jelrs.jackknife((y, X), "ols", weights=weights)
    errors = y - np.sum(design(X) * literal_deletions(ols, (y, X, weights)), axis=1)
    assert_allclose(fit.loo_residuals, errors, 1e-10)
    assert_allclose(fit.press, 40 * np.average(errors**2, weights=weights), 1e-12)
    assert_allclose(fit.leverage.sum(), 4, 1e-13)
    assert not hasattr(fit, "outlier_pvalues")


def test_diagnostics_need_single_rows():
    for fit in (jelrs.jackknife((y, X), "ols", groups=10), jelrs.bootstrap((y, X), "ols", rng=0)):
        with pytest.raises(ValueError, match="no member `leverage`"):
            _ = fit.leverage


def test_gross_outliers_cost_no_digits():
    wild, rest = y + 1e12 * (i == 7), (y[i != 7], X[i != 7])
    point = design(X)[6]
    distance = point @ np.linalg.solve(design(rest[1]).T @ design(rest[1]), point)
    ratio = (wild[6] - point @ ols(*rest)) / np.sqrt(error_variance(*rest) * (1 + distance))
    assert_allclose(jelrs.jackknife((wild, X), "ols").studentized_residuals[6], ratio, 1e-12)
    variances = jelrs.jackknife((wild, X), "error_variance").leave_one_out
    assert_allclose(variances[6], error_variance(*rest), 1e-12)
    far = X + np.outer(i == 7, [2e5, 0, 0])
    assert_allclose(jelrs.jackknife((y, far), "ols").leave_one_out[6], ols(*rest), 1e-12)


def test_a_lone_misfit_is_infinitely_far_out():
    fit = jelrs.jackknife((X @ [1, 2, 3] - (i == 3), X), "ols")
    assert (fit.studentized_residuals[2], fit.outlier_pvalues[2]) == (-np.inf, 0)


def test_a_dominant_weight_costs_no_digits():
    data, weights = data_for(stats.ImputedMean), np.where(np.arange(60) == 1, 1e14, 1)
    for groups in (None, np.arange(60) // 2):
        fit = jelrs.jackknife(data, "imputed_mean", weights=weights, groups=groups)
        expected = literal_deletions(imputed_mean, (*data, weights), groups=groups)
        assert_same_spread(fit.leave_one_out, expected)


@pytest.mark.parametrize("factor", [1e6, 1e150, 1e-150])
@pytest.mark.parametrize("kind", REFERENCES)
def test_units_do_not_matter(kind, factor):
    (response, x), columns = data_for(kind), np.array([1e-6, 1, 1e100])
    units = {stats.OLS: factor / np.r_[1, columns], stats.ErrorVariance: factor**2}
    plain, scaled = (
        jelrs.jel((response, x), kind()),
        jelrs.jel((response * factor, x * columns), kind()),
    )
    assert_allclose(
        np.array(scaled.confidence_interval()) / units.get(kind, factor),
        plain.confidence_interval(),
        1e-11,
    )


def test_offsets_do_not_matter():
    moved = y + 1e9, X + 1e9
    plain = jelrs.jackknife((moved[0] - 1e9, moved[1] - 1e9), "ols")
    assert_allclose(
        jelrs.jackknife(moved, "ols").standard_error[1:], plain.standard_error[1:], 1e-12
    )
    own_ones = jelrs.jackknife((moved[0], np.c_[moved[1], np.ones(40)]), stats.OLS(False))
    assert_allclose(own_ones.standard_error[:3], plain.standard_error[1:], 1e-12)
    assert_allclose(stats.OLS(False)(*moved), exact_ols(*moved), 1e-11)


def test_ill_conditioned_predictors():
    powers = (1 + i[:, None] / 40) ** np.arange(1, 8)
    assert np.linalg.cond(design(powers)) > 1e8
    assert_allclose(stats.OLS()(y, powers), exact_ols(y, design(powers)), 1e-6)


def test_shapes_of_predictors():
    assert_allclose(stats.OLS()(y[:, None], X[:, 0]), ols(y, X[:, :1]), 1e-12)
    assert_allclose(stats.OLS()(y, X[:, :0]), [y.mean()], 1e-14)
    assert_array_equal(stats.OLS()(y, X.T, axis=1), stats.OLS()(y, np.asfortranarray(X)))


def test_imputed_mean_of_complete_data_is_the_mean():
    fit, mean = jelrs.jel((y, X), "imputed_mean", weights=i), jelrs.jel(y, weights=i)
    assert_same_spread(fit.pseudo_values, mean.pseudo_values, 1e-13)


@pytest.mark.parametrize("keywords", [{}, {"groups": 500}])
@pytest.mark.parametrize("kind", REFERENCES)
def test_threads_change_no_bit(kind, keywords):
    assert_same_for_any_threads(kind(), data_for(kind, 20_000, 4), **keywords)


def test_a_coefficient_without_error_has_no_interval():
    treated = i > 20
    with pytest.warns(jelrs.JelWarning, match="no variation"):
        fit = jelrs.jel((np.where(treated, y, 0.3), treated), "ols")
    assert fit.status.tolist() == ["no_variation", "ok"]


@pytest.mark.parametrize("kind", REFERENCES)
@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        ((X, y), {}, r"takes `\(y, X\)`.*look like `\(X, y\)`"),
        ({"y": X, "X": y}, {}, "`y` must be one column"),
        ((y[1:], X), {}, "same length"),
        ((y[:5], X[:5]), {}, "4 coefficients need at least 6"),
        ((y, np.c_[X, X[:, 0] - X[:, 2]]), {}, "collinear: column 3"),
        ((y, np.c_[X + 1e9, X[:, 0] / 3]), {}, "collinear: column 3"),
        ((y, np.c_[np.full(40, 0.1), X]), {}, "column 0 of `X` is constant"),
        ((y, np.c_[X, i == 9]), {}, "row 8.*alone determines a coefficient"),
        ((y, np.c_[X, i % 10 == 3]), {"groups": i % 10}, "without cluster 3.*collinear"),
        ((y, np.where(X > 2, np.nan, X)), {}, "`X`.*row 2"),
        ((np.where(i == 2, np.inf, y), X), {}, "infinite"),
        ((np.full(40, 0.1), X), {}, "no (residual )?variation"),
    ],
)
def test_refusals(kind, data, keywords, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jackknife(data, kind(), **keywords)


def test_other_refusals():
    exact = 1e9 + X @ [0.1, 0.2, 0.3], X
    assert_allclose(stats.OLS()(*exact)[1:], [0.1, 0.2, 0.3], 1e-6)
    with pytest.raises(ValueError, match="exact fit"):
        jelrs.jel(exact, "ols")
    with pytest.raises(ValueError, match="the fit is exact"):
        stats.ErrorVariance()(*exact)
    with pytest.raises(ValueError, match="does not take `weights`"):
        stats.ErrorVariance()(y, X, weights=i)
    with pytest.raises(ValueError, match="nothing to fit"):
        stats.OLS(intercept=False)(y, X[:, :0])
    with pytest.raises(TypeError, match="`intercept` must be True or False"):
        stats.OLS("yes")
    with pytest.raises(ValueError, match="too few respondents"):
        stats.ImputedMean()(np.where(i > 5, np.nan, y), X)
    with pytest.raises(ValueError, match="collinear: column 3"):
        stats.ImputedMean()(np.where(i > 30, np.nan, y), np.c_[X, i > 30])


def test_coefficients_are_named():
    named = jelrs.jel((y, pd.DataFrame(X, columns=list("abc"))), "ols")
    assert named.to_frame().iloc[:, 0].tolist() == ["intercept", "a", "b", "c"]
    assert "x2" in repr(jelrs.jel((y, X), stats.OLS(intercept=False)))
