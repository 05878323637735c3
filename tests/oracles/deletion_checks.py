"""Checks that every statistic of one sample must pass, and the data of the worked examples."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from oracles.support import (
    assert_same_spread,
    drawn_rows,
    literal_block_deletions,
    literal_deletions,
)

X = (1 + 17 * np.arange(1, 41) % 29) ** 2 / 100
W = 1.0 + np.arange(1, 41) ** 2 % 23


def check_deletions(statistic, function, arrays, tolerance=1e-9):
    """Rows, clusters of unequal sizes and circular blocks, against `function` on what is left."""
    data, count = tuple(arrays), len(arrays[0])
    fit = jelrs.jackknife(data, statistic)
    assert_allclose(fit.estimate, function(*arrays), rtol=1e-11)
    assert_same_spread(fit.leave_one_out, literal_deletions(function, arrays), tolerance)
    groups = np.random.default_rng(0).integers(9, size=count)
    found = jelrs.jackknife(data, statistic, groups=groups).leave_one_out
    assert_same_spread(found, literal_deletions(function, arrays, groups=groups), tolerance)
    blocks = jelrs.Blocks(3, kind="circular", correct=False)
    found = jelrs.jackknife(data, statistic, blocks=blocks).leave_one_out
    assert_same_spread(found, literal_block_deletions(function, arrays, 3, 1), tolerance)


def check_bootstrap(statistic, function, arrays, count=15):
    (drawn,) = drawn_rows([len(arrays[0])], count, 7)
    expected = [function(*(array[rows] for array in arrays)) for rows in drawn]
    fit = jelrs.bootstrap(tuple(arrays), statistic, n_resamples=count, rng=7)
    assert_allclose(fit.bootstrap_distribution, expected, rtol=1e-9, atol=1e-14)


def check_units(statistic, power, shift):
    """The statistic has this power of the data's unit, and moves by `shift` times an offset."""
    fit = jelrs.jel(W, statistic)
    for unit in (1e-150, 1e150):
        scaled = jelrs.jel(W * unit, statistic).confidence_interval()
        assert_allclose(np.divide(scaled, unit**power), fit.confidence_interval(), rtol=1e-11)
    if shift is not None:
        moved = jelrs.jel(W + 1e9, statistic)
        assert_allclose(moved.estimate, fit.estimate + shift * 1e9, rtol=1e-13)
        assert_allclose(moved.standard_error, fit.standard_error, rtol=1e-7)


def check_threads(statistic, data):
    one, three = (jelrs.jackknife(data, statistic, workers=workers) for workers in (1, 3))
    assert_array_equal(one.pseudo_values, three.pseudo_values)
    return one
