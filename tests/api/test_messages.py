"""A refusal names a column by its label, and what it recommends is not refused in turn."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from jelrs import (
    ARResiduals,
    Blocks,
    bootstrap,
    difference,
    high_dimensional_mean_test,
    jackknife,
    jel,
    stats,
)

RNG = np.random.default_rng(0)
X, Y = RNG.exponential(size=(2, 60))
HOLED = np.where(np.arange(60) == 7, np.nan, X)
G, IS_RARE, TIED = np.arange(60) // 5, np.arange(60) < 3, np.arange(60.0) % 3

boot = functools.partial(bootstrap, n_resamples=399, rng=0)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("values", "call"),
    [
        (["7.8"] * 60, jel),
        (np.arange(60).astype("M8[ms]"), jel),
        (HOLED, jel),
        (HOLED, lambda frame: jel((Y, frame), "ols")),
        (HOLED, lambda frame: jel(frame, len)),
        (HOLED, lambda frame: high_dimensional_mean_test(frame, frame)),
        (np.where(IS_RARE, np.inf, Y), lambda frame: jel((Y, frame), "ols")),
        (2 * X, lambda frame: jel((Y, frame), "ols")),
        (0 * X, lambda frame: jel((Y, ~IS_RARE, frame), "aft")),
        (0 * X, lambda frame: jel(frame, stats.PCA(1, scale=True))),
    ],
)
def test_a_column_is_named_by_its_label(make, values, call):
    with pytest.raises((TypeError, ValueError), match="column 'income'"):
        call(make({"age": X, "income": values}))


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("varience", "variance"),
        ("correlation", "pearson"),
        ("roc_auc_score", "roc_auc"),
        ("F1_score", "f1"),
        ("mean_squared_error", "mse"),
        ("shortfall", "expected_shortfall"),
    ],
)
def test_an_unknown_name_gets_the_nearest_ones(name, nearest):
    with pytest.raises(ValueError, match=f"Did you mean '{nearest}'"):
        jel(X, name)


def rare_mean(is_rare, x):
    return float(x[is_rare].sum()) / int(is_rare.sum())


def interval(verb, *args, **keywords):
    return lambda **more: verb(*args, **keywords | more).confidence_interval()


FRAMES = pd.Series(X), pd.Series(Y)[::-1]
# A call, a part of its message, and the keywords or the call that the message recommends.
ADVICE = [
    (interval(jel, HOLED), 'nan_policy="omit"', {"nan_policy": "omit"}),
    (interval(jel, HOLED, np.nanmean), 'nan_policy="omit"', {"nan_policy": "omit"}),
    (interval(jel, HOLED, nan_policy="pass"), '"omit"', {"nan_policy": "omit"}),
    (interval(boot, (IS_RARE, X), "roc_auc"), "`strata=`", {"strata": IS_RARE}),
    (interval(boot, (IS_RARE, X), "average_precision"), "`strata=`", {"strata": IS_RARE}),
    (interval(boot, (IS_RARE, X), rare_mean, paired=True), "`strata=`", {"strata": IS_RARE}),
    (interval(jel, (X, Y), lambda a, b: a @ b / len(a)), "paired=True", {"paired": True}),
    (interval(jel, (X, Y), "mean_difference", groups=(G, G)), "paired=True", {"paired": True}),
    (interval(jel, (X, Y), "auc", groups=(G, G + 99), paired=True), "=False", {"paired": False}),
    (interval(jel, (X, Y), "auc", paired=True), "np.arange", {"groups": (np.arange(60),) * 2}),
    (interval(jel, X[:5]), "`jackknife`", interval(jackknife, X[:5], "mean")),
    (interval(jel, X, np.ptp), "`bootstrap`", interval(boot, X, np.ptp)),
    (interval(jel, X, np.sum), "x @ weights", interval(jel, X, lambda x, weights: x @ weights)),
    (interval(jel, X, np.sum), "check=False", {"check": False}),
    (interval(jackknife, X, np.max), "check=False", {"check": False}),
    (interval(boot, X, lambda x: x[1:] @ x[:-1]), "`blocks`", {"blocks": Blocks(4)}),
    (interval(jackknife, TIED, "median"), "`jel`", interval(jel, TIED, stats.Quantile(0.5))),
    (interval(jel, (IS_RARE, X), "auc"), '"roc_auc"', interval(jel, (IS_RARE, X), "roc_auc")),
    (interval(jel, FRAMES, "pearson"), "to_numpy", interval(jel, (X, Y[::-1]), "pearson")),
    (interval(jel, X, strata=G, calibration="bootstrap"), '"f"', {"calibration": "f"}),
    (
        interval(jel, X, blocks=Blocks(4, kind="stationary")),
        '"circular"',
        {"blocks": Blocks(4, kind="circular")},
    ),
    (
        interval(jel, (IS_RARE, X), "f1"),
        "threshold=0.5",
        interval(jel, (IS_RARE, X), stats.F1(threshold=0.5)),
    ),
    (
        lambda paired=False: difference(
            *(jel(X, weights=w, groups=G) for w in (X > 1, X <= 1)), paired=paired
        ).confidence_interval(),
        "paired=True",
        {"paired": True},
    ),
]


@pytest.mark.parametrize(("call", "advice", "remedy"), ADVICE)
def test_the_advice_works(call, advice, remedy):
    with pytest.raises(ValueError, match=advice):
        call()
    low, high = remedy() if callable(remedy) else call(**remedy)
    assert low <= high


@pytest.mark.parametrize(
    ("call", "refused"),
    [
        (interval(jel, HOLED, blocks=Blocks(4)), "omit"),
        (interval(jel, HOLED, np.nanmean, blocks=Blocks(4)), "omit"),
        (interval(jel, HOLED, stats.Autocorrelation(1)), "omit"),
        (interval(jel, HOLED, stats.Autocorrelation(1), nan_policy="pass"), "omit"),
        (interval(boot, HOLED, "mean", scheme=ARResiduals(1)), "omit"),
        (lambda: stats.Autocorrelation(1)(HOLED), "omit"),
        (interval(boot, (IS_RARE, X), "roc_auc", blocks=Blocks(4)), "strata"),
        (lambda: jel(np.c_[X, Y, X * Y], groups=G).joint_test(1), "screen"),
    ],
)
def test_advice_that_would_be_refused_is_not_given(call, refused):
    with pytest.raises(ValueError, match=f"^(?!.*{refused})"):
        call()
