"""Simulates 95% intervals, and prints the tables of docs/coverage.md.

    python benchmarks/simulate_coverage.py [word ...]

The words pick tables ("compared", "design", "blocks", "transform", "callable", "count data",
"statistics"), or the statistics whose name has one of them. A sample that a method refuses counts
as a miss.
"""

import itertools
import sys

import joblib
import numpy as np

import specimens
from study import plain, scenarios, truths

SIZES = list(itertools.product(truths.LAWS, (30, 200)))
BY_STATISTIC = ("corrected", "chi2", "SciPy BCa")


def in_parallel(function, arguments):
    return joblib.Parallel(-1)(joblib.delayed(function)(*each) for each in arguments)


def table(heading, rows):
    for cells in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def percent(share, digits=1):
    return f"{100 * share:.{digits}f}"


def compared():
    settings = in_parallel(plain.simulate, [(*setting, 2000) for setting in plain.TWENTY])

    def row(method):
        own = [figures[method] for figures in settings]
        means = (
            np.mean([getattr(each, name) for each in own]) for name in ("below", "above", "power")
        )
        lengths = [each[method].median_length / each["normal"].median_length for each in settings]
        error, least = plain.mean_error(settings, method), min(each.coverage for each in own)
        return method, percent(error, 2), *map(percent, (least, *means)), f"{np.mean(lengths):.2f}"

    heading = "method", "coverage error", "least coverage", "below", "above", "power", "length"
    table(heading, map(row, plain.METHODS))


def of_scenarios(group):
    named = scenarios.GROUPS[group]
    found = in_parallel(scenarios.Scenario.simulate, [(each, 2000) for each in named.values()])

    def row(name, figures):
        default, *others = figures.values()
        peers = (f"{percent(f.coverage)} ({percent(f.power, 0)})" if f else "-" for f in others)
        return name, *map(percent, default[:4]), percent(default.power, 0), *peers

    heading = group, "coverage", "below", "above", "refused", "power", '`"chi2"`', "`jackknife`"
    table(heading, map(row, named, found))


def of_statistics(names):
    def cell(figures):
        shares = (percent(f.coverage, 0) if f else "-" for f in figures.values())
        refused = figures["corrected"].refused if figures["corrected"] else 1
        return " / ".join(shares) + f" ({percent(refused, 0)} refused)" * int(refused >= 0.005)

    jobs = [
        (name, kind, n, 200 if name in truths.COSTLY else 500, BY_STATISTIC)
        for name in names
        for kind, n in SIZES
    ]
    cells = iter(map(cell, in_parallel(plain.simulate, jobs)))
    rows = [(f"`{name}`", *itertools.islice(cells, len(SIZES))) for name in names]
    table(("statistic", *(f"{kind}, n = {n}" for kind, n in SIZES)), rows)


def main(words):
    if not words or "compared" in words:
        compared()
    for group in scenarios.GROUPS:
        if not words or group in words:
            of_scenarios(group)
    is_all = not words or "statistics" in words
    if names := [n for n in specimens.statistics() if is_all or any(word in n for word in words)]:
        of_statistics(names)


if __name__ == "__main__":
    main(sys.argv[1:])
