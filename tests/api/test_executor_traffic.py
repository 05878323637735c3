"""How much is sent to an executor, and what a call does when that is taken away."""

import os
import pickle
import threading
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jelrs import bootstrap, jackknife, jel, stats
from jelrs._utils import validation, workers

RNG = np.random.default_rng(0)
X, TABLE = RNG.exponential(size=20_000), RNG.exponential(size=(20_000, 6))
DRAWS = {"n_resamples": 99, "rng": 0}


class Measuring(Executor):
    _max_workers = 2
    sent = 0

    def submit(self, *task):
        self.sent += len(message := pickle.dumps(task))
        (function, *arguments), future = pickle.loads(message), Future()
        future.set_result(function(*arguments))
        return future


@pytest.mark.parametrize(
    ("call", "columns"),
    [
        (lambda **on: bootstrap(X, "gini", **DRAWS, **on), 2),
        (lambda **on: bootstrap(X, lambda x: x.mean(), **DRAWS, **on), 2),
        (lambda **on: bootstrap((TABLE, X), "pearson", **DRAWS, **on), 6 + 2),
        (lambda **on: jackknife(TABLE, "mean", weights=X, **on), 6 + 2),
        # The column goes to one worker, and then its pseudo-values to both.
        (lambda **on: jel(X, calibration="bootstrap", **DRAWS, **on), 1 + 2),
    ],
)
def test_large_data_go_once_to_each_worker(call, columns, monkeypatch):
    monkeypatch.setattr(workers, "_BUDGET", X.nbytes)
    pool = Measuring()
    assert_array_equal(call(executor=pool).standard_error, call().standard_error)
    assert X.nbytes < pool.sent < (columns + 0.5) * X.nbytes


def test_a_shutdown_that_cancels_the_tasks_ends_the_call():
    released = threading.Event()

    class Stopping(ThreadPoolExecutor):
        count = 0

        def submit(self, *task):
            future, self.count = super().submit(*task), self.count + 1
            if self.count == 40:
                self.shutdown(wait=False, cancel_futures=True)
                released.set()
            return future

    with Stopping(1, initializer=released.wait) as pool, pytest.raises(CancelledError):
        jackknife(X[:40], lambda x: x.mean(), executor=pool)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_joblibs_other_backends(backend):
    # These rows are enough for joblib to map them from a file.
    rows, options = np.tile(X, 8), {"statistic": lambda x: x.std(), "groups": 10}
    with joblib.parallel_config(backend=backend):
        fit = jackknife(rows, workers=2, **options)
    assert_array_equal(fit.leave_one_out, jackknife(rows, **options).leave_one_out)


@pytest.mark.parametrize("verb", [jel, jackknife, lambda *a, **k: bootstrap(*a, **DRAWS, **k)])
@pytest.mark.parametrize("options", [{}, {"groups": 10}, {"nan_policy": "omit"}])
def test_a_batch_with_a_distortion(verb, options):
    table, statistic = TABLE[:60].reshape(60, 2, 3), stats.DistortionRisk(lambda s: s * (2 - s))
    assert_array_equal(
        verb(table, statistic, executor=Measuring(), **options).confidence_interval(),
        verb(table, statistic, **options).confidence_interval(),
    )


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="there is no affinity to set")
def test_all_workers_are_those_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert validation.threads(-1) == 1
    finally:
        os.sched_setaffinity(0, allowed)
