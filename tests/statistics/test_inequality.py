import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jelrs
from jelrs import stats
from oracles.deletion_checks import (
    W,
    X,
    check_bootstrap,
    check_deletions,
    check_threads,
    check_units,
)
from oracles.inequality import (
    absolute_deviation,
    gini,
    gini_mean_difference,
    ranked_set_mean,
    weighted_moments,
)
from oracles.support import VERBS, assert_example, assert_same_spread, quick_bootstrap

CASES = [
    (stats.MeanAbsoluteDeviation(), absolute_deviation),
    (stats.GiniMeanDifference(), gini_mean_difference),
    (stats.Gini(), gini),
    (stats.ProbabilityWeightedMoment([3, 0, 1]), weighted_moments),
]
WEIGHTED = CASES[1:3]
RANK = 1 + np.arange(40) % 5 // 2


@pytest.mark.parametrize(
    ("statistic", "data", "expected"),
    [
        ("mean_absolute_deviation", X, (2.2088125, 2, 1.29481369, (1.824362262, 2.791931556))),
        ("gini_mean_difference", X, (2.953346154, 2.5, 3.884483436, (2.502124098, 3.575148648))),
        ("gini", X, (0.4916098467, 0.4, 4.224928682, (0.4037564005, 0.5789125434))),
        (
            "probability_weighted_moment",
            X,
            (2.240211538, 2, 0.9823084113, (1.792346256, 2.79440676)),
        ),
        (
            "ranked_set_mean",
            (X + RANK, RANK),
            (5.273125, 4.5, 4.100513788, (4.524043939, 6.110669593)),
        ),
    ],
)
def test_worked_examples(statistic, data, expected):
    assert_example(jelrs.jel(data, statistic, calibration="chi2"), *expected)


def test_difference_of_two_gini_indices():
    first = jelrs.jel(X, "gini", calibration="chi2")
    paired = jelrs.difference(first, jelrs.jel(W, "gini", calibration="chi2"), paired=True)
    assert_example(paired, 0.1455923889, 0, 6.450409338, (0.03260725755, 0.2559753746))
    apart = jelrs.difference(first, jelrs.jel(W[:25], "gini", calibration="chi2"), paired=False)
    assert_example(apart, 0.1033699713, 0, 2.673417552, (-0.02070803546, 0.2230781182))


@pytest.mark.parametrize(("statistic", "function"), CASES)
@pytest.mark.parametrize("law", ["smooth", "tied", "outlier"])
def test_deletions_and_replicates_are_literal(statistic, function, law):
    x = np.random.default_rng(1).exponential(2, size=37)
    x = {"smooth": x, "tied": x.round(), "outlier": np.append(x, 1e12)}[law]
    check_deletions(statistic, function, [x])
    check_bootstrap(statistic, function, [x])


@pytest.mark.parametrize(("statistic", "function"), WEIGHTED)
@pytest.mark.parametrize("dominant", [None, "value", "weight"])
@pytest.mark.parametrize(
    "design",
    [
        {},
        {"groups": np.arange(60) // 2 % 21},
        {"strata": np.arange(60) % 4},
        {"strata": np.arange(60) // 10, "groups": np.arange(60) % 3},
        {"blocks": jelrs.Blocks(5)},
    ],
)
def test_weighted_designs_equal_a_weighted_callable(statistic, function, design, dominant):
    rng = np.random.default_rng(2)
    x, weights = rng.exponential(3, size=60).round(), rng.uniform(0.2, 3, size=60)
    weights[[3, 17]] = 0
    if dominant:
        {"value": x, "weight": weights}[dominant][8] = 1e5
        # A dominant value on a light row would take the Gini index above 1.
        weights[8] = max(weights[8], 3)
    ours, literal = (
        jelrs.jackknife(x, f, weights=weights, **design) for f in (statistic, function)
    )
    assert_allclose(ours.estimate, literal.estimate, rtol=1e-12)
    assert_same_spread(ours.leave_one_out, literal.leave_one_out)
    assert_allclose(ours.standard_error, literal.standard_error, rtol=1e-9)
    ours, literal = (
        jelrs.bootstrap(x, f, weights=weights, n_resamples=20, rng=0, **design)
        for f in (statistic, function)
    )
    assert_allclose(ours.bootstrap_distribution, literal.bootstrap_distribution, rtol=1e-10)


ABOVE_ONE, HEAVY = np.r_[1, 1000, 1 + np.arange(20) / 10], np.r_[1000, np.ones(21)]


@pytest.mark.parametrize("verb", [*VERBS, lambda x, gini, weights: gini(x, weights=weights)])
def test_a_weighted_gini_above_one_is_refused(verb):
    with pytest.raises(ValueError, match=r"12\.2.* above 1.*`weights`"):
        verb(ABOVE_ONE, stats.Gini(), weights=HEAVY)
    with pytest.warns(jelrs.JelWarning, match="above 1"):
        fit = verb(np.column_stack([ABOVE_ONE, X[:22] + 9]), stats.Gini(), weights=HEAVY)
    assert np.isnan(getattr(fit, "estimate", fit)).tolist() == [True, False]


def test_deletions_and_replicates_above_one_are_values():
    x, weights = np.r_[100, 100, np.linspace(0.001, 0.02, 38)], np.r_[1, 3, np.full(38, 2)]
    assert jelrs.jackknife(x, "gini", weights=weights).leave_one_out.max() > 1
    fit = quick_bootstrap(x, "gini", weights=weights)
    assert np.mean(fit.bootstrap_distribution > 1) > 0.1
    for method in ("percentile", "studentized"):
        low, high = fit.confidence_interval(method=method)
        assert 0 <= low < fit.estimate < high <= 1


def test_zero_weights_select_a_subpopulation():
    x = np.append(X, [-5.0, 1e30])
    assert_allclose(stats.Gini()(x, weights=np.arange(42) < 40), gini(X), rtol=1e-13)


def test_a_moment_is_the_mean_of_maxima():
    x = X[:12]
    maxima = [max(rows) for rows in itertools.combinations(x, 3)]
    assert_allclose(stats.ProbabilityWeightedMoment(2)(x), np.mean(maxima) / 3, rtol=1e-13)


@pytest.mark.parametrize(
    ("statistic", "power", "shift"),
    [
        (stats.MeanAbsoluteDeviation(), 1, 0),
        (stats.GiniMeanDifference(), 1, 0),
        (stats.Gini(), 0, None),
        (stats.ProbabilityWeightedMoment(3), 1, 1 / 4),
    ],
)
def test_units_threads_and_batches(statistic, power, shift):
    check_units(statistic, power, shift)
    check_threads(statistic, np.random.default_rng(3).lognormal(size=70_000))
    batch = jelrs.jel(np.column_stack([X, W]), statistic)
    assert_allclose(batch.pseudo_values[:, 1], jelrs.jel(W, statistic).pseudo_values)
    assert pickle.loads(pickle.dumps(batch)).estimate[0] == batch.estimate[0]


def test_gini_keeps_its_digits_under_an_offset():
    moved = jelrs.jackknife(W + 1e9, "gini").standard_error
    expected = jelrs.jackknife(W, "gini_mean_difference").standard_error / 2e9
    assert_allclose(moved, expected, rtol=1e-7)


def test_gini_intervals_stay_below_one():
    x = np.append(np.zeros(20), [1, 1, 50])
    assert jelrs.jackknife(x, "gini").confidence_interval(0.9999).high == 1


@pytest.mark.parametrize(
    ("data", "statistic", "cause"),
    [
        (X - 1, "gini", "negative"),
        (np.zeros(9), "gini", "mean is zero"),
        (np.eye(9)[4], "gini", "only one value"),
        (np.full(9, 0.3), "gini", "no variation"),
        (np.arange(1000) % 2 * 0.1, "gini_mean_difference", "no variation"),
        (np.arange(10) % 2 * 0.1, "mean_absolute_deviation", "no variation"),
        (np.append(X, np.inf), "gini", "infinite"),
        (X[:2], "mean_absolute_deviation", "at least 3"),
        (X[:8], stats.ProbabilityWeightedMoment(6), "at least 9"),
        ((X, RANK - 1), "ranked_set_mean", "start at 1"),
        ((X, RANK + 0.5), "ranked_set_mean", "whole numbers"),
        ((X, RANK * 1e30), "ranked_set_mean", "whole numbers"),
        ((X, RANK), stats.RankedSetMean(2), "from 1 to 2"),
        ((X, RANK), stats.RankedSetMean(4), "rank 4 has fewer than 2"),
        ((X, RANK), stats.RankedSetMean(10**15), "rank 4 has fewer than 2"),
        ((X, np.append(RANK[1:], 4)), "ranked_set_mean", "rank 4 has fewer than 2"),
        ((X, RANK[1:]), "ranked_set_mean", "same length"),
        ((X, np.append(RANK[1:], np.nan)), "ranked_set_mean", "missing value"),
        ((RANK / 10, RANK), "ranked_set_mean", "no variation"),
    ],
)
def test_refusals(data, statistic, cause):
    with pytest.raises(ValueError, match=cause):
        jelrs.jel(data, statistic)


@pytest.mark.parametrize("order", [-1, 1.5, [1, 1], []])
def test_bad_orders(order):
    with pytest.raises(ValueError, match="order"):
        stats.ProbabilityWeightedMoment(order)


def test_a_deletion_that_leaves_too_little_is_refused():
    groups = np.arange(40) < 37
    with pytest.raises(ValueError, match="fewer than 5 rows"):
        jelrs.jackknife(X, stats.ProbabilityWeightedMoment(4), groups=groups)
    with pytest.raises(ValueError, match=r"without cluster .* mean is zero"):
        jelrs.jackknife(X * groups, "gini", groups=groups)
    with pytest.raises(ValueError, match="no row of rank 1"):
        jelrs.jackknife((X, RANK), "ranked_set_mean", groups=RANK)


def test_one_bad_column_spoils_only_itself():
    with pytest.warns(jelrs.JelWarning, match="negative"):
        fit = jelrs.jel(np.column_stack([X, -X]), "gini")
    assert fit.status.tolist() == ["ok", "negative"]


def test_ranks_are_independent_samples():
    x, statistic = X + RANK, stats.RankedSetMean()
    check_deletions(statistic, ranked_set_mean, [x, RANK])
    samples = tuple(x[r == RANK] for r in (1, 2, 3))

    def of_samples(*samples):
        return np.mean([sample.mean() for sample in samples])

    ours, literal = (
        jelrs.jackknife((x, RANK), statistic),
        jelrs.jackknife(samples, of_samples, paired=False),
    )
    assert_allclose(ours.confidence_interval(), literal.confidence_interval(), rtol=1e-10)
    ours = jelrs.bootstrap((x, RANK), statistic, n_resamples=99, rng=1)
    literal = jelrs.bootstrap(samples, of_samples, paired=False, n_resamples=99, rng=1)
    assert_allclose(ours.bootstrap_distribution, literal.bootstrap_distribution, rtol=1e-12)
    for method in ("bca", "studentized"):
        ends = [fit.confidence_interval(0.8, method=method) for fit in (ours, literal)]
        assert_allclose(*ends, rtol=1e-9)


def test_ranked_sets_with_many_ranks_batches_and_missing_rows():
    rank = 1 + np.arange(40) % 10
    fit = jelrs.bootstrap((rank + 1e9 + (X[0] == X), rank), "ranked_set_mean", rng=0)
    assert set((fit.bootstrap_distribution * 40 - 4e10 - 220).round(3)) <= set(range(9))
    x, rank = np.column_stack([X, W]), RANK.astype(float)
    x[0, 1], rank[1] = np.nan, np.nan
    batch = jelrs.jackknife((x, rank), "ranked_set_mean", nan_policy="omit")
    alone = jelrs.jackknife((W[2:], RANK[2:]), "ranked_set_mean")
    assert_allclose(batch.standard_error[1], alone.standard_error, rtol=1e-12)
