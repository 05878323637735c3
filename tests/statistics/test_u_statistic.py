import ctypes
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import LowLevelCallable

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
from oracles.support import assert_example, assert_same_spread, drawn_rows, literal_deletions
from oracles.u_statistic import distance, u_statistic

DOUBLE, DOUBLES = ctypes.c_double, ctypes.POINTER(ctypes.c_double)
FILTER = ctypes.CFUNCTYPE(ctypes.c_int, DOUBLES, ctypes.c_ssize_t, DOUBLES, ctypes.c_void_p)


def test_worked_examples():
    fit = pickle.loads(
        pickle.dumps(jelrs.jel(X, stats.UStatistic(np.minimum, 2), calibration="chi2"))
    )
    assert_example(fit, 1.527076923, 1, 2.706301659, (0.9002404814, 2.142499529))
    fit = jelrs.jel(
        (X, W[:25]), stats.UStatistic(lambda a, b, c: abs(a + b - c), (2, 1)), calibration="chi2"
    )
    assert_example(fit, 5.691466154, 6, 0.2026771401, (4.539428283, 7.219188654))


@pytest.mark.parametrize(
    ("kernel", "degree", "data"),
    [
        (np.sqrt, 1, W[:15]),
        (np.maximum, 2, W[:15]),
        (lambda a, b: np.column_stack([a * b, a != b, abs(a - b)]), 2, W[:15]),
        (lambda a, b: np.linalg.norm(a - b, axis=1), 2, np.column_stack([X, W, -X])[:15]),
        (lambda *rows: np.ptp(rows, axis=0), 4, X[:13]),
    ],
)
def test_one_sample_is_literal(kernel, degree, data):
    check_deletions(stats.UStatistic(kernel, degree), u_statistic(kernel, degree), [data])
    check_bootstrap(stats.UStatistic(kernel, degree), u_statistic(kernel, degree), [data])


@pytest.mark.parametrize(
    ("kernel", "degrees"),
    [
        (lambda a, b: a < b, (1, 1)),
        (lambda a, b, c: abs(b + c - a), (1, 2)),
        (lambda a, b, c, d, e: np.maximum(a, b) * c - abs(d - e), (2, 1, 2)),
    ],
)
def test_several_samples_are_literal(kernel, degrees):
    samples = (2 * X[:9], W[:7], X[10:16])[: len(degrees)]
    statistic, function = stats.UStatistic(kernel, degrees), u_statistic(kernel, *degrees)
    expected = literal_deletions(function, samples, independent=True)
    assert_same_spread(jelrs.jackknife(samples, statistic).leave_one_out, expected)
    groups = tuple(np.arange(len(sample)) % 4 for sample in samples)
    fit = jelrs.jackknife(samples, statistic, groups=groups, paired=False)
    expected = literal_deletions(function, samples, independent=True, groups=groups)
    assert_same_spread(fit.leave_one_out, expected)
    fit = jelrs.jackknife(samples, statistic, groups=groups, paired=True)
    kept = [[s[g != label] for s, g in zip(samples, groups, strict=True)] for label in range(4)]
    assert_same_spread(fit.leave_one_out, [function(*rest) for rest in kept])
    drawn = zip(*drawn_rows([len(sample) for sample in samples], 6, 3), strict=True)
    expected = [function(*(s[r] for s, r in zip(samples, rows, strict=True))) for rows in drawn]
    fit = jelrs.bootstrap(samples, statistic, n_resamples=6, rng=3)
    assert_allclose(fit.bootstrap_distribution, expected, rtol=1e-12)


def test_many_batches_equal_the_built_in():
    x = np.random.default_rng(0).exponential(size=900)
    x[4] = np.nan
    ours, known = (
        jelrs.jel(x, f, nan_policy="omit")
        for f in (stats.UStatistic(distance, 2), "gini_mean_difference")
    )
    assert_allclose(ours.pseudo_values, known.pseudo_values, atol=1e-10)


def test_units():
    check_units(stats.UStatistic(np.minimum, 2), 1, 1)


def test_a_kernel_may_change_its_arguments():
    def in_place(a, b):
        a -= b
        return np.abs(a, out=a)

    x = X.copy()
    assert_allclose(stats.UStatistic(in_place, 2)(x), stats.GiniMeanDifference()(X))
    assert (x == X).all()


@pytest.mark.parametrize("unit", [1, 1e-100, 1e100])
@pytest.mark.parametrize("degree", [2, (1, 1)])
@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife])
def test_a_degenerate_kernel_has_a_floor(verb, degree, unit):
    x, y = np.random.default_rng(1).normal(size=(2, 200))
    values = np.outer(x, x)[np.triu_indices(200, 1)] if degree == 2 else np.outer(x, y)
    data = x * unit if degree == 2 else (x * unit, y * unit)
    interval = verb(data, stats.UStatistic(np.multiply, degree)).confidence_interval()
    reach = 1.96 * np.sqrt(8 * values.var() / values.size)
    expected = values.mean() + np.array([-reach, reach])
    assert_allclose(np.divide(interval, unit**2), expected, rtol=1e-9)


@pytest.mark.parametrize("mean", [0, 0.1, 0.2])
def test_a_nearly_degenerate_kernel_covers(mean):
    product = stats.UStatistic(np.multiply, 2)
    samples = np.random.default_rng(0).normal(mean, size=(200, 100))
    low, high = np.transpose([jelrs.jel(x, product).confidence_interval() for x in samples])
    assert np.mean((low <= mean**2) & (mean**2 <= high)) > 0.93


@pytest.mark.parametrize(
    ("kernel", "degree", "data", "cause"),
    [
        (distance, 0, X, "`degree`"),
        (distance, (1, 0), (X, W), "`degree`"),
        (distance, (1, 1), X, "must be a tuple"),
        (distance, 2, (X, W), "must be one array"),
        (distance, 2, X[:2], "more rows than its degree"),
        (distance, 2, np.arange(200_000), r"2\.000e10 choices"),
        (lambda *rows: sum(rows), 500, np.arange(2000), "choices"),
        (lambda a, b: 1.0, 2, X, "vectorized"),
        (lambda a, b: np.ones((2, len(a))), 2, X, "vectorized"),
        (lambda a, b: np.ones((len(a), 1 + len(a) % 2)), 2, X, "components changes"),
        (lambda a, b: np.where(a + b == 1997, np.inf, a + b), 2, np.arange(1000), "not finite"),
        (np.subtract, 2, X, "not symmetric in its arguments 1 and 2"),
        (lambda a, b, c: a + b - c, (1, 2), (X, W), "not symmetric in its arguments 2 and 3"),
        (lambda a, b: 0 * a + 0.1, 2, X, "no variation"),
    ],
)
def test_refusals(kernel, degree, data, cause):
    with pytest.raises(ValueError, match=cause):
        jelrs.jel(data, stats.UStatistic(kernel, degree))


def test_the_kernels_exception_propagates():
    def fails_late(a, b):
        if len(a) > 300:
            raise KeyError("mine")
        return a + b

    with pytest.raises(KeyError, match="mine"):
        jelrs.jel(X, stats.UStatistic(fails_late, 2))
    with pytest.raises(TypeError, match="`kernel`"):
        stats.UStatistic("abs", 2)


@pytest.mark.parametrize("degrees", [(1,), (2,), (2, 1), (1, 3)])
def test_a_low_level_callable_of_doubles(degrees):
    def kernel(*numbers):
        return (2 * sum(numbers[: degrees[0]]) - sum(numbers[degrees[0] :])) ** 2

    compiled = LowLevelCallable(ctypes.CFUNCTYPE(DOUBLE, *[DOUBLE] * sum(degrees))(kernel))
    samples = (X[:9], W[:7])[: len(degrees)]
    ours, python = (jelrs.jel(samples, stats.UStatistic(f, degrees)) for f in (compiled, kernel))
    assert_allclose(ours.pseudo_values, python.pseudo_values, rtol=1e-12)


def test_a_low_level_callable_of_rows_with_user_data():
    @FILTER
    def kernel(rows, size, value, data):
        value[0] = ctypes.cast(data, DOUBLES)[0] * abs(rows[0] - rows[2]) + rows[1] * rows[3]
        rows[2] = 0
        return int(size == 4)

    factor, data = DOUBLE(3), np.column_stack([X, W])[:12]
    compiled = LowLevelCallable(kernel, ctypes.cast(ctypes.pointer(factor), ctypes.c_void_p))
    function = u_statistic(lambda a, b: 3 * abs(a - b)[:, 0] + (a * b)[:, 1], 2)
    check_deletions(stats.UStatistic(compiled, 2), function, [data])
    with pytest.raises(ValueError, match="must return 1"):
        jelrs.jel(np.hstack([data, data]), stats.UStatistic(compiled, 2))


def test_compiled_signatures_are_checked():
    of_two = LowLevelCallable(ctypes.CFUNCTYPE(DOUBLE, DOUBLE, DOUBLE)(max))
    with pytest.raises(ValueError, match="takes 2 arguments"):
        stats.UStatistic(of_two, 3)
    with pytest.raises(ValueError, match="1-D data"):
        jelrs.jel(np.column_stack([X, W]), stats.UStatistic(of_two, 2))
    with pytest.raises(ValueError, match="signature"):
        stats.UStatistic(LowLevelCallable(ctypes.CFUNCTYPE(ctypes.c_float, DOUBLE)(abs)), 1)


def test_numba_kernels():
    numba = pytest.importorskip("numba")
    compiled = numba.cfunc("float64(float64, float64)")(lambda a, b: abs(a - b))
    statistic, x = stats.UStatistic(compiled, 2), np.random.default_rng(2).normal(size=1500)
    known = jelrs.jackknife(x, "gini_mean_difference")
    assert_allclose(check_threads(statistic, x).pseudo_values, known.pseudo_values, atol=1e-10)
    check_bootstrap(statistic, stats.GiniMeanDifference(), [x])

    @numba.cfunc("intc(CPointer(float64), intp, CPointer(float64), voidptr)")
    def of_rows(rows, size, value, data):
        value[0] = abs(rows[0] - rows[1])
        return 1

    assert_allclose(stats.UStatistic(of_rows, 2)(x), known.estimate, rtol=1e-12)
