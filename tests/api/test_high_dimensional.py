"""high_dimensional_mean_test."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jelrs
from jelrs import high_dimensional_mean_test

X = np.sin(np.arange(1, 1051) ** 2).reshape(21, 50)
Y = np.cos(np.arange(1, 801) ** 2).reshape(16, 50) + 0.1


def literal(x, y, direction):
    """From the kernel of every two units."""
    (x1, x2), (y1, y2) = (np.split(s[: len(s) // 2 * 2], 2) for s in (x, y))
    first, second = x1[:, None] - y1, x2[:, None] - y2
    kernel = np.stack([np.sum(first * second, axis=2), (first + second) @ direction], axis=2)
    deleted = [
        np.delete(kernel, unit, axis).mean(axis=(0, 1))
        for axis in (0, 1)
        for unit in range(kernel.shape[axis])
    ]
    values = len(deleted) * kernel.mean(axis=(0, 1)) - (len(deleted) - 1) * np.array(deleted)
    return jelrs.jel(values, calibration="chi2").joint_test([0, 0])


def test_example():
    result = pickle.loads(pickle.dumps(high_dimensional_mean_test(X, Y)))
    assert_allclose([result.statistic, result.pvalue], [18.14648069, 0.0001146942867], 1e-9)
    assert (result.df, result.status) == (2, "ok")
    assert "50 columns" in repr(result)


@pytest.mark.parametrize("orders", ["CC", "FF", "CF"])
@pytest.mark.parametrize(("n1", "n2", "p"), [(21, 30, 2500), (301, 140, 3), (40, 40, 1)])
def test_equals_the_definition(n1, n2, p, orders):
    rng = np.random.default_rng(p)
    x, y, direction = rng.normal(size=(n1, p)), 2 * rng.normal(size=(n2, p)), rng.normal(size=p)
    result = high_dimensional_mean_test(x.copy(orders[0]), y.copy(orders[1]), direction)
    expected = literal(x, y, direction)
    assert_allclose([result.statistic, result.pvalue], [expected.statistic, expected.pvalue], 1e-9)
    assert_allclose(result.weights, expected.weights, 1e-9)


def test_units_and_offsets_do_not_matter():
    x, y = X + 1e9 - 1e9, Y + 1e9 - 1e9
    expected = high_dimensional_mean_test(x, y).statistic
    assert_allclose(high_dimensional_mean_test(x + 1e9, y + 1e9).statistic, expected, 1e-12)
    for factor in (1e-200, 1e200):
        scaled = high_dimensional_mean_test(x * factor, y * factor, np.full(50, factor))
        assert_allclose(scaled.statistic, expected, 1e-12)


def test_distant_means_are_outside_the_hull():
    result = high_dimensional_mean_test(X, Y + 5)
    assert (result.statistic, result.pvalue, result.status) == (np.inf, 0, "outside_hull")


def spoiled(sample, row, value):
    sample = sample.copy()
    sample[row, 7] = value
    return sample


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[:, 1:]), "same columns"),
        ((X, Y[:5]), "`y` needs at least 6 rows"),
        ((X[None], Y), "`x` must be a matrix"),
        ((spoiled(X, 20, np.nan), Y), "`x` holds a missing value at row 20 of column 7"),
        ((spoiled(X, 0, np.inf), Y), "`x` holds an infinite value at row 0 of column 7"),
        ((X, np.asfortranarray(spoiled(Y, 3, -np.inf))), "`y`.*row 3 of column 7"),
        ((X, Y, np.zeros(50)), "not all zero"),
        ((X, Y, np.ones(49)), "one entry for each"),
        ([np.exp(s) / np.exp(s).sum(axis=1, keepdims=True) for s in (X, Y)], "another `direction`"),
        ((pd.DataFrame(X), pd.DataFrame(Y).iloc[:, ::-1]), "two orders"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        high_dimensional_mean_test(*arguments)
