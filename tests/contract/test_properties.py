"""Properties that hold for all data, on examples that Hypothesis generates from a fixed seed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from jelrs import Blocks, jackknife, jel
from oracles.catalogue import ALL, COLUMN, PAIR, TWO_SAMPLES, where
from oracles.support import assert_same_spread, literal_block_deletions, literal_deletions
from oracles.verbs import figures

pytestmark = pytest.mark.filterwarnings("ignore::jelrs.JelWarning")
quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)

NOT_SERIAL = where(lambda entry: not entry.serial)
WEIGHTED = where(lambda entry: entry.weighted)
# Their pseudo-values average to the estimate, so the likelihood has its peak there.
UNBIASED = [
    "mean",
    "mean_difference",
    "variance",
    "covariance",
    "auc",
    "vus",
    "gini_mean_difference",
    "probability_weighted_moment",
    "u_statistic",
    "smooth_cdf",
]

levels = st.floats(0.5, 0.95)


@st.composite
def examples(draw, names):
    """An entry and its data, in which some rows are repeated and some values replaced."""
    entry = ALL[draw(st.sampled_from(list(names)))]
    data = entry.data(draw(st.integers(0, 999)), draw(st.integers(24, 40)), draw(st.booleans()))
    repeats = st.lists(st.integers(0, 23), max_size=6)
    data = entry.take(data, [np.r_[rows, draw(repeats)].astype(int) for rows in entry.rows(data)])
    if entry.sampler in (COLUMN, PAIR, TWO_SAMPLES):
        for array in data:
            values = draw(st.lists(st.integers(0, 40), max_size=8))
            array[: len(values)] = np.divide(values, 4)
    return entry, data


def draw_clusters(more, entry, data):
    """Uneven clusters, of which there are enough that no deletion leaves too few rows."""

    def labels(n):
        moved = more.draw(st.lists(st.integers(0, 15), max_size=8))
        return np.r_[moved, np.arange(len(moved), n) % 10].astype(int)

    return entry.per_row(data, labels)


def draw_weights(more, entry, data):
    def weights(n):
        uneven = more.draw(st.lists(st.sampled_from([0, 0.01, 0.5, 3, 100]), max_size=12))
        return np.r_[uneven, 1 + np.arange(len(uneven), n) % 3]

    return entry.per_row(data, weights)


@quick
@given(examples(NOT_SERIAL), st.booleans(), st.data())
def test_deleted_rows_and_clusters_are_literal(example, clustered, more):
    entry, data = example
    groups = draw_clusters(more, entry, data) if clustered else None
    fit = jackknife(data, entry.statistic, groups=groups, paired=not entry.independent)
    left = literal_deletions(
        entry.on_deletion(data), entry.rows(data), independent=entry.independent, groups=groups
    )
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)


@quick
@given(examples(ALL), st.integers(1, 6), st.data())
def test_deleted_blocks_are_literal(example, length, more):
    entry, data = example
    step = more.draw(st.integers(1, length))
    fit = jackknife(data, entry.statistic, blocks=Blocks(length, step, correct=False))
    left = literal_block_deletions(
        entry.on_deletion(data), entry.rows(data), length, step, independent=entry.independent
    )
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)


@quick
@given(examples(WEIGHTED), st.booleans(), st.data())
def test_weighted_deletions_are_literal(example, clustered, more):
    entry, data = example
    weights = draw_weights(more, entry, data)
    groups = draw_clusters(more, entry, data) if clustered else None
    fit = jackknife(
        data, entry.statistic, weights=weights, groups=groups, paired=not entry.independent
    )
    left = literal_deletions(
        entry.on_weighted(data, weights),
        entry.rows(data),
        independent=entry.independent,
        groups=groups,
    )
    assert_same_spread(fit.leave_one_out, left)


@quick
@given(examples(UNBIASED), levels, st.sampled_from([None, "f", "bartlett"]))
def test_the_interval_of_an_unbiased_statistic_holds_its_estimate(example, level, calibration):
    entry, data = example
    fit = jel(data, entry.statistic, calibration=calibration)
    low, high = fit.confidence_interval(level)
    assert np.all((low < fit.estimate) & (fit.estimate < high))


@quick
@given(examples(ALL), st.sampled_from([jel, jackknife]), levels)
def test_a_higher_level_gives_a_wider_interval(example, verb, level):
    entry, data = example
    fit = verb(data, entry.statistic)
    narrow, wide = fit.confidence_interval(level), fit.confidence_interval(level + 0.02)
    assert np.all((wide.low <= narrow.low) & (narrow.high <= wide.high))


@quick
@given(examples(ALL), st.sampled_from([jel, jackknife]), levels, st.floats(0.02, 0.98))
def test_a_test_accepts_just_the_values_in_the_interval(example, verb, level, share):
    entry, data = example
    fit = verb(data, entry.statistic)
    low, high = fit.confidence_interval(level)
    assert np.all(fit.test(low + share * (high - low)).pvalue >= 1 - level)
    # Between two intervals' ends, since beyond both an end may have been clipped to the range.
    for inner, outer in zip((low, high), fit.confidence_interval(level + 0.02), strict=True):
        rejected = fit.test(inner + share * (outer - inner)).pvalue < 1 - level
        assert np.all(rejected | (inner == outer))


@quick
@given(examples(NOT_SERIAL), st.sampled_from([jel, jackknife]), st.integers(0, 99))
def test_the_order_of_the_rows_does_not_matter(example, verb, seed):
    entry, data = example
    order = [np.random.default_rng(seed).permutation(rows) for rows in entry.rows(data)]
    plain, shuffled = (
        figures(verb(rows, entry.statistic)) for rows in (data, entry.take(data, order))
    )
    assert_allclose(shuffled, plain, rtol=100 * entry.tolerance, atol=1e-12)


@quick
@given(examples(NOT_SERIAL))
def test_clusters_of_one_row_are_rows(example):
    entry, data = example
    alone = jackknife(
        data, entry.statistic, groups=entry.per_row(data, np.arange), paired=not entry.independent
    )
    assert_same_spread(
        alone.leave_one_out, jackknife(data, entry.statistic).leave_one_out, entry.tolerance
    )
