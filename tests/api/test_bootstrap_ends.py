"""The bootstrap's ends under few units, and with infinite replicates."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, bootstrap, jackknife

X = np.random.default_rng(0).exponential(size=(60, 2))
ROWS = np.arange(60)
METHODS = ["bca", "percentile", "basic", "normal"]


def coverage(interval):
    return np.mean((interval.low <= 0) & (interval.high >= 0))


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize(
    ("statistic", "design", "inflation", "nu"),
    [
        ("mean", {"groups": 10}, 10 / 9, 9),
        ("mean", {"strata": ROWS // 2}, 1, 30),
        ("skewness", {"strata": ROWS // 6}, 60 / 50, 50),
        ("mean", {"groups": 12, "weights": ROWS % 12 > 1}, 10 / 9, 9),
    ],
)
def test_the_level_is_widened(statistic, design, inflation, nu, method):
    fit = bootstrap(X, statistic, n_resamples=1999, rng=0, **design)
    score = np.sqrt(inflation) * laws.t.ppf([0.05, 0.95], nu)
    quantiles = np.quantile(fit.bootstrap_distribution, laws.norm.cdf(score), axis=0)
    expected = {
        "percentile": quantiles,
        "basic": 2 * fit.estimate - quantiles[::-1],
        "normal": fit.estimate + score[:, None] * fit.standard_error,
    }
    assert_allclose(fit.confidence_interval(0.9, method), expected[method])


def test_bca_is_that_of_the_clusters_means_at_the_wider_level():
    clusters = bootstrap(X, "mean", groups=ROWS // 5, rng=0)
    means = bootstrap(X.reshape(12, 5, 2).mean(axis=1), "mean", rng=0)
    level = 2 * laws.norm.cdf(np.sqrt(12 / 11) * laws.t.ppf(0.975, 11)) - 1
    assert_allclose(clusters.confidence_interval(), means.confidence_interval(level))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "design", [{"groups": 20}, {"strata": ROWS // 2}], ids=["groups", "strata"]
)
def test_a_test_inverts_the_widened_interval(design, method):
    fit = bootstrap(X, "mean", rng=1, **design)
    low, high = fit.confidence_interval(0.9, method)
    assert_allclose(fit.test([low, high], method=method).pvalue, 0.1)
    assert_allclose(fit.test(low, "greater", method).pvalue, 0.05)
    assert_allclose(fit.test(low, "less", method).pvalue, 0.95)


@pytest.mark.parametrize(
    "design", [{"groups": 3}, {"groups": 4}, {"groups": 10, "strata": ROWS % 5}]
)
def test_very_few_units_cannot_bound_a_percentile(design):
    fit = bootstrap(X[:, 0], "mean", rng=2, **design)
    for method in METHODS[:3]:
        assert fit.confidence_interval(method=method) == (-np.inf, np.inf)
        assert fit.test(1e9, method=method).pvalue > 0.05
    student = jackknife(X[:, 0], "mean", **design).confidence_interval()
    assert np.ptp(fit.confidence_interval()) == pytest.approx(np.ptp(student), rel=0.03)


@pytest.mark.parametrize(
    "design",
    [{"groups": 3}, {"groups": 5}, {"groups": 10}, {"groups": 30}, {"strata": np.arange(30) // 2}],
    ids=["3", "5", "10", "30", "strata"],
)
def test_coverage_of_few_units(design):
    samples = np.random.default_rng(3).normal(size=(30, 1500))
    fit = bootstrap(samples, "mean", n_resamples=499, rng=0, **design)
    assert 0.925 < coverage(fit.confidence_interval()) < 0.97


def test_coverage_of_a_small_sample_of_clusters_beside_a_large_one():
    x, y = np.split(np.random.default_rng(4).normal(size=(33, 1500)), [3])
    design = {"groups": (np.arange(3), np.arange(30)), "paired": False}
    fit = bootstrap((x, y), "mean_difference", n_resamples=299, rng=0, **design)
    assert 0.94 < coverage(fit.confidence_interval()) < 0.99


@pytest.mark.parametrize(("ranks", "cycles"), [(3, 2), (10, 2), (3, 4), (3, 5)])
def test_coverage_of_small_ranked_sets(ranks, cycles):
    rows = np.arange(ranks * cycles)
    sets = np.sort(np.random.default_rng(5).normal(size=(len(rows), 1500, ranks)))
    data = sets[rows, :, rows % ranks], 1 + rows % ranks
    fit = bootstrap(data, "ranked_set_mean", n_resamples=499, rng=0)
    assert 0.92 < coverage(fit.confidence_interval()) < 0.97


def median_survival(time, event):
    at = np.unique(time[event == 1])
    curve = np.cumprod([1 - event[time == t].sum() / (time >= t).sum() for t in at])
    return at[curve <= 0.5][0] if (curve <= 0.5).any() else np.inf


# In the second, some leave-one-out values are infinite too.
@pytest.mark.parametrize("event", [[1, 1, 0, 1, 1, 0, 1, 1, 0, 0], [1, 1, 0, 1, 1, 0, 1, 0, 0, 0]])
def test_a_median_survival_that_is_not_always_reached(event):
    data = np.array([2.0, 3, 5, 6, 8, 9, 12, 14, 15, 20]), np.array(event)
    fit = bootstrap(data, median_survival, paired=True, n_resamples=999, rng=0)
    assert fit.n_failed == 0
    assert fit.standard_error == fit.bias == fit.covariance == np.inf
    for method in (None, "percentile"):
        low, high = fit.confidence_interval(method=method)
        assert 2 <= low < fit.estimate < high == np.inf
    assert fit.confidence_interval(method="basic").low == -np.inf
    assert fit.confidence_interval(method="normal") == (-np.inf, np.inf)
    assert fit.to_frame()["high"][0] == np.inf
    assert "inf" in repr(fit)


def bounded_mean(low, high):
    def mean(x):
        value = x.mean()
        return -np.inf if value < low else np.inf if value > high else value

    return mean


@pytest.mark.parametrize("method", [None, *METHODS, "studentized"])
@pytest.mark.parametrize("bounds", [(0, 1.3), (0.9, 9), (0.9, 1.3), (0.7, 1.55)])
@pytest.mark.parametrize("design", [{}, {"groups": 6}], ids=["rows", "groups"])
def test_a_test_agrees_with_an_interval_of_infinite_replicates(design, bounds, method):
    x = X[:24, 0] - X[:24, 0].mean() + 1.1
    fit = bootstrap(x, bounded_mean(*bounds), n_resamples=299, rng=0, **design)
    assert np.isinf(fit.bootstrap_distribution).any()
    if method == "studentized":
        with pytest.raises(ValueError, match="percentile"):
            fit.confidence_interval(0.8, method)
        return
    values = np.r_[-np.inf, np.linspace(0, 2, 41), np.inf]
    low, high = fit.confidence_interval(0.8, method)
    assert_array_equal(
        fit.test(values, method=method).pvalue >= 0.2, (low <= values) & (values <= high)
    )


def test_a_few_infinite_replicates_spoil_no_end_and_no_other_element():
    plain = bootstrap(X[:, 0], "mean", n_resamples=999, rng=0)
    capped = bounded_mean(0, np.sort(plain.bootstrap_distribution)[-3:-1].mean())
    fit = bootstrap(X[:, 0], lambda x: [capped(x), x.mean()], n_resamples=999, rng=0)
    assert_allclose(np.transpose(fit.confidence_interval()), [plain.confidence_interval()] * 2)
    assert_allclose(fit.covariance, [[np.inf, np.nan], [np.nan, plain.covariance]])


def test_the_default_of_a_series_falls_back_on_percentiles():
    options = {"blocks": Blocks(), "n_resamples": 999, "rng": 0}
    plain = bootstrap(X[:, 0], "mean", **options)
    fit = bootstrap(X[:, 0], bounded_mean(0, plain.estimate + plain.standard_error), **options)
    score = (plain.confidence_interval().low - plain.estimate) / plain.standard_error
    low = np.quantile(plain.bootstrap_distribution, laws.norm.cdf(score))
    assert_allclose(fit.confidence_interval(), (low, np.inf))
    assert fit.test(low).pvalue == pytest.approx(0.05)


def test_infinite_replicates_can_be_plotted():
    fit = bootstrap(X[:, 0], bounded_mean(0, X[:, 0].mean() + 0.1), n_resamples=199, rng=0)
    finite = np.isfinite(fit.bootstrap_distribution).sum()
    ax = fit.plot_distribution(ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert sum(bar.get_height() for bar in ax.patches) == finite < 199
