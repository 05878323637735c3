"""Work sent to joblib's processes and to executors has the bits of a local run."""

import ctypes
import os
import pickle
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy import LowLevelCallable

from jelrs import ARResiduals, Blocks, JelWarning, bootstrap, jackknife, jel, screen, stats

RNG = np.random.default_rng(0)
X, LONG = RNG.exponential(size=70), RNG.exponential(size=6000)
TABLE = RNG.exponential(size=(70, 3, 5))
HOLED = np.where(RNG.random(TABLE.shape) < 0.05, np.nan, TABLE)
DRAWS = {"n_resamples": 199, "rng": 1}

BUILT_IN = [
    lambda **on: jel(X, "std", calibration="bootstrap", **DRAWS, **on),
    lambda **on: jel((TABLE, X), "pearson", calibration="bootstrap", **DRAWS, **on),
    lambda **on: jackknife(HOLED, stats.SmoothCDF([0.5, 1]), nan_policy="omit", groups=9, **on),
    lambda **on: bootstrap(X, "variance", weights=X, strata=np.arange(70) % 2, **DRAWS, **on),
    lambda **on: bootstrap(LONG, "median", **DRAWS, **on),
    lambda **on: bootstrap(np.c_[LONG, LONG**2], "median", **DRAWS, **on),
    lambda **on: bootstrap(TABLE, "mean", blocks=Blocks(kind="stationary"), **DRAWS, **on),
]
CALLABLE = [
    lambda **on: jel(X, lambda x: x.std() / x.mean(), **on),
    lambda **on: jackknife(
        (LONG[:900], X), lambda a, b, axis: a.var(axis) - b.var(axis), paired=False, **on
    ),
    lambda **on: jackknife(pd.DataFrame(TABLE[:, 0]), lambda rows: rows.mean(), groups=10, **on),
    lambda **on: bootstrap(
        LONG[:900], lambda x, axis: x @ np.full(x.shape[-1], 1 / x.shape[-1]), **DRAWS, **on
    ),
    lambda **on: bootstrap(X, lambda x: x.std(), scheme=ARResiduals(1), **DRAWS, **on),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def executor(client):
    return client.get_executor()


def assert_same_bits(fit, local):
    for member in ("estimate", "standard_error", "n", "status"):
        assert_array_equal(getattr(fit, member), getattr(local, member))
    assert_array_equal(
        pickle.loads(pickle.dumps(fit.confidence_interval())), local.confidence_interval()
    )


@pytest.mark.parametrize("call", BUILT_IN + CALLABLE)
def test_a_cluster(call, executor):
    assert_same_bits(call(executor=executor), call())


@pytest.mark.parametrize("call", CALLABLE)
def test_joblibs_processes(call):
    assert_same_bits(call(workers=2), call())


@pytest.mark.parametrize("value", [0.5, 0.6])
def test_a_screen_on_a_cluster(value, executor):
    data = TABLE[:30], TABLE[30:]
    assert_array_equal(
        screen(data, "auc", value, rng=0, executor=executor).pvalue,
        screen(data, "auc", value, rng=0).pvalue,
    )


def test_only_an_explicit_workers_leaves_the_process():
    def process(x):
        return x.mean() + (os.getpid() != parent)

    parent = os.getpid()
    assert jackknife(X, process).leave_one_out.mean() == pytest.approx(X.mean())
    assert jackknife(X, process, workers=2).leave_one_out.mean() == pytest.approx(X.mean() + 1)


def test_a_workers_exception_reaches_the_caller(executor):
    marker = X[7]
    for where in ({"workers": 2}, {"executor": executor}):
        with pytest.raises(KeyError, match="lost"):
            jackknife(X, lambda x: x.mean() if marker in x else {}["lost"], **where)


def test_a_worker_may_die_mid_job(executor, tmp_path):
    parent, marker, died = os.getpid(), X[40], tmp_path / "died"

    def fragile(x):
        if os.getpid() != parent and marker not in x and not died.exists():
            died.touch()
            os._exit(1)
        return x.mean()

    fit = jackknife(X, fragile, executor=executor)
    assert died.exists()
    assert_same_bits(fit, jackknife(X, fragile))


def test_tasks_carry_seeds_and_ranges_and_results_outlive_the_executor():
    sizes = []

    class Measuring(ThreadPoolExecutor):
        def submit(self, *task):
            sizes.append(len(pickle.dumps(task)))
            return super().submit(*task)

    with Measuring(2) as pool:
        fit = bootstrap(LONG, "std", rng=0, executor=pool)
    assert len(sizes) > 10
    assert max(sizes) < 1.2 * LONG.nbytes
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.confidence_interval() == bootstrap(LONG, "std", rng=0).confidence_interval()


def test_faults_keep_their_place_in_the_whole_batch():
    table = HOLED.copy()
    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(ValueError, match="row 1 of column 2, 4"):
            jel(
                np.where(np.arange(table.size).reshape(table.shape) == 29, np.nan, TABLE),
                executor=pool,
            )
        table[:, 1, 3] = 1
        with pytest.warns(JelWarning, match=r"At \[1, 3\]"):
            assert jel(table, nan_policy="omit", executor=pool).status[1, 3] == "no_variation"


@pytest.mark.parametrize("data", [X, TABLE[:, 0]], ids=["column", "batch"])
def test_a_statistic_with_a_lambda_runs_on_a_cluster(data, executor):
    statistic = stats.DistortionRisk(lambda share: share * (2 - share))
    assert_same_bits(jel(data, statistic, executor=executor), jel(data, statistic))


def test_large_data_are_stored_once_and_then_freed(client, executor, monkeypatch):
    sizes, submit, x = [], client.submit, np.tile(LONG, 200)

    def measured(function, *task, **options):
        sizes.append(len(pickle.dumps(task)))
        return submit(function, *task, **options)

    monkeypatch.setattr(client, "submit", measured)
    draws = {"n_resamples": 16, "rng": 0}
    fit = bootstrap(x, "mean", executor=executor, **draws)
    assert_array_equal(
        fit.bootstrap_distribution, bootstrap(x, "mean", **draws).bootstrap_distribution
    )
    assert x.nbytes < sum(sizes) < 1.1 * x.nbytes
    parent = os.getpid()
    with pytest.raises(KeyError) as kept:
        jackknife(x, lambda x: {parent: x.mean()}[os.getpid()], groups=8, executor=executor)
    for _ in range(1000):
        if not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
            break
        time.sleep(0.01)
    else:
        pytest.fail(f"tasks stay in the cluster while {kept} is kept")


@pytest.mark.parametrize(
    "stop", [lambda client, pool: client.close(), lambda client, pool: pool.shutdown(wait=False)]
)
def test_closing_a_client_or_its_executor_ends_the_call(stop, client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        # No worker has this resource, so the tasks wait.
        pool = own.get_executor(resources={"absent": 1})
        (timer := threading.Timer(0.5, stop, (own, pool))).start()
        with pytest.raises(CancelledError):
            jackknife(X[:4], lambda x: x.mean(), executor=pool)
        timer.join()


def test_a_cfunc_is_compiled_again_and_checked(executor):
    power = 0.5
    kernel = numba.cfunc("float64(float64, float64)", error_model="numpy")(
        lambda a, b: min(abs(a - b) ** power, 1 / abs(a - b))
    )
    statistic = stats.UStatistic(kernel, 2)
    assert_same_bits(
        bootstrap(X, statistic, executor=executor, **DRAWS), bootstrap(X, statistic, **DRAWS)
    )
    power = 2.0
    with pytest.raises(ValueError, match="has changed since"):
        jel(X, stats.UStatistic(kernel, 2), executor=executor)


def test_a_low_level_callable_runs_only_in_its_own_process(executor):
    signature = ctypes.CFUNCTYPE(*[ctypes.c_double] * 3)
    statistic = stats.UStatistic(LowLevelCallable(signature(max)), 2)
    with ThreadPoolExecutor(2) as pool:
        assert_same_bits(jel(X, statistic, executor=pool), jel(X, statistic))
    with pytest.raises(ValueError, match="Leave out `executor`"):
        jel(X, statistic, executor=executor)
