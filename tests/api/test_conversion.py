"""One rule for missing values and labels, in data, weights, groups and strata."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy.utils.masked import Masked
from numpy.dtypes import StringDType
from numpy.testing import assert_allclose, assert_array_equal

from jelrs import jackknife, jel, stats

RNG = np.random.default_rng(0)
X, W = RNG.exponential(size=(2, 40))
RATING = RNG.integers(1, 6, 40)
HOLE = np.arange(40) == 7
CODES = np.arange(40) // 5
TEXT = [f"s{code}" for code in CODES]


def holed(values, missing=None):
    return [missing if is_hole else value for value, is_hole in zip(values, HOLE, strict=True)]


RATINGS = holed(RATING.tolist())
HOLED_NUMBERS = [
    pd.Series(pd.Categorical(RATINGS)),
    pd.Categorical(RATINGS),
    pd.array(RATINGS, "Int8"),
    pd.Series(RATINGS, dtype=pd.SparseDtype(float)),
    pd.Series(pd.arrays.ArrowExtensionArray(pa.array(RATINGS).dictionary_encode())),
    pa.array(RATINGS).dictionary_encode(),
    pa.chunked_array([pa.array(RATINGS).dictionary_encode()]),
    pa.array(holed(map(Decimal, RATING.tolist()))),
    list(pa.array(RATINGS)),
    pl.Series(RATINGS, dtype=pl.Int128),
    Masked(RATING, HOLE),
    Masked(RATING.astype(float), HOLE),
]


@pytest.mark.parametrize("values", HOLED_NUMBERS)
def test_a_missing_number_in_any_column(values):
    assert jel(values, nan_policy="omit").confidence_interval() == pytest.approx(
        jel(RATING[~HOLE]).confidence_interval()
    )
    for call in (lambda: jel(values), lambda: jel(values, np.ptp), lambda: jel(X, weights=values)):
        with pytest.raises(ValueError, match=r"missing.*row 7"):
            call()


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_each_column_is_converted_alone(convert):
    flags = pd.array(holed(RATING > 2), "boolean")
    frame = pd.DataFrame({"rating": pd.Categorical(RATINGS), "age": RATING + 30, "flag": flags})
    expected = [RATING[~HOLE].mean(), RATING.mean() + 30, np.mean(RATING[~HOLE] > 2)]
    assert_allclose(jel(convert(frame), nan_policy="omit").estimate, expected)


@pytest.mark.parametrize(
    "labels",
    [
        holed(TEXT),
        holed(TEXT, np.nan),
        tuple(holed(TEXT, pd.NA)),
        np.array(holed(TEXT), StringDType(na_object=None)),
        np.array(holed(TEXT, np.nan), StringDType(na_object=np.nan)),
        np.ma.masked_array(TEXT, HOLE),
        Masked(CODES, HOLE),
        np.array(holed(CODES.tolist()), "M8[D]"),
        pd.Series(holed(TEXT)),
        pd.Series(holed(CODES), dtype="category"),
        pd.Series(holed(CODES), dtype="Int64"),
        pd.to_datetime(holed(CODES), unit="D", utc=True),
        pd.Categorical(holed(TEXT)),
        pd.MultiIndex.from_arrays([TEXT, holed(CODES)]),
        list(zip(TEXT, holed(CODES), strict=True)),
        pd.Series(zip(TEXT, holed(CODES, np.nan), strict=True)),
        pl.Series(holed(TEXT), dtype=pl.Categorical),
        pa.array(holed(TEXT)).dictionary_encode(),
        pa.array(holed(TEXT)).dictionary_encode(null_encoding="encode"),
        pa.chunked_array([pa.array(holed(TEXT)).dictionary_encode()]),
        pa.array(holed(TEXT), pa.string_view()),
        list(pa.array(holed(TEXT))),
        pa.table({"g": pa.array(holed(TEXT)).dictionary_encode()}),
    ],
)
@pytest.mark.parametrize("keyword", ["groups", "strata"])
def test_a_missing_label_in_any_container(labels, keyword):
    with pytest.raises(ValueError, match=f"`{keyword}` has a missing label at row 7"):
        jel(X, **{keyword: labels})


@pytest.mark.parametrize(
    "labels",
    [
        np.array(TEXT, StringDType(na_object=None)),
        pd.DataFrame({"g": TEXT}),
        pd.Index(TEXT),
        pd.MultiIndex.from_arrays([CODES // 2, CODES % 2]),
        pd.Series(pd.period_range("2020", periods=8, freq="M")[CODES]),
        pd.Series(CODES + 2**60, dtype="Int64"),
        pd.Series(CODES + 2**60, dtype="category"),
        pl.Series(CODES + 2**60, dtype=pl.Int128),
        pa.array(CODES + 2**60).dictionary_encode(),
        CODES[:, None],
        range(40),
    ],
)
def test_labels_in_any_container(labels):
    expected = jel(X, groups=np.arange(40) if isinstance(labels, range) else CODES)
    assert_array_equal(jel(X, groups=labels).pseudo_values, expected.pseudo_values)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(holed(np.where(RATING > 2, "b", "a").tolist()), StringDType(na_object=None)),
        pa.array(holed(np.where(RATING > 2, "b", "a").tolist())).dictionary_encode(),
        Masked(RATING > 2, HOLE),
    ],
)
def test_a_missing_class(labels):
    expected = jel(((RATING > 2)[~HOLE], X[~HOLE]), "roc_auc").estimate
    assert jel((labels, X), "roc_auc", nan_policy="omit").estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    "table",
    [
        pa.record_batch({"a": X, "b": RATING + 2**60}),
        pa.table([X, RATING + 2**60], ["a", "a"]),
        pd.DataFrame({"a": X, "b": pd.Categorical(RATING + 2**60)}).set_axis(["a", "a"], axis=1),
        pl.DataFrame({"^a.*$": X, "*": pl.Series(RATING + 2**60, dtype=pl.Int128)}),
    ],
)
def test_batches_large_integers_and_odd_names(table):
    assert_allclose(stats.Mean()(table), [X.mean(), 2.0**60])


def test_weights_may_be_a_table_of_one_column():
    for weights in (pd.DataFrame({"w": W}), pl.DataFrame({"w": W}), W[:, None]):
        assert jel(X, weights=weights).estimate == pytest.approx(np.average(X, weights=W))
    with pytest.raises(ValueError, match="one entry for each"):
        jel(X, weights=np.c_[W, W])


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table, lambda frame: frame.race])
@pytest.mark.parametrize(
    "call",
    [
        lambda X: jel((W, X), "ols"),
        lambda X: jackknife((W, X), stats.PLS(1)),
        lambda X: jel((W, RATING > 1, X), "aft"),
        lambda X: jel((W, RATING > 2, X), stats.SensitivitySpecificity(1)),
    ],
)
@pytest.mark.parametrize("levels", [RATING, TEXT])
def test_a_category_is_not_a_slope(convert, call, levels):
    with pytest.raises(TypeError, match="'race' of `X` is categorical"):
        call(convert(pd.DataFrame({"age": X, "race": pd.Categorical(levels)})))


def test_a_category_of_zero_and_one_is_an_indicator():
    frame = pd.DataFrame({"age": X, "smokes": pd.Categorical(RATING % 2)})
    assert_allclose(stats.OLS()(W, frame), stats.OLS()(W, np.c_[X, RATING % 2]))
