"""Compiled kernels that could raise, and those that do."""

import ctypes
import math
import pickle
import sys

import numba
import numpy as np
import pytest
from scipy import LowLevelCallable

from jelrs import bootstrap, jel, stats

X = np.random.default_rng(0).exponential(size=1200)
of_two = numba.cfunc("float64(float64, float64)")


@of_two
def mixed(a, b):
    return max(a, b) / math.hypot(min(a, b), max(a, b)) / abs(a - b) ** 0.1


@pytest.fixture(autouse=True)
def _no_exception_escapes(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", (escaped := []).append)
    yield
    assert not escaped


def test_a_kernel_that_could_raise_gives_its_values():
    a, b = X[:50][np.array(np.triu_indices(50, 1))]
    expected = np.mean(np.maximum(a, b) / np.hypot(a, b) / abs(a - b) ** 0.1)
    hook, statistic = sys.unraisablehook, stats.UStatistic(mixed, 2)
    assert statistic(X[:50]) == pytest.approx(expected, rel=1e-12)
    assert pickle.loads(pickle.dumps(statistic))(X[:50]) == statistic(X[:50])
    assert sys.unraisablehook is hook


@pytest.mark.parametrize("kernel", [mixed, LowLevelCallable(mixed.ctypes)])
@pytest.mark.parametrize("workers", [1, 2])
def test_one_exception_among_all_choices_is_refused(kernel, workers):
    with pytest.raises(ValueError, match="raised ZeroDivisionError"):
        jel(np.append(X, X[700]), stats.UStatistic(kernel, 2), workers=workers)


def test_a_resample_that_raises_has_no_value():
    with pytest.raises(ValueError, match="replicates"):
        bootstrap(X[:30], stats.UStatistic(mixed, 2), n_resamples=99, rng=0)


def test_a_kernel_from_numbas_cache(tmp_path, monkeypatch):
    def kernel(a, b):
        return 1 / max(a, b)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    _, cached = (numba.cfunc("float64(float64, float64)", cache=True)(kernel) for _ in range(2))
    assert cached.cache_hits == 1
    assert stats.UStatistic(cached, 2)([1, 2, 4]) == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="raised ZeroDivisionError"):
        stats.UStatistic(cached, 2)([0, 0, 4])


def test_an_exception_in_a_ctypes_callback_is_refused():
    kernel = LowLevelCallable(ctypes.CFUNCTYPE(*[ctypes.c_double] * 2)(math.log))
    with pytest.raises(ValueError, match="raised ValueError"):
        stats.UStatistic(kernel, 1)([1, 2, -3])
