"""Data and literal references that the tests of regressions and projections share."""

import numpy as np

import jelrs
from oracles.support import (
    assert_same_spread,
    drawn_rows,
    literal_block_deletions,
    literal_deletions,
)

i = np.arange(1, 41)
X = np.c_[np.sin(i), np.cos(3 * i), i % 4]
y = 1 + X @ [2, -1, 0.5] + np.sin(i * i)


def sample(n, p, seed=0):
    """A response with skewed errors, and correlated predictors."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) * np.linspace(2, 1, p) + rng.normal(size=(n, 1))
    return 1 + x @ rng.normal(size=p) + rng.exponential(size=n), x


def assert_deletions(statistic, reference, data, units="rows", tolerance=1e-9):
    """The estimate and every deletion of a row, cluster or block equal those of `reference`."""
    n = len(data[0])
    if units == "blocks":
        fit = jelrs.jackknife(data, statistic, blocks=jelrs.Blocks(4, step=2, correct=False))
        expected = literal_block_deletions(reference, data, 4, 2)
    else:
        groups = None if units == "rows" else np.random.default_rng(1).integers(n // 3, size=n)
        fit = jelrs.jackknife(data, statistic, groups=groups)
        expected = literal_deletions(reference, data, groups=groups)
    assert_same_spread(
        np.concatenate([[fit.estimate], fit.leave_one_out]),
        np.concatenate([[reference(*data)], expected]),
        tolerance,
    )


def assert_replicates(statistic, reference, data, cluster_size=None):
    """Each bootstrap replicate equals `reference` on the rows that it drew."""
    n, size = len(data[0]), cluster_size or 1
    groups = np.arange(n) // size if cluster_size else None
    fit = jelrs.bootstrap(data, statistic, n_resamples=25, rng=3, groups=groups)
    (units,) = drawn_rows([n // size], 25, 3)
    rows = (size * units[:, :, None] + np.arange(size)).reshape(25, n)
    expected = [reference(*(array[drawn] for array in data)) for drawn in rows]
    assert_same_spread(fit.bootstrap_distribution, expected)


def assert_same_for_any_threads(statistic, data, **keywords):
    one, three = (jelrs.jackknife(data, statistic, workers=w, **keywords) for w in (1, 3))
    np.testing.assert_array_equal(one.pseudo_values, three.pseudo_values)
    np.testing.assert_array_equal(getattr(one, "press", 0), getattr(three, "press", 0))
