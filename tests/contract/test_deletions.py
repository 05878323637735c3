"""Every statistic's deletions equal literal ones in each design, or the design is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, bootstrap, jackknife, jel
from oracles.catalogue import ALL, where
from oracles.support import assert_same_spread, literal_block_deletions, literal_deletions

either_ties = pytest.mark.parametrize("ties", [False, True])


def flat(keyword):
    return np.concatenate(keyword) if isinstance(keyword, tuple) else keyword


def weighted_value(entry, data, weights):
    """The literal statistic for weights given through all samples."""
    if entry.independent:
        weights = np.split(weights, np.cumsum([len(array) for array in data])[:-1])
    return entry.weighted(*data, weights)


@either_ties
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ALL)
def test_rows(name, seed, ties):
    entry = ALL[name]
    data = entry.data(seed, ties=ties)
    assert_allclose(entry.statistic(data), entry.literal(*data), rtol=entry.rtol, atol=1e-15)

    fit = jackknife(
        data, entry.statistic, blocks=Blocks(1, correct=False) if entry.serial else None
    )
    function, rows = entry.on_deletion(data), entry.rows(data)
    estimate, left = (
        np.asarray(function(*rows)),
        literal_deletions(function, rows, independent=entry.independent),
    )
    assert_allclose(fit.estimate, estimate, rtol=entry.rtol, atol=1e-15)
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)
    assert_same_spread(
        fit.pseudo_values, len(left) * estimate - (len(left) - 1) * left, entry.tolerance
    )

    labels = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
    labels = entry.own_strata(*data) if entry.own_strata else labels
    samples = [left[labels == label] for label in np.unique(labels)]
    variance = sum((len(s) - 1) * s.var(axis=0) for s in samples)
    if entry.serial:
        # Künsch's variance has the divisor n where Tukey's has n - 1.
        variance *= 1 - 1 / len(left)
    assert_allclose(fit.standard_error**2, variance, rtol=entry.tolerance)
    bias = sum((len(s) - 1) * (s.mean(axis=0) - estimate) for s in samples)
    assert_allclose(fit.bias, bias, atol=entry.tolerance / 100)


@either_ties
@pytest.mark.parametrize("clusters", [3, 11])
@pytest.mark.parametrize("name", where(lambda entry: not entry.serial))
def test_clusters(name, clusters, ties):
    entry, rng = ALL[name], np.random.default_rng(clusters)
    data = entry.data(5, ties=ties)
    groups = entry.per_row(data, lambda n: rng.integers(clusters, size=n))
    fit = jackknife(
        data, entry.statistic, groups=groups, paired=False if entry.independent else None
    )
    left = literal_deletions(
        entry.on_deletion(data), entry.rows(data), independent=entry.independent, groups=groups
    )
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)


@pytest.mark.parametrize("verb", [jel, jackknife, bootstrap])
@pytest.mark.parametrize("keyword", ["groups", "strata"])
@pytest.mark.parametrize("name", where(lambda entry: entry.serial))
def test_a_series_refuses_clusters_and_strata(name, keyword, verb):
    entry = ALL[name]
    data = entry.data(5)
    with pytest.raises(ValueError, match=keyword):
        verb(data, entry.statistic, **{keyword: entry.per_row(data, lambda n: np.arange(n) % 8)})


@either_ties
@pytest.mark.parametrize("name", where(lambda entry: entry.independent))
def test_clusters_shared_between_samples(name, ties):
    entry, rng = ALL[name], np.random.default_rng(0)
    data = entry.data(6, ties=ties)
    groups, function = (
        entry.per_row(data, lambda n: rng.integers(14, size=n)),
        entry.on_deletion(data),
    )
    left = [
        function(*(np.flatnonzero(labels != cluster) for labels in groups))
        for cluster in dict.fromkeys(flat(groups))
    ]
    fit = jackknife(data, entry.statistic, groups=groups, paired=True)
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)


@either_ties
@pytest.mark.parametrize(("length", "step"), [(4, 1), (7, 3)])
@pytest.mark.parametrize("name", ALL)
def test_blocks(name, length, step, ties):
    entry = ALL[name]
    data = entry.data(7, 32, ties)
    fit = jackknife(data, entry.statistic, blocks=Blocks(length, step, correct=False))
    left = literal_block_deletions(
        entry.on_deletion(data), entry.rows(data), length, step, independent=entry.independent
    )
    assert_same_spread(fit.leave_one_out, left, entry.tolerance)


@either_ties
@pytest.mark.parametrize("name", where(lambda entry: entry.weighted))
def test_weighted_blocks(name, ties):
    entry, rng = ALL[name], np.random.default_rng(2)
    data = entry.data(7, 32, ties)
    weights = entry.per_row(data, lambda n: rng.exponential(size=n))
    function = entry.on_weighted(data, weights)
    fit = jackknife(data, entry.statistic, weights=weights, blocks=Blocks(5, 2, correct=False))
    left = literal_block_deletions(function, entry.rows(data), 5, 2, independent=entry.independent)
    assert_same_spread(fit.leave_one_out, left)


@either_ties
@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("name", where(lambda entry: entry.weighted))
def test_weights_and_strata(name, clustered, stratified, ties):
    entry, rng = ALL[name], np.random.default_rng(1)
    data = entry.data(8, 40, ties)
    weights = entry.per_row(data, lambda n: rng.exponential(size=n) * (rng.random(n) > 0.1))
    design = {"weights": weights}
    units = np.arange(len(flat(weights)))
    strata = (
        np.repeat(np.arange(len(data)), [len(a) for a in data]) if entry.independent else 0 * units
    )
    if clustered:
        design |= {"groups": entry.per_row(data, lambda n: rng.integers(6, size=n))}
        design |= {"paired": True} if entry.independent else {}
        units, strata = flat(design["groups"]), 0 * strata
    if stratified:
        design["strata"] = entry.per_row(data, lambda n: rng.integers(3, size=n))
        units, strata = 3 * units + flat(design["strata"]), 3 * strata + flat(design["strata"])

    left, shares = [], []
    for unit in dict.fromkeys(units):
        in_stratum = strata == strata[units == unit][0]
        size = len(set(units[in_stratum]))
        reweight = np.where(in_stratum & stratified, size / (size - 1), 1)
        left.append(weighted_value(entry, data, flat(weights) * reweight * (units != unit)))
        shares.append((size - 1) / size)
    fit = jackknife(data, entry.statistic, **design)
    estimate = weighted_value(entry, data, flat(weights))
    assert_allclose(fit.estimate, estimate, rtol=1e-12)
    assert_same_spread(fit.leave_one_out, left)
    if stratified:
        changes, count = estimate - np.array(left), len(left)
        assert_allclose(fit.standard_error**2, shares @ changes**2, rtol=1e-9)
        scales = np.sqrt(count * (count - 1) * np.array(shares))
        assert_same_spread(fit.pseudo_values, estimate + (scales * changes.T).T)
        assert np.ravel(fit.test(0).df)[0] <= count - len(set(strata))


@pytest.mark.parametrize("verb", [jel, jackknife])
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("name", where(lambda entry: not entry.weighted))
def test_strata_are_refused_without_a_weighted_form(name, clustered, verb):
    entry = ALL[name]
    data = entry.data(8, 40)
    design = {"strata": entry.per_row(data, lambda n: np.arange(n) % 2)}
    if clustered:
        design |= {"groups": entry.per_row(data, lambda n: np.arange(n) % 10)}
        design |= {"paired": False} if entry.independent else {}
    with pytest.raises(ValueError, match="strata"):
        verb(data, entry.statistic, **design)
