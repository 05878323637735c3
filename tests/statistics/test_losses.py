"""The losses of predictions beside scikit-learn, with labels of every kind, and their refusals."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from jelrs import JelWarning, jackknife, jel, stats
from oracles.losses import LOSSES
from oracles.support import VERBS, literal_deletions

PEERS = {
    stats.BrierScore: metrics.brier_score_loss,
    stats.LogLoss: metrics.log_loss,
    stats.MAE: metrics.mean_absolute_error,
    stats.MSE: metrics.mean_squared_error,
    stats.RMSE: metrics.root_mean_squared_error,
    stats.R2: metrics.r2_score,
}
either_loss = pytest.mark.parametrize("loss", [stats.BrierScore, stats.LogLoss])

Y, P = LOSSES["brier_score"].data(0, 60)
CLASSES, CHANCES = LOSSES["brier_score_of_three"].data(0, 60)
TREES = np.array(["ash", "elm", "oak"])[CLASSES.astype(int)]


@pytest.mark.parametrize("weights", [None, np.arange(60) % 4])
@pytest.mark.parametrize("name", LOSSES)
def test_equals_scikit_learn(name, weights):
    statistic, data = LOSSES[name].statistic, LOSSES[name].data(1, 60)
    expected = PEERS[type(statistic)](*data, sample_weight=weights)
    assert statistic(data, weights=weights) == pytest.approx(expected, rel=1e-13)


@either_loss
def test_probabilities_of_zero_and_one(loss):
    y, p = [0, 1, 0, 1, 1, 0], [0, 1, 1, 0, 0.5, 0.25]
    assert jel((y, p), loss).estimate == pytest.approx(PEERS[loss](y, p), rel=1e-14)
    certain = np.eye(3)[[0, 1, 2, 1, 1, 0]]
    expected = PEERS[loss]([0, 1, 2] * 2, certain)
    assert jel(([0, 1, 2] * 2, certain), loss).estimate == pytest.approx(expected, rel=1e-14)


@either_loss
def test_labels_of_every_kind(loss):
    expected, text = jel((Y, P), loss).confidence_interval(), np.where(Y, "ill", "well")
    for labels in (Y > 0, Y.astype(np.int8), 2 * Y - 1, pd.Series(Y > 0, dtype="boolean")):
        assert jel((labels, P), loss).confidence_interval() == expected
    for labels in (text, text.tolist(), pd.Categorical(text), pl.Series(text)):
        assert jel((labels, P), loss(positive="ill")).confidence_interval() == expected
    assert loss(positive=0)(Y, 1 - P) == pytest.approx(loss()(Y, P))
    assert loss()(TREES, CHANCES) == loss()(CLASSES, CHANCES)
    assert loss()(TREES, CHANCES.T, axis=1) == loss()(CLASSES, CHANCES)
    assert loss()(np.zeros(60), P) == pytest.approx(loss()(np.ones(60), 1 - P))


@either_loss
def test_a_missing_label_is_omitted(loss):
    labels = [None, *TREES[1:]]
    assert loss()(labels, CHANCES, nan_policy="omit") == loss()(TREES[1:], CHANCES[1:])
    with pytest.raises(ValueError, match="`y_true` has a missing value"):
        loss()(labels, CHANCES)


@either_loss
def test_a_frame_of_predictions_is_a_batch_of_models(loss):
    models = pd.DataFrame({"sharp": P, "flat": 0.25 + P / 2, "percent": 100 * P})
    with pytest.warns(JelWarning, match="percent.*probabilities"):
        fit = jel((Y, models), loss)
    assert_array_equal(fit.estimate[:2], [loss()(Y, P), loss()(Y, models["flat"])])
    assert fit.status.tolist() == ["ok", "ok", "outside_range"]


@either_loss
@pytest.mark.parametrize(
    ("positive", "data", "words"),
    [
        (None, (np.where(Y, "ill", "well"), P), "pass `positive=`, one of 'ill', 'well'"),
        ("sick", (np.where(Y, "ill", "well"), P), "labels are 'ill', 'well'"),
        (None, (Y, np.c_[1 - P, P]), r"`y_pred\[:, 1\]`"),
        (None, (Y, np.c_[1 - P, P].astype(np.float32)), r"`y_pred\[:, 1\]`"),
        (None, (Y, CHANCES), "probabilities of 3 classes"),
        (None, (np.eye(3)[CLASSES.astype(int)], CHANCES), "one label in each row"),
        (None, (P, Y), "the labels first"),
        (None, (TREES, CHANCES[:, :2]), "a column of probabilities for each"),
        (None, (TREES, CHANCES / 2), "must sum to 1"),
        (None, (TREES, pd.DataFrame(CHANCES, columns=["oak", "ash", "elm"])), "in that order"),
        ("oak", (TREES, CHANCES), "`positive` is for two classes"),
        (None, (Y, P - 0.5), "from 0 to 1"),
        (None, (Y, P[1:]), "same length"),
    ],
)
def test_refusals(loss, positive, data, words):
    with pytest.raises(ValueError, match=words):
        jel(data, loss(positive))


def test_rounded_probabilities_are_taken():
    assert stats.LogLoss()(TREES, CHANCES.round(2)) == pytest.approx(
        stats.LogLoss()(TREES, CHANCES), rel=0.01
    )


def test_r2_of_a_constant_truth_is_refused():
    with pytest.raises(ValueError, match="`y_true` is constant"):
        stats.R2()(np.full(60, 0.1), P)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("loss", [stats.MAE, stats.MSE, stats.RMSE, stats.R2])
def test_perfect_predictions_have_an_estimate_but_no_interval(loss, verb):
    assert loss()(P, P) == (loss is stats.R2)
    with pytest.raises(ValueError, match="no variation"):
        verb((P, P), loss)


@pytest.mark.parametrize("name", ["mae", "mse", "rmse"])
def test_errors_of_one_size_have_no_variation(name):
    errors = np.where(np.arange(20_000) == 5, -0.3, 0.3)
    with pytest.raises(ValueError, match="no variation"):
        jel((errors, 0 * errors), name)


@pytest.mark.parametrize("name", ["mse", "rmse", "r2"])
@pytest.mark.parametrize("spoiled", [[0], [1], [0, 1]])
def test_a_dominating_outlier(name, spoiled):
    data = np.array(LOSSES[name].data(0))
    data[spoiled, 5] = 1e12
    left = literal_deletions(LOSSES[name].literal, data)
    assert_allclose(jackknife(tuple(data), name).leave_one_out, left, rtol=1e-9)


def test_intervals_stay_in_the_range():
    y, wrong = np.arange(8.0), np.arange(8) == 0
    assert jackknife((y, y + wrong), "r2").confidence_interval().high == 1
    assert jackknife((y, y + wrong), "rmse").confidence_interval().low == 0
    assert jackknife((y % 2, abs(1 - y % 2 - wrong)), "brier_score").confidence_interval().high == 1
    mistaken = np.eye(3)[(np.arange(8) + ~wrong) % 3]
    assert jackknife((y % 3, mistaken), "brier_score").confidence_interval().high == 2


@pytest.mark.parametrize("name", ["mae", "mse", "rmse", "r2"])
def test_a_common_offset_changes_nothing(name):
    # On this grid, adding 1e9 is exact.
    y, p = np.round(np.array(LOSSES[name].data(0, 60)) * 2**16) / 2**16
    moved = jel((y + 1e9, p + 1e9), name)
    assert_allclose(moved.confidence_interval(), jel((y, p), name).confidence_interval(), 1e-12)


def test_a_large_common_error_costs_no_digits():
    y = 1e9 + np.r_[P[1:], 50]
    squares = np.array([Fraction(value) ** 2 for value in y])
    expected = float(((squares - squares.mean()) ** 2).sum() / 59 / 60) ** 0.5
    assert jackknife((y, 0 * y), "mse").standard_error == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("unit", [1e-250, 1e250])
def test_errors_whose_squares_are_no_floats(unit):
    assert stats.RMSE()(unit * Y, unit * P) / unit == pytest.approx(stats.RMSE()(Y, P))
    assert stats.R2()(unit * Y, unit * P) == pytest.approx(stats.R2()(Y, P))
