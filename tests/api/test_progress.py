"""The progress bar."""

import io
import re
import subprocess
import sys
import time

import numpy as np
import pytest

from jelrs import bootstrap, jackknife, jel
from jelrs._utils import progress

X = np.random.default_rng(0).normal(size=100_000)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def slow_mean(x):
    time.sleep(0.01)
    return jel(x).estimate


def shown(call, stream, monkeypatch, delay=0.1):
    monkeypatch.setattr(progress, "DELAY", delay)
    monkeypatch.setattr(sys, "stderr", stream)
    call()
    return [int(share) for share in re.findall(r"(\d+)%", stream.getvalue())]


@pytest.mark.parametrize(
    "call",
    [
        lambda: bootstrap(X, "kurtosis", n_resamples=8000, workers=1),
        lambda: jackknife(X[:60], slow_mean),
        lambda: bootstrap(X[:60], slow_mean, n_resamples=60),
    ],
)
def test_a_long_call_shows_a_rising_bar_in_a_terminal(call, monkeypatch):
    shares = shown(call, Terminal(), monkeypatch)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] <= 100


def test_no_bar_in_a_log_in_a_short_call_or_on_request(monkeypatch):
    def call(**options):
        return lambda: jackknife(X[:30], slow_mean, **options)

    log = io.StringIO()
    shown(call(), log, monkeypatch)
    assert log.getvalue() == ""
    assert not shown(call(), Terminal(), monkeypatch, delay=60)
    assert not shown(call(progress=False), Terminal(), monkeypatch)
    assert shown(call(progress=True), io.StringIO(), monkeypatch, delay=60)


class Logger:
    """What is often put in place of a stream."""

    def __init__(self):
        self.lines = []

    def write(self, text):
        self.lines.append(text)


@pytest.mark.parametrize("wanted", [None, True])
def test_no_bar_without_an_open_stream(wanted, monkeypatch):
    (closed := Terminal()).close()
    monkeypatch.setattr(progress, "DELAY", 0)
    for stream in (None, closed):
        monkeypatch.setattr(sys, "stderr", stream)
        assert jackknife(X[:9], lambda x: x.mean(), progress=wanted).estimate == X[:9].mean()


def test_a_bar_in_a_notebook_but_not_in_its_logger(monkeypatch):
    def call():
        return jackknife(X[:9], lambda x: x.mean())

    notebook = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})
    assert shown(call, notebook(), monkeypatch, delay=0)
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(sys, "stderr", logger := Logger())
    call()
    assert not logger.lines


def test_a_bar_leaves_the_start_method_open():
    script = """
import multiprocessing, sys, threading, jelrs
jelrs._utils.progress.DELAY = 0
jelrs.jackknife([1, 2, 4, 8], lambda x: sum(x) / len(x))
assert "tqdm" not in sys.modules
jelrs.jackknife([1, 2, 4, 8], lambda x: sum(x) / len(x), progress=True)
jelrs.jackknife([1, 2, 4, 8], "mean", workers=-1)
multiprocessing.set_start_method("spawn")
assert threading.active_count() == 1
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "%" in done.stderr
