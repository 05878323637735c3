"""Blocks, resampled residuals and the serial statistics."""

import functools

import numpy as np
import pytest
from arch import bootstrap as arch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws
from statsmodels.tsa.stattools import acf

from jelrs import (
    ARResiduals,
    Blocks,
    JelWarning,
    bootstrap,
    jackknife,
    jel,
    optimal_block_length,
    stats,
)
from oracles.support import assert_example, assert_same_spread, literal_block_deletions
from oracles.time_series import autocorrelation, autoregression, autoregressive

X = np.convolve(np.sin(np.arange(1, 65) ** 2), [1, 0.8, 0.6, 0.4, 0.2], "valid")
# Diggle's lutenizing hormone series, R's `lh`, in tenths.
HORMONE = np.array([
    24, 24, 24, 22, 21, 15, 23, 23, 25, 20, 19, 17, 22, 18, 32, 32, 27, 22, 22, 19, 19, 18, 27, 30,
    23, 20, 20, 29, 29, 27, 27, 23, 26, 24, 18, 17, 15, 14, 21, 33, 35, 35, 31, 26, 21, 34, 30, 29,
]) / 10  # fmt: skip

published = functools.partial(jel, calibration="chi2")


def test_worked_example_of_the_mean():
    fit = jel(X, blocks=Blocks())
    assert_example(fit, -0.1565744280, 0, 0.2791159290, (-0.6655008472, 0.6226361791))
    assert fit.blocks == pytest.approx((8, 1, "circular", 0.6993222314, 0.5764532676, 9.674418605))
    assert fit.block_length == 8
    symmetric = jackknife(X, "mean", blocks=Blocks())
    assert symmetric.standard_error == pytest.approx(0.1970942029)
    assert symmetric.confidence_interval().high == pytest.approx(
        -0.1565744280 + 2.954163131 * 0.1970942029
    )
    plain = jel(X, blocks=Blocks(5, 1, "moving", correct=False))
    assert_example(plain, -0.1565744280, 0, 0.2514648519, (-0.4555833424, 0.3375327910))


def test_worked_examples_of_the_serial_statistics():
    assert_example(
        published(X, "autocorrelation"), 0.6399895919, 0.5, 3.201696040, (0.4818546705, 1.124043378)
    )
    assert_example(
        published(X, "autoregression"), 0.6640408192, 0.5, 3.605355324, (0.4923911462, 1.165754983)
    )
    fit = published(X, stats.Autoregression(2))
    assert_allclose(fit.estimate, (0.6955588221, -0.05235166381))
    assert fit.joint_test([0.8, -0.1]).statistic == pytest.approx(0.4997618262)
    assert_allclose(stats.Autocorrelation([1, 2, 5])(X), acf(X)[[1, 2, 5]])


def test_the_hormone_series():
    assert_allclose(
        published(HORMONE, "autoregression").confidence_interval(), (0.4238001339, 1.008156172)
    )
    assert_allclose(stats.Autoregression(2)(HORMONE), (0.7110380381, -0.2219526401))
    assert_allclose(optimal_block_length(HORMONE), (2.612037477, 2.990036503))


def joined_coefficient(x, axis):
    z = x - x.mean(axis, keepdims=True)
    return (z[..., 1:] * z[..., :-1]).sum(axis) / (z[..., :-1] ** 2).sum(axis)


@pytest.mark.parametrize(
    ("statistic", "options", "error", "mean"),
    [
        ("autoregression", {"scheme": ARResiduals()}, 0.1265, 0.525),
        (joined_coefficient, {"scheme": ARResiduals(1)}, 0.1265, 0.525),
        (joined_coefficient, {"blocks": Blocks(3, kind="moving")}, 0.128, 0.359),
        (joined_coefficient, {"blocks": Blocks(5, kind="moving")}, 0.116, 0.433),
        ("autoregression", {"blocks": Blocks(3, kind="moving")}, 0.107, 0.552),
        ("autoregression", {"blocks": Blocks(5, kind="moving")}, 0.095, 0.562),
    ],
)
def test_the_hormone_table(statistic, options, error, mean):
    fit = bootstrap(HORMONE, statistic, n_resamples=100_000, rng=0, **options)
    assert_allclose([fit.standard_error, fit.estimate + fit.bias], [error, mean], atol=0.002)


@pytest.mark.parametrize("outlier", [0, 1e4])
@pytest.mark.parametrize(
    ("statistic", "literal"),
    [(stats.Autocorrelation([1, 3]), autocorrelation), (stats.Autoregression(2), autoregression)],
)
def test_rows_keep_their_neighbours(statistic, literal, outlier):
    x, times = np.round(3 * X) + outlier * (np.arange(60) == 59), np.arange(60)
    for length, step in [(1, 1), (7, 2)]:
        fit = jackknife(x, statistic, blocks=Blocks(length, step, correct=False))
        left = literal_block_deletions(lambda rows: literal(x, rows), [times], length, step)
        assert_same_spread(fit.leave_one_out, left)
    x = np.round(3 * X)
    expected = [literal(x, rows) for rows in Blocks().indices(60, 30, 1)]
    assert_same_spread(
        bootstrap(x + 1e9, statistic, n_resamples=30, rng=1).bootstrap_distribution, expected
    )


@pytest.mark.parametrize(
    ("blocks", "starts"),
    [
        (Blocks(7), range(60)),
        (Blocks(7, 4), range(0, 60, 4)),
        (Blocks(7, kind="moving"), range(54)),
        (Blocks(7, kind="nonoverlapping"), range(0, 54, 7)),
    ],
)
def test_indices_are_the_drawn_blocks(blocks, starts):
    rows = blocks.indices(60, 2000, 2)
    assert_allclose(
        bootstrap(X, "mean", blocks=blocks, n_resamples=2000, rng=2).bootstrap_distribution,
        X[rows].mean(1),
    )
    assert_array_equal(rows, (rows[:, ::7].repeat(7, axis=1)[:, :60] + np.arange(60) % 7) % 60)
    found, counts = np.unique(rows[:, ::7], return_counts=True)
    assert found.tolist() == list(starts)
    assert laws.chisquare(counts).pvalue > 0.001


def test_stationary_blocks_restart_at_the_stated_rate():
    rows = Blocks(5, kind="stationary").indices(200, 2000, 3)
    restarts = np.diff(rows) % 200 != 1
    assert restarts.mean() == pytest.approx(0.2 * 199 / 200, abs=0.002)
    assert abs(np.corrcoef(restarts[:, 1:].ravel(), restarts[:, :-1].ravel())[0, 1]) < 0.005


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        ("circular", arch.CircularBlockBootstrap),
        ("moving", arch.MovingBlockBootstrap),
        ("stationary", arch.StationaryBootstrap),
    ],
)
def test_replicates_have_the_law_of_archs(kind, peer):
    ours = bootstrap(X, np.var, blocks=Blocks(7, kind=kind), rng=4).bootstrap_distribution
    assert laws.ks_2samp(ours, peer(7, X, seed=4).apply(np.var, 4000).ravel()).pvalue > 0.01


def test_the_circular_bootstrap_tends_to_the_block_jackknife():
    assert jackknife(X, "mean", blocks=Blocks(6, 1)).standard_error == pytest.approx(0.2037564082)
    fit = bootstrap(X, "mean", blocks=Blocks(6), n_resamples=200_000, rng=5)
    assert fit.standard_error == pytest.approx(0.2037564082, rel=0.005)


@pytest.mark.parametrize(
    "options", [{"blocks": Blocks(6, kind="stationary")}, {"scheme": ARResiduals(2)}]
)
def test_the_default_bootstrap_interval_is_corrected(options):
    fit, rho, k = bootstrap(X, "mean", rng=6, **options), 0.6993222314, np.arange(1, 60)
    window = (1 - k / 60) * (5 / 6) ** k
    kappa = (1 + 2 * window @ rho**k) / (1 + 2 * (1 - k / 60) @ rho**k) - (
        1 + 2 * window.sum()
    ) / 60
    kappa, nu = (kappa, 9) if "blocks" in options else (1, 30 * (1 - rho) / (1 + rho))
    reach = fit.standard_error * np.sqrt(nu * np.expm1(laws.chi2.ppf(0.95, 1) / (nu - 0.5)) / kappa)
    assert_allclose(fit.confidence_interval(), X.mean() + np.array([-reach, reach]))
    assert fit.test(X.mean() + reach).pvalue == pytest.approx(0.05)
    assert_allclose(
        fit.confidence_interval(method="percentile"),
        np.quantile(fit.bootstrap_distribution, [0.025, 0.975]),
    )
    for method in ("bca", "studentized"):
        with pytest.raises(ValueError, match="independent rows"):
            fit.confidence_interval(method=method)


@pytest.mark.parametrize("n", [11, 30, 200, 3000])
def test_optimal_lengths_equal_archs(n):
    series = np.column_stack(
        [np.round(autoregressive(rho, (n, 5), n), 1) for rho in (-0.5, 0, 0.6, 0.95)]
    )
    assert_allclose(
        np.transpose(optimal_block_length(series)), arch.optimal_block_length(series), rtol=1e-10
    )


def test_optimal_blocks():
    assert_allclose(optimal_block_length(1e-150 * X), (3.224317640, 3.690922325))
    assert jel(X, blocks=Blocks("optimal")).block_length == 4
    assert (
        bootstrap(
            HORMONE, "mean", blocks=Blocks("optimal", kind="stationary"), n_resamples=9
        ).block_length
        == 3
    )


def test_each_column_has_its_own_correction_and_a_joint_test_the_largest():
    series = np.c_[autoregressive(0.1, (200,)), autoregressive(0.7, (200,), 1)]
    fit = jel(series, blocks=Blocks())
    assert (
        fit.confidence_interval().low[0]
        == jel(series[:, 0], blocks=Blocks()).confidence_interval().low
    )
    ratio = jel(series, blocks=Blocks(correct=False)).joint_test(0).statistic
    kappa, nu = fit.blocks.kappa[1], fit.blocks.nu[1]
    assert fit.joint_test(0).statistic == pytest.approx((nu - 1) * np.log1p(kappa * ratio / nu))
    assert fit.joint_test(fit.confidence_region(0.9)[3]).pvalue == pytest.approx(0.1)


drawn = functools.partial(bootstrap, n_resamples=299, rng=0)


@pytest.mark.parametrize("verb", [jel, jackknife, drawn])
@pytest.mark.parametrize(("n", "rho"), [(200, 0.8), (50, 0.9), (50, 0.97), (1000, 0.99)])
def test_coverage_of_a_dependent_mean(verb, n, rho):
    series = autoregressive(rho, (n + 200, 1000))[200:]
    low, high = verb(series, "mean", blocks=Blocks()).confidence_interval()
    assert 0.905 < np.mean((low < 0) & (high > 0)) < 0.965


def test_coverage_of_residuals_of_a_short_series():
    series = autoregressive(0.95, (50, 1000))
    with pytest.warns(JelWarning, match="not stationary"):
        low, high = drawn(series, "mean", scheme=ARResiduals(1)).confidence_interval()
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.965


def test_a_short_series_is_stretched():
    x = autoregressive(0.8, (50,), 3)
    fit, plain = jel(x, blocks=Blocks()), published(x, blocks=Blocks())
    worth = 50 * (1 - fit.blocks.rho) / (1 + fit.blocks.rho)
    assert 2 < worth < 10
    assert fit.blocks.kappa == pytest.approx(plain.blocks.kappa * (worth / 10) ** 2)
    assert jel(x, "variance", blocks=Blocks()).blocks.kappa < (worth / 10) ** 2


@pytest.mark.parametrize("statistic", ["mean", "variance", "median"])
def test_jel_of_a_short_series_leaves_the_range_of_its_blocks(statistic):
    series = np.cumsum(X)
    fit = jel(series, statistic, blocks=Blocks())
    low, high = fit.confidence_interval(0.9)
    assert high > fit.pseudo_values.max()
    assert_allclose(fit.test(high).pvalue, 0.1)
    assert_allclose(fit.test(high, "less").pvalue, 0.05)
    assert low < fit.estimate


@pytest.mark.parametrize("series", [X, HORMONE])
def test_ordinary_series_are_not_stretched(series):
    assert_allclose(
        jel(series, blocks=Blocks()).confidence_interval(),
        published(series, blocks=Blocks()).confidence_interval(),
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Blocks(0), "length"),
        (lambda: Blocks(2.5), "length"),
        (lambda: Blocks(4, 5), "skips rows"),
        (lambda: Blocks(4, 2, "stationary"), "no `step`"),
        (lambda: Blocks(kind="tapered"), "circular"),
        (lambda: Blocks("optimal").indices(60, 5), "depends on the data"),
        (lambda: bootstrap(X, "mean", blocks=Blocks(60)), "too few blocks"),
        (lambda: jel(X, blocks=Blocks(31)), "too few blocks"),
        (lambda: jackknife(X, "mean", blocks=Blocks(30, kind="nonoverlapping")), "too few blocks"),
        (lambda: jel(np.c_[X, X**2, X**3], blocks=Blocks(25)).joint_test(0), "too few blocks"),
        (lambda: jel(X, blocks=Blocks(kind="stationary")), "bootstrap"),
        (lambda: jel(X, blocks=Blocks(), groups=10), "groups"),
        (lambda: jel(X, blocks=Blocks(), nan_policy="omit"), "omit"),
        (lambda: jel(X, blocks=Blocks(), calibration="f"), "own calibration"),
        (lambda: jel(np.arange(60) // 2 == 10, "skewness", blocks=Blocks(4)), "without block 18"),
        (lambda: jel(X, stats.Autocorrelation(16)), "at least 64 rows"),
        (lambda: stats.Autocorrelation([1, 1]), "repeated"),
        (lambda: jel(np.c_[X, X], "autocorrelation"), "one column"),
        (lambda: jel(X, "autoregression", groups=10), "groups"),
        (lambda: jel(np.ones(60), "autoregression"), "constant"),
        (lambda: jel(np.tile([1, -1], 30), stats.Autoregression(2)), "collinear"),
        (lambda: bootstrap(X, "mean", scheme=ARResiduals()), "order"),
        (lambda: bootstrap(X, "mean", scheme=ARResiduals(1), blocks=Blocks()), "blocks"),
        (lambda: bootstrap((X, X**2), "pearson", scheme=ARResiduals(1)), "one series"),
        (lambda: bootstrap(1.2 ** np.arange(60), "mean", scheme=ARResiduals(1)), "not stationary"),
        (lambda: optimal_block_length(X[:10]), "11 rows"),
        (lambda: optimal_block_length(np.ones(20)), "constant"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    "statistic",
    [stats.PCA(1), stats.UStatistic(lambda a, b: np.abs(a - b).sum(axis=1), 2)],
    ids=["pca", "u_statistic"],
)
def test_residuals_are_not_drawn_for_a_matrix(statistic):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(ValueError, match="one series"):
        bootstrap(rows, statistic, scheme=ARResiduals(1))
