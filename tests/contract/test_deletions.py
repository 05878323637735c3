"""Every fast form against literal deletion and literal resampling, in every design."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, bootstrap, jackknife
from oracles.catalogue import ALL, WEIGHTED
from oracles.support import (
    assert_same_spread,
    drawn_rows,
    literal_block_deletions,
    literal_deletions,
)

pytestmark = [
    pytest.mark.parametrize("ties", [False, True]),
    pytest.mark.filterwarnings("ignore:.*too discrete:jelrs.JelWarning"),
]


def per_row(entry, data, make):
    """A per-row keyword, as the verbs take it."""
    return tuple(make(len(array)) for array in data) if entry.independent else make(len(data[0]))


def flat(keyword):
    return np.concatenate(keyword) if isinstance(keyword, tuple) else keyword


def weighted_value(entry, data, weights):
    """The literal statistic for weights given through all samples."""
    if entry.independent:
        weights = np.split(weights, np.cumsum([len(array) for array in data])[:-1])
    return entry.weighted(*data, weights)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ALL)
def test_rows(name, seed, ties):
    entry = ALL[name]
    data = entry.data(seed, ties=ties)
    fit, estimate = jackknife(data, entry.statistic), np.asarray(entry.literal(*data))
    left = literal_deletions(entry.literal, data, independent=entry.independent)
    assert_allclose(entry.statistic(data), estimate, rtol=1e-12, atol=1e-15)
    assert_same_spread(fit.leave_one_out, left)
    assert_same_spread(fit.pseudo_values, len(left) * estimate - (len(left) - 1) * left)
    samples = np.split(left, np.cumsum(np.ravel(fit.n))[:-1])
    assert_allclose(
        fit.standard_error**2, sum((len(s) - 1) * s.var(axis=0) for s in samples), rtol=1e-9
    )
    assert_allclose(
        fit.bias, sum((len(s) - 1) * (s.mean(axis=0) - estimate) for s in samples), atol=1e-11
    )


@pytest.mark.parametrize("clusters", [3, 11])
@pytest.mark.parametrize("name", ALL)
def test_clusters(name, clusters, ties):
    entry, rng = ALL[name], np.random.default_rng(clusters)
    data = entry.data(5, ties=ties)
    groups = per_row(entry, data, lambda n: rng.integers(clusters, size=n))
    fit = jackknife(
        data, entry.statistic, groups=groups, paired=False if entry.independent else None
    )
    left = literal_deletions(entry.literal, data, independent=entry.independent, groups=groups)
    assert_same_spread(fit.leave_one_out, left)


@pytest.mark.parametrize("name", [name for name, entry in ALL.items() if entry.independent])
def test_clusters_shared_between_samples(name, ties):
    entry, rng = ALL[name], np.random.default_rng(0)
    data = entry.data(6, ties=ties)
    groups = per_row(entry, data, lambda n: rng.integers(14, size=n))
    left = [
        entry.literal(
            *(array[labels != cluster] for array, labels in zip(data, groups, strict=True))
        )
        for cluster in dict.fromkeys(flat(groups))
    ]
    assert_same_spread(
        jackknife(data, entry.statistic, groups=groups, paired=True).leave_one_out, left
    )


@pytest.mark.parametrize(("length", "step"), [(4, 1), (7, 3)])
@pytest.mark.parametrize("name", ALL)
def test_blocks(name, length, step, ties):
    entry = ALL[name]
    data = entry.data(7, 32, ties)
    fit = jackknife(data, entry.statistic, blocks=Blocks(length, step, correct=False))
    left = literal_block_deletions(entry.literal, data, length, step, independent=entry.independent)
    assert_same_spread(fit.leave_one_out, left)


@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("name", WEIGHTED)
def test_weights_and_strata(name, clustered, stratified, ties):
    entry, rng = WEIGHTED[name], np.random.default_rng(1)
    data = entry.data(8, 40, ties)
    weights = per_row(entry, data, lambda n: rng.exponential(size=n) * (rng.random(n) > 0.1))
    design = {"weights": weights}
    units = np.arange(len(flat(weights)))
    pools = (
        np.repeat(np.arange(len(data)), [len(a) for a in data]) if entry.independent else 0 * units
    )
    if clustered:
        design |= {"groups": per_row(entry, data, lambda n: rng.integers(6, size=n))}
        design |= {"paired": True} if entry.independent else {}
        units, pools = flat(design["groups"]), 0 * pools
    if stratified:
        design["strata"] = per_row(entry, data, lambda n: rng.integers(3, size=n))
        units, pools = 3 * units + flat(design["strata"]), 3 * pools + flat(design["strata"])

    left, shares = [], []
    for unit in dict.fromkeys(units):
        in_pool = pools == pools[units == unit][0]
        size = len(set(units[in_pool]))
        boost = np.where(in_pool & stratified, size / (size - 1), 1)
        left.append(weighted_value(entry, data, flat(weights) * boost * (units != unit)))
        shares.append((size - 1) / size)
    fit, estimate = (
        jackknife(data, entry.statistic, **design),
        weighted_value(entry, data, flat(weights)),
    )
    assert_allclose(fit.estimate, estimate, rtol=1e-12)
    assert_same_spread(fit.leave_one_out, left)
    if stratified:
        changes, count = estimate - np.array(left), len(left)
        assert_allclose(fit.standard_error**2, shares @ changes**2, rtol=1e-9)
        gains = np.sqrt(count * (count - 1) * np.array(shares))
        assert_same_spread(fit.pseudo_values, estimate + (gains * changes.T).T)
        assert np.ravel(fit.test(0).df)[0] <= count - len(set(pools))


@pytest.mark.parametrize("name", ALL)
def test_replicates(name, ties):
    entry = ALL[name]
    data = entry.data(9, ties=ties)
    rows = drawn_rows([len(array) for array in (data if entry.independent else data[:1])], 25, 3)
    rows = rows if entry.independent else rows * len(data)
    expected = [
        entry.literal(*(a[r[b]] for a, r in zip(data, rows, strict=True))) for b in range(25)
    ]
    assert_same_spread(
        bootstrap(data, entry.statistic, n_resamples=25, rng=3).bootstrap_distribution, expected
    )


@pytest.mark.parametrize("design", ["groups", "circular", "stationary", "studentized"])
@pytest.mark.parametrize("name", ALL)
def test_replicates_equal_those_of_the_literal_callable(name, design, ties):
    entry = ALL[name]
    data = entry.data(10, ties=ties)
    options = {
        "groups": {"groups": 9},
        "circular": {"blocks": Blocks(5, 2, correct=False)},
        "stationary": {"blocks": Blocks(3, kind="stationary", correct=False)},
        "studentized": {},
    }[design] | {"n_resamples": 9, "rng": 4, "paired": not entry.independent}
    fast = bootstrap(data, entry.statistic, **options)
    slow = bootstrap(data, lambda *arrays: entry.literal(*arrays), **options)
    assert_same_spread(fast.bootstrap_distribution, slow.bootstrap_distribution)
    if design == "studentized":
        assert_allclose(*(fit.confidence_interval(0.5, design) for fit in (fast, slow)), rtol=1e-8)
