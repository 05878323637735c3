"""Short memory, a panic, a refused thread and a fork neither end the process nor hang it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jelrs
from jelrs import _core, stats
from jelrs._api.lookup import by_name

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and forks")


def run_python(*arguments):
    run = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        cwd=Path(__file__).parents[1],
        # Threads with heaps of their own would seldom meet the cap.
        env=os.environ | {"RAYON_NUM_THREADS": "3", "MALLOC_ARENA_MAX": "1"},
    )
    assert run.returncode == 0, run.stderr
    return run


@on_linux
def test_every_statistic_is_right_or_refused_under_any_cap():
    run = run_python("-m", "oracles.capped")
    assert (run.stdout, run.stderr) == (f"{len(set(by_name().values()))}\n", "")


@on_linux
def test_blas_is_not_started_without_the_memory_for_it():
    """It would retry forever at SciPy's import, and exit at NumPy's first product."""
    script = """
import resource, numpy as np, jelrs
x = np.random.default_rng(0).exponential(size=(5000, 3))
calls = lambda: jelrs.jel(x).confidence_interval(), lambda: jelrs.jackknife(x, "mean").covariance
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for margin in 30 << 20, 1 << 40:
    resource.setrlimit(resource.RLIMIT_AS, (used + margin, resource.RLIM_INFINITY))
    for call in calls:
        try:
            print(np.isfinite(call()).all())
        except MemoryError:
            print("refused")
"""
    assert run_python("-c", script).stdout.split() == ["refused", "refused", "True", "True"]


@on_linux
def test_a_call_does_without_threads_that_would_not_fit():
    script = """
import os, numpy as np, jelrs
from oracles.limits import cap, uncap
x = np.random.default_rng(0).exponential(size=300_000)
counts = [len(os.listdir("/proc/self/task"))]
cap(60)
alone = jelrs.jel(x, "gini").standard_error
counts.append(len(os.listdir("/proc/self/task")))
uncap()
print(alone == jelrs.jel(x, "gini").standard_error)
print(counts[1] - counts[0], len(os.listdir("/proc/self/task")) - counts[0])
"""
    assert run_python("-c", script).stdout.split() == ["True", "0", "3"]


@on_linux
def test_no_scratch_memory_is_kept_when_little_is_left():
    script = """
import contextlib, numpy as np, jelrs
from oracles.limits import cap
x, y = np.random.default_rng(0).exponential(size=(2, 5_000_000))
cap(130)
with contextlib.suppress(MemoryError):
    jelrs.jel((x, y), "kendall")
print(np.empty(100 << 20, np.uint8).ndim)
"""
    assert run_python("-c", script).stdout == "1\n"


def test_more_covariates_than_rows_are_refused_for_that():
    x = np.random.default_rng(0).normal(size=(40, 100_000))
    disease = np.where(x[:, 2] > 1, np.nan, x[:, 1] > 0)
    with pytest.raises(ValueError, match=r"100002 coefficients.* 40 rows"):
        jelrs.jel((x[:, 0], disease, x), stats.SensitivitySpecificity(0))


@pytest.mark.parametrize("rows", [10, 200_000], ids=["calling thread", "pool"])
def test_a_panic_is_an_ordinary_exception(rows):
    values, missing_element = np.arange(rows, dtype=float)[None], np.array([0, 5])
    with pytest.raises(RuntimeError, match="out of bounds"):
        _core.signed_ratios(values, (None, []), "plain", missing_element, np.ones(2), None)
    assert jelrs.jel(values[0]).estimate == (rows - 1) / 2


@on_linux
def test_a_refused_thread_is_an_ordinary_exception():
    script = """
import os, resource, numpy as np, jelrs
x = np.random.default_rng(0).normal(size=(700, 600))
pooled, alone = lambda: jelrs.jel(x, workers=2), lambda: jelrs.stats.PCA(1)(x)
pooled(), jelrs.stats.PCA(1)(x[:, :9])
# The limit does not bind root.
if os.getuid() == 0:
    os.setuid(65534)
_, most = resource.getrlimit(resource.RLIMIT_NPROC)
for call in alone, pooled:
    resource.setrlimit(resource.RLIMIT_NPROC, (0, most))
    try:
        call()
    except RuntimeError as error:
        print("thread cannot be started" in str(error))
    resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
    call()
"""
    run = run_python("-c", script)
    assert (run.stdout, run.stderr) == ("True\nTrue\n", "")


@on_linux
def test_a_child_forked_while_the_pool_is_rebuilt_works():
    script = """
import itertools, os, signal, threading, numpy as np, jelrs
x, done = np.random.default_rng(0).normal(size=(2000, 50)), threading.Event()
expected = jelrs.jel(x).estimate

def rebuild():
    for workers in itertools.takewhile(lambda _: not done.is_set(), itertools.cycle([7, 8])):
        jelrs.jel(x, workers=workers)

threading.Thread(target=rebuild).start()
statuses = set()
for _ in range(40):
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(int((jelrs.jel(x).estimate != expected).any()))
    statuses.add(os.waitpid(child, 0)[1])
done.set()
print(statuses)
"""
    assert run_python("-c", script).stdout == "{0}\n"
