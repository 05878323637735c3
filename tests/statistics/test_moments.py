"""Worked examples and refusals of the moments and of Pearson's correlation."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jelrs import jackknife, jel, stats
from oracles.support import assert_example

X = (1 + 17 * np.arange(1, 41) % 29) ** 2 / 100
ROWS = np.arange(1, 121)
PAIRS = (1.0 * (37 * ROWS % 101), 1.0 * (37 * ROWS % 101) + ROWS**2 % 89)


@pytest.mark.parametrize(
    ("data", "name", "example"),
    [
        (X, "mean", (3.00375, 2.5, 1.683105589, (2.261187399, 3.842388232))),
        (X, "variance", (6.750331731, 6, 0.4868333559, (4.837542615, 9.400047727))),
        (X, "std", (2.598140052, 3, 2.373043171, (2.236742581, 3.125534583))),
        (X, "skewness", (0.5934776342, 0, 4.947527593, (0.07363556372, 1.056124345))),
        (X, "kurtosis", (-0.9168944802, 0, 7.993727963, (-1.930128586, -0.2580532085))),
        (PAIRS, "covariance", (807.7633053, 700, 1.292705648, (626.5955503, 1011.964913))),
        (PAIRS, "pearson", (0.7077446622, 0.7, 0.05721481222, (0.6374157344, 0.7812579215))),
    ],
)
def test_worked_examples(data, name, example):
    assert_example(jel(data, name, calibration="chi2"), *example)


def test_pseudo_values_of_a_mean_are_the_data():
    assert_array_equal(jel(X).pseudo_values, X)


@pytest.mark.parametrize("function", [np.mean, np.var, np.std, np.median])
def test_numpy_functions_are_taken_as_built_ins(function):
    batch = np.c_[X, X**2]
    assert jel(batch, function).estimate == pytest.approx(function(batch, axis=0))


def test_intervals_are_clipped_to_the_range():
    x = np.array([0, 0.1, 0.2, 0.1, 0, 0.3, 9])
    assert jackknife(x, "variance").confidence_interval().low == 0
    assert (
        jackknife((x, x + np.array([0, 0.2, 0, 0.1, 0.2, 0, 0])), "pearson")
        .confidence_interval()
        .high
        == 1
    )


@pytest.mark.parametrize(
    ("data", "statistic", "cause"),
    [
        ([1], "mean", "at least 2 rows"),
        ([1, 2], "variance", "at least 3 rows"),
        ([1, 2, 4, 8], stats.Std(3), r"ddof=3.*at least 5 rows"),
        ([1, 2, 4], "skewness", "at least 4 rows"),
        ([1, 2, 4, 8], "kurtosis", "at least 5 rows"),
        ([2] * 8, "std", "constant"),
        ([2] * 8, "skewness", "constant"),
        ([2, 2, 2, 7, 2, 2, 2], "kurtosis", "without row 3.*constant"),
        ([0.1, 0.3] * 5, "variance", "no variation"),
        ((X, np.arange(40) == 9), "pearson", "without row 9, `y` is constant"),
        ((X, 0.1 - 0.3 * X), "pearson", "perfect dependence"),
        ((X, X[1:]), "covariance", "same length"),
        (X * 1e200, "variance", "too large"),
    ],
)
def test_refusals(data, statistic, cause):
    with pytest.raises(ValueError, match=cause):
        jackknife(data, statistic)


@pytest.mark.parametrize("ddof", [-1, 0.5])
def test_ddof_must_be_a_count(ddof):
    with pytest.raises(ValueError, match="ddof"):
        stats.Variance(ddof)
