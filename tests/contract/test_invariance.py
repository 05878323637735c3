"""What must not change an answer: units, offsets, batches, threads and omitted rows."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jelrs import Blocks, jackknife, jel
from oracles.catalogue import ALL, MOMENTS, ROC_CURVES, SMOOTH_QUANTILES, where
from oracles.support import assert_same_spread, literal_deletions
from oracles.verbs import VERBS, cases, figures


def with_each_verb(entries):
    return pytest.mark.parametrize(("name", "method"), cases(entries))


@pytest.mark.parametrize("factor", [1e-150, 1e150])
@with_each_verb(where(lambda entry: entry.power is not None))
def test_units(name, method, factor):
    entry, verb = ALL[name], VERBS[method]
    data = entry.data(0, 50)
    scaled = verb(tuple(factor * array for array in data), entry.statistic)
    assert_allclose(
        figures(scaled) / factor**entry.power, figures(verb(data, entry.statistic)), rtol=1e-9
    )


# These move by the offset or not at all. test_awkward_input.py gives an offset to every statistic.
@with_each_verb(MOMENTS | ROC_CURVES | SMOOTH_QUANTILES)
def test_offset(name, method):
    entry, verb = ALL[name], VERBS[method]
    # On this grid, adding 1e9 is exact.
    data = tuple(np.round(array * 2**16) / 2**16 for array in entry.data(1, 50))
    plain, moved = (
        verb(data, entry.statistic),
        verb(tuple(array + 1e9 for array in data), entry.statistic),
    )
    shift = np.round(moved.estimate - plain.estimate, -9)
    rounding = (
        1e-6 if name == "quantile_difference" or name == "quantile_range" or shift.any() else 1e-10
    )
    assert_allclose(
        np.subtract(moved.confidence_interval(0.8), shift),
        plain.confidence_interval(0.8),
        atol=rounding,
        rtol=0,
    )
    assert_allclose(
        moved.standard_error,
        plain.standard_error,
        rtol=rounding if method == "bootstrap" else 1e-10,
    )


@pytest.mark.parametrize("name", MOMENTS)
def test_a_dominating_outlier(name):
    entry = MOMENTS[name]
    data = entry.data(2)
    data[0][5] = 1e12
    left = literal_deletions(entry.literal, data, independent=entry.independent)
    assert_allclose(jackknife(data, entry.statistic).leave_one_out, left, rtol=1e-9)
    fast, slow = (
        VERBS["bootstrap"](data, statistic, paired=not entry.independent).bootstrap_distribution
        for statistic in (entry.statistic, lambda *arrays: entry.literal(*arrays))
    )
    assert_allclose(fast, slow, rtol=1e-9)


def test_pseudo_values_equal_exact_arithmetic():
    def kurtosis(x):
        d = x - x.sum() / len(x)
        return len(x) * (d**4).sum() / (d**2).sum() ** 2 - 3

    noise = np.random.default_rng(3).normal(size=30)
    for x in (1e9 + noise, np.append(noise, 1e12)):
        exact, n = np.array([Fraction(value) for value in x]), len(x)
        expected = [
            float(n * kurtosis(exact) - (n - 1) * kurtosis(np.delete(exact, i))) for i in range(n)
        ]
        assert_same_spread(jel(x, "kurtosis").pseudo_values, expected, 1e-14)


@pytest.mark.parametrize("layout", ["C", "F", "last axis", "3-D"])
@with_each_verb(where(lambda entry: entry.batches))
def test_a_column_alone_or_in_a_batch(name, method, layout):
    entry, verb = ALL[name], VERBS[method]
    columns = [entry.data(seed, 40) for seed in range(6)]
    # The last array of several is shared by all columns.
    shared = columns[0][1:][-1:]
    columns = [column[: len(column) - len(shared)] for column in columns]
    arrange = {
        "C": np.array,
        "F": np.asfortranarray,
        "last axis": lambda a: a.T.copy(),
        "3-D": lambda a: np.asfortranarray(a.reshape(-1, 2, 3)),
    }[layout]
    batch = tuple(arrange(np.column_stack(arrays)) for arrays in zip(*columns, strict=True))
    together = figures(
        verb(batch + shared, entry.statistic, axis=-1 if layout == "last axis" else 0)
    )
    alone = np.stack(
        [figures(verb(column + shared, entry.statistic)) for column in columns], axis=1
    )
    assert_array_equal(together.reshape(alone.shape), alone)


@with_each_verb(ALL)
def test_threads(name, method):
    entry, verb = ALL[name], VERBS[method]
    data = entry.data(4, entry.many_rows)
    assert_array_equal(*(figures(verb(data, entry.statistic, workers=count)) for count in (1, 3)))


def test_threads_in_joint_tests_blocks_and_calibration():
    x = np.random.default_rng(5).exponential(size=(50_000, 4))

    def answers(workers):
        calibrated = jel(x[:200], calibration="bootstrap", rng=0, workers=workers)
        return np.hstack(
            [
                jel(x, workers=workers).joint_test(1).statistic,
                *calibrated.confidence_interval(),
                *jel(x, "std", blocks=Blocks(), workers=workers).confidence_interval(),
            ]
        )

    assert_array_equal(answers(1), answers(4))


@pytest.mark.parametrize("grouping", [None, "count", "labels"])
@with_each_verb(where(lambda entry: not entry.serial))
def test_omitting_equals_dropping(name, method, grouping):
    entry, verb, rng = ALL[name], VERBS[method], np.random.default_rng(6)
    data = entry.data(6, 50)
    # In an array that already holds NaN, it marks a nonresponse and not a row to omit.
    gaps = [(rng.random(len(array)) < 0.1) & ~np.isnan(array).any() for array in data]
    kept = [~gap if entry.independent else ~np.any(gaps, axis=0) for gap in gaps]
    labels = [rng.integers(25, size=len(array)) for array in data]

    def design(rows):
        groups = tuple(label[own] for label, own in zip(labels, rows, strict=True))
        choices = {None: None, "count": 10, "labels": groups if entry.independent else groups[0]}
        return {"groups": choices[grouping], "paired": not entry.independent}

    holed = tuple(np.where(gap, np.nan, array.T).T for array, gap in zip(data, gaps, strict=True))
    omitted = verb(holed, entry.statistic, nan_policy="omit", **design([slice(None)] * len(data)))
    dropped = verb(
        tuple(a[own] for a, own in zip(data, kept, strict=True)), entry.statistic, **design(kept)
    )
    assert_allclose(figures(omitted), figures(dropped), rtol=1e-12)
    assert (omitted.n, omitted.n_units) == (dropped.n, dropped.n_units)
    if verb is jel and grouping is None:
        rows = np.concatenate(kept if entry.independent else kept[:1])
        assert_array_equal(omitted.pseudo_values[rows], dropped.pseudo_values)
        assert np.isnan(omitted.pseudo_values[~rows]).all()


@with_each_verb(where(lambda entry: entry.serial))
def test_a_series_omits_no_rows(name, method):
    entry = ALL[name]
    with pytest.raises(ValueError, match="omit"):
        VERBS[method](entry.data(6), entry.statistic, nan_policy="omit")
