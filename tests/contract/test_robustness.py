"""Every statistic, through every verb, gives a finite answer or a refusal that names the cause."""

import functools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import jelrs
import specimens

pytestmark = pytest.mark.filterwarnings("ignore::jelrs.JelWarning")

STATISTICS = specimens.statistics()
VERBS = {
    "jel": jelrs.jel,
    "jackknife": jelrs.jackknife,
    "bootstrap": functools.partial(jelrs.bootstrap, n_resamples=49, rng=0),
}


def exponential(rng, size):
    return rng.exponential(size=size)


def with_entry(value):
    def spoil(values):
        values = values.copy()
        values.flat[3] = value
        return values

    return spoil


AWKWARD = {
    "constant": lambda values: np.full_like(values, 0.1),
    "zero": np.zeros_like,
    "two values": lambda values: 1.0 + (values > 1),
    "constant but for one": lambda values: with_entry(2)(np.ones_like(values)),
    "outlier": with_entry(1e12),
    "negative": lambda values: -values,
    "tiny": lambda values: 1e-150 * values,
    "huge": lambda values: 1e150 * values,
    "denormal": lambda values: 1e-315 * values,
    "near overflow": lambda values: 1e307 * np.minimum(values, 17),
    "offset": lambda values: 1e9 + values,
    "nan": with_entry(np.nan),
    "all nan": lambda values: np.nan * values,
    "infinite": with_entry(np.inf),
}


def awkward_data(statistic):
    rng = np.random.default_rng(0)
    for n in range(8):
        yield f"n = {n}", specimens.data(statistic, exponential, n, rng)
    clean = specimens.data(statistic, exponential, 40, rng)
    measured = [name for name in clean if name not in specimens.CODES]
    for kind, spoil in AWKWARD.items():
        for spoiled in dict.fromkeys([*((name,) for name in clean), tuple(measured)]):
            yield (
                f"{kind} {spoiled}",
                {name: spoil(v) if name in spoiled else v for name, v in clean.items()},
            )


def assert_sound(fit):
    is_answered = np.isin(fit.status, ["ok", "separated"])
    assert np.isfinite(fit.estimate)[is_answered].all()
    low, high = fit.confidence_interval()
    # A profiled interval may have no end, and a warning explains an element that the method loses.
    assert (np.less_equal(low, high) | ~is_answered | (np.isnan(low) & bool(np.ndim(low)))).all()
    assert np.isfinite(fit.standard_error)[is_answered].all()
    for value in (fit.estimate, np.nan_to_num(fit.estimate) / 2, 1e300):
        test = fit.test(value)
        is_tested = np.isin(test.status, ["ok", "separated", "outside_hull"])
        assert (np.greater_equal(test.pvalue, 0) & np.less_equal(test.pvalue, 1))[is_tested].all()
        assert (
            not isinstance(fit, jelrs.JelResult)
            or np.greater_equal(test.statistic, 0)[is_tested].all()
        )
    assert repr(fit)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", STATISTICS)
def test_awkward_input(name, verb):
    statistic, refusals = STATISTICS[name], []
    for case, data in awkward_data(statistic):
        policy = "omit" if "nan" in case and not statistic._serial else "raise"
        try:
            with np.errstate(all="ignore"):
                assert_sound(VERBS[verb](data, statistic, nan_policy=policy))
        except ValueError as refusal:
            refusals.append(refusal)
        except BaseException as failure:
            failure.add_note(case)
            raise
    # These words would mark an accident in NumPy, not a refusal of ours.
    assert all(
        type(refusal) is ValueError and len(str(refusal).split()) > 3 for refusal in refusals
    )
    assert not any(
        word in str(refusal)
        for refusal in refusals
        for word in ("broadcast", "reshape", "zero-size")
    )


@pytest.mark.parametrize("name", STATISTICS)
def test_eight_python_threads_get_the_serial_answer(name):
    statistic = STATISTICS[name]
    data = specimens.data(
        statistic,
        exponential,
        300 if name != "transformation_model" else 100,
        np.random.default_rng(1),
    )

    def intervals(_):
        return [
            jelrs.jel(data, statistic).confidence_interval(),
            jelrs.jackknife(
                data, statistic, groups=None if statistic._serial else 20
            ).confidence_interval(),
        ]

    with ThreadPoolExecutor(8) as threads:
        assert_array_equal(list(threads.map(intervals, range(8))), [intervals(0)] * 8)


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
