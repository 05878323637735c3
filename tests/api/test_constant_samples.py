"""A sample with no variation is never taken as known exactly."""

import concurrent.futures

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import jelrs
from jelrs import Blocks, JelWarning, jackknife, jel, stats
from oracles.catalogue import ALL, where
from oracles.support import VERBS, quick_bootstrap

each_verb = pytest.mark.parametrize("verb", VERBS)
deleting = pytest.mark.parametrize("verb", [jel, jackknife])

X, Y = np.random.default_rng(0).exponential(size=(2, 40))
FLAT = np.full(40, 0.7)


def gap(a, b):
    return np.mean(np.asarray(a)) - np.mean(np.asarray(b))


@each_verb
@pytest.mark.parametrize("sample", [0, -1])
@pytest.mark.parametrize("name", where(lambda entry: entry.independent and not entry.is_count_data))
def test_every_built_in_names_the_sample(name, sample, verb):
    entry = ALL[name]
    data = list(entry.data(0, 40))
    data[sample] = np.full(30, 0.7)
    argument = entry.statistic._tags.arguments[sample]
    with pytest.raises(ValueError, match=f"no variation: `{argument}` is constant"):
        verb(tuple(data), entry.statistic)


@each_verb
@pytest.mark.parametrize(
    "hold", [np.array, list, pd.Series, pl.Series, pd.DataFrame, lambda x: np.c_[x, x + 1].tolist()]
)
def test_a_callable_names_the_sample(hold, verb):
    with pytest.raises(ValueError, match="no variation: `b` is constant"):
        verb({"a": hold(X), "b": hold(FLAT)}, gap, paired=False)


@each_verb
@pytest.mark.parametrize("statistic", ["mean_difference", gap])
def test_the_check_can_be_skipped(statistic, verb):
    fit = verb((X, FLAT), statistic, paired=False, check=False)
    assert fit.standard_error == pytest.approx(X.std(ddof=1) / 40**0.5, rel=0.15)


def test_a_bare_estimate_is_not_refused():
    assert stats.MeanDifference()(X, FLAT) == pytest.approx(X.mean() - 0.7)
    assert stats.AUC()(X, FLAT) == pytest.approx(np.mean(X > 0.7))


@pytest.mark.parametrize("verb", [jackknife, quick_bootstrap])
def test_no_events_point_to_jel(verb):
    none, some = np.zeros(40, bool), X > 1
    for statistic in ("mean_difference", "risk_ratio", gap):
        with pytest.raises(ValueError, match=r'is constant.*`jel`.*"risk_ratio"'):
            verb((some, none), statistic, paired=False)
    for statistic in ("mean", lambda x: x.mean()):
        with pytest.raises(ValueError, match=r'is constant.*`jel`.*"proportion"'):
            verb(none, statistic)
    with pytest.raises(ValueError, match=r"uncertainty$"):
        verb((X, none), "mean_difference")


@each_verb
@pytest.mark.parametrize("weighted_gap", [False, True])
def test_only_rows_that_count(weighted_gap, verb):
    def function(x, y, weights):
        return np.average(x, weights=weights[0]) - np.average(y, weights=weights[1])

    statistic = function if weighted_gap else "mean_difference"
    outside = np.arange(40) % 9 == 0
    for y, design in [
        (np.where(outside, Y, 0.7), {"weights": (1 + Y, (1 + X) * ~outside)}),
        (np.where(outside, np.nan, 0.7), {"nan_policy": "omit"}),
        (FLAT, {"groups": 10}),
        (FLAT, {"strata": (outside, outside)}),
        (FLAT, {"blocks": Blocks(4)}),
    ]:
        with pytest.raises(ValueError, match="`y` is constant"):
            verb((X, y), statistic, paired=False, **design)


@each_verb
@pytest.mark.parametrize("statistic", ["mean_difference", stats.ROC([0.3, 0.6])])
def test_only_that_column_of_a_batch_is_lost(statistic, verb):
    with pytest.warns(JelWarning, match="is constant"):
        fit = verb((np.c_[X, FLAT, X], np.c_[Y, Y, FLAT]), statistic)
    assert np.all(fit.status[0] == "ok")
    assert np.all(fit.status[1:] == "no_variation")
    low, _ = fit.confidence_interval()
    assert np.isnan(low[1:]).all()
    assert_array_equal(low[0], verb((X, Y), statistic).confidence_interval().low)


def test_columns_that_are_shared_out():
    data = np.c_[X, X, X, FLAT, X], Y
    with concurrent.futures.ThreadPoolExecutor(2) as pool, pytest.warns(JelWarning):
        fit = jel(data, "cohens_d", executor=pool)
    assert np.flatnonzero(fit.status == "no_variation").tolist() == [3]


def test_a_separated_auc_keeps_its_bound_unless_a_sample_is_constant():
    with pytest.warns(JelWarning, match="`controls` is constant"):
        fit = jel((X + 20, np.c_[Y, FLAT]), "auc")
    assert fit.status.tolist() == ["separated", "no_variation"]
    assert_array_equal(fit.confidence_interval(), [[0.025 ** (1 / 40), np.nan], [1, np.nan]])


@each_verb
def test_one_row_that_differs_is_variation(verb):
    nearly = np.r_[FLAT[1:], 5]
    for statistic in ("mean_difference", "cohens_d", gap):
        fit = verb((X, nearly), statistic, paired=False)
        assert fit.status == "ok"
        # Over a third of the resamples lack that row.
        assert getattr(fit, "n_failed", 0) == 0


@each_verb
def test_a_total_of_ones_varies_with_its_weights(verb):
    fit = verb(np.ones(40), lambda x, weights: x @ weights, weights=X)
    assert fit.standard_error == pytest.approx(X.std(ddof=1) * 40**0.5, rel=0.15)


def test_rows_that_cannot_be_compared():
    class Row:
        __hash__ = None

        def __init__(self, value):
            self.value = value

        def __eq__(self, other):
            raise TypeError

        def __ne__(self, other):
            return False

    fit = jackknife([Row(value) for value in X], lambda rows: np.mean([r.value for r in rows]))
    assert fit.status == "ok"


def test_a_screen_of_sparse_columns():
    rng = np.random.default_rng(0)
    x, y = rng.exponential(size=(2, 20, 3000)) * (rng.random((2, 20, 3000)) < 0.1)
    is_constant, is_empty = ~x.any(axis=0) | ~y.any(axis=0), ~x.any(axis=0) & ~y.any(axis=0)
    with pytest.warns(JelWarning):
        shuffled, resampled = (jelrs.screen((x, y), "mean_difference", v, rng=0) for v in (0, 0.1))
    assert_array_equal(np.isnan(shuffled.pvalue), is_empty)
    assert_array_equal(np.isnan(shuffled.low), is_constant)
    assert np.mean(shuffled.pvalue[~is_empty] < 0.05) < 0.06
    assert_array_equal(resampled.status == "no_variation", is_constant)


@deleting
@pytest.mark.parametrize(
    "design",
    [{}, {"groups": 10}, {"groups": (np.arange(40) % 8,) * 2}, {"blocks": Blocks(4)}],
    ids=["rows", "groups", "labels", "blocks"],
)
def test_a_sample_whose_deletions_change_nothing(design, verb):
    def events(a, b):
        return [np.mean(a > 1) - np.mean(b > 99), np.mean(a)]

    with pytest.raises(ValueError, match=r"no deletion from `b` changes it.*check=False"):
        verb((X, Y), events, paired=False, **design)
    assert np.all(verb((X, Y), events, paired=False, check=False, **design).status == "ok")


@deleting
def test_each_sample_may_have_its_own_output(verb):
    assert np.all(verb((X, Y), lambda a, b: [a.mean(), b.mean()], paired=False).status == "ok")
