"""Calls leak no memory, and what cannot fit is refused."""

import subprocess
import sys

import pytest


def run_python(script):
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_thousand_calls_leak_no_memory():
    (growth,) = run_python("""
import contextlib, numpy as np, jelrs
x = np.random.default_rng(0).exponential(size=(300, 2))

def pages_after(rounds):
    for _ in range(rounds):
        jelrs.jel(x, "gini").joint_test(0.5).weights
        jelrs.jel(x, "median").confidence_interval()
        jelrs.bootstrap(x, "std", n_resamples=49).confidence_interval()
        jelrs.jackknife(x[:, 0], np.average, groups=6).standard_error
        with contextlib.suppress(ValueError):
            jelrs.jel(0 * x[:, 0])
    return int(open("/proc/self/statm").read().split()[1])

print(-pages_after(2000) + pages_after(2000))
""")
    assert int(growth) * 4096 < 1e6


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_what_cannot_fit_is_refused_under_a_memory_cap():
    refused = run_python("""
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "2"
import numpy as np, jelrs
from jelrs import stats
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
wide, long = np.random.default_rng(0).random((2, 10**6 * 8))
for call in (
    lambda: jelrs.bootstrap(long[:50], "mean", n_resamples=10**12),
    lambda: jelrs.bootstrap(long[:50], np.ptp, n_resamples=10**12),
    lambda: jelrs.jel(long[:50], calibration="bootstrap", n_resamples=10**12),
    lambda: jelrs.Blocks().indices(10**6, 10**6),
    lambda: jelrs.jackknife(wide.reshape(8, -1), "mean").covariance,
    lambda: jelrs.jel(long[: 10**6], stats.SmoothCDF(np.linspace(0.1, 0.9, 1000))).pseudo_values,
    lambda: jelrs.jel(long[: 10**6], stats.Quantile(np.linspace(0.1, 0.9, 1000))).joint_test(0.5),
    lambda: jelrs.jel(long[: 10**6], stats.Autoregression(10**5)),
    lambda: jelrs.bootstrap(long[: 10**6], "mean", scheme=jelrs.ARResiduals(10**5)),
    lambda: jelrs.jel(long[: 10**6], stats.UStatistic(np.minimum, 2)),
):
    try:
        call()
    except ValueError as refusal:
        print(any(char.isdigit() for char in str(refusal)))
""")
    assert refused == ["True"] * 10
