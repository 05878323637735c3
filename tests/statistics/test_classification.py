"""The metrics of a confusion matrix, the calibration curve, and how labels are read."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.calibration import calibration_curve

import jelrs
from jelrs import jackknife, jel, stats
from oracles import counts
from oracles.score import rows_of, wilson
from oracles.verbs import VERBS, figures

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")

AVERAGED = {
    stats.Precision: metrics.precision_score,
    stats.Recall: metrics.recall_score,
    stats.F1: metrics.f1_score,
}
PLAIN = {
    stats.Accuracy: metrics.accuracy_score,
    stats.BalancedAccuracy: metrics.balanced_accuracy_score,
    stats.MatthewsCorrelation: metrics.matthews_corrcoef,
    stats.CohensKappa: metrics.cohen_kappa_score,
}
NAMES = np.array(["well", "ill", "unsure", "other"])


def small_samples(classes):
    """So small that classes are often missing from one column or both."""
    rng = np.random.default_rng(classes)
    for n in (1, 2, 3, 3, 4, 4, 5, 8, 40):
        truth, predicted = rng.integers(classes, size=(2, n))
        yield truth, predicted, rng.exponential(size=n) if rng.random() < 0.5 else None


@pytest.mark.parametrize("average", ["binary", "macro", "weighted", "micro", None])
@pytest.mark.parametrize("metric", AVERAGED)
def test_averages_equal_scikit_learns(metric, average):
    for classes in (2,) if average == "binary" else (2, 4):
        for truth, predicted, weights in small_samples(classes):
            expected = AVERAGED[metric](truth, predicted, average=average, sample_weight=weights)
            fit = jel((truth, predicted), metric(average=average), weights=weights)
            assert_allclose(fit.estimate, expected, atol=1e-15)
            low, high = fit.confidence_interval()
            assert np.all((low <= fit.estimate) & (fit.estimate <= high) & (high - low > 0.1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("metric", PLAIN)
def test_the_others_equal_scikit_learns(metric, classes):
    for truth, predicted, weights in small_samples(classes):
        expected = PLAIN[metric](truth, predicted, sample_weight=weights)
        fit = jel((NAMES[truth], NAMES[predicted]), metric(), weights=weights)
        assert_allclose(fit.estimate, expected, atol=1e-14)
        low, high = fit.confidence_interval()
        assert np.isnan(expected) or low <= fit.estimate <= high
        assert high - low > 0.1


def test_f_beta_and_likelihood_ratios_equal_scikit_learns():
    rows = rows_of([[25, 5], [2, 18]])
    for beta in (0, 0.5, 3):
        assert stats.FBeta(beta)(*rows) == pytest.approx(metrics.fbeta_score(*rows, beta=beta))
    assert_allclose(stats.LikelihoodRatios()(*rows), metrics.class_likelihood_ratios(*rows))


def test_a_rate_of_nothing_is_unknown():
    fit = jel(([0, 1, 1], [0, 0, 0]), "precision")
    assert (fit.estimate, fit.confidence_interval(), fit.test(0.7).pvalue) == (0, (0, 1), 1)


CONTAINERS = {
    "list": list,
    "object": lambda a: a.astype(object),
    "variable width": lambda a: a.astype("T"),
    "pandas": pd.Series,
    "categorical": lambda a: pd.Series(a, dtype="category"),
    "polars": pl.Series,
    "polars categorical": lambda a: pl.Series(a, dtype=pl.Categorical),
    "pyarrow": pa.array,
    "pyarrow dictionary": lambda a: pa.array(a).dictionary_encode(),
}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("container", CONTAINERS)
def test_text_labels(container, verb):
    rows = rows_of([[25, 5], [4, 18]])
    text = tuple(CONTAINERS[container](NAMES[own]) for own in rows)
    found = figures(VERBS[verb](text, stats.F1(positive="ill")))
    assert_allclose(found, figures(VERBS[verb](rows, "f1")), rtol=1e-9)


@pytest.mark.parametrize(
    "code",
    [
        lambda y: y > 0,
        lambda y: np.uint8(255 * y).view(bool),
        lambda y: 2 * y - 1,
        np.float32,
        np.uint8,
        lambda y: 2.0 * y - 1,
    ],
)
def test_the_default_positive_label(code):
    rows = rows_of([[25, 5], [4, 18]])
    assert stats.Precision()(*map(code, rows)) == 18 / 23
    assert stats.Proportion()(code(rows[0])) == 22 / 52


@pytest.mark.parametrize(
    "holed",
    [
        ["a", None, "b", "a"],
        ["a", np.nan, "b", "a"],
        pd.Series(["a", None, "b", "a"], dtype="string"),
        pd.Series(["a", None, "b", "a"], dtype="category"),
        pl.Series(["a", None, "b", "a"]),
        pa.array(["a", None, "b", "a"]),
        pa.array(["a", None, "b", "a"]).dictionary_encode(),
        pa.chunked_array([pa.array(["a", None, "b", "a"]).dictionary_encode()]),
        np.array(["a", None, "b", "a"], np.dtypes.StringDType(na_object=None)),
        np.array(["a", np.nan, "b", "a"], np.dtypes.StringDType(na_object=np.nan)),
        np.ma.array(["a", "a", "b", "a"], mask=[0, 1, 0, 0]),
    ],
)
def test_missing_labels(holed):
    fit = jel(holed, stats.Proportion("a"), nan_policy="omit")
    assert (fit.estimate, fit.n) == (2 / 3, 3)
    with pytest.raises(ValueError, match=r"missing value.*row 1"):
        jel(holed, stats.Proportion("a"))


def test_a_positive_label_that_never_occurs():
    fit = jel(["no"] * 50, stats.Proportion("yes"))
    assert_allclose(fit.confidence_interval(), wilson(0, 50), atol=1e-15)


def test_each_threshold_equals_its_own_call():
    truth, risk = counts.risks(np.random.default_rng(0), 200, True)
    thresholds = [0.5, 0.2, 0.9]
    fit = jel((NAMES[truth.astype(int)], risk), stats.Recall("ill", thresholds, None))
    assert fit.to_frame().iloc[1, :2].tolist() == [0.5, "well"]
    for place, threshold in enumerate(thresholds):
        own = jel((truth, risk >= threshold), stats.Recall(average=None))
        assert_allclose(figures(fit)[:, place, ::-1], figures(own))


def test_each_model_has_its_own_classes():
    truth, first = rows_of([[25, 5], [4, 18]])
    models = pd.DataFrame({"first": first, "second": np.r_[2, first[1:]]})
    fit = jel((truth, models), stats.F1(average="macro"))
    for place, name in enumerate(models):
        own = jel((truth, models[name]), stats.F1(average="macro"))
        assert_allclose(figures(fit)[:, place], figures(own), rtol=1e-8)
    assert fit.to_frame()["column"].tolist() == ["first", "second"]


def test_a_class_in_one_row_stays_a_class_when_it_is_deleted():
    truth, predicted = rows_of([[9, 2, 0], [3, 8, 0], [0, 0, 1]])
    left = [
        metrics.f1_score(*np.delete([truth, predicted], row, 1), labels=[0, 1, 2], average="macro")
        for row in range(23)
    ]
    assert_allclose(jackknife((truth, predicted), stats.F1(average="macro")).leave_one_out, left)


def test_one_likelihood_ratio_may_lack_a_jackknife():
    with pytest.warns(jelrs.JelWarning, match="without row 25.*denominator"):
        fit = jackknife(rows_of([[25, 1], [4, 18]]), "likelihood_ratios")
    assert fit.status.tolist() == ["undefined", "ok"]


def test_many_thresholds_need_no_table_of_pseudo_values():
    data = counts.risks(np.random.default_rng(0), 100_000, False)
    statistic = stats.F1(threshold=np.linspace(0.1, 0.9, 300))
    jel(([0, 1], [0, 1]), "f1").to_frame()
    tracemalloc.start()
    jel(data, statistic).to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 100_000 * 300 / 8


RISK = np.linspace(0.05, 0.95, 6)


@pytest.mark.parametrize(
    ("data", "statistic", "words"),
    [
        (([0, 1] * 3, RISK), stats.F1(), "threshold"),
        ((RISK, [0, 1] * 3), stats.F1(), r"order is `\(y_true, y_pred\)`"),
        ((["a", "b"], ["a", "a"]), stats.F1(), "positive=.*'a', 'b'"),
        (([1, 2], [1, 1]), stats.Recall(), "positive=.*1, 2"),
        ((["a", "b"], ["a", "a"]), stats.F1("A"), "'A', but the labels are 'a', 'b'"),
        (([0, 1, 2], [0, 1, 1]), stats.F1(), "two classes.*average"),
        (([0, 1, 2], [0, 1, 1]), stats.Specificity(), "two classes"),
        (([0, 1, 2] * 2, RISK), stats.Accuracy(threshold=0.5), "two classes"),
        (([0, 1] * 3, np.c_[1 - RISK, RISK]), stats.F1(threshold=0.5), r"\[:, 1\]"),
        (([0, 1] * 3, np.c_[1 - RISK, RISK]), stats.CalibrationCurve(), r"\[:, 1\]"),
        (([0, 1] * 3, 2 * RISK), stats.CalibrationCurve(), "probabilities"),
        (([0, 1] * 3, [0, 1]), stats.F1(), "same length"),
        ((np.arange(10_001),) * 2, stats.CohensKappa(), "limit"),
        (([], []), stats.F1(), "empty"),
        (([0, 1, 2], [0, 1]), stats.OddsRatio(), "positive="),
    ],
)
def test_refusals(data, statistic, words):
    with pytest.raises(ValueError, match=words):
        jel(data, statistic)


def test_text_and_numbers_do_not_mix():
    with pytest.raises(TypeError, match="one kind"):
        jel((["0", "1"], [0, 1]), "accuracy")


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(("bins", "strategy"), [(10, "uniform"), (40, "quantile")])
def test_the_calibration_curve_equals_scikit_learns(bins, strategy, verb):
    rng = np.random.default_rng(0)
    risk = np.round(rng.uniform(0.2, 0.6, 3000), 2)
    truth = rng.random(3000) < risk
    fit = VERBS[verb]((truth, risk), stats.CalibrationCurve(bins, strategy))
    expected = calibration_curve(truth, risk, n_bins=bins, strategy=strategy)
    assert_allclose([fit.estimate, fit.mean_predicted], expected)


def test_a_calibration_curve_with_weights_gaps_and_several_models():
    rng = np.random.default_rng(0)
    truth, risk = counts.risks(rng, 200, False)
    models, weights = np.column_stack([risk, risk / 2]), rng.exponential(size=200)
    truth[:5], models[5:9, 0] = np.nan, np.nan
    fit = jel((truth, models), stats.CalibrationCurve(2), weights=weights, nan_policy="omit")
    low = (risk <= 0.5) & (np.arange(200) >= 9)
    assert fit.mean_predicted[0, 0] == pytest.approx(np.average(risk[low], weights=weights[low]))
    assert fit.estimate[0, 0] == pytest.approx(np.average(truth[low], weights=weights[low]))
    assert np.isnan([fit.estimate[1, 1], fit.mean_predicted[1, 1]]).all()
    assert_array_equal(np.array(fit.confidence_interval())[:, 1, 1], [0, 1])
    assert_array_equal(fit.plot().lines[0].get_xdata(), fit.mean_predicted[0])
