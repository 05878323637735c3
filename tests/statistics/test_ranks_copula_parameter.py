import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

import jelrs
from jelrs import stats
from oracles.deletion_checks import check_bootstrap, check_deletions, check_threads
from oracles.ranks import BRACKETS, PAIR, ROW, copula_parameter, mean_score, sample
from oracles.support import assert_example, el_ratio, literal_deletions


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("gaussian", (0.7019777005, 0.7, 0.1737251566, (0.6187440149, 0.749828063))),
        ("clayton", (1.128845638, 1, 0.06660449993, (0.7887869362, 1.310498524))),
        ("gumbel", (1.797980048, 1.7, 0.1887067868, (1.545266205, 2.019093572))),
        ("frank", (5.435434384, 5, 0.4496517105, (4.308966766, 6.86740684))),
    ],
)
def test_worked_examples(family, expected):
    fit = jelrs.jel(PAIR, stats.CopulaParameter(family), calibration="chi2")
    assert_example(pickle.loads(pickle.dumps(fit)), *expected)


@pytest.mark.parametrize(
    ("family", "sign"), [*((family, 1) for family in BRACKETS), ("gaussian", -1), ("frank", -1)]
)
@pytest.mark.parametrize("steps", [(0, 0), (0.2, 0.3)])
def test_deletions_replicates_and_tests_are_literal(family, sign, steps):
    x, y = sample(30, steps)
    data, statistic = (x, sign * y), stats.CopulaParameter(family)
    check_deletions(statistic, functools.partial(copula_parameter, family), data)
    check_bootstrap(statistic, functools.partial(copula_parameter, family), data, count=5)
    theta = 0.95 * statistic(data)
    score = functools.partial(mean_score, family, theta)
    for groups in (None, np.arange(30) % 13):
        left = literal_deletions(score, data, groups=groups)
        rows = len(left) * score(*data) - (len(left) - 1) * left
        fit = jelrs.jel(data, statistic, groups=groups, calibration="chi2")
        test = fit.test(theta)
        assert_allclose(test.statistic, el_ratio(rows), rtol=1e-7)
        assert_allclose(test.weights @ rows, 0, atol=1e-8)
        ends = np.array(fit.confidence_interval(0.8))
        assert_allclose(fit.test(ends).statistic, chi2.ppf(0.8, 1), rtol=1e-7)


@pytest.mark.parametrize(("family", "edge"), [("clayton", 0), ("gumbel", 1)])
def test_weak_dependence_reaches_the_edge(family, edge):
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    slope = next(
        b for b in np.arange(-2, 2, 0.02) if copula_parameter(family, x, y + b * x) > edge + 0.02
    )
    data = x, y + slope * x
    fit = jelrs.jel(data, stats.CopulaParameter(family))
    assert fit.confidence_interval().low == edge
    literal = literal_deletions(functools.partial(copula_parameter, family), data)
    assert (literal == edge).any()
    assert_allclose(fit.leave_one_out, literal, atol=1e-9)


@pytest.mark.parametrize("family", BRACKETS)
def test_large_samples(family):
    x, y = sample(20_000)
    statistic = stats.CopulaParameter(family)
    fit = check_threads(statistic, (x, y))
    assert_allclose(fit.estimate, copula_parameter(family, x, y), rtol=1e-11)
    assert_allclose(fit.leave_one_out[0], statistic(x[1:], y[1:]), rtol=1e-12)


@pytest.mark.parametrize("family", BRACKETS)
def test_nearly_perfect_dependence(family):
    y = np.arange(30)
    y[[3, 4, 20, 21]] = 4, 3, 21, 20
    statistic, data = stats.CopulaParameter(family), (np.arange(30), y)
    fit = jelrs.jel(data, statistic)
    assert_allclose(fit.leave_one_out, literal_deletions(statistic, data), rtol=1e-9)
    assert np.isfinite(fit.confidence_interval().low)


@pytest.mark.parametrize(
    ("family", "data", "cause"),
    [
        ("student", PAIR, "'gaussian', 'clayton', 'gumbel', 'frank'"),
        ("frank", (ROW[:9], ROW[:9] % 4), "at least 10"),
        ("clayton", (PAIR[0], -PAIR[1]), "no positive dependence"),
        ("gumbel", (PAIR[0], -PAIR[1]), "no positive dependence"),
        *((family, (ROW, ROW), "perfect dependence") for family in BRACKETS),
        *((family, (ROW, -ROW), "perfect dependence") for family in ("gaussian", "frank")),
    ],
)
def test_refusals(family, data, cause):
    with pytest.raises(ValueError, match=cause):
        jelrs.jel(data, stats.CopulaParameter(family))


@pytest.mark.parametrize(
    ("family", "theta"), [("gaussian", 1), ("clayton", -0.1), ("gumbel", 0.9), ("frank", np.inf)]
)
def test_a_theta_outside_the_range_is_refused(family, theta):
    with pytest.raises(ValueError, match="outside the range"):
        jelrs.jel(PAIR, stats.CopulaParameter(family)).test(theta)


@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife, jelrs.bootstrap])
def test_coarse_ties_leave_only_the_estimate(verb):
    (x, y), statistic = PAIR, stats.CopulaParameter("gaussian")
    assert_allclose(statistic(x // 20, y), copula_parameter("gaussian", x // 20, y))
    with pytest.raises(ValueError, match=r"`x` has only 6 distinct.*Kendall"):
        verb((x // 20, y), statistic)
    assert verb((x[:30] // 20, y[:30]), statistic).status == "ok"
    with pytest.warns(jelrs.JelWarning, match="1 of 2 elements"):
        fit = verb((np.c_[x // 20, x], y), statistic)
    assert np.isnan([fit.estimate, *fit.confidence_interval()]).tolist() == [[True, False]] * 3
