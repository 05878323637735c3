"""Slow, literal references that the fast code is checked against."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import optimize

import jelrs


def literal_deletions(function, arrays, *, independent=False, groups=None):
    """`function` without each row or cluster in turn: samples in order, clusters as they appear.

    `groups` is one array of labels, or for independent samples a tuple of unrelated ones.
    """
    arrays = [np.asarray(array) for array in arrays]
    values = []
    for sample in range(len(arrays)) if independent else [0]:
        labels = np.arange(len(arrays[sample]))
        if groups is not None:
            labels = np.asarray(groups[sample] if independent else groups)
        for label in dict.fromkeys(labels.tolist()):
            kept = labels != label
            touched = [index == sample or not independent for index in range(len(arrays))]
            values.append(
                function(*(a[kept] if t else a for a, t in zip(arrays, touched, strict=True)))
            )
    return np.array(values, dtype=float)


def literal_block_deletions(function, arrays, length, step, *, independent=False):
    """`function` without each circular block in turn."""
    arrays = [np.asarray(array) for array in arrays]
    values = []
    for sample in range(len(arrays)) if independent else [0]:
        n = len(arrays[sample])
        for start in range(0, n, step):
            block = np.arange(start, start + length) % n
            touched = [index == sample or not independent for index in range(len(arrays))]
            rest = (
                np.delete(a, block, axis=0) if t else a
                for a, t in zip(arrays, touched, strict=True)
            )
            values.append(function(*rest))
    return np.array(values, dtype=float)


def drawn_rows(sizes, n_resamples, rng):
    """The rows that `bootstrap` draws from samples of these sizes: one array for each sample."""
    samples = tuple(np.arange(size) for size in sizes)
    seen = []

    def record(*rows):
        seen.append(rows)
        return len(seen)

    jelrs.bootstrap(samples, record, paired=False, n_resamples=n_resamples, rng=rng, check=False)
    return [np.array(rows) for rows in zip(*seen[1:], strict=True)]


def el_ratio(g):
    """-2 log R for "the values have mean zero", by bisection on the multiplier."""
    g = np.asarray(g, dtype=float)
    if not g.min() < 0 < g.max():
        return np.inf
    edge = 1 - 1 / len(g)
    multiplier = optimize.brentq(
        lambda m: np.sum(g / (1 + m * g)), -edge / g.max(), -edge / g.min(), xtol=1e-300, rtol=1e-15
    )
    return 2 * np.log1p(multiplier * g).sum()


def coverage(fit, truth):
    """The share of a batch's 95% intervals that hold the truth. A refusal counts as a miss."""
    low, high = fit.confidence_interval()
    return np.mean((low <= truth) & (truth <= high))


def assert_tests_agree(fit, level=0.95):
    """A test accepts each end, or a far value for an infinite one, and rejects just beyond it."""
    for end, way, alternative in zip(
        fit.confidence_interval(level), (-1, 1), ("greater", "less"), strict=True
    ):
        inside = np.where(np.isinf(end), way * 1e9, end)
        assert np.all(fit.test(inside).pvalue >= (1 - level) * (1 - 1e-6))
        assert np.all(fit.test(inside, alternative).pvalue >= (1 - level) / 2 * (1 - 1e-6))
        assert np.all((fit.test(inside + way * 1e-4).pvalue < 1 - level) | np.isinf(end))


def assert_same_spread(actual, expected, tolerance=1e-9):
    """Equal to within a share of each column's range, which is the scale that matters."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    scale = np.ptp(expected, axis=0) + 1e-6 * np.abs(expected).max(axis=0) + 1e-300
    assert_allclose((actual - expected) / scale, 0, atol=tolerance)


def assert_example(fit, estimate, value, statistic, interval):
    """A worked example, whose figures have ten significant digits."""
    assert_allclose(fit.estimate, estimate, rtol=1e-9)
    assert_allclose(fit.test(value).statistic, statistic, rtol=2e-9)
    assert_allclose(fit.confidence_interval(), interval, rtol=2e-9)


def quick_bootstrap(data, statistic, **keywords):
    return jelrs.bootstrap(data, statistic, n_resamples=199, rng=0, **keywords)


VERBS = [jelrs.jel, jelrs.jackknife, quick_bootstrap]
