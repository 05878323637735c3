"""Quantiles with few rows beyond them."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, bootstrap, difference, jackknife, jel, stats
from oracles.support import assert_tests_agree, coverage

X, Y = np.random.default_rng(0).exponential(size=(2, 200))
VERBS = [jel, jackknife, partial(bootstrap, n_resamples=399, rng=0)]


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("kind", [stats.Quantile, stats.SmoothQuantile])
def test_an_end_is_infinite_while_the_tail_may_be_empty(verb, kind):
    fit = pickle.loads(pickle.dumps(verb(np.c_[X, Y], kind([0.01, 0.5, 0.99]))))
    low, high = fit.confidence_interval()
    assert np.isinf(low).tolist() == [[True, False, False]] * 2
    assert np.isinf(high).tolist() == [[False, False, True]] * 2
    assert_allclose(fit.test(1e9).pvalue[:, 2], 2 * 0.99**200)
    assert_allclose(fit.test(-1e9, "greater").pvalue[:, 0], 0.99**200)
    assert np.isfinite(fit.confidence_interval(0.99 - 2 * 0.99**200)).all()
    assert_tests_agree(fit)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("kind", [stats.Quantile, stats.SmoothQuantile])
@pytest.mark.parametrize(("n", "q"), [(200, 0.99), (100, 0.01), (40, 0.9), (7, 0.5)])
def test_far_quantiles_are_covered(verb, kind, n, q):
    x = np.random.default_rng(n).exponential(size=(n, 500))
    assert coverage(verb(x, kind(q)), laws.expon.ppf(q)) > 0.9


@pytest.mark.parametrize("verb", VERBS)
def test_a_smooth_end_reaches_the_largest_row_that_may_be_alone(verb):
    x = np.random.default_rng(1).exponential(size=(40, 50))
    fit = verb(x, stats.SmoothQuantile(0.9))
    high = fit.confidence_interval().high
    assert (high > x.max(axis=0) * (1 - 1e-15)).all()
    assert np.isfinite(high).all()
    assert_tests_agree(fit)


def test_the_published_calibration_stops_at_the_data():
    assert np.isfinite(jel(X, stats.Quantile(0.99), calibration="chi2").confidence_interval()).all()
    default, published = (jel(X[:50], stats.Quantile(0.9), calibration=c) for c in (None, "chi2"))
    assert default.confidence_interval() == published.confidence_interval()


def test_each_column_counts_its_own_rows():
    x = np.random.default_rng(0).poisson(50, (400, 2)).astype(float)
    x[300:, 1] = np.nan
    fit = jel(x, stats.Quantile(0.99), nan_policy="omit")
    assert_array_equal(np.isinf(fit.confidence_interval().high), [False, True])
    assert_tests_agree(fit)


@pytest.mark.parametrize("verb", [jel, jackknife])
def test_differences_and_ranges_inherit_an_open_end(verb):
    long = np.random.default_rng(1).exponential(size=1000)
    far = stats.Quantile(0.99)
    for fit, open_ends in [
        (verb((long, X), stats.QuantileDifference(0.99)), [True, False]),
        (difference(verb(long, far), verb(X, far), paired=False), [True, False]),
        (difference(verb(X, far), verb(X, "mean"), paired=True), [False, True]),
        (verb(X, stats.QuantileRange((0.01, 0.5))), [False, True]),
    ]:
        assert np.isinf(fit.confidence_interval()).tolist() == open_ends
        assert_tests_agree(fit)


def test_a_monotone_transform_keeps_the_open_end():
    assert jel(X, stats.Quantile(0.99)).transform(np.log).confidence_interval().high == np.inf


@pytest.mark.parametrize("design", [{"groups": np.arange(400) // 10}, {"blocks": Blocks(20)}])
def test_extremes_that_come_together_are_easier_to_miss(design):
    rng = np.random.default_rng(0)
    x = 0.8 * rng.normal(size=(40, 300)).repeat(10, axis=0) + 0.6 * rng.normal(size=(400, 300))
    fit = jel(x, stats.Quantile(0.99), **design)
    assert coverage(fit, laws.norm.ppf(0.99)) > 0.92
    assert_tests_agree(fit)
