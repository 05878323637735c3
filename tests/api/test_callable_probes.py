"""The extra calls of a callable: the search for a hidden step, and its curvature."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, JelWarning, jackknife, jel

X = np.random.default_rng(0).lognormal(0, 0.8, 300)
ROWS = np.arange(300)


def tail_mean(x):
    return x[x >= np.quantile(x, 0.9)].mean()


def trimmed_mean(x):
    return np.sort(x)[len(x) // 10 : len(x) - len(x) // 10].mean()


def is_refused(*arguments, **options):
    try:
        return (np.asarray(jackknife(*arguments, **options).status) != "ok").any()
    except ValueError:
        return True


@pytest.mark.parametrize("verb", [jel, jackknife])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.quantile(x, 0.9) / np.quantile(x, 0.1),
        lambda x: np.mean(x < 0.6 * np.median(x)),
        lambda x: np.median(x) / x.std(),
        lambda x: round(x.mean(), 2) + x.std() / 1000,
    ],
)
def test_a_hidden_step_is_refused(function, verb):
    with pytest.raises(ValueError, match="bootstrap"):
        verb(X, function)
    assert verb(X, function, check=False).estimate == function(X)


@pytest.mark.parametrize(
    "design",
    [
        {"groups": ROWS // 3},
        {"groups": np.sqrt(20 * ROWS).astype(int)},
        {"weights": 1 + ROWS % 5},
        {"weights": ROWS % 2},
        {"strata": ROWS % 4},
        {"strata": ROWS // 6, "groups": ROWS // 3},
        {"blocks": Blocks(3)},
    ],
    ids=["clusters", "unequal", "weights", "domain", "strata", "pairs", "blocks"],
)
def test_the_check_in_a_design(design):
    def median_over_mean(x, weights=None):
        middle = np.quantile(x, 0.5, weights=weights, method="inverted_cdf")
        return middle / np.average(x, weights=weights)

    def variation(x, weights=None):
        return np.cov(x, aweights=weights) ** 0.5 / np.average(x, weights=weights)

    samples = np.random.default_rng(1).lognormal(0, 0.8, (5, 300))
    assert sum(is_refused(x, median_over_mean, **design) for x in samples) >= 4
    assert not any(is_refused(x, variation, **design) for x in samples)


def test_the_sensitivity_at_a_fixed_specificity_is_refused():
    with pytest.raises(ValueError, match="bootstrap"):
        jel((2 * X[:150], X[150:]), lambda a, b: np.mean(a > np.quantile(b, 0.8)), paired=False)


def test_one_output_with_a_step_spoils_no_other():
    with pytest.warns(JelWarning, match="bootstrap"):
        fit = jel(X, lambda x: [x.mean(), np.median(x) / x.mean()])
    assert fit.status.tolist() == ["ok", "not_smooth"]
    assert_allclose(fit.confidence_interval().low, [jel(X).confidence_interval().low, np.nan])


@pytest.mark.parametrize(
    "function",
    [
        lambda t: trimmed_mean(t[:, 0]),
        lambda t: tail_mean(t[:, 0]),
        lambda t: np.mean((t[:, 0] - t[:, 0].mean()) ** 4) / t[:, 0].var() ** 2,
        lambda t: np.corrcoef(t[:, 0], t[:, 1])[0, 1],
        lambda t: np.linalg.solve(t[:, 1:].T @ t[:, 1:], t[:, 1:].T @ t[:, 0]),
    ],
    ids=["trimmed mean", "tail mean", "kurtosis", "correlation", "regression"],
)
@pytest.mark.parametrize("clustered", [False, True])
def test_smooth_functions_pass(function, clustered):
    rng, refused = np.random.default_rng(2), 0
    for n in range(35, 65):
        groups = rng.integers(28, size=n) if clustered else None
        refused += is_refused(rng.lognormal(0, 0.8, (n, 7)), function, groups=groups)
    assert refused <= 1


def risk_ratio(a, b):
    return a.mean() / b.mean()


@pytest.mark.parametrize("events", [(1, 2), (2, 2), (6, 3), (12, 5), (20, 11)])
def test_a_risk_ratio_of_few_events_passes(events):
    assert not is_refused(tuple(ROWS[:80] < k for k in events), risk_ratio, paired=False)


def test_a_risk_ratio_has_its_long_side_above():
    fit = jel((ROWS[:100] < 20, ROWS[:100] < 4), risk_ratio, paired=False)
    low, high = fit.confidence_interval()
    assert 1.2 < low < 2.3
    assert 11 < high < 22
    assert fit.test(1).pvalue < 0.02


@pytest.mark.parametrize(("x", "function"), [(ROWS[1:21] ** 2, trimmed_mean), (X, tail_mean)])
def test_a_threshold_gives_no_curvature(x, function):
    fit = jel(x, function)
    centred = fit.pseudo_values - fit.pseudo_values.mean() + fit.estimate
    assert_allclose(fit.confidence_interval(), jel(centred).confidence_interval())


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("scale", [1, 1e-150])
def test_the_curvature_of_an_exponential_is_half_its_reciprocal(weighted, scale):
    def function(x, weights=None):
        return scale * np.exp(3 * np.average(x, weights=weights))

    fit = jel(X, function, weights=np.ones(300) if weighted else None)
    assert_allclose(fit._likelihood.curvature.own, 1 / (2 * fit.estimate), rtol=0.02)


def test_coverage_with_one_large_cluster():
    rng, groups = np.random.default_rng(3), np.repeat(np.arange(30), [45] + [3] * 29)
    samples = rng.normal(size=(300, 30))[:, groups] + rng.normal(size=(300, len(groups)))
    fits = (jel(x, lambda x: x.mean(), groups=groups, check=False) for x in samples)
    assert np.mean([fit.test(0).pvalue > 0.05 for fit in fits]) > 0.93


def test_each_copy_of_a_cluster_has_its_own_label():
    frame = pd.DataFrame({"x": X[:60], "site": np.sqrt(3 * ROWS[:60]).astype(int)})
    fit = jel(frame, lambda f: 1 / f.groupby("site")["x"].mean().mean(), groups=frame["site"])
    means = frame.groupby("site")["x"].mean().to_numpy()
    assert_allclose(
        fit.confidence_interval(), jel(means, lambda x: 1 / x.mean()).confidence_interval()
    )


def test_a_function_that_refuses_repeated_rows_gets_no_curvature():
    def inverse(x):
        assert len(set(x)) == len(x)
        return 1 / x.mean()

    fit = jel(X, inverse)
    centred = fit.pseudo_values - fit.pseudo_values.mean() + fit.estimate
    assert_allclose(fit.confidence_interval(), jel(centred).confidence_interval())
