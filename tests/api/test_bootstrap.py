"""Bootstrap intervals, their tests, the drawn rows, and the bootstrap calibration of `jel`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, JelWarning, bootstrap, jel
from oracles.support import drawn_rows, el_ratio

RNG = np.random.default_rng(0)
X, Y = RNG.lognormal(size=50), RNG.exponential(size=17)
METHODS = ["bca", "percentile", "basic", "normal", "studentized"]


def scipy_interval(data, function, replicates, method):
    """SciPy's interval from our replicates."""
    previous = laws.bootstrap(data, function, n_resamples=2, method="percentile", rng=0)
    previous.bootstrap_distribution = replicates
    return laws.bootstrap(
        data, function, n_resamples=0, method=method, bootstrap_result=previous
    ).confidence_interval


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize(
    ("data", "name", "function", "count"),
    [
        ((X,), "std", lambda x, axis: x.std(axis, ddof=1), 999),
        ((X, Y), "mean_difference", lambda x, y, axis: x.mean(axis) - y.mean(axis), 999),
        ((RNG.lognormal(size=600),), "mean", np.mean, 99),
    ],
)
def test_intervals_equal_scipys_on_the_same_replicates(data, name, function, count, method):
    fit = bootstrap(data, name, n_resamples=count, rng=1)
    assert_allclose(
        fit.confidence_interval(method=method),
        scipy_interval(data, function, fit.bootstrap_distribution, method),
    )


def test_replicates_have_the_law_of_scipys():
    ours = bootstrap(X, "skewness", rng=2).bootstrap_distribution
    assert (
        laws.ks_2samp(ours, laws.bootstrap((X,), laws.skew, rng=2).bootstrap_distribution).pvalue
        > 0.01
    )


def test_members_and_the_normal_and_studentized_intervals():
    fit, drawn = bootstrap(X, "mean", n_resamples=499, rng=3), X[drawn_rows([50], 499, 3)[0]]
    means = drawn.mean(axis=1)
    assert_allclose(
        [fit.standard_error, fit.covariance, fit.bias],
        [means.std(ddof=1), means.var(ddof=1), means.mean() - X.mean()],
    )
    assert_allclose(
        fit.confidence_interval(method="normal"),
        laws.norm.interval(0.95, X.mean(), means.std(ddof=1)),
    )
    t = (means - X.mean()) / laws.sem(drawn, axis=1)
    assert_allclose(
        fit.confidence_interval(method="studentized"),
        X.mean() - laws.sem(X) * np.quantile(t, [0.975, 0.025]),
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_test_inverts_the_interval(method):
    fit = bootstrap(np.c_[X, np.sqrt(X)], "mean", n_resamples=999, rng=4)
    low, high = fit.confidence_interval(0.9, method)
    assert_allclose(fit.test([low, high], method=method).pvalue, 0.1)
    assert_allclose(fit.test(low, "greater", method).pvalue, 0.05)
    assert_allclose(fit.test(low, "less", method).pvalue, 0.95)
    assert (fit.test([[-1e9], [np.inf]], method=method).pvalue <= 0.002).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_test_agrees_with_the_interval_of_a_proportion(method):
    fit, values = bootstrap(X > 1, "mean", n_resamples=999, rng=5), np.arange(101) / 100
    low, high = fit.confidence_interval(method=method)
    assert_array_equal(
        fit.test(values, method=method).pvalue >= 0.05, (low <= values) & (values <= high)
    )


def test_bca_with_an_estimator_clipped_at_zero():
    x = X - X.mean() - 0.2
    fit = bootstrap(x, lambda x: max(0.0, x.mean()), n_resamples=999, rng=6)
    replicates = fit.bootstrap_distribution
    bias = laws.norm.ppf((replicates == 0).mean() / 2)
    assert_allclose(
        fit.confidence_interval(),
        (0, np.quantile(replicates, laws.norm.cdf(2 * bias + laws.norm.ppf(0.975)))),
    )


def test_bca_with_one_constant_output_among_several():
    with pytest.warns(JelWarning, match="no variation"):
        fit = bootstrap(X, lambda x: [x.mean(), 1.0], n_resamples=499, rng=7)
    alone = bootstrap(X, "mean", n_resamples=499, rng=7).confidence_interval()
    assert fit.status.tolist() == ["ok", "no_variation"]
    assert_allclose(fit.confidence_interval(), np.c_[alone, [np.nan, np.nan]])


def test_an_interval_of_zero_width_is_refused():
    fit = bootstrap(X - X.mean() - 0.45, lambda x: max(0.0, x.mean()), n_resamples=999, rng=8)
    with pytest.raises(ValueError, match="zero width"):
        fit.confidence_interval(0.5, "percentile")


@pytest.mark.parametrize("raises", [False, True])
def test_failures_are_counted_and_bounded(raises):
    def failing_above(limit):
        def mean(x):
            if x.mean() > limit and raises:
                raise np.linalg.LinAlgError("singular")
            return x.mean() if x.mean() <= limit else np.nan

        return bootstrap(X, mean, n_resamples=1000, rng=9)

    means = np.sort(bootstrap(X, "mean", n_resamples=1000, rng=9).bootstrap_distribution)
    fit = failing_above(means[-7:-5].mean())
    assert fit.n_failed == 6
    assert_allclose(
        fit.confidence_interval(method="percentile"), np.quantile(means[:-6], [0.025, 0.975])
    )
    with pytest.raises(ValueError, match="1%"):
        failing_above(means[-20])


def test_failures_of_a_built_in():
    assert 0 < bootstrap((np.arange(50) < 6) * 1.0, "skewness", rng=0).n_failed < 100
    with pytest.raises(ValueError, match="1%"):
        bootstrap((np.arange(50) < 2) * 1.0, "skewness", rng=0)


def test_refusals():
    with pytest.raises(ValueError, match=r"less than one.*at least 199"):
        bootstrap(X, "mean", n_resamples=100, rng=0).confidence_interval(0.99)
    with pytest.raises(ValueError, match="percentile"):
        bootstrap(X, "mean", n_resamples=100, rng=0).confidence_interval(method="pivot")
    with pytest.raises(ValueError, match="no variation"):
        bootstrap(np.full(30, 0.1), "mean")
    with pytest.raises(ValueError, match="rng"):
        bootstrap(X, "mean", rng=-1)
    with pytest.raises(ValueError, match="n_resamples"):
        jel(X, calibration="bootstrap", n_resamples=10).confidence_interval()


def test_rng_is_whatever_numpy_takes():
    def replicates(rng, count=20):
        return bootstrap(X, "mean", n_resamples=count, rng=rng).bootstrap_distribution

    for rng in (np.random.default_rng(7), np.random.SeedSequence(7), np.random.PCG64(7), [7]):
        assert_array_equal(replicates(rng), replicates(7, 50)[:20])
    generator = np.random.default_rng(7)
    assert (replicates(generator) != replicates(generator)).all()
    assert (replicates(None) != replicates(None)).all()


def test_a_seed_draws_the_same_rows_in_every_release():
    assert drawn_rows([10], 2, 0)[0].tolist() == [
        [8, 6, 8, 0, 5, 6, 1, 8, 5, 0],
        [0, 3, 9, 9, 4, 0, 6, 1, 2, 7],
    ]
    assert Blocks(3, kind="stationary").indices(10, 1, 0).tolist() == [
        [8, 9, 0, 1, 6, 8, 9, 0, 1, 2]
    ]


@pytest.mark.parametrize("n", [7, 1000, 40_000, 1_100_000])
def test_drawn_rows_are_uniform_and_independent(n):
    rows = Blocks(1).indices(n, max(2, 200_000 // n), 0)
    cells = min(n, 20)
    flat = (rows * cells // n).ravel()
    assert laws.chisquare(np.bincount(rows.ravel() % cells)).pvalue > 0.001
    for later in (flat[1:], flat[5:], flat[n:]):
        assert laws.chisquare(np.bincount(flat[: len(later)] * cells + later)).pvalue > 0.001


def test_the_calibration_resamples_the_pseudo_values():
    fit = jel(Y, "variance", calibration="bootstrap", n_resamples=199, rng=0)
    centred = fit.pseudo_values - fit.pseudo_values.mean()
    drawn = centred[drawn_rows([17], 199, 0)[0]]
    ratios = np.array([el_ratio(values) for values in drawn])
    test = fit.test(0.4)
    assert test.pvalue == (1 + (ratios >= test.statistic).sum()) / 200
    assert (
        fit.test(0.4, "greater").pvalue
        == (1 + (ratios * np.sign(drawn.mean(1)) >= test.statistic).sum()) / 200
    )
    assert_allclose(fit.test(fit.confidence_interval(0.8)).statistic, np.sort(ratios)[159])


def test_an_infinite_cut_gives_the_hull():
    x = np.array([0, 0, 0, 0, 0, 0, 0, 0, 1, 5.0])
    fit = jel(x, calibration="bootstrap", rng=0)
    assert fit.confidence_interval() == pytest.approx((0, 5))
    assert fit.test(4.9).pvalue > 0.05
    assert fit.test(5.1).pvalue == 0


def test_the_calibration_of_a_column_and_of_a_joint_test():
    table = np.c_[X, np.sin(X)]
    fit = jel(table, calibration="bootstrap", n_resamples=99, rng=1)
    assert (
        fit.confidence_interval().high[1]
        == jel(table[:, 1], calibration="bootstrap", n_resamples=99, rng=1)
        .confidence_interval()
        .high
    )
    ratios = [
        jel(table[rows]).joint_test(table.mean(axis=0)).statistic
        for rows in drawn_rows([50], 99, 1)[0]
    ]
    test = fit.joint_test([1.3, 0.5])
    assert test.pvalue == (1 + (np.array(ratios) >= test.statistic).sum()) / 100


def test_coverage_of_a_skewed_mean():
    samples = np.random.default_rng(10).exponential(size=(20, 3000))

    def coverage(interval):
        return np.mean((interval.low <= 1) & (interval.high >= 1))

    fit = bootstrap(samples, "mean", n_resamples=999, rng=0)
    calibrated = jel(samples, calibration="bootstrap", n_resamples=999, rng=0)
    assert coverage(fit.confidence_interval()) == pytest.approx(0.91, abs=0.015)
    assert coverage(fit.confidence_interval(method="studentized")) == pytest.approx(
        0.945, abs=0.015
    )
    assert coverage(calibrated.confidence_interval()) == pytest.approx(0.945, abs=0.015)
