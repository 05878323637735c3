"""Ratios and effect sizes: worked examples, exact arithmetic, zero denominators and coverage."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from jelrs import jackknife, jel, stats
from oracles.effect_sizes import EFFECT_SIZES
from oracles.support import VERBS, assert_same_spread, coverage, drawn_rows, literal_deletions


def test_worked_example():
    fit = jackknife(([2, 0, 3, 1, 4, 2], [4, 1, 5, 2, 9, 3]), "ratio")
    assert fit.estimate == 0.5
    assert fit.leave_one_out[1] == pytest.approx(12 / 23, rel=1e-15)


def test_cohens_d_is_students_t_rescaled():
    from scipy.stats import ttest_ind

    x, y = EFFECT_SIZES["cohens_d"].data(0)
    expected = ttest_ind(x, y).statistic * np.sqrt(1 / len(x) + 1 / len(y))
    assert stats.CohensD()(x, y) == pytest.approx(expected, rel=1e-13)


def test_the_risk_ratio_is_the_mean_ratio():
    assert jackknife(([1, 0, 1, 1], [0, 1, 0, 1]), "risk_ratio").estimate == 1.5


def variance(x, ddof):
    return ((x - x.mean()) ** 2).sum() / (len(x) - ddof)


def pooled(x, y):
    return (len(x) * variance(x, 0) + len(y) * variance(y, 0)) / (len(x) + len(y) - 2)


# The square of each statistic, which needs no root and so can be exact.
SQUARES = {
    "ratio": lambda a, b: (a.sum() / b.sum()) ** 2,
    "mean_ratio": lambda x, y: (x.mean() / y.mean()) ** 2,
    "cohens_d": lambda x, y: (x.mean() - y.mean()) ** 2 / pooled(x, y),
    "sharpe_ratio": lambda x: x.mean() ** 2 / variance(x, 1),
    "coefficient_of_variation": lambda x: variance(x, 0) / x.mean() ** 2,
}


@pytest.mark.parametrize("spoil", ["offset", "outlier"])
@pytest.mark.parametrize("name", SQUARES)
def test_the_standard_error_is_that_of_exact_arithmetic(name, spoil):
    entry = EFFECT_SIZES[name]
    data = [array + 1e9 * (spoil == "offset") for array in entry.data(0)]
    data[-1][3] += 1e12 * (spoil == "outlier")
    exact = [np.array([Fraction(value) for value in array]) for array in data]
    whole = SQUARES[name](*exact)

    def change(*rest):
        square = SQUARES[name](*rest)
        return float(square - whole) / (float(square) ** 0.5 + float(whole) ** 0.5)

    changes = literal_deletions(change, exact, independent=entry.independent)
    samples = np.split(changes, [len(data[0])]) if entry.independent else [changes]
    expected = np.sqrt(sum((len(own) - 1) * own.var() for own in samples))
    fit = jackknife(tuple(data), name)
    assert abs(fit.estimate) == pytest.approx(float(whole) ** 0.5, rel=1e-13, abs=0)
    assert fit.standard_error == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("name", ["ratio", "mean_ratio"])
def test_each_side_of_a_ratio_has_its_own_unit(name):
    a, b = EFFECT_SIZES[name].data(0)
    ends = jel((1e140 * a, 1e-140 * b), name).confidence_interval()
    assert_allclose(np.divide(ends, 1e280), jel((a, b), name).confidence_interval(), rtol=1e-9)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_a_constant_denominator_gives_the_mean(unit):
    x = np.random.default_rng(0).exponential(size=30)
    for verb in VERBS:
        ends = verb((x, np.full(30, unit)), "ratio").confidence_interval()
        assert_allclose(np.multiply(ends, unit), verb(x, "mean").confidence_interval(), rtol=1e-9)


@pytest.mark.parametrize("verb", VERBS)
def test_a_multiple_of_the_denominator_has_no_variation(verb):
    b = np.random.default_rng(0).lognormal(size=200)
    for offset in (0, 1e6):
        with pytest.raises(ValueError, match="no variation"):
            verb((0.3 * (b + offset), b + offset), "ratio")


@pytest.mark.parametrize(
    ("statistic", "data", "words"),
    [
        (stats.Ratio(), ([1, 2, 3], [0, 0, 0]), "`denominator` is zero"),
        (stats.Ratio(), ([1, 2, 3], [0.1, 0.2, -0.3]), "`denominator` is zero"),
        (stats.MeanRatio(), ([1, 2, 3], [-2, 2, 0, 0]), "`y` is zero"),
        (stats.CoefficientOfVariation(), ([-1, 0, 1],), "`x` is zero"),
        (stats.SharpeRatio(), ([0.1, 0.1, 0.1],), "`x` is constant"),
        (stats.CohensD(), ([0.1, 0.1, 0.1], [2, 2]), "both constant"),
    ],
)
def test_a_zero_denominator_is_refused(statistic, data, words):
    with pytest.raises(ValueError, match=words):
        statistic(*data)


@pytest.mark.parametrize("below", [[0, 0, 0.7, 0, 0, 0], [0.1, 0.2, 0.05, -0.3, 1, -1]])
def test_a_deletion_that_leaves_a_zero_denominator_is_named(below):
    with pytest.raises(ValueError, match="without row 2, the mean of `denominator` is zero"):
        jackknife((np.arange(6), below), "ratio")


@pytest.mark.parametrize("name", ["ratio", "mean_ratio"])
def test_an_infinite_replicate_is_a_value(name):
    above, below = 1.0 + np.arange(30), np.r_[0.3, 0.7, np.zeros(28)]
    fit = jelrs.bootstrap((above, below), name, n_resamples=199, rng=0)
    rows = drawn_rows([30] * (1 + (name == "mean_ratio")), 199, 0)
    assert_array_equal(np.isposinf(fit.bootstrap_distribution), ~below[rows[-1]].any(axis=1))
    low, high = fit.confidence_interval(method="percentile")
    assert fit.n_failed == 0
    assert 0 < low < fit.estimate < high == np.inf


def test_the_curvature_of_a_ratio_is_that_of_the_same_callable():
    rng = np.random.default_rng(0)
    data, weights = (rng.exponential(size=200), rng.lognormal(size=200)), rng.exponential(size=200)
    for design in ({}, {"weights": weights}, {"groups": rng.integers(40, size=200)}):
        own = jel(data, lambda a, b, weights: (a @ weights) / (b @ weights), paired=True, **design)
        built_in = jel(data, "ratio", **design)
        assert_same_spread(built_in.confidence_interval(), own.confidence_interval(), 0.02)


def test_rare_events_in_the_denominator_leave_both_tails_covered():
    rng = np.random.default_rng(0)
    fit = jel((rng.exponential(size=(200, 4000)), rng.poisson(0.1, (200, 4000))), "ratio")
    assert coverage(fit, 10) > 0.94
    # Without the curvature, 6% of the intervals lie below the truth.
    assert np.mean(fit.confidence_interval().high < 10) < 0.04


@pytest.mark.parametrize(("name", "null"), [("mean_ratio", 1), ("cohens_d", 0)])
def test_a_screen_shuffles(name, null):
    rng = np.random.default_rng(0)
    found = jelrs.screen(
        (rng.exponential(size=(8, 2000)), rng.exponential(size=(40, 2000))), name, null, rng=0
    )
    assert "shuffles" in repr(found)
    assert np.mean(found.pvalue < 0.05) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("parameters", [{"periods": 0}, {"risk_free": np.nan}])
def test_bad_parameters(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        stats.SharpeRatio(**parameters)
