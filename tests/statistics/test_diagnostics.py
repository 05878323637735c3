"""AUC, ROC curves, partial areas and volumes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from jelrs import JelWarning, bootstrap, difference, jackknife, jel, stats
from oracles.diagnostics import auc, roc
from oracles.support import VERBS, assert_example, assert_same_spread, el_ratio, literal_deletions

X, Y = 1 + 2 * np.sin(np.arange(1, 61)), 2 * np.cos(1.7 * np.arange(1, 81))
UNTIED, TIED = (X, Y), (np.round(X), np.round(Y))
THREE = tuple(np.round(k + 2 * np.sin((k + 1) * np.arange(1, 31)), 1) for k in range(3))


@pytest.mark.parametrize(
    ("data", "statistic", "example"),
    [
        (UNTIED, "auc", (0.7077083333, 0.6, 6.080720733, (0.6220158441, 0.7928202816))),
        (TIED, "auc", (0.6904166667, 0.6, 4.228705382, (0.6042478813, 0.7752625311))),
        (UNTIED, stats.ROC(0.2), (0.4398412481, 0.35, 1.741814421, (0.3082944942, 0.5683004729))),
        (TIED, stats.ROC(0.2), (0.4349234549, 0.35, 1.581911556, (0.3039726673, 0.5623585408))),
        (
            UNTIED,
            stats.ROC(0.2, scale="linear"),
            (0.4326511393, 0.35, 1.493150662, (0.3025149175, 0.5602508738)),
        ),
        (
            UNTIED,
            stats.PartialAUC((0.1, 0.4)),
            (0.1397916667, 0.12, 1.136137850, (0.1021966044, 0.1805917215)),
        ),
        (
            TIED,
            stats.PartialAUC((0.1, 0.4)),
            (0.1394852941, 0.12, 0.8450829127, (0.09936556804, 0.1770695912)),
        ),
        (THREE, "vus", (0.4181172840, 0.3, 3.838008453, (0.2999477256, 0.5390744591))),
    ],
)
def test_worked_examples(data, statistic, example):
    assert_example(jel(data, statistic, calibration="chi2"), *example)


def test_the_jackknife_variance_is_delongs():
    assert jackknife(UNTIED, "auc").covariance == pytest.approx(0.001910082947, rel=1e-9)
    assert jackknife(TIED, "auc").covariance == pytest.approx(0.001912716483, rel=1e-9)


def test_missing_scores():
    x, y = X.copy(), Y.copy()
    x[::5], y[::8] = np.nan, np.nan
    fit = jel((x, y), stats.ROC(0.2), nan_policy="omit", calibration="chi2")
    assert_example(fit, 0.4364669078, 0.35, 1.236153334, (0.2871300664, 0.5809375013))


def test_paired_difference_of_volumes():
    other = tuple(a + np.cos(5 * np.arange(30)) - k / 2 for k, a in enumerate(THREE))
    fit = difference(
        jel(THREE, "vus", calibration="chi2"), jel(other, "vus", calibration="chi2"), paired=True
    )
    assert_example(fit, 0.1533580247, 0, 24.67993568, (0.09154146513, 0.2193995246))


def test_breast_cancer_markers_equal_literal_deletion():
    features, is_benign = load_breast_cancer(return_X_y=True)
    cases, controls = features[is_benign == 0], features[is_benign == 1]
    fit = jel((cases, controls), "auc", calibration="chi2")
    assert_allclose(fit.estimate, [roc_auc_score(1 - is_benign, column) for column in features.T])
    for column in (0, 11, 27):
        left = literal_deletions(auc, (cases[:, column], controls[:, column]), independent=True)
        values = 569 * fit.estimate[column] - 568 * left
        assert_same_spread(fit.pseudo_values[:, column], values)
        ratios = [el_ratio(values - end[column]) for end in fit.confidence_interval()]
        assert_allclose(ratios, 3.841458820694124, rtol=1e-8)


def test_the_default_bandwidth_is_kept_under_deletion():
    fit = jel(TIED, stats.ROC(0.2))
    assert fit.bandwidth == pytest.approx(1.282481960)
    left = literal_deletions(lambda x, y: roc(x, y, 0.2, fit.bandwidth), TIED, independent=True)
    assert_same_spread(fit.leave_one_out, left)


def test_the_direction_is_never_guessed():
    assert jel((Y, X), "auc").estimate == pytest.approx(1 - 0.7077083333)
    assert jel(THREE[::-1], "vus").estimate < 1 / 6


def test_the_whole_range_is_the_auc():
    assert_allclose(
        jel(TIED, stats.PartialAUC((0, 1))).pseudo_values,
        jel(TIED, "auc").pseudo_values,
        atol=1e-13,
    )


@pytest.mark.parametrize("statistic", ["auc", stats.ROC(0.3), stats.PartialAUC((0, 0.5))])
def test_only_ranks_matter(statistic):
    stretched = np.where(X.max() == X, np.inf, X**3), np.where(Y.min() == Y, -np.inf, Y**3)
    assert_array_equal(
        jel(stretched, statistic).pseudo_values, jel(UNTIED, statistic).pseudo_values
    )


def test_counts_past_32_bits():
    n = 100_000
    evens, odds = 2.0 * np.arange(n), 2.0 * np.arange(n) + 1
    assert jel((odds, evens), "auc").estimate == pytest.approx((n + 1) / (2 * n), rel=1e-14)
    assert stats.PartialAUC((0, 1))(odds, evens) == pytest.approx((n + 1) / (2 * n), rel=1e-12)
    volume = jel((evens, evens + 0.5, odds), "vus")
    assert volume.estimate == pytest.approx((n + 1) * (n + 2) / (6 * n**2), rel=1e-13)
    assert volume.pseudo_values.mean() == pytest.approx(volume.estimate)


def test_separation_has_an_exact_bound():
    fit = jel((np.c_[X + 9, X - 9, X], Y), "auc")
    bound = 0.025 ** (1 / 60)
    assert_array_equal(fit.status, ["separated", "separated", "ok"])
    assert_allclose(np.transpose(fit.confidence_interval())[:2], [[bound, 1], [0, 1 - bound]])
    assert_allclose(fit.test([bound, 1 - bound, 0.5]).pvalue[:2], 0.05)
    assert_allclose(fit.test(0.5, "greater").pvalue[:2], [0.5**60, 1])
    for verb in (jackknife, bootstrap):
        with pytest.raises(ValueError, match="separated"):
            verb((X + 9, Y), "auc")


def test_weighted_auc():
    assert stats.AUC()([2, 4], [1, 3], weights=([9, 1], [1, 9])) == pytest.approx(0.19)


def test_a_grid_point_without_an_answer_spoils_only_itself():
    with pytest.warns(JelWarning, match="at least 200"):
        fit = jel((X + 2, Y), stats.ROC([0.005, 0.2, 0.85]))
    assert_array_equal(fit.status, ["too_few_rows", "ok", "no_variation"])
    low = jel((X + 2, Y), stats.ROC(0.2)).confidence_interval().low
    assert_array_equal(fit.confidence_interval().low, [np.nan, low, np.nan])


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("fpr", [0.01, 0.03, 0.06])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_rates_that_rest_on_few_controls_cover(verb, fpr, is_mirrored):
    rng, rates = np.random.default_rng(0), np.linspace(0, fpr, 2001)
    cases, controls = rng.normal(2, size=(150, 300)), rng.normal(size=(100, 300))
    curve = special.ndtr(special.ndtri(rates) + 2)
    if is_mirrored:
        cases, controls, rates, curve = -cases, -controls, 1 - rates, 1 - curve
    area = stats.PartialAUC(tuple(sorted(rates[[0, -1]])), normalize=True)
    for statistic, truth in [(stats.ROC(rates[-1]), curve[-1]), (area, curve.mean())]:
        low, high = verb((cases, controls), statistic).confidence_interval()
        assert np.mean((low <= truth) & (truth <= high)) > 0.9


@pytest.mark.parametrize("count", [3, 9000])
def test_only_the_thin_ends_of_a_grid_are_open(count):
    rates = np.linspace(0.02, 0.98, count)
    cases = np.r_[3 * X - 3, -9, 9]
    low, high = jel((cases, Y), stats.ROC(rates)).confidence_interval()
    assert_array_equal(low == 0, 80 * rates < 2)
    assert_array_equal(high == 1, 80 * (1 - rates) < 2)


def test_a_joint_test_of_close_rates_warns():
    with pytest.warns(JelWarning, match="closer than their bandwidth"):
        jel(UNTIED, stats.ROC([0.2, 0.3])).joint_test([0.4, 0.5])
    assert jel(UNTIED, stats.ROC([0.2, 0.6])).joint_test([0.4, 0.8]).df == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stats.ROC(0), "fpr"),
        (lambda: stats.ROC([0.2, 1]), "fpr"),
        (lambda: stats.ROC([0.2, 0.2]), "repeated"),
        (lambda: stats.ROC(0.2, 0), "bandwidth"),
        (lambda: stats.ROC(0.2, 0.3, "linear"), "at most"),
        (lambda: stats.ROC(0.2, scale="probit"), "logit"),
        (lambda: stats.PartialAUC((0.4, 0.1)), "low < high"),
        (lambda: stats.PartialAUC(0.4), "pair"),
        (lambda: jel(UNTIED, stats.ROC(0.01)), "too few controls.*100"),
        (lambda: jel((X, Y[:1]), "auc"), "`controls` needs at least 2"),
        (lambda: jel((0 * X + 2, 0 * Y + 2), "auc", check=False), "tied"),
        (lambda: jel((0 * X + 2, 0 * Y + 2), stats.ROC(0.3), check=False), "tied"),
        (lambda: jel((X + 9, Y), stats.PartialAUC((0, 0.5))), "separated"),
        (lambda: jel((X, X + 9, X + 18), "vus"), "separated"),
        (lambda: jel((Y > 0, Y), "auc"), r"y_score\[y_true == 1\]"),
        (lambda: jel((Y > 0, Y), stats.ROC(0.2)), "y_true"),
        (lambda: jel(UNTIED, "roc"), "needs parameters"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_dict_is_taken_at_its_word():
    assert jel({"controls": Y, "cases": Y > 0}, "auc").estimate == pytest.approx(
        auc(1.0 * (Y > 0), Y)
    )
