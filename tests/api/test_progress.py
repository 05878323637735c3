"""The progress bar."""

import io
import re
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
