"""RocAuc and AveragePrecision: scikit-learn's values, labels, designs and separation."""

import contextlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import norm
from sklearn import metrics

import jelrs
from jelrs import Blocks, jackknife, jel, stats
from oracles.support import VERBS, assert_same_spread, assert_tests_agree, quick_bootstrap

PEERS = {
    stats.RocAuc: metrics.roc_auc_score,
    stats.AveragePrecision: metrics.average_precision_score,
}
both = pytest.mark.parametrize("metric", PEERS)

RNG = np.random.default_rng(0)
Y = RNG.random(120) < 0.35
SCORE, OTHER = RNG.normal(Y, size=(2, 120))
WEIGHTS = RNG.lognormal(size=120) * (RNG.random(120) < 0.9)
NAMES = np.array(["cat", "dog", "eel"])
KIND = RNG.choice(3, 120, p=[0.5, 0.3, 0.2])
CHANCES = softmax(RNG.normal(KIND[:, None] == np.arange(3)), axis=1)


def test_the_worked_example():
    y, score = [1, 0, 1, 1, 0, 0], [6, 5, 4, 3, 2, 1]
    assert stats.RocAuc()(y, score) == pytest.approx(7 / 9)
    fit = jackknife((y, score), "average_precision")
    assert_allclose([fit.estimate, fit.leave_one_out[0]], [0.80556, 0.58333], atol=5e-6)


@both
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("score", [SCORE, SCORE.round(), SCORE > 0.5, 0 * SCORE])
def test_two_classes_equal_scikit_learn(metric, score, weights):
    expected = PEERS[metric](Y, score, sample_weight=weights)
    assert_allclose(metric()(Y, score, weights=weights), expected, rtol=1e-13)


@both
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("average", ["macro", "weighted", None])
def test_several_classes_equal_scikit_learn(metric, average, weights):
    options = {"multi_class": "ovr"} if metric is stats.RocAuc else {}
    expected = PEERS[metric](KIND, CHANCES, average=average, sample_weight=weights, **options)
    statistic = metric(average=average)
    assert_allclose(statistic(NAMES[KIND], CHANCES, weights=weights), expected, rtol=1e-13)
    assert_allclose(statistic(KIND, CHANCES.T, weights=weights, axis=1), expected, rtol=1e-13)


@both
def test_each_class_is_labelled_and_equals_its_own_call(metric):
    fit = jel((NAMES[KIND], pd.DataFrame(CHANCES, columns=NAMES)), metric(average=None))
    assert all(name in repr(fit) for name in NAMES)
    for k, name in enumerate(NAMES):
        alone = jel((NAMES[KIND], CHANCES[:, k]), metric(positive=name))
        assert_array_equal(fit.pseudo_values[:, k], alone.pseudo_values)


def test_roc_auc_has_the_pseudo_values_of_auc():
    fit, of_samples = jel((Y, SCORE), "roc_auc"), jel((SCORE[Y], SCORE[~Y]), "auc")
    assert_array_equal(fit.pseudo_values[np.argsort(~Y, kind="stable")], of_samples.pseudo_values)
    stratified = jackknife((Y, SCORE), "roc_auc", strata=Y)
    assert_allclose(stratified.standard_error, of_samples.standard_error, rtol=1e-12)


TEXT = np.where(Y, "yes", "no")
LABELS = {
    "list": Y.tolist(),
    "-1 and 1": 2 * Y - 1,
    "1 and 2": np.float32(Y + 1),
    "halves": Y + 0.5,
    "text": TEXT,
    "a list of text": TEXT.tolist(),
    "categorical": pd.Series(TEXT, dtype="category"),
    "nullable": pd.Series(Y, dtype="boolean"),
    "polars": pl.Series(TEXT),
    "pyarrow": pa.array(TEXT),
}


@both
@pytest.mark.parametrize("kind", LABELS)
def test_the_greater_label_is_positive(metric, kind):
    expected = jel((Y, SCORE), metric()).confidence_interval()
    assert jel((LABELS[kind], SCORE), metric()).confidence_interval() == expected


@pytest.mark.parametrize("first_rare", [0, 4000])
def test_long_text_labels(first_rare):
    rng = np.random.default_rng(5)
    kind = rng.integers(np.where(np.arange(5000) < first_rare, 2, 3))
    scores, statistic = rng.random((5000, 3)), stats.RocAuc(average=None)
    assert_array_equal(statistic(NAMES[kind], scores), statistic(kind, scores))


@both
def test_the_positive_label_can_be_chosen(metric):
    assert metric(positive="no")(TEXT, SCORE) == metric(0)(Y, SCORE) == metric()(~Y, SCORE)


@both
def test_infinite_scores_are_ranked(metric):
    clipped = SCORE.clip(-1, 2)
    infinite = np.select([SCORE <= -1, SCORE >= 2], [-np.inf, np.inf], SCORE)
    for design in ({}, {"groups": 10}, {"blocks": Blocks(5)}):
        fits = (jel((Y, score), metric(), **design) for score in (clipped, infinite))
        assert_array_equal(*(fit.pseudo_values for fit in fits))


@both
def test_a_matrix_is_a_batch_of_models(metric):
    fit = jel((TEXT, pd.DataFrame({"old": OTHER, "new": SCORE})), metric())
    assert_array_equal(fit.estimate, [metric()(Y, OTHER), metric()(Y, SCORE)])
    assert "new" in repr(fit)


@both
def test_missing_labels_and_scores_are_omitted(metric):
    labels, score = TEXT.astype(object), SCORE.copy()
    labels[0], score[1] = None, np.nan
    omitted = jel((labels, score), metric(), nan_policy="omit")
    assert omitted.confidence_interval() == jel((Y[2:], SCORE[2:]), metric()).confidence_interval()
    with pytest.raises(ValueError, match=r"y_true.*row 0"):
        jel((labels, SCORE), metric())

    # In a stratum the row stays, without weight.
    strata, weights = np.arange(120) % 4, np.arange(120) > 1
    omitted = jackknife((labels, score), metric(), nan_policy="omit", strata=strata)
    weighted = jackknife((Y, SCORE), metric(), weights=weights, strata=strata)
    assert_same_spread(omitted.leave_one_out, weighted.leave_one_out)


ROWS = np.arange(15_000)
# The units and the strata. These are large enough for every path of average precision.
DESIGNS = {
    "rows": (ROWS, None),
    "clusters": (ROWS % 200, None),
    "one large cluster": (np.maximum(ROWS % 400, 150), None),
    "rows in 2 strata": (ROWS, ROWS % 2),
    "rows in 60 strata": (ROWS, ROWS % 60),
    "pairs of rows": (ROWS, ROWS // 2),
    "pairs of clusters": (ROWS % 60, ROWS % 30),
    "clusters in strata": (ROWS % 300, ROWS % 10),
}


@both
@pytest.mark.parametrize("spread", [0, 1, 8])
@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize("design", DESIGNS)
def test_deletions_from_a_large_sample_equal_refits(metric, design, decimals, spread):
    rng, (units, strata) = np.random.default_rng(1), DESIGNS[design]
    y = rng.random(len(ROWS)) < 0.4
    score, weights = rng.normal(y).round(decimals), rng.lognormal(0, spread, len(y))
    options = {"weights": weights, "strata": strata, "groups": None if units is ROWS else units}
    fit = jackknife((y, score), metric(), **options)
    labels = list(dict.fromkeys(units.tolist()))
    telling = [*np.argsort(score)[-12:], *np.argsort(weights)[-4:], *rng.choice(ROWS, 12)]

    def without(row):
        reweight = 1
        if strata is not None:
            size = len(np.unique(units[strata == strata[row]]))
            reweight = np.where(strata == strata[row], size / (size - 1), 1)
        return metric()(y, score, weights=weights * reweight * (units != units[row]))

    found = fit.leave_one_out[[labels.index(units[row]) for row in telling]]
    assert_allclose(found, [without(row) for row in telling], rtol=0, atol=1e-12)


@both
@pytest.mark.parametrize(("length", "step"), [(40, 1), (40, 7), (300, 300)])
def test_long_blocks_equal_refits(metric, length, step):
    rng = np.random.default_rng(2)
    y = rng.random(900) < 0.4
    score = rng.normal(y).round(2)
    fit = jackknife((y, score), metric(), blocks=Blocks(length, step, correct=False))
    kept = [(ROWS[:900] - start) % 900 >= length for start in range(0, 900, step)]
    assert_same_spread(fit.leave_one_out, [metric()(y[rows], score[rows]) for rows in kept])


@both
def test_a_row_that_outweighs_all_others(metric):
    for row in (np.argmax(SCORE * Y), np.argmax(SCORE * ~Y)):
        weights = np.where(np.arange(120) == row, 1e15, 1 + OTHER**2)
        left = jackknife((Y, SCORE), metric(), weights=weights).leave_one_out[row]
        weights[row] = 0
        assert_allclose(left, PEERS[metric](Y, SCORE, sample_weight=weights), rtol=1e-12)


@both
@pytest.mark.parametrize("design", [{}, {"groups": 500}, {"strata": np.arange(40_000) % 7}])
def test_threads_change_nothing(metric, design):
    rng = np.random.default_rng(3)
    y = rng.random(40_000) < 0.3
    data = y, rng.normal(y)
    assert_array_equal(*(jel(data, metric(), workers=k, **design).pseudo_values for k in (1, 3)))


@both
@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("rare", ["no", "yes"])
def test_a_class_in_one_unit_is_refused(metric, verb, rare):
    common = "no" if rare == "yes" else "yes"
    groups = np.arange(120) // 6
    for rows, design in [
        (np.arange(120) == 7, {}),
        (np.arange(120) == 7, {"strata": groups}),
        (groups == 3, {"groups": groups}),
    ]:
        labels = np.where(rows, rare, common)
        assert 0 <= metric()(labels, SCORE) <= 1
        cause = "undefined on" if verb is quick_bootstrap else f"the class '{rare}'.*two units"
        with pytest.raises(ValueError, match=cause):
            verb((labels, SCORE), metric(), **design)


def test_the_bounds_for_separation():
    m, q = Y.sum(), np.log(40)
    bounds = {"roc_auc": 0.025 ** (1 / m), "average_precision": 1 - q / m * np.log(1 + m / q)}
    for name, bound in bounds.items():
        fit = jel((Y, SCORE + 10 * Y), name)
        assert (fit.estimate, fit.status) == (1, "separated")
        assert_allclose(fit.confidence_interval(), [bound, 1], rtol=1e-13)
        assert_allclose(fit.test([0, bound, 1, 1.1]).pvalue, [0, 0.05, 1, 0], rtol=1e-12)
        assert_allclose(fit.test(bound, "greater").pvalue, 0.025, rtol=1e-12)
        assert fit.test(bound, "less").pvalue == 1
    reverse = jel((Y, SCORE - 10 * Y), "roc_auc").confidence_interval()
    assert_allclose(reverse, [0, 1 - bounds["roc_auc"]], rtol=1e-13)


@both
def test_separation_in_a_batch_and_of_one_class(metric):
    gaps = np.where(np.arange(120) < 30, np.nan, SCORE + 10 * Y)
    fit = jel((Y, np.column_stack([SCORE, gaps])), metric(), nan_policy="omit")
    assert fit.status.tolist() == ["ok", "separated"]
    alone = jel((Y[30:], gaps[30:]), metric())
    assert fit.confidence_interval().low[1] == alone.confidence_interval().low
    assert_tests_agree(fit)

    is_kind = KIND[:, None] == np.arange(3)
    fit = jel((KIND, CHANCES + is_kind * [0, 0, 1]), metric(average=None))
    assert fit.status.tolist() == ["ok", "ok", "separated"]
    rarest = jel((KIND == 2, CHANCES[:, 2] + is_kind[:, 2]), metric()).confidence_interval()
    assert fit.confidence_interval().low[2] == rarest.low
    for average in ("macro", "weighted"):
        whole = jel((KIND, CHANCES + is_kind), metric(average=average))
        assert whole.confidence_interval() == rarest


@both
@pytest.mark.parametrize(
    "design", [{"weights": WEIGHTS}, {"groups": 12}, {"strata": Y}, {"blocks": Blocks(4)}]
)
def test_designs_refuse_separation(metric, design):
    with pytest.raises(ValueError, match="separated"):
        jel((Y, SCORE + 10 * Y), metric(), **design)


@both
def test_a_nearly_perfect_ranking_reaches_one_more_row(metric):
    score = SCORE + 10 * Y
    score[np.argmax(np.where(Y, -np.inf, SCORE))] = score[Y].min()
    fit = jel((Y, score), metric())
    chance = 0.5 if metric is stats.RocAuc else Y.mean()
    low = fit.confidence_interval().low
    assert_allclose(low, fit.estimate - (fit.estimate - chance) / Y.sum(), rtol=1e-12)
    assert_allclose(fit.test(low).pvalue, 0.05)
    assert jel((Y, score), metric(), calibration="chi2").confidence_interval().low > low
    if metric is stats.RocAuc:
        assert_allclose(jel((Y, -score), metric()).confidence_interval().high, 1 - low)


@both
@pytest.mark.parametrize("design", ["weights", "groups"])
def test_coverage_near_one_with_few_positives(metric, design):
    rng, shift, prevalence, groups = np.random.default_rng(6), 3.0, 0.1, np.arange(200) % 20
    cutoffs = norm.ppf((np.arange(5000) + 0.5) / 5000, shift)
    hits, alarms = prevalence * norm.sf(cutoffs, shift), (1 - prevalence) * norm.sf(cutoffs)
    truth = np.mean(norm.cdf(cutoffs) if metric is stats.RocAuc else hits / (hits + alarms))
    covered = []
    for _ in range(400):
        y, noise = rng.random(200) < prevalence, rng.normal(size=200)
        options = {"weights": rng.lognormal(size=200)}
        if design == "groups":
            options = {"groups": groups}
            noise = 0.8 * noise + 0.6 * rng.normal(size=(20, 2))[groups, 1 * y]
        # Designs refuse the few samples that are separated.
        with contextlib.suppress(ValueError):
            low, high = jel((y, noise + shift * y), metric(), **options).confidence_interval()
            covered.append(low <= truth <= high)
    assert len(covered) > 380
    assert np.mean(covered) > 0.9


def test_a_screen_of_many_models():
    scores = np.random.default_rng(4).normal(1.5 * Y[:, None] * (np.arange(40) < 3), size=(120, 40))
    found = jelrs.screen((Y, scores), "roc_auc", 0.5, rng=0)
    assert np.flatnonzero(found.qvalue < 0.02).tolist() == [0, 1, 2]


@both
@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ((SCORE, Y), {}, "looks like scores"),
        ((SCORE.tolist(), Y), {}, "looks like scores"),
        ((pl.Series(SCORE), Y), {}, "looks like scores"),
        ((np.arange(120), Y), {}, "looks like scores"),
        ((CHANCES, KIND), {}, "looks like scores"),
        ((SCORE.round(), Y), {}, r"The order is `\(y_true, y_score\)`"),
        ((Y | True, SCORE), {}, "two classes.*only True"),
        ((KIND, SCORE), {}, "3 classes.*positive="),
        ((KIND, CHANCES[:, :2]), {}, "a column for each"),
        ((KIND, CHANCES), {"positive": 1}, "leave out `positive`"),
        ((NAMES[KIND], pd.DataFrame(CHANCES, columns=NAMES[::-1])), {}, "two orders"),
        ((Y, softmax(np.column_stack([SCORE, OTHER]), axis=1)), {}, r"\[:, 1\]"),
        ((TEXT, SCORE), {"positive": "maybe"}, "'no', 'yes'"),
        ((Y, SCORE), {"average": "micro"}, "`average` must be one of"),
        ((Y[1:], SCORE), {}, "same length"),
    ],
)
def test_refusals(metric, data, options, words):
    with pytest.raises(ValueError, match=words):
        jel(data, metric(**options))


@both
def test_a_class_without_weight_is_refused(metric):
    with pytest.raises(ValueError, match="no complete row of the class 'eel'"):
        metric()(NAMES[KIND], CHANCES, weights=KIND < 2)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_auc_of_two_samples_has_the_same_floor(is_weighted):
    rng = np.random.default_rng(0)
    cases, controls = rng.normal(2.9, size=(10, 2000)), rng.normal(size=(190, 2000))
    weights = rng.lognormal(0, 0.3 * is_weighted, 200)
    truth, scores = np.arange(200) < 10, np.vstack([cases, controls])
    keep = cases.min(axis=0) < controls.max(axis=0)
    fit = jel((cases[:, keep], controls[:, keep]), "auc", weights=(weights[:10], weights[10:]))
    low, high = fit.confidence_interval()
    assert np.mean((low <= 0.98) & (high >= 0.98)) > 0.93
    other = jel((truth, scores[:, keep]), "roc_auc", weights=weights).confidence_interval()
    assert np.median(np.abs(other.low - low)) < 1e-12
