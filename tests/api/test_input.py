"""Input: data as users hold it, missing values, and what is refused."""

import array
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from jelrs import JelWarning, bootstrap, jackknife, jel, stats
from jelrs._evaluators.base import Keywords
from jelrs._evaluators.builtin import BuiltinEvaluator

X = np.array([1, 2, 3, 5, 8, 13, 4, 6, 2, 9.0])
TABLE = np.c_[X, X[::-1] ** 2, X % 3]
HOLED = [*X[:3].tolist(), None, *X[3:].tolist()]


def unaligned(values):
    packed = np.zeros(len(values), [("flag", "u1"), ("value", "f8")])
    packed["value"] = values
    return packed["value"]


def read_only(values):
    return np.frombuffer(values.tobytes())


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        unaligned,
        read_only,
        np.ma.masked_array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda x: x.astype(int).tolist(),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1),
        lambda x: array.array("d", x),
        lambda x: [Decimal(value) for value in x],
        lambda x: pd.Series(x, dtype="Int64"),
        lambda x: pd.Series(x, dtype="float64[pyarrow]"),
        lambda x: pl.Series(x).cast(pl.Int16),
        lambda x: pa.chunked_array([x[:4], x[4:]]),
    ],
)
def test_one_column_in_any_container(convert):
    assert jel(convert(X)).confidence_interval() == jel(X).confidence_interval()
    assert jackknife(
        convert(X), lambda x: np.mean(np.asarray(x, float) ** 2)
    ).standard_error == pytest.approx(jackknife(X**2, "mean").standard_error)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        pl.DataFrame,
        lambda t: np.repeat(t, 2, axis=1)[:, ::2],
        lambda t: pd.DataFrame(t).astype({0: "Int64", 2: "float32"}),
        lambda t: pa.table({"a": t[:, 0], "b": t[:, 1].astype(int), "c": t[:, 2]}),
    ],
)
def test_a_batch_in_any_container(convert):
    assert_array_equal(jel(convert(TABLE)).confidence_interval(), jel(TABLE).confidence_interval())


def test_booleans_are_proportions():
    assert jel(X > 4).confidence_interval() == jel(1.0 * (X > 4)).confidence_interval()


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(12,), (12, 9), (12, 3, 9)])
def test_float_input_is_not_copied(shape, order, axis):
    x = np.ones(shape, order=order)
    assert np.shares_memory(
        BuiltinEvaluator.from_data(stats.Mean(), x, Keywords(axis=axis)).arrays["x"], x
    )


def test_a_float_frame_is_not_copied():
    frame = pd.DataFrame(TABLE)
    assert np.shares_memory(
        BuiltinEvaluator.from_data(stats.Mean(), frame, Keywords()).arrays["x"], frame[0].to_numpy()
    )


@pytest.mark.parametrize(
    "holed",
    [
        HOLED,
        np.array(HOLED, float),
        np.ma.masked_equal(np.insert(X, 3, 99).astype(int), 99),
        pd.Series(HOLED, dtype="Int64"),
        pd.Series([pd.NA if value is None else value for value in HOLED], dtype=object),
        pl.Series(HOLED),
        pl.Series(np.array(HOLED, float)),
        pa.array(HOLED),
    ],
)
@pytest.mark.parametrize("statistic", ["mean", lambda x: np.mean(np.asarray(x, float))])
def test_missing_values(holed, statistic):
    with pytest.raises(ValueError, match=r"row 3.*nan_policy"):
        jel(holed, statistic)
    fit = jel(holed, statistic, nan_policy="omit")
    assert (fit.n, *fit.confidence_interval()) == pytest.approx((10, *jel(X).confidence_interval()))
    assert np.isnan(fit.pseudo_values).tolist() == [value is None for value in HOLED]


def test_a_batch_omits_column_by_column():
    table = np.tile(TABLE, (2, 1))
    table[4, 1] = np.nan
    with pytest.raises(ValueError, match="row 4 of column 1"):
        jel(table)
    fit = jel(table, nan_policy="omit", calibration="f")
    assert fit.n.tolist() == [20, 19, 20]
    assert (
        fit.confidence_interval().low[1]
        == jel(np.delete(table[:, 1], 4), calibration="f").confidence_interval().low
    )
    with pytest.raises(ValueError, match="different rows"):
        fit.joint_test(1)
    table[4] = np.nan
    joint = jel(table, nan_policy="omit").joint_test([5, 30, 1])
    assert joint.pvalue == jel(np.delete(table, 4, 0)).joint_test([5, 30, 1]).pvalue
    assert np.isnan(joint.weights).tolist() == [row == 4 for row in range(20)]


def test_infinity_and_empty_columns_spoil_only_themselves():
    table = TABLE.copy()
    table[2, 0], table[:, 1] = np.inf, np.nan
    with pytest.warns(JelWarning, match="infinite"):
        assert jel(table, nan_policy="omit").status.tolist() == ["infinite", "too_few_rows", "ok"]
    with pytest.raises(ValueError, match="`x` holds an infinite"):
        jel(table[:, 0])


@pytest.mark.parametrize(
    ("data", "found"),
    [
        (["1", "2"] * 4, "text"),
        (pd.Series(["1", "2"] * 4), "text"),
        (pd.DataFrame({"a": X, "b": "text"}), "text"),
        (np.arange(8).astype("M8[D]"), "dates"),
        (pd.Series(pd.date_range("2020", periods=8, tz="UTC")), "dates"),
        (pl.DataFrame({"a": X, "day": [datetime.date(2020, 1, 1)] * 10}), "dates in column 'day'"),
        (X + 1j, "complex"),
        ({1.0, 2.0}, "set"),
        (iter(X), "iterator"),
        (pl.LazyFrame({"x": X}), "LazyFrame"),
    ],
)
def test_what_is_not_numbers(data, found):
    with pytest.raises(TypeError, match=f"`x` must be .* real numbers.*{found}"):
        jel(data)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: jel([]), "empty"),
        (lambda: jel(3.0), "single value"),
        (lambda: jel([[1, 2], [3]]), "ragged"),
        (lambda: jel([X, X], "pearson"), r"list of arrays.*\(x, y\)"),
        (lambda: jel([X, X]), "list of arrays"),
        (lambda: jel(TABLE, "pearson"), r"tuple `\(x, y\)`"),
        (lambda: jel((X, X)), "one array"),
        (lambda: jel({"a": X, "b": X}, "auc"), "cases"),
        (lambda: jel((TABLE, TABLE[:, :2]), "pearson"), "same columns"),
        (
            lambda: jel((pd.Series(X), pd.Series(X)[::-1]), "pearson"),
            "indexes of `x` and `y` differ",
        ),
        (lambda: jel(pd.Series(X), weights=pd.Series(X)[::-1]), "indexes"),
        (lambda: jel((X, X), "pearson", paired=False), "same rows"),
        (lambda: jel((X, X), "mean_difference", paired=True), "independent samples"),
        (lambda: jel(X, "varience"), "Did you mean 'variance'"),
        (lambda: jel(X, axis=1), "axis"),
        (lambda: jel(X, nan_policy="pass"), "callables"),
        (lambda: jel(X, nan_policy="drop"), "omit"),
        (lambda: jel(X, calibration="t"), "bartlett"),
        (lambda: jel(X, workers=0), "workers"),
        (lambda: jel(X).confidence_interval(95), "such as 0.95"),
        (lambda: jel(X).test(np.nan), "NaN"),
        (lambda: jel(X).test(1, "both"), "alternative"),
        (lambda: jel(TABLE).test([1, 2]), "broadcast"),
        (lambda: bootstrap(X, "mean", n_resamples=10**12), "GB"),
        (lambda: bootstrap(X, np.ptp, n_resamples=10**12), "GB"),
        (lambda: jel(X, calibration="bootstrap", n_resamples=10**12), "GB"),
        (lambda: jackknife(np.arange(3e6).reshape(3, -1), "mean").covariance, "GB"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
