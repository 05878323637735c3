"""The smoothed CDF, quantiles and their differences."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, JelWarning, bootstrap, difference, jackknife, jel, stats
from oracles.deletion_checks import check_bootstrap, check_deletions
from oracles.quantiles import biweight, narrowed_bandwidths
from oracles.support import (
    assert_example,
    coverage,
    drawn_rows,
    el_ratio,
    literal_block_deletions,
    literal_deletions,
)

X, Y = np.exp(1.5 * np.sin(np.arange(1, 61))), 2 * np.cos(1.7 * np.arange(1, 51))


@pytest.mark.parametrize(
    ("kernel", "bandwidth", "estimate", "statistic", "interval"),
    [
        ("epanechnikov", 0.4275810834, 0.4819503252, 1.799604908, (0.3633864994, 0.6019283074)),
        ("biweight", 0.5059207607, 0.4815372384, 1.780729046, (0.3629607581, 0.6015290920)),
        ("triweight", 0.5736602211, 0.4813474339, 1.771941093, (0.3627602975, 0.6013504515)),
        ("gaussian", 0.1912200737, 0.4808242854, 1.747996223, (0.3622131745, 0.6008517309)),
    ],
)
def test_smooth_cdf_examples(kernel, bandwidth, estimate, statistic, interval):
    fit = jel(X, stats.SmoothCDF(1, bandwidth, kernel), calibration="chi2")
    assert_example(fit, estimate, 0.4, statistic, interval)
    default = jel(X, stats.SmoothCDF(1, kernel=kernel)).bandwidth
    assert default == pytest.approx(narrowed_bandwidths(X, [1], bandwidth)[0])


def test_each_point_of_a_cdf_has_its_own_bandwidth():
    at = np.array([0.23, 0.3, 1, 2.5, 4.4])
    widths = narrowed_bandwidths(X, at, 0.5059207607)
    assert len(set(widths)) > 3
    statistic = stats.SmoothCDF(at)
    assert_allclose(jel(X, statistic).bandwidth, widths)
    widths = jel(X, statistic).bandwidth
    check_deletions(statistic, lambda x: biweight((at - x[:, None]) / widths).mean(0), [X])
    check_bootstrap(statistic, lambda x: biweight((at - x[:, None]) / widths).mean(0), [X])


def test_the_cdf_of_counts_includes_the_point():
    counts = np.random.default_rng(0).poisson(3, 400)
    fit = jel(counts, stats.SmoothCDF([2, 3]))
    assert_array_equal(fit.bandwidth, 0)
    assert_allclose(fit.estimate, [np.mean(counts <= 2), np.mean(counts <= 3)])


@pytest.mark.parametrize("kernel", ["biweight", "gaussian"])
def test_the_cdf_covers_in_the_low_tail(kernel):
    law = laws.lognorm(1.5)
    fit = jel(law.rvs((2000, 400), random_state=0), stats.SmoothCDF(law.ppf(0.01), kernel=kernel))
    assert coverage(fit, 0.01) > 0.92


@pytest.mark.parametrize(
    ("data", "statistic", "example"),
    [
        (X, "median", (1.115279927, 1.5, 0.9916400049, (0.6338153223, 1.899112168))),
        (np.round(4 * X), "median", (4.5, 7, 1.674469748, (3, 8))),
        (
            X,
            stats.SmoothQuantile(0.5),
            (1.216390186, 1.5, 1.133948087, (0.6250037345, 1.763106567)),
        ),
        (X, "iqr", (2.473827268, 2, 2.518105675, (1.890331553, 3.284844873))),
        (
            (X, Y),
            stats.QuantileDifference(0.5),
            (1.285242320, 0, 7.784405448, (0.3672518312, 2.153658060)),
        ),
    ],
)
def test_quantile_examples(data, statistic, example):
    assert_example(jel(data, statistic, calibration="chi2"), *example)


def test_a_zero_bandwidth_gives_the_empirical_cdf():
    counts = np.round(X)
    fit = jel(counts, stats.SmoothCDF(1, bandwidth=0), calibration="chi2")
    assert_allclose(fit.pseudo_values, counts <= 1, atol=1e-15)
    assert_array_equal(fit.test([0, 1]).status, "outside_hull")


def test_a_default_bandwidth_ignores_weights_and_missing_rows():
    strata, holed = np.arange(60) % 3, np.where(np.arange(60) % 7 == 0, np.nan, X)
    weighted = jel(X, stats.SmoothCDF(1), weights=1 + strata)
    assert weighted.bandwidth == jel(X, stats.SmoothCDF(1)).bandwidth
    stratified = jel(holed, stats.SmoothCDF(1), strata=strata, nan_policy="omit")
    assert stratified.bandwidth == jel(holed, stats.SmoothCDF(1), nan_policy="omit").bandwidth


@pytest.mark.parametrize("seed", range(20))
def test_a_tied_interval_follows_the_binomial_rule(seed):
    rng = np.random.default_rng(seed)
    n, q = rng.integers(30, 200), rng.uniform(0.2, 0.8)
    x = np.sort(rng.poisson(rng.choice([2, 20, 2000]), n)).astype(float)
    k = np.arange(1, n)
    inside = k[
        2 * (k * np.log(k / (n * q)) + (n - k) * np.log((n - k) / (n * (1 - q))))
        <= 3.841458820694124
    ]
    fit = jel(rng.permutation(x), stats.Quantile(q, bandwidth=0))
    low, high = fit.confidence_interval()
    assert (fit.estimate, low, high) == (np.quantile(x, q), x[inside[0] - 1], x[inside[-1]])
    values = np.append(x, x + 0.5)
    assert_array_equal(fit.test(values).pvalue >= 0.05, (low <= values) & (values <= high))


def test_a_tied_interval_may_be_one_point():
    assert jel(np.repeat([1, 2, 3], [10, 80, 10]), np.median).confidence_interval() == (2, 2)


@pytest.mark.parametrize("design", ["rows", "groups", "blocks"])
def test_units_are_deleted_from_the_equation(design):
    options = {
        "rows": {},
        "groups": {"groups": 12},
        "blocks": {"blocks": Blocks(4, 2, correct=False)},
    }[design]
    fit = jel(X, stats.Quantile(0.4), calibration="chi2", **options)
    g = biweight((0.9 - X) / fit.bandwidth) - 0.4
    if design == "blocks":
        expected = (
            el_ratio((60 * g.mean() - 56 * literal_block_deletions(np.mean, [g], 4, 2)) / 4) / 2
        )
    else:
        left = literal_deletions(np.mean, [g], groups=np.arange(60) % options.get("groups", 60))
        expected = el_ratio(len(left) * g.mean() - (len(left) - 1) * left)
    assert fit.test(0.9).statistic == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [{}, {"calibration": "bartlett"}, {"adjusted": True}, {"groups": 13}, {"blocks": Blocks()}],
)
def test_a_quantile_test_agrees_with_its_interval(options):
    x = np.random.default_rng(0).lognormal(size=(300, 2))
    fit = jel(x, stats.Quantile([0.25, 0.5, 0.9]), **options)
    low, high = fit.confidence_interval(0.9)
    assert_allclose(fit.test([low, high]).pvalue, 0.1, rtol=1e-7)
    assert_allclose(fit.test(low, "greater").pvalue, 0.05, rtol=1e-7)
    alone = jel(x[:, 1], stats.Quantile([0.25, 0.5, 0.9]), **options)
    assert_array_equal(alone.confidence_interval(0.9).low, low[1])


@pytest.mark.parametrize(("factor", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_a_quantile_follows_the_units(factor, offset):
    moved = jel(factor * X + offset, "median").confidence_interval()
    assert_allclose(
        (np.array(moved) - offset) / factor,
        (0.6338153223, 1.899112168),
        atol=1e-6 if offset else 1e-9,
        rtol=0,
    )


def test_joint_test_region_and_weights_of_quantiles():
    fit, value = jel(X, stats.Quantile([0.25, 0.75])), np.array([0.4, 2.5])
    g = biweight((value - X[:, None]) / fit.bandwidth) - [0.25, 0.75]
    test = fit.joint_test(value)
    assert test.statistic == pytest.approx(jel(g).joint_test(0).statistic)
    assert_allclose(test.weights @ g, 0, atol=1e-10)
    assert_allclose((fit.test(value).weights * g).sum(axis=0), 0, atol=1e-10)
    assert_allclose(
        [fit.joint_test(point).pvalue for point in fit.confidence_region(0.9)[::25]], 0.1, rtol=1e-6
    )


def test_deletions_of_a_quantile_are_those_of_the_smooth_one():
    smooth, fit = (
        jackknife(X, stats.SmoothQuantile(0.5)),
        pickle.loads(pickle.dumps(jel(X, np.median))),
    )
    assert fit.standard_error == smooth.standard_error == pytest.approx(0.2966013413)
    assert_array_equal(fit.pseudo_values, smooth.pseudo_values)
    assert_allclose(fit.confidence_interval(), (0.6338153223, 1.899112168))
    assert jackknife(X, "median").estimate == smooth.estimate
    assert "SmoothQuantile" in repr(jackknife(X, "median"))
    apart = difference(*(jel(x, "median", calibration="chi2") for x in (X, Y)), paired=False)
    assert_example(apart, 1.285242320, 0, 7.784405448, (0.3672518312, 2.153658060))


def test_the_bootstrap_resamples_the_plain_quantile():
    fit = bootstrap(X, stats.Quantile([0.3, 0.8]), n_resamples=999, rng=0)
    replicates = np.quantile(X[drawn_rows([60], 999, 0)[0]], [0.3, 0.8], axis=1)
    assert_array_equal(fit.bootstrap_distribution, replicates.T)
    bias = laws.norm.ppf(
        ((replicates[1] < fit.estimate[1]).mean() + (replicates[1] <= fit.estimate[1]).mean()) / 2
    )
    z = bias + laws.norm.ppf([0.025, 0.975])
    shares = laws.norm.cdf(bias + z / (1 - z * 0.6 / (6 * np.sqrt(60 * 0.16))))
    assert_allclose(np.array(fit.confidence_interval())[:, 1], np.quantile(replicates[1], shares))
    low, high = fit.confidence_interval(method="studentized")
    assert (low < fit.estimate).all()
    assert (fit.estimate < high).all()


@pytest.mark.parametrize("q", [0.5, 0.998])
def test_skipping_the_rows_keeps_the_law_of_the_replicates(q):
    x = np.random.default_rng(1).normal(size=6000)
    skipped = bootstrap(x, stats.Quantile(q), n_resamples=20_000, rng=0).bootstrap_distribution
    drawn = bootstrap(
        np.c_[x, -x], stats.Quantile(q), n_resamples=3000, rng=1
    ).bootstrap_distribution
    assert laws.ks_2samp(skipped, drawn[:, 0]).pvalue > 0.01
    assert np.corrcoef(drawn.T)[0, 1] < 0.1


def test_a_joint_test_of_smooth_quantiles_warns():
    with pytest.warns(JelWarning, match="`Quantile`"):
        jel(X, stats.SmoothQuantile([0.3, 0.7])).joint_test([0.5, 2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stats.SmoothCDF(1, kernel="box"), "epanechnikov.*biweight.*triweight.*gaussian"),
        (lambda: stats.SmoothCDF(np.inf), "`at`"),
        (lambda: stats.SmoothCDF([1, 1]), "repeated"),
        (lambda: stats.SmoothCDF(1, -1), "bandwidth"),
        (lambda: stats.Quantile(50), "`q`"),
        (lambda: stats.SmoothQuantile(0.5, 0), "`Quantile`"),
        (lambda: stats.QuantileRange((0.7, 0.3)), "low < high"),
        (lambda: jel(X, stats.SmoothCDF(99)), "outside the data"),
        (lambda: jel(X, stats.Quantile(0.99)), "at least 100"),
        (lambda: jel(X, stats.QuantileRange((0.01, 0.5))), "at least 100"),
        (lambda: jel(np.ones(20), "median"), "constant"),
        (lambda: jel(np.append(X, np.inf), "median"), "infinite"),
        (lambda: jel(X, "median", weights=X), "weights"),
        (lambda: jackknife(np.repeat([1, 2, 3], [10, 80, 10]), "median"), "`jel` with `Quantile`"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
