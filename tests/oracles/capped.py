"""Calls under memory caps. `python -m oracles.capped` prints what went wrong, and then a count."""

import os
import signal
import traceback
import warnings
from functools import partial

import numpy as np

import jelrs
from jelrs import stats
from oracles.catalogue import ALL
from oracles.limits import cap, uncap
from oracles.verbs import figures

MARGINS = [0, *(round(6 * 1.8**step) for step in range(9))]


def raise_the_cap_until_it_works(call):
    # The pool must start before the cap, or the call would do without it.
    jelrs.jel(np.arange(300_000.0))
    for margin in MARGINS:
        try:
            cap(margin)
            found = call()
            break
        except MemoryError:
            continue
        finally:
            uncap()
    np.testing.assert_array_equal(found, call())


def of_entry(entry):
    """A column of a fast statistic is larger than a thread's reserve, which would hide a fault."""
    data = entry.data(0, entry.many_rows * (14 if entry.many_rows >= 10_000 else 1))
    return lambda: figures(jelrs.jel(data if len(data) > 1 else data[0], entry.statistic))


def other_calls():
    rng = np.random.default_rng(0)
    x, wide = rng.exponential(size=600_000), rng.normal(size=(12, 30_000))
    labels, tall, grid = np.arange(len(x)), x.reshape(-1, 3), np.linspace(0.5, 2, 20_000)
    bootstrap = partial(jelrs.bootstrap, rng=1, n_resamples=10)
    return {
        "clusters": lambda: figures(jelrs.jel(x, "gini", groups=labels // 2 * 10**9, weights=x)),
        "strata": lambda: figures(jelrs.jackknife(x, "variance", strata=labels // 4)),
        "blocks": lambda: figures(jelrs.jel(x, blocks=jelrs.Blocks(50))),
        "bootstrap": lambda: bootstrap(x, "median").standard_error,
        "resamples": lambda: figures(bootstrap(x[:20], "std", n_resamples=600_000)),
        "function": lambda: figures(jelrs.jackknife(x, np.average, groups=labels % 6)),
        "screen": lambda: jelrs.screen(wide[:, :500], "mean", 0, rng=1).pvalue,
        "batch": lambda: figures(jelrs.jel(wide, "std")),
        "wide": lambda: jelrs.jackknife(wide, stats.PCA(1)).standard_error,
        "grid": lambda: figures(jelrs.jel(x[:100], stats.SmoothCDF(grid))),
        "long means": lambda: jelrs.high_dimensional_mean_test(wide[:6], wide[6:]).pvalue,
        "difference": lambda: figures(jelrs.difference(jelrs.jel(x), jelrs.jel(-x), paired=True)),
        "joint test": lambda: jelrs.jel(tall).joint_test(1).weights,
        "region": lambda: jelrs.jel(tall[:5000, :2]).confidence_region(),
        "covariance": lambda: jelrs.jackknife(tall, "mean").covariance,
    }


def check(name, call):
    """In a child of its own, whose abort ends nothing else."""
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            raise_the_cap_until_it_works(call)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    if status := os.waitpid(child, 0)[1]:
        print(f"{name} ended with {os.waitstatus_to_exitcode(status)}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    classes = {type(entry.statistic): entry for entry in reversed(ALL.values())}
    for kind, entry in classes.items():
        check(kind.__name__, of_entry(entry))
    for name, call in other_calls().items():
        check(name, call)
    print(len(classes))
