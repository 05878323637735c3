"""Every statistic's bootstrap replicates equal literal ones, in each design."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, bootstrap
from oracles.catalogue import ALL, where
from oracles.support import assert_same_spread, drawn_rows

pytestmark = [
    pytest.mark.parametrize("ties", [False, True]),
]

# test_verbs.py checks the refusal of `bootstrap`, and test_deletions.py those of a series.
RESAMPLED = where(lambda entry: not entry.bootstrap_refusal)
NOT_SERIAL = [name for name in RESAMPLED if not ALL[name].serial]


def assert_same_replicates(entry, data, function, **design):
    """`function` gets the drawn row numbers. Returns the built-in's result and the function's."""
    options = {"n_resamples": 9, "rng": 4, "paired": not entry.independent} | design
    fast = bootstrap(data, entry.statistic, **options)
    if entry.own_strata and not design:
        options["strata"] = entry.own_strata(*data)
    slow = bootstrap(entry.rows(data), function, **options)
    assert_same_spread(fast.bootstrap_distribution, slow.bootstrap_distribution, entry.tolerance)
    return fast, slow


@pytest.mark.parametrize("name", RESAMPLED)
def test_rows(name, ties):
    entry = ALL[name]
    data = entry.data(9, ties=ties)
    function, sizes = entry.on_resample(data), [len(rows) for rows in entry.rows(data)]
    if entry.serial:
        drawn = [Blocks().indices(*sizes, 25, 3)]
    elif entry.own_strata:
        labels = entry.own_strata(*data)
        strata = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        within = drawn_rows([len(rows) for rows in strata], 25, 3)
        drawn = [np.hstack([rows[own] for rows, own in zip(strata, within, strict=True)])]
    else:
        drawn = drawn_rows(sizes, 25, 3)
    expected = [function(*rows) for rows in zip(*drawn, strict=True)]
    fit = bootstrap(data, entry.statistic, n_resamples=25, rng=3)
    assert_same_spread(fit.bootstrap_distribution, expected, entry.tolerance)


@pytest.mark.parametrize("name", NOT_SERIAL)
def test_clusters(name, ties):
    entry = ALL[name]
    data = entry.data(10, ties=ties)
    assert_same_replicates(entry, data, entry.on_resample(data), groups=9)


@pytest.mark.parametrize(
    "blocks",
    [Blocks(5, 2, correct=False), Blocks(3, kind="stationary", correct=False)],
    ids=["circular", "stationary"],
)
@pytest.mark.parametrize("name", RESAMPLED)
def test_blocks(name, blocks, ties):
    entry = ALL[name]
    data = entry.data(10, ties=ties)
    assert_same_replicates(entry, data, entry.on_resample(data), blocks=blocks)


@pytest.mark.parametrize("name", [name for name in NOT_SERIAL if not ALL[name].weighted])
def test_strata_without_weights(name, ties):
    entry = ALL[name]
    data = entry.data(10, ties=ties)
    strata = entry.per_row(data, lambda n: np.arange(n) % 2)
    assert_same_replicates(entry, data, entry.on_resample(data), strata=strata)


@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("name", where(lambda entry: entry.weighted))
def test_weights_and_strata(name, stratified, ties):
    entry = ALL[name]
    data = entry.data(10, 40, ties)

    def function(*rows, weights):
        return entry.weighted(*entry.take(data, rows), weights)

    weights = entry.per_row(data, lambda n: 1 + np.arange(n) % 7)
    strata = entry.per_row(data, lambda n: np.arange(n) % 2) if stratified else None
    assert_same_replicates(entry, data, function, weights=weights, strata=strata)


# A function is studentized by refits, so it stands in only where a deletion is a refit too.
@pytest.mark.parametrize("name", [name for name in NOT_SERIAL if not ALL[name].deleted])
def test_studentized_intervals(name, ties):
    entry = ALL[name]
    data = entry.data(10, ties=ties)
    fits = assert_same_replicates(entry, data, entry.on_resample(data))
    assert_allclose(*(fit.confidence_interval(0.5, "studentized") for fit in fits), rtol=1e-8)
