"""Clusters, weights and strata."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import Blocks, _core, bootstrap, jackknife, jel, stats

RNG = np.random.default_rng(0)
X, Y, WEIGHTS = RNG.exponential(size=(3, 60))
CLUSTERS, STRATA = np.arange(60) // 3, np.arange(60) // 12


@pytest.mark.parametrize(
    "relabel",
    [
        lambda g: 10**15 * (7 - g),
        lambda g: g / 7,
        lambda g: g.astype(str),
        lambda g: g.astype("M8[D]"),
        lambda g: pd.Series(g).astype("category"),
        lambda g: [(label % 2, "x", label) for label in g],
        lambda g: [label // 2 if label % 2 else str(label // 2) for label in g.tolist()],
    ],
)
def test_labels_of_any_hashable_type(relabel):
    assert_array_equal(
        jel(X, groups=relabel(CLUSTERS)).pseudo_values, jel(X, groups=CLUSTERS).pseudo_values
    )


@pytest.mark.parametrize("calibration", [None, "f"])
def test_clusters_are_calibrated_on_their_number(calibration):
    fit = jel(X, groups=CLUSTERS, calibration=calibration)
    means = jel(X.reshape(20, 3).mean(axis=1), calibration=calibration)
    assert (fit.n, fit.n_units) == (60, 20)
    assert_allclose(fit.confidence_interval(), means.confidence_interval())


def test_a_number_of_groups_deals_the_rows_round():
    assert_array_equal(
        jel(X, groups=7).pseudo_values, jel(X, groups=np.arange(60) % 7).pseudo_values
    )


def test_cluster_labels_may_repeat_across_strata():
    unique, repeated = (jel(X, strata=STRATA, groups=groups) for groups in (CLUSTERS, CLUSTERS % 4))
    assert unique.confidence_interval() == repeated.confidence_interval()


def test_a_stratified_mean_has_the_textbook_variance():
    fit = jackknife(X, "mean", strata=STRATA)
    assert fit.standard_error**2 == pytest.approx(
        X.reshape(5, 12).var(axis=1, ddof=1).sum() / 12 / 25
    )
    assert fit.test(1).df == 55
    test = jel(X, strata=STRATA).test(1)
    assert test.pvalue == pytest.approx(laws.f.sf(test.statistic, 1, 55))


def test_a_zero_weight_keeps_its_unit_but_not_its_degree_of_freedom():
    inside = (STRATA > 0) & (CLUSTERS != 7)
    fit = jackknife(
        np.where(inside, X, 1e200), "variance", weights=inside, strata=STRATA, groups=CLUSTERS
    )
    assert fit.estimate == pytest.approx(X[inside].var(ddof=1))
    assert (fit.n_units, fit.test(1).df) == (20, 15 - 4)


@pytest.mark.parametrize("statistic", ["mean", np.average])
def test_under_strata_an_omitted_row_gets_weight_zero(statistic):
    missing, design = np.arange(60) % 7 == 0, {"strata": STRATA, "weights": WEIGHTS}
    omitted = jel(np.where(missing, np.nan, X), statistic, nan_policy="omit", **design)
    muted = jel(X, statistic, **design | {"weights": WEIGHTS * ~missing})
    assert_allclose(omitted.confidence_interval(), muted.confidence_interval())


def test_the_stratified_bootstrap_is_unbiased_for_pairs():
    strata = np.arange(60) // 2
    fit = bootstrap(X, "mean", strata=strata, n_resamples=40_000, rng=0)
    assert fit.standard_error == pytest.approx(
        jackknife(X, "mean", strata=strata).standard_error, rel=0.015
    )


def test_strata_without_weights_keep_their_sizes():
    def mean(rows):
        assert np.bincount(rows[:, 1].astype(int)).tolist() == [12] * 5
        return rows[:, 0].mean()

    fit = bootstrap(np.c_[X, STRATA], mean, strata=STRATA, n_resamples=4000, rng=0)
    assert fit.standard_error**2 == pytest.approx(
        X.reshape(5, 12).var(axis=1).sum() / 12 / 25, rel=0.07
    )


def test_shared_clusters_pair_the_rows():
    rows = np.arange(60)
    paired = jel((X, Y), "mean_difference", groups=(rows, rows), paired=True)
    assert_allclose(paired.pseudo_values, X - Y)
    own = jel((X, Y), lambda x, y: x.mean() - y.mean(), groups=(rows, rows), paired=True)
    assert_allclose(own.pseudo_values, X - Y)
    assert jel((X, Y), "mean_difference", groups=(CLUSTERS, CLUSTERS), paired=False).n_units == 40


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: jel((X, Y), "auc", groups=(CLUSTERS, CLUSTERS)), "paired=True"),
        (lambda: jel((X, Y), "auc", groups=CLUSTERS), "tuple with one array for each sample"),
        (lambda: jel(X, groups=CLUSTERS[1:]), "60 rows"),
        (lambda: jel(X, groups=61), "exceeds"),
        (lambda: jel(X, groups=5), "6 units"),
        (lambda: jackknife(X, "mean", groups=np.zeros(60)), "at least 2 clusters"),
        (
            lambda: jel(X, groups=np.where(CLUSTERS == 2, np.nan, CLUSTERS)),
            "missing label at row 6",
        ),
        (lambda: jel(X, strata=[None, *STRATA[1:]]), "missing label at row 0"),
        (lambda: jel(X, strata=np.append("lone", STRATA[1:])), "stratum 'lone' has only one unit"),
        (lambda: jel(X, weights=-WEIGHTS), "negative"),
        (lambda: jel(X, weights=np.append(np.nan, WEIGHTS[1:])), "row 0 is nan"),
        (lambda: jel(X, weights=0 * WEIGHTS), "all zero"),
        (lambda: jel(X, "skewness", weights=WEIGHTS), "does not take `weights`"),
        (lambda: jel(X, stats.Variance(2), weights=WEIGHTS), "ddof"),
        (lambda: jel(X, "kurtosis", strata=STRATA), "takes weights"),
        (lambda: jel(X, strata=STRATA, calibration="bootstrap"), "strata"),
        (lambda: bootstrap(X, "kurtosis", strata=CLUSTERS), "average 3 units"),
        (lambda: jackknife(X, "mean", weights=CLUSTERS == 4, groups=CLUSTERS), "without cluster 4"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("statistic", ["std", np.average])
@pytest.mark.parametrize("verb", [jel, jackknife, bootstrap])
def test_a_call_builds_its_design_in_rust_once(verb, statistic, monkeypatch):
    built, build = [], _core.Design
    monkeypatch.setattr(_core, "Design", lambda *fields: built.append(fields) or build(*fields))
    x = np.random.default_rng(0).exponential(size=30)
    x[3] = np.nan
    verb(x, statistic, groups=10, nan_policy="omit").confidence_interval()
    assert len(built) == 1


def total(x, weights):
    return x @ weights


def test_a_total_without_strata_is_that_of_r():
    x, weights = np.array([3.0, 5, 4, 8, 9, 7]), np.full(6, 10.0)
    for verb in (jackknife, jel):
        fit = verb(x, total, weights=weights)
        assert_allclose([fit.standard_error, fit.bias_corrected], [57.96550698, 360])
    drawn = bootstrap(x, total, weights=weights, rng=0)
    assert drawn.standard_error == pytest.approx(57.96550698, rel=0.02)


@pytest.mark.parametrize(
    "units", [{}, {"groups": np.minimum(CLUSTERS, 12)}, {"blocks": Blocks(5)}], ids=str
)
def test_a_total_is_the_mean_of_its_units_totals_times_their_number(units):
    terms, design = 60 * X * WEIGHTS, units
    if "groups" in units:
        terms, design = 13 * np.bincount(units["groups"], X * WEIGHTS), {}
    for verb in (jackknife, jel):
        assert_allclose(
            verb(X, total, weights=WEIGHTS, **units).confidence_interval(),
            verb(terms, "mean", **design).confidence_interval(),
        )


def test_totals_of_two_samples():
    def gap(x, y, weights):
        return x @ weights[0] - y @ weights[1]

    design = {"weights": (WEIGHTS, WEIGHTS[:8]), "groups": (CLUSTERS // 5, np.arange(8) // 2)}
    first = np.bincount(CLUSTERS // 5, X * WEIGHTS)
    second = np.bincount(np.arange(8) // 2, (Y * WEIGHTS)[:8])
    error = np.sqrt(4 * first.var(ddof=1) + 4 * second.var(ddof=1))
    fit = jackknife((X, Y[:8]), gap, paired=False, **design)
    assert_allclose([fit.standard_error, fit.bias], [error, 0], atol=1e-10)
    drawn = bootstrap((X, Y[:8]), gap, paired=False, n_resamples=4000, rng=0, **design)
    assert drawn.standard_error == pytest.approx(error, rel=0.04)


@pytest.mark.parametrize(
    "verb", [jackknife, lambda *a, **k: bootstrap(*a, n_resamples=50, rng=0, **k)]
)
def test_a_total_drops_its_omitted_rows(verb):
    holed = verb(np.append(np.nan, X[1:]), total, weights=WEIGHTS, nan_policy="omit")
    assert holed.standard_error == verb(X[1:], total, weights=WEIGHTS[1:]).standard_error
