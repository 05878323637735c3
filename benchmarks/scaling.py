"""Times every statistic through each verb, and each option once for each algorithm.

    python benchmarks/scaling.py [word ...]

Each job runs on heavy-tailed, tied and sorted data, from n = 50 to 500,000 or until the next size
would be slow. The table shows its worst law. With words, only jobs whose name has one are run.
"""

import functools
import sys
import time
import warnings

import numpy as np
import pandas as pd

import jelrs
import specimens
from harness import Job, extra_memory

SIZES = (50, 5_000, 50_000, 500_000)
# A job that takes longer than this many seconds does not go on to the next size.
SLOW = 0.25
RESAMPLES = 99

LAWS = {
    "heavy": lambda rng, size: 0.5 + rng.pareto(2.5, size),
    "tied": lambda rng, size: np.ceil(8 * rng.exponential(size=size)) / 8,
    "sorted": lambda rng, size: rng.exponential(size=size),
}
VERBS = {
    "jel": jelrs.jel,
    "jackknife": jelrs.jackknife,
    "bootstrap": functools.partial(jelrs.bootstrap, n_resamples=RESAMPLES, rng=0),
}
# One statistic for each algorithm.
ALGORITHMS = ("mean", "pearson", "auc", "roc", "smooth_cdf", "median", "gini", "wang_transform")
ALGORITHMS += ("kendall", "copula", "ols", "pls", "survival_probability", "aft")


def with_option(option, statistic, data):
    """The data and keywords for an option, or None if the statistic does not take it."""
    n = len(next(iter(data.values())))

    def per_row(values):
        return (values,) * len(data) if statistic._tags.independent else values

    if option == "batch":
        can = not statistic._tags.matrices and n > SIZES[0]
        return (
            ({name: values.reshape(100, -1) for name, values in data.items()}, {}) if can else None
        )
    if option == "weights":
        return (
            None
            if statistic._tags.weights_refusal
            else (data, {"weights": per_row(1 + np.arange(n) % 7)})
        )
    if option == "frames":
        return {
            name: (pd.DataFrame if v.ndim > 1 else pd.Series)(v) for name, v in data.items()
        }, {}
    return data, {"groups": {"groups": min(n // 5, 200)}, "blocks": {"blocks": jelrs.Blocks()}}.get(
        option, {}
    )


def build(statistic, verb, option, law, n, workers=None):
    data = specimens.data(statistic, LAWS[law], n, np.random.default_rng(n))
    if law == "sorted":
        order = np.argsort(np.reshape(next(iter(data.values())), (n, -1))[:, 0])
        data = {
            name: np.sort(v) if statistic._tags.independent else v[order]
            for name, v in data.items()
        }
    if (posed := with_option(option, statistic, data)) is None:
        return None

    def call():
        return VERBS[verb](posed[0], statistic, workers=workers, **posed[1]).confidence_interval()

    return Job(call, call, tuple(data.values()))


def seconds(job):
    """The best of a few calls, or None if the job is refused."""
    times = []
    while job is not None and sum(times) < (SLOW if len(times) < 3 else 0.01):
        start = time.perf_counter()
        try:
            job.ours()
        except ValueError:
            return None
        times.append(time.perf_counter() - start)
    return min(times, default=None)


def survey(statistic, verb, option):
    """The cells of one row."""
    times = {}
    for n in SIZES:
        found = {law: seconds(build(statistic, verb, option, law, n)) for law in LAWS}
        found = {law: time for law, time in found.items() if time is not None}
        if found:
            times[n] = found
            if max(found.values()) > SLOW * (1 if n > SIZES[0] else 0.1):
                break
    if not times:
        return None
    largest = max(times)
    law = max(times[largest], key=times[largest].get)
    samples = len(statistic._tags.arguments) if statistic._tags.independent else 1
    per_row = [
        f"{1e9 * max(times[n].values()) / n / samples:,.0f}" if n in times else "" for n in SIZES
    ]
    before = times.get(largest // 10, {}).get(law)
    growth = f"{times[largest][law] / before:.0f}x" if before else ""
    job = build(statistic, verb, option, law, largest, workers=1)
    gain = seconds(job) / times[largest][law]
    return [*per_row, law, growth, f"{extra_memory(job):.0f}x", f"{gain:.1f}x"]


def main(words):
    warnings.simplefilter("ignore", jelrs.JelWarning)
    # The first call loads SciPy.
    jelrs.jel(range(9)).confidence_interval()
    statistics = specimens.statistics()
    jobs = [(name, verb, "") for name in statistics for verb in VERBS]
    options = ("batch", "groups", "blocks", "weights", "frames")
    jobs += [(name, "jel", option) for option in options for name in ALGORITHMS]
    sizes = " | ".join(f"ns a row, n = {n:,}" for n in SIZES)
    print(f"| job | {sizes} | worst law | growth | memory | second core |\n" + "|---" * 9 + "|")
    for name, verb, option in jobs:
        job = ", ".join(filter(None, [name, verb, option]))
        if (not words or any(word in job for word in words)) and (
            cells := survey(statistics[name], verb, option)
        ):
            print(f"| {job} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
