"""The user's functions inside Rust: at the interpreter's exit, and in reference cycles."""

import gc
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

from jelrs import jel, stats

X = np.random.default_rng(0).exponential(size=100)

DAEMONS = """
import ctypes, sys, threading, time
import numpy as np, jelrs
from jelrs import stats
from scipy import LowLevelCallable

x, inside = np.random.default_rng(0).exponential(size=100), threading.Semaphore(0)

def stay():
    inside.release()
    while True:
        time.sleep(0.001)

def from_rust(value):
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "_call":
        frame = frame.f_back
    return stay() if frame and "batch" in frame.f_locals else value

class Stream:
    def write(self, text):
        stay()

    def flush(self):
        pass

def bar():
    jelrs.bootstrap(np.tile(x, 2000), "gini", n_resamples=10**6, progress=True)

def plain():
    inside.release()
    jelrs.bootstrap(np.tile(x, 2000), "gini", n_resamples=10**6, progress=False)

compiled = LowLevelCallable(ctypes.CFUNCTYPE(*[ctypes.c_double] * 3)(lambda a, b: stay()))
jobs = [
    lambda: jelrs.jel(x, stats.UStatistic(compiled, 2), workers=1),
    lambda: jelrs.jel(x, stats.UStatistic(lambda a, b: from_rust(a + b), 2)),
    lambda: jelrs.jel(x, stats.EstimatingEquations(lambda t, x: from_rust(x - t[0]), [1])),
    lambda: jelrs.jel(x, stats.DistortionRisk(lambda s: stay() if len(s) == 101 else s)),
    bar,
    plain,
]
sys.stderr = Stream()
for job in jobs:
    threading.Thread(target=job, daemon=True).start()
    assert inside.acquire(timeout=60)
sys.stderr = sys.__stderr__

class Late:
    # Draws out the exit, so that every thread wakes during it.
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

sys.modules["late"] = Late()
"""


def test_python_exits_while_daemon_threads_are_in_calls():
    done = subprocess.run([sys.executable, "-c", DAEMONS], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


class Model:
    def __init__(self):
        # So that `transform` cannot copy the model, and keeps its own method.
        self.lock = threading.Lock()

    def equation(self, theta, x):
        return x - theta[0]

    def logpdf(self, theta, x):
        return -((x - theta[0]) ** 2)

    def product(self, shares):
        return shares[0] * shares[1]

    def square(self, share):
        return share**2


@pytest.mark.parametrize(
    "fit",
    [
        lambda model: jel(X, stats.EstimatingEquations(model.equation, [1])),
        lambda model: jel(X, stats.MaximumLikelihood(model.logpdf, [1])),
        lambda model: jel(X, stats.DistortionRisk(model.square)),
        lambda model: jel(np.c_[X > 1, X < 2], "proportion").transform(model.product),
    ],
)
def test_a_cycle_through_a_result_is_collected(fit):
    model = Model()
    model.fit = fit(model)
    gc.collect()
    assert model.fit.confidence_interval() == fit(Model()).confidence_interval()
    model = weakref.ref(model)
    gc.collect()
    assert model() is None
