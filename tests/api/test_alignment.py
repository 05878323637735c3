"""Whatever has labels is matched by them, or refused."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jelrs import difference, high_dimensional_mean_test, jackknife, jel, stats

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 3, 48))
X, Y, WX, WY = RNG.exponential(size=(4, 48))
G = np.arange(48) // 4


def gap(x, y, axis):
    return x.mean(axis) - y.mean(axis)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: jel((a, b), "mean_difference"),
        lambda a, b: jel((a, b), "mae"),
        lambda a, b: jel((a, b), gap, paired=False),
        lambda a, b: jel((a, b), stats.UStatistic(lambda u, v: (u - v).sum(-1), (1, 1))),
        lambda a, b: difference(jel(a), jel(b), paired=False),
        high_dimensional_mean_test,
    ],
)
def test_the_columns_of_two_sides(make, call):
    def table(values, names):
        return make(dict(zip(names, values, strict=True)))

    for names, cause in (("bcd", "in part"), ("abd", "in part"), ("cba", "two orders")):
        with pytest.raises(ValueError, match=cause):
            call(table(A, "abc"), table(B, names))
    call(table(A, "abc"), table(B, "xyz"))


def test_labelled_values_and_parameters():
    frame = pd.DataFrame(A.T, columns=list("abc"))
    shifted = pd.Series([1.0, 2, 3], list("bcd"))
    noisy = stats.VaryingCoefficientErrorVariance(shifted / 100)
    for call in (
        lambda: jel(frame).test(shifted),
        lambda: jel(frame).test(pl.DataFrame({"c": [0], "b": [0], "a": [0]})),
        lambda: high_dimensional_mean_test(frame, frame + 1, shifted),
        lambda: jel((X, frame, WX, WY), noisy),
        lambda: difference(*(jel((X, frame[[*n]]), "ols") for n in ("ab", "bc")), paired=True),
        lambda: difference(jel(frame), jel(frame, lambda d: d.mean()[::-1]), paired=False),
    ):
        with pytest.raises(ValueError, match="matched by position"):
            call()
    # Default labels and a grid's points name nothing.
    assert jel(X, stats.Autocorrelation([1, 2])).test(pd.Series([0, 0])).pvalue.shape == (2,)
    upper, lower = (jel(X, stats.SmoothQuantile(p)) for p in ([0.5, 0.75], [0.25, 0.5]))
    assert (difference(upper, lower, paired=True).estimate > 0).all()


def weighted_gap(x, y, weights):
    return np.average(x, weights=weights[0]) - np.average(y, weights=weights[1])


@pytest.mark.parametrize("statistic", ["mean_difference", weighted_gap])
@pytest.mark.parametrize(
    ("keyword", "of_x", "of_y"), [("weights", WX, WY), ("groups", G, G // 2), ("strata", G, G // 2)]
)
def test_keywords_beside_a_dict_in_another_order(statistic, keyword, of_x, of_y):
    expected = jackknife((X, Y), statistic, paired=False, **{keyword: (of_x, of_y)})
    for data in ({"y": Y, "x": X}, {"x": X, "y": Y}, (X, Y)):
        fit = jackknife(data, statistic, paired=False, **{keyword: {"y": of_y, "x": of_x}})
        assert_allclose(fit.confidence_interval(), expected.confidence_interval())
    with pytest.raises(ValueError, match=f"`{keyword}` as a dict"):
        jackknife({"y": Y, "x": X}, statistic, paired=False, **{keyword: (of_y, of_x)})
    with pytest.raises(ValueError, match="needs the keys"):
        jackknife((X, Y), statistic, paired=False, **{keyword: {"x": of_x, "z": of_y}})


@pytest.mark.parametrize("other", ["groups", "strata"])
def test_the_keywords_indexes_must_agree_with_each_other(other):
    with pytest.raises(ValueError, match=f"indexes of `weights` and `{other}` differ"):
        jel(X, weights=pd.Series(WX), **{other: pd.Series(G)[::-1]})


@pytest.mark.parametrize("values", [X, X > 1])
def test_a_paired_difference_goes_by_labels(values):
    def paired(keywords, others):
        fits = jel(values, **keywords), jel(values[::-1], **others)
        return difference(*fits, paired=True).confidence_interval()

    within = G % 3
    for keywords, others, cause in (
        ({"groups": G}, {"groups": G[::-1]}, "`groups`, but the label 0 meets 11"),
        (
            {"groups": within, "strata": G // 3},
            {"groups": within, "strata": 3 - G // 3},
            "`strata`",
        ),
    ):
        with pytest.raises(ValueError, match=cause):
            paired(keywords, others)
    assert_array_equal(
        paired({"groups": G}, {"groups": G.astype(float).tolist()}),
        paired({"groups": G}, {"groups": G}),
    )


def test_paired_clusters_must_share_a_label():
    with pytest.raises(ValueError, match="share none"):
        jel((X, Y), "mean_difference", groups=(G, G.astype(str)), paired=True)
    days = G.astype("M8[D]")
    expected = jel((X, Y), "mean_difference", groups=(G, G), paired=True)
    for groups in ((G, G / 1), (days.astype("M8[ns]"), list(pd.to_datetime(days)))):
        fit = jel((X, Y), "mean_difference", groups=groups, paired=True)
        assert fit.confidence_interval() == expected.confidence_interval()
