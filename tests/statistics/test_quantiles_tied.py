"""Smooth quantiles and their differences on rounded data and counts."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, JelWarning, bootstrap, difference, jackknife, jel, screen, stats
from oracles.deletion_checks import check_bootstrap
from oracles.quantiles import combined_interval, default_smooth_quantile
from oracles.support import assert_same_spread, assert_tests_agree, coverage, literal_deletions

EXACT, OTHER = np.random.default_rng(0).normal([[[40.3]], [[41.7]]], 6, (2, 300, 20))
X, Y = EXACT.round(), OTHER.round()
DESIGNS = [{}, {"calibration": "chi2"}, {"groups": 15}, {"blocks": Blocks(10)}]


@pytest.mark.parametrize("options", DESIGNS)
def test_differences_combine_the_intervals_of_plain_quantiles(options):
    q = [0.25, 0.5]
    a, b = (jel(x, stats.Quantile(q), **options) for x in (X, Y[:250]))
    fit = jel((X, Y[:250]), stats.QuantileDifference(q), **options)
    assert_array_equal(fit.estimate, stats.QuantileDifference(q)(X, Y[:250]))
    assert_array_equal(fit.bandwidth, 0)
    for found in (pickle.loads(pickle.dumps(fit)), difference(a, b, paired=False)):
        assert_array_equal(found.status, "ok")
        assert_array_equal(found.estimate, a.estimate - b.estimate)
        assert_allclose(found.confidence_interval(), combined_interval(a, b), atol=1e-12)
        assert_tests_agree(found)


@pytest.mark.parametrize("options", DESIGNS)
def test_a_range_does_too(options):
    fit = jel(X, "iqr", **options)
    assert_array_equal(fit.estimate, laws.iqr(X, axis=0))
    parts = (jel(X, stats.Quantile(q), **options) for q in (0.75, 0.25))
    assert_allclose(fit.confidence_interval(0.8), combined_interval(*parts, 0.8))
    assert_tests_agree(fit, 0.8)


def test_named_clusters_are_kept_for_each_sample():
    groups = np.arange(300) // 7, np.arange(300) // 11
    fit = jel((X, Y), stats.QuantileDifference(0.5), groups=groups, paired=False)
    a, b = (jel(x, "median", groups=g) for x, g in zip((X, Y), groups, strict=True))
    assert_allclose(fit.confidence_interval(), combined_interval(a, b), atol=1e-12)


def test_one_tied_side_is_enough():
    a, b = jel(X / 10 + 1000, "median"), jel(OTHER / 10, "median")
    fit = difference(a, b, paired=False)
    assert_array_equal(fit.estimate, a.estimate - b.estimate)
    assert_allclose(fit.confidence_interval(), combined_interval(a, b))
    assert_tests_agree(fit)


def test_differences_of_ranges_and_of_logarithms():
    for make in (partial(jel, statistic="iqr"), lambda x: jel(x, "median").transform(np.log)):
        a, b = make(X[:, 0]), make(Y[:, 0])
        fit = difference(a, b, paired=False)
        assert_allclose(fit.confidence_interval(), combined_interval(a, b), atol=1e-12)
        assert_tests_agree(fit)


def test_ties_are_judged_for_each_column_and_point():
    table = np.c_[EXACT[:, 0], np.maximum(EXACT[:, 0], 38)]
    statistic = stats.SmoothQuantile([0.2, 0.9])
    fit = jel(table, statistic)
    assert_array_equal(fit.bandwidth == 0, [[False, False], [True, False]])
    ends = np.array(fit.confidence_interval())
    assert_array_equal(ends[:, 1, 0], 38)
    assert_allclose(ends[:, 0], jel(table[:, 0], statistic).confidence_interval())
    with pytest.warns(JelWarning, match="1 of 4 elements.*`jel`"):
        assert jackknife(table, statistic).status.tolist() == [["ok", "ok"], ["tied", "ok"]]


def test_a_long_grid_equals_its_points():
    x, y = np.random.default_rng(0).normal(40, 12, (2, 30_000)).round()
    q = np.linspace(0.05, 0.95, 19)
    alone = jel((x, y), stats.QuantileDifference(q[4])).confidence_interval()
    grids = [jel(sample, stats.SmoothQuantile(np.linspace(0.05, 0.95, 37))) for sample in (x, y)]
    for fit, point in (
        (jel((x, y), stats.QuantileDifference(q)), 4),
        (difference(*grids, paired=False), 8),
    ):
        assert_allclose(np.array(fit.confidence_interval())[:, point], alone)


def test_a_sample_inside_one_atom_gives_one_point():
    x = np.repeat([1.0, 2, 3], [10, 80, 10])
    for fit in (
        jel((x, x + 1), stats.QuantileDifference(0.5)),
        difference(jel(x, "median"), jel(x + 1, "median"), paired=True),
    ):
        assert fit.confidence_interval() == (-1, -1)
        assert_array_equal(fit.test([-1, 0]).pvalue > 0.05, [True, False])
        assert fit.to_frame()["low"].tolist() == [-1]


@pytest.mark.parametrize("groups", [None, np.arange(300) % 13])
def test_deletions_stay_smooth_and_resamples_are_plain(groups):
    x, smooth = X[:, 0], default_smooth_quantile(0.4, X)
    fit = jel(x, stats.SmoothQuantile(0.4), groups=groups)
    changes = literal_deletions(smooth, [x], groups=groups) - smooth(x)
    assert_same_spread(fit.leave_one_out - fit.estimate, changes)
    check_bootstrap(stats.IQR(), laws.iqr, [x])


def test_a_given_bandwidth_smooths_anyway():
    x, bandwidth = X[:, 0], 3 / np.cbrt(75)
    fit = jackknife(x, stats.SmoothQuantile(0.5, bandwidth))
    assert fit.estimate == pytest.approx(default_smooth_quantile(0.5, x)(x))


@pytest.mark.parametrize("statistic", ["median", "iqr", stats.SmoothQuantile(0.3)])
def test_the_jackknife_is_refused(statistic):
    with pytest.raises(ValueError, match="`jel`"):
        jackknife(X[:, 0], statistic)


def test_a_screen_takes_the_tests_of_tied_columns():
    data = tuple(np.c_[x[:40, :2] // 6, x[:40]] for x in (EXACT, OTHER))
    statistic = stats.QuantileDifference(0.5)
    found = screen(data, statistic, 0, rng=0).pvalue
    assert_array_equal(found[:2], jel(data, statistic).test(0).pvalue[:2])
    assert np.isfinite(found).all()


# Both medians lie next to a step, where hypot alone covers about 0.8.
@pytest.mark.parametrize("correlation", [0, 0.8, -0.8])
def test_medians_of_whole_numbers_are_covered(correlation):
    a, b = np.random.default_rng(0).normal(size=(2, 1000, 500))
    x, y = 40.45 + 12 * a, 41.55 + 12 * (correlation * a + np.sqrt(1 - correlation**2) * b)
    fit = difference(jel(x.round(), "median"), jel(y.round(), "median"), paired=True)
    assert coverage(fit, -2) > 0.92


@pytest.mark.filterwarnings("ignore:.*zero width:jelrs.JelWarning")
@pytest.mark.parametrize("verb", [jel, partial(bootstrap, n_resamples=399, rng=0)])
def test_counts_and_zero_costs_are_covered(verb):
    rng = np.random.default_rng(0)
    assert coverage(verb(rng.poisson(4, (100, 400)), "iqr"), 2) > 0.92
    costs = (rng.random((100, 400)) > 0.45) * rng.lognormal(size=(100, 400))
    assert coverage(verb(costs, stats.SmoothQuantile(0.5)), laws.lognorm(1).ppf(1 / 11)) > 0.9


def test_what_would_rest_on_the_smooth_quantiles_is_refused():
    ages = np.random.default_rng(0).normal(40, 12, 5000).round()
    fit = jel(ages, stats.Quantile([0.25, 0.75]))
    with pytest.raises(ValueError, match=r"many rows share.*bootstrap"):
        fit.transform(lambda q: q[1] / q[0])
    with pytest.warns(JelWarning, match="1 of 2"):
        both = fit.transform(lambda q: [q[1] / q[0], 2 * q[0]])
    assert both.status.tolist() == ["tied", "ok"]
    assert both.estimate[1] == 2 * fit.estimate[0]
    assert_array_equal(
        np.array(both.confidence_interval())[:, 1], 2 * np.array(fit.confidence_interval())[:, 0]
    )
    with pytest.raises(ValueError, match="many rows share"):
        jel(ages, stats.SmoothQuantile([0.25, 0.75])).joint_test([32, 48])
