import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special

import jelrs
from jelrs import stats
from oracles.equations import normal, variation
from oracles.profiles import joint_ratio, least_ratio, units_of
from oracles.support import (
    assert_example,
    assert_same_spread,
    drawn_rows,
    literal_block_deletions,
    literal_deletions,
)

X = np.exp(np.sin(np.arange(1, 41) ** 2))
METHODS = ["profile", "jackknife", "one-step"]
every_method = pytest.mark.parametrize("method", METHODS)
GROUPS = np.arange(60) ** 2 % 43
DESIGNS = {
    "rows": ({}, units_of(60)),
    "clusters": ({"groups": GROUPS}, units_of(60, GROUPS)),
    "blocks": ({"blocks": jelrs.Blocks(4, 2, correct=False)}, units_of(60, blocks=(4, 2))),
}
every_design = pytest.mark.parametrize("design", DESIGNS)


def poisson(t, x):
    return np.c_[x - t[0], (x - t[0]) ** 2 - t[0]]


def linear(t, y, x):
    return x * (y - x @ t)[:, None]


def logistic(t, y, x):
    return x * (y - special.expit(x @ t))[:, None]


def instrumented(t, y, x, z):
    return z * (y - t[0] - t[1] * x)[:, None]


def weibull(t, x):
    return np.log(t[0] / t[1]) + (t[0] - 1) * np.log(x / t[1]) - (x / t[1]) ** t[0]


def bernoulli(t, y, x):
    return y * (x @ t) - np.logaddexp(0, x @ t)


def regression(seed, n=60, binary=False):
    rng = np.random.default_rng(seed)
    x = np.c_[np.ones(n), rng.normal(size=n), rng.integers(3, size=n)]
    y = x @ [-0.3, 0.8, 0.4] + rng.logistic(size=n)
    return (y > 0) * 1.0 if binary else y, x


def instruments(seed, n=60):
    rng = np.random.default_rng(seed)
    z, error = np.c_[np.ones(n), rng.normal(size=(n, 2))], rng.normal(size=n)
    x = z @ [0, 1, 1] + error / 2
    return 1 + 2 * x + error, x, z


def logit(y, x):
    return sm.Logit(y, x).fit(disp=False, tol=1e-13).params


def summed(rows, units):
    return np.array([rows[unit].sum(axis=0) for unit in units])


@pytest.mark.parametrize(
    ("method", "statistic", "interval"),
    [
        ("profile", 2.229180448, (0.6337903549, 0.8216261334)),
        ("jackknife", 0.9771251159, (0.6565379696, 0.8780388982)),
        ("one-step", 0.8726730560, (0.6611413320, 0.8805018174)),
    ],
)
def test_example(method, statistic, interval):
    fit = jelrs.jel(X, stats.EstimatingEquations(variation, [0, 1], 1, method), calibration="chi2")
    assert_example(fit, 0.7292061996, 0.8, statistic, interval)
    assert_allclose(fit.parameters, [0.1283481202, 0.7292061996], rtol=1e-9)
    assert fit.overidentification is None
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.confidence_interval() == fit.confidence_interval()


@every_method
def test_overidentified_example(method):
    fit = jelrs.jel(
        np.floor(2 * X), stats.EstimatingEquations(poisson, [2], method=method), calibration="chi2"
    )
    assert_example(fit, 1.500118571, 2.5, 5.924488304, (1.090602973, 2.210223242))
    model = fit.overidentification
    assert_allclose(
        [model.statistic, model.df, model.pvalue], [15.5527236, 1, special.chdtrc(1, 15.5527236)]
    )
    assert "all the equations" in repr(model)


@pytest.mark.parametrize(
    "keywords",
    [
        {"calibration": "chi2"},
        {"adjusted": True},
        {"calibration": "bartlett"},
        {"calibration": "bootstrap", "rng": 0},
        {"calibration": "f", "groups": 10},
        {"blocks": jelrs.Blocks()},
    ],
)
def test_the_equation_of_a_mean_gives_the_mean(keywords):
    found = jelrs.jel(X, stats.EstimatingEquations(lambda t, x: x - t, 0), **keywords)
    expected = jelrs.jel(X, **keywords)
    assert_allclose(found.confidence_interval(), expected.confidence_interval(), rtol=1e-10)
    for value in [1.0, 2.5, 3.0]:
        tests = [fit.test(value, "less") for fit in (found, expected)]
        assert_allclose(
            *[[test.statistic, test.pvalue, *test.weights] for test in tests], rtol=1e-8
        )
    assert_allclose(found.pseudo_values, expected.pseudo_values, atol=1e-12)


def test_profiles_agree_with_statsmodels():
    y, x = regression(0)
    fit, peer = (
        jelrs.jel((y, x), stats.EstimatingEquations(linear, [0, 0, 0]), calibration="chi2"),
        sm.OLS(y, x).fit(),
    )
    assert_allclose(fit.estimate, peer.params, rtol=1e-12)
    value = peer.params + 1.5 * peer.bse
    for k in range(3):
        expected = peer.el_test(value[[k]], np.array([k]), result_object=False)[0]
        assert_allclose(fit.test(value).statistic[k], expected, rtol=1e-5)


@every_design
@pytest.mark.parametrize(
    ("g", "data"), [(logistic, regression(1, binary=True)), (instrumented, instruments(1))]
)
def test_profiles_are_literal_minima(design, g, data):
    (keywords, units), p = DESIGNS[design], 3 if g is logistic else 2
    fit = jelrs.jel(
        data, stats.EstimatingEquations(g, np.zeros(p), 1), calibration="chi2", **keywords
    )
    scale, value = 0.5 if design == "blocks" else 1, 1.1 * fit.estimate
    floor, estimate = least_ratio(lambda t: summed(g(t, *data), units), fit.parameters + 0.01)
    assert_allclose(fit.parameters, estimate, atol=1e-6)
    least, _ = least_ratio(
        lambda t: summed(g(np.insert(t, 1, value), *data), units), np.delete(estimate, 1)
    )
    assert_allclose(fit.test(value).statistic, scale * (least - floor), rtol=1e-8)
    assert_allclose(fit.test(fit.confidence_interval()).pvalue, 0.05, rtol=1e-7)
    if g is instrumented:
        assert_allclose(fit.overidentification.statistic, scale * floor, rtol=1e-9)


def test_the_adjusted_profile_is_a_literal_minimum():
    data = instruments(2)

    def rows(t):
        g = instrumented(t, *data)
        return np.vstack([g, -np.log(60) / 2 * g.mean(axis=0)])

    fit = jelrs.jel(data, stats.EstimatingEquations(instrumented, [0, 0], 1), adjusted=True)
    expected = least_ratio(lambda t: rows([*t, 2.3]), [1])[0] - least_ratio(rows, [1, 2])[0]
    assert_allclose(fit.test(2.3).statistic, expected, rtol=1e-8)


def test_a_profile_is_followed_round_the_edge_of_the_hull():
    fit = jelrs.jel(X, stats.EstimatingEquations(variation, [0, 1], 1), calibration="chi2")
    assert joint_ratio(variation([fit.parameters[0], 1.15], X)) == np.inf
    least, _ = least_ratio(lambda t: variation([*t, 1.15], X), [-0.3])
    assert_allclose(fit.test(1.15).statistic, least, rtol=1e-8)
    assert fit.test([1.2, 1e6, np.inf]).status.tolist() == ["outside_hull"] * 3


@every_design
@pytest.mark.parametrize("method", METHODS[1:])
def test_jackknifed_equations_are_literal(design, method):
    (y, x), (keywords, units), value = regression(2, binary=True), DESIGNS[design], 1.1

    def nuisance(kept):
        model = sm.Logit(y[kept], x[kept][:, [0, 2]], offset=value * x[kept, 1])
        return np.insert(model.fit(disp=False, tol=1e-13).params, 1, value)

    theta = nuisance(np.arange(60))
    g, variances = logistic(theta, y, x), special.expit(x @ theta) * special.expit(-x @ theta)

    def row(unit):
        kept = np.delete(np.arange(60), unit)
        if method == "jackknife":
            return g[:, 1].sum() - logistic(nuisance(kept), y[kept], x[kept])[:, 1].sum()
        slopes = -(x[kept].T * variances[kept]) @ x[kept][:, [0, 2]]
        own = g[unit].sum(axis=0)
        return own[1] - slopes[1] @ np.linalg.solve(slopes[[0, 2]], own[[0, 2]])

    fit = jelrs.jel(
        (y, x),
        stats.EstimatingEquations(logistic, [0, 0, 0], 1, method),
        calibration="chi2",
        **keywords,
    )
    expected = joint_ratio([row(unit) for unit in units]) * (0.5 if design == "blocks" else 1)
    assert_allclose(fit.test(value).statistic, expected, rtol=1e-8)


@pytest.mark.parametrize("method", METHODS[1:])
def test_an_overidentified_jackknife_subtracts_its_minimum(method):
    y, x, z = instruments(3)

    def rows(slope):
        def total(residual, z):
            return z[:, 1:].T @ (residual - residual.mean())

        residual = y - slope * x
        return total(residual, z) - literal_deletions(total, (residual, z))

    fit = jelrs.jel(
        (y, x, z), stats.EstimatingEquations(instrumented, [0, 0], 1, method), calibration="chi2"
    )
    expected = joint_ratio(rows(2.2)) - least_ratio(rows, [2.0])[0]
    assert_allclose(fit.test(2.2).statistic, expected, rtol=1e-8)


@every_method
def test_a_vector_of_interest(method):
    data = regression(4)
    fit = jelrs.jel(
        data, stats.EstimatingEquations(linear, [0, 0, 0], [2, 1], method), calibration="chi2"
    )
    assert_array_equal(fit.estimate, fit.parameters[[2, 1]])
    low = fit.confidence_interval().low[0]
    least = optimize.minimize_scalar(lambda other: fit.joint_test([low, other]).statistic, (0.5, 1))
    assert_allclose(least.fun, special.chdtri(1, 0.05), rtol=1e-8)
    if method == "profile":
        for point in fit.confidence_region()[::50]:
            assert_allclose(fit.joint_test(point).pvalue, 0.05, rtol=1e-6)


def test_the_model_test_is_corrected_under_blocks():
    data, statistic = instruments(5, 200), stats.EstimatingEquations(instrumented, [0, 0])
    plain = jelrs.jel(data, statistic, blocks=jelrs.Blocks(correct=False))
    fit = jelrs.jel(data, statistic, blocks=jelrs.Blocks())
    g = instrumented(statistic(*data), *data)
    g -= g.mean(axis=0)
    r = ((g[1:] * g[:-1]).sum(axis=0) / (g * g).sum(axis=0)).max()
    *_, rho, kappa, nu = fit.blocks
    assert_allclose(rho, max(0, r + (1 + 4 * r) / 200))
    expected = (nu - 0.5) * np.log1p(kappa * plain.overidentification.statistic / nu)
    assert_allclose(fit.overidentification.statistic, expected)


REFITTED = {
    "equations": (
        stats.EstimatingEquations(logistic, [0, 0, 0]),
        regression(6, binary=True),
        logit,
    ),
    "likelihood": (
        stats.MaximumLikelihood(bernoulli, [0, 0, 0]),
        regression(6, binary=True),
        logit,
    ),
    "overidentified": (stats.EstimatingEquations(instrumented, [0, 0]), instruments(6), None),
}


@pytest.mark.parametrize("name", REFITTED)
def test_deletions_and_resamples_are_refits(name):
    statistic, data, literal = REFITTED[name]
    literal = literal or statistic
    found = jelrs.jackknife(data, statistic).leave_one_out
    assert_same_spread(found, literal_deletions(literal, data), 1e-8)
    found = jelrs.jackknife(data, statistic, **DESIGNS["blocks"][0]).leave_one_out
    assert_same_spread(found, literal_block_deletions(literal, data, 4, 2), 1e-8)

    def by_cluster(*columns):
        return jelrs.jackknife(columns[:-1], statistic, groups=columns[-1]).estimate

    found = jelrs.jackknife(data, statistic, groups=GROUPS).leave_one_out
    assert_same_spread(found, literal_deletions(by_cluster, (*data, GROUPS), groups=GROUPS), 1e-8)
    found = jelrs.bootstrap(data, statistic, n_resamples=30, rng=2).bootstrap_distribution
    expected = [literal(*(array[rows] for array in data)) for rows in drawn_rows([60], 30, 2)[0]]
    assert_same_spread(found, expected, 1e-8)


def test_large_samples_take_few_calls_and_keep_their_digits():
    x, calls = np.random.default_rng(7).gamma(4, size=20_000), []

    def counted(t, x):
        calls.append(t)
        return normal(t, x)

    found = jelrs.jackknife(x, stats.MaximumLikelihood(counted, [0, 1])).pseudo_values
    expected = np.c_[x, jelrs.jackknife(x, np.std).pseudo_values]
    assert_allclose(found, expected, atol=1e-4)
    assert len(calls) < 5000


def test_maximum_likelihood_example():
    fit = jelrs.jel(X, stats.MaximumLikelihood(weibull, [1, 1]), calibration="chi2")
    assert_allclose(fit.estimate, [1.476334414, 1.268545479], rtol=1e-9)
    assert_allclose(fit.log_likelihood, -40.76755545, rtol=1e-9)
    assert_allclose(
        fit.information, [[35.82699131, -14.83209917], [-14.83209917, 54.17730461]], rtol=1e-8
    )
    assert_allclose(fit.bias_corrected, [1.449975123, 1.267179022], rtol=1e-9)
    assert_allclose(fit.standard_error, [0.08448545828, 0.1481512557], rtol=1e-9)
    assert_allclose(fit.joint_test([1.5, 1.2]).statistic, 0.8653606243, rtol=1e-8)
    ends = [[1.290974172, 1.006485835], [1.616790361, 1.573657316]]
    assert_allclose(fit.confidence_interval(), ends, rtol=1e-9)


@pytest.mark.parametrize(
    "verb", [jelrs.jel, jelrs.jackknife, lambda *call: jelrs.bootstrap(*call, n_resamples=5, rng=0)]
)
def test_scores_and_information_agree_with_statsmodels(verb):
    data = regression(8, binary=True)
    fit, model = verb(data, stats.MaximumLikelihood(bernoulli, [0, 0, 0])), sm.Logit(*data)
    assert_allclose(fit.scores, model.score_obs(logit(*data)), atol=1e-10)
    assert_allclose(fit.information, -model.hessian(logit(*data)), rtol=1e-7)
    assert_allclose(fit.log_likelihood, model.loglike(logit(*data)))


@pytest.mark.parametrize("factors", [[1, 1e6, 1e-6], [1e-40, 1e40, 1]])
@pytest.mark.parametrize(
    "statistic",
    [
        stats.MaximumLikelihood(bernoulli, [0, 0, 0]),
        stats.EstimatingEquations(logistic, [0, 0, 0]),
        stats.EstimatingEquations(logistic, [0, 0, 0], [1], "one-step"),
    ],
)
def test_the_units_of_predictors_do_not_matter(statistic, factors):
    y, x = regression(9, binary=True)
    plain, scaled = jelrs.jel((y, x), statistic), jelrs.jel((y, x * factors), statistic)
    own = np.array(factors)[list(getattr(statistic, "interest", None) or range(3))]
    assert_allclose(scaled.confidence_interval() * own, plain.confidence_interval(), rtol=1e-7)
    assert_allclose(scaled.standard_error * own, plain.standard_error, rtol=1e-7)


@pytest.mark.parametrize("factor", [1e-150, 1e-6, 1e6, 1e150])
@every_method
def test_the_unit_of_a_response_does_not_matter(method, factor):
    (y, x, z), statistic = (
        instruments(10),
        stats.EstimatingEquations(instrumented, [0, 0], 1, method),
    )
    plain, scaled = jelrs.jel((y, x, z), statistic), jelrs.jel((y * factor, x, z), statistic)
    assert_allclose(
        np.divide(scaled.confidence_interval(), factor), plain.confidence_interval(), rtol=1e-8
    )
    assert_allclose(scaled.standard_error / factor, plain.standard_error, rtol=1e-7)


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_a_likelihood_follows_units_and_offsets(factor, offset):
    x = (X + offset) * factor
    found = jelrs.jackknife(x, stats.MaximumLikelihood(normal, [offset, 1]))
    expected = [jelrs.jackknife(x, statistic) for statistic in (np.mean, np.std)]
    assert_allclose(found.estimate, [fit.estimate for fit in expected], rtol=1e-10)
    assert_allclose(found.standard_error, [fit.standard_error for fit in expected], rtol=1e-6)


def test_a_ratio_that_falls_without_end_is_refused():
    rng = np.random.default_rng(0)
    z, error = np.c_[np.ones(60), rng.normal(size=(60, 2))], rng.normal(size=60)
    x = 0.15 * z[:, 1] + error + rng.normal(size=60)
    with pytest.raises(ValueError, match="weakly identified"):
        stats.EstimatingEquations(instrumented, [0, 0])(2 * x + error, x, z)


def test_a_search_that_runs_off_through_a_negative_shape_starts_again():
    def gamma(t, x):
        return (t[0] - 1) * np.log(x) - x / t[1] - t[0] * np.log(t[1]) - special.gammaln(t[0])

    statistic = stats.MaximumLikelihood(gamma, [1, 1])
    for factor in [1e-6, 1e6]:
        assert_allclose(statistic(X * factor), statistic(X) * [1, factor], rtol=1e-9)


def test_columns_by_name_missing_rows_and_a_function_that_spoils_its_arguments():
    y, x = regression(11)
    expected = jelrs.jel((y[1:], x[1:]), stats.EstimatingEquations(linear, [0, 0, 0]))

    def spoiling(t, y, x):
        rows = linear(t, y, x)
        t[:], y[:], x[:] = 0, 0, 0
        return rows

    y[0] = np.nan
    before = x.copy()
    found = jelrs.jel(
        {"x": x, "y": y}, stats.EstimatingEquations(spoiling, [0, 0, 0]), nan_policy="omit"
    )
    assert_array_equal(found.confidence_interval(), expected.confidence_interval())
    assert_array_equal(x, before)


def test_an_error_in_the_function_reaches_the_user():
    def failing(t, x):
        return x - t if abs(t[0] - X.mean()) < 0.1 else 1 / 0

    fit = jelrs.jel(X, stats.EstimatingEquations(failing, X.mean()))
    with pytest.raises(ZeroDivisionError):
        fit.confidence_interval()


@pytest.mark.parametrize(
    ("g", "start", "message"),
    [
        (lambda t, x: [x - t[0], x * x - t[1]], [0, 0], r"\(40, r\), but returned shape \(2, 40\)"),
        (lambda t, x, y: x - t, [0], r"\(x, y\), but `data` has 1"),
        (lambda t, x: x - t[0], [0, 0], "fewer equations than parameters"),
        (lambda t, x: np.sin(np.outer(x, np.arange(39))) - t, [0], "too few"),
        (lambda t, x: np.log(x - t), [1], "not finite at `start`"),
        (lambda t, x: np.c_[x - t, 2 * (x - t)], [0], "linearly dependent"),
        (lambda t, x: np.c_[x - t.sum(), x * x - t.sum() ** 2], [1, 1], "not identified"),
        (lambda t, x: (x < t) - 0.5, [1.5], "step function"),
        (lambda t, x: np.c_[x - t, (x < t) - 0.5], [1.5], "step function"),
        (lambda t, x: x + np.exp(t), [0], "another `start`"),
        (lambda t, x: np.c_[x - t, x * x - t + 100], [0], "contradict the data"),
        (lambda t, x: x - t if t == 0 else np.c_[x, x], [0], "1 columns at `start`"),
    ],
)
def test_bad_equations_are_refused(g, start, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jel(X, stats.EstimatingEquations(g, start))


@pytest.mark.parametrize("method", METHODS[1:])
def test_singular_nuisance_equations_are_refused(method):
    def swapped(t, x):
        return np.c_[x - t[1], x * x - t[0]]

    with pytest.raises(ValueError, match="reorder the equations"):
        jelrs.jel(X, stats.EstimatingEquations(swapped, [0, 0], 1, method))

    def lone(t, x):
        return np.c_[(x - t[0]) * (x == x[7]) + 1e-12 * np.cos(x), x - t[1]]

    with pytest.raises(ValueError, match=r"without row 7.*singular"):
        jelrs.jel(X, stats.EstimatingEquations(lone, [0, 0], 1, method))


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"interest": 2}, ValueError),
        ({"interest": [1, -1]}, ValueError),
        ({"interest": "slope"}, TypeError),
        ({"method": "newton"}, ValueError),
        ({"start": [0, np.nan]}, ValueError),
        ({"start": []}, ValueError),
        ({"g": 3}, TypeError),
    ],
)
def test_bad_parameters_are_refused(keywords, error):
    with pytest.raises(error, match=f"`{next(iter(keywords))}`"):
        stats.EstimatingEquations(**({"g": variation, "start": [0, 1]} | keywords))


@pytest.mark.parametrize(
    ("logpdf", "start", "data", "message"),
    [
        (lambda t, x: normal(t, x).sum(), [0, 1], X, "not their sum"),
        (normal, [0, -1], X, "not finite at `start`"),
        (normal, [0, 1], X[:3], "too few rows"),
        (lambda t, x: np.where(x <= t, -np.log(t), -np.inf), [5], X, "boundary"),
        (lambda t, x: normal([t.sum(), 1], x), [0, 0], X, "not identified"),
        (normal, [0, 1], np.ones(10), "no maximum"),
        (bernoulli, [0], (X > 1, X[:, None] - 1), "no maximum"),
        (normal, [0, 1], np.r_[np.ones(9), 2], "without row 9.*no maximum"),
    ],
)
def test_bad_likelihoods_are_refused(logpdf, start, data, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jel(data, stats.MaximumLikelihood(logpdf, start))
