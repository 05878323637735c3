"""The user's own function as a statistic."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

from jelrs import JelWarning, bootstrap, jackknife, jel
from oracles.diagnostics import auc
from oracles.support import assert_same_spread

RNG = np.random.default_rng(0)
X, Y = RNG.exponential(size=(2, 40))
FRAME = {
    "x": X,
    "site": [f"s{row % 8}" for row in range(40)],
    "day": np.arange(40).astype("M8[ms]"),
}


def replicates(data, statistic, **options):
    return bootstrap(data, statistic, n_resamples=50, rng=0, **options).bootstrap_distribution


@pytest.mark.parametrize("groups", [None, 9])
@pytest.mark.parametrize(
    ("data", "function", "options", "builtin"),
    [
        (X, lambda x: x.std(ddof=1), {}, "std"),
        (X, laws.skew, {}, "skewness"),
        (X, lambda x: x.mean(-1), {"vectorized": True}, "mean"),
        (np.c_[X, Y], lambda rows: rows.mean(0), {}, "mean"),
        ((X, Y), lambda a, b: np.corrcoef(a, b)[0, 1], {"paired": True}, "pearson"),
        (
            (X, Y),
            lambda a, b, axis: laws.pearsonr(a, b, axis=axis).statistic,
            {"paired": True},
            "pearson",
        ),
        ((X, Y[:25]), lambda a, b: auc(a, b), {"paired": False}, "auc"),
        ({"y": Y[:25], "x": X}, lambda x, y: auc(x, y), {"paired": False}, None),
        (
            (X, Y[:25]),
            lambda a, b, axis: a.mean(axis) - b.mean(axis),
            {"paired": False},
            "mean_difference",
        ),
    ],
)
def test_equals_the_built_in(data, function, options, builtin, groups):
    fit = jel(data, function, groups=groups, **options)
    if builtin is None:
        assert_allclose(fit.standard_error, jel((X, Y[:25]), "auc", groups=groups).standard_error)
        return
    assert_same_spread(fit.pseudo_values, jel(data, builtin, groups=groups).pseudo_values)
    assert_allclose(
        replicates(data, function, groups=groups, **options),
        replicates(data, builtin, groups=groups),
    )


@pytest.mark.parametrize("stack", [np.array, lambda parts: np.stack(parts, axis=-1)])
def test_a_vectorized_function_may_put_its_resamples_first_or_last(stack):
    def moments(x, axis):
        return stack([x.mean(axis), x.var(axis)])

    for count in (2, 50):
        fit = bootstrap(X, moments, n_resamples=count, rng=0)
        assert_allclose(fit.bootstrap_distribution[:, 1], replicates(X, np.var)[:count])


def test_a_vectorized_function_gets_bounded_chunks_with_rows_last():
    shapes = []

    def ratio(rows):
        shapes.append(rows.shape)
        return rows[0].sum(-1) / rows[1].sum(-1)

    bootstrap(np.c_[X, Y], ratio, vectorized=True, n_resamples=5000, rng=0)
    assert {(shape[0], shape[-1]) for shape in shapes} == {(2, 40)}
    assert 1000 < max(map(np.prod, shapes)) <= 2**16
    with pytest.raises(ValueError, match="vectorized=False"):
        jackknife(X, lambda x, axis: x.mean(), check=False)


@pytest.mark.parametrize(
    "design",
    [
        {"weights": Y},
        {"strata": np.arange(40) % 3},
        {"weights": Y, "groups": 5, "strata": np.arange(40) % 2},
    ],
)
def test_weights_reach_the_function(design):
    assert_same_spread(jel(X, np.average, **design).pseudo_values, jel(X, **design).pseudo_values)
    assert_allclose(replicates(X, np.average, **design), replicates(X, "mean", **design))
    with pytest.raises(ValueError, match="`weights` parameter"):
        jel(X, lambda x: x.mean(), **design)


@pytest.mark.parametrize(
    "data",
    [
        X.tolist(),
        X,
        pd.Series(X),
        pl.Series(X),
        pd.DataFrame(FRAME),
        pl.DataFrame(FRAME),
        pa.table(FRAME),
    ],
)
@pytest.mark.parametrize("verb", [jackknife, replicates])
def test_the_function_gets_the_container_that_was_passed(data, verb):
    def mean(rows):
        assert type(rows) is type(data)
        is_table = len(getattr(rows, "shape", ())) == 2
        assert not is_table or rows.shape[1] == 3
        return np.mean(np.asarray(rows["x"] if is_table else rows))

    found, expected = verb(data, mean), verb(X, "mean")
    assert_allclose(
        getattr(found, "leave_one_out", found), getattr(expected, "leave_one_out", expected)
    )


@pytest.mark.parametrize("library", [pd, pl])
def test_each_drawn_copy_of_a_cluster_has_its_own_label(library):
    frame = library.DataFrame(FRAME)

    def mean(rows):
        assert len(set(rows["site"])) == 8
        assert library is pl or rows.index.tolist() == list(range(40))
        return rows["x"].mean()

    assert_allclose(replicates(frame, mean, groups=frame["site"]), replicates(X, "mean", groups=8))


def test_a_series_result_is_matched_by_label():
    sites = pd.Series(list("aaaaaaabbbbbbbcccccccc"))
    fit = jackknife(sites, lambda rows: rows.value_counts(normalize=True))
    assert_allclose(fit.pseudo_values, np.c_[sites == "c", sites == "a", sites == "b"], atol=1e-12)


@pytest.mark.parametrize("data", [X.copy(), X.tolist(), pd.Series(X)])
def test_a_function_may_change_its_argument_and_reuse_its_buffer(data):
    buffer = np.zeros(2)

    def spoil(rows):
        buffer[:] = np.mean(rows), np.var(rows)
        rows[:] = [0.0] * len(rows)
        return buffer

    assert_allclose(jel(data, spoil).pseudo_values[:, 0], X)
    assert_allclose(replicates(data, spoil)[:, 1], replicates(X, np.var))
    assert_array_equal(data, X)


def test_short_floats_are_widened():
    x = (1000 + RNG.normal(size=3000)).astype(np.float32)
    for data in (x, pd.Series(x), pd.DataFrame({"x": x[:300]})):
        fit = jackknife(data, lambda rows: rows.mean())
        assert_allclose(fit.standard_error, jackknife(data, "mean").standard_error, rtol=1e-8)


def test_pass_leaves_missing_values_to_the_function():
    holed = np.append(X, np.nan)
    assert jackknife(holed, np.nanmean, nan_policy="pass").estimate == pytest.approx(X.mean())


def test_memory_is_linear():
    x = RNG.normal(size=4000)
    tracemalloc.start()
    for function in (lambda x: x.mean(), lambda x, axis: x.mean(axis)):
        assert jackknife(x, function).standard_error == pytest.approx(laws.sem(x))
    assert tracemalloc.get_traced_memory()[1] < 8 * 4000**2 / 20
    tracemalloc.stop()


ROUGH = {
    "median": lambda x: np.quantile(x, 0.5),
    "decile": lambda x: np.quantile(x, 0.1),
    "iqr": lambda x: np.subtract(*np.quantile(x, [0.75, 0.25])),
    "mad": lambda x: np.median(np.abs(x - np.median(x))),
    "maximum": np.max,
    "range": np.ptp,
}


@pytest.mark.parametrize("n", [40, 151])
@pytest.mark.parametrize("name", ROUGH)
def test_quantiles_and_extremes_are_refused(name, n):
    messages = []
    for x in np.random.default_rng(n).normal(size=(30, n)):
        try:
            jackknife(x, ROUGH[name])
        except ValueError as refusal:
            messages.append(str(refusal))
    assert len(messages) == 30
    assert all("stats.Quantile" in message and "bootstrap" in message for message in messages)


def test_check_false_skips_the_checks():
    assert jackknife(X, np.max, check=False).estimate == X.max()
    assert jel(X, np.sum, check=False).estimate == X.sum()


@pytest.mark.parametrize("n", [12, 40, 151, 1000])
@pytest.mark.parametrize("hits", [2, 3, 6, 7, 9])
def test_proportions_pass_however_rare(n, hits):
    x = np.arange(n) + 0.5
    for function in (
        lambda x: np.mean(x < 1),
        lambda x: np.mean(x < hits),
        lambda x: np.log(np.mean(x < hits) / np.mean(x > hits)),
        lambda x: np.mean(x < hits) ** -2,
        lambda x: np.sum(x < 1) / np.sum(x < hits),
    ):
        assert jel(x, function).status == "ok"


def test_totals_are_refused_by_jel_alone():
    with pytest.raises(ValueError, match=r"total.*`weights` parameter"):
        jel(X, np.sum)
    with pytest.raises(ValueError, match="total"):
        jel(X, lambda x, weights: x.sum(), weights=Y)
    assert jackknife(X, np.sum).estimate == X.sum()
    for x in np.random.default_rng(1).normal(size=(50, 20)):
        assert jel(x - x.mean(), lambda x: x.mean()).status == "ok"


def test_one_constant_output_among_several():
    with pytest.warns(JelWarning, match="no variation"):
        fit = jel(X, lambda x: [x.mean(), 7.0])
    assert fit.status.tolist() == ["ok", "no_variation"]
    assert_allclose(fit.confidence_interval().low, [jel(X).confidence_interval().low, np.nan])


def test_an_exception_reaches_the_caller_with_the_row():
    def fussy(x):
        return x.mean() if X[7] in x else {}["key"]

    with pytest.raises(KeyError) as caught:
        jackknife(X, fussy)
    assert "without row 7" in caught.value.__notes__[0]
    with pytest.raises(KeyError):
        replicates(X, fussy)


@pytest.mark.parametrize(
    ("data", "function", "error", "cause"),
    [
        ((X, Y), lambda a, b: 0, ValueError, "paired=True"),
        (X, lambda x: x, ValueError, "one shape"),
        (X, lambda x: None, TypeError, "returned None"),
        (X, lambda x: "text", TypeError, "text"),
        (X, lambda x: np.nan, ValueError, "not finite"),
        (X, lambda x: x.mean() if X[7] in x else np.inf, ValueError, "without row 7.*not finite"),
        (np.full(20, 0.1), lambda x: x.mean(), ValueError, "no variation"),
        (X, Y, TypeError, "one tuple"),
    ],
)
def test_refusals(data, function, error, cause):
    with pytest.raises(error, match=cause):
        jackknife(data, function)


def test_recall_and_f1_of_a_thresholded_score_pass():
    def f1(truth, score):
        return 2 * np.sum(truth & (score > 0.5)) / (truth.sum() + np.sum(score > 0.5))

    rng = np.random.default_rng(2)
    for truth in rng.random((30, 60)) < 0.4:
        data = truth, truth + rng.normal(size=60)
        assert jel(data, f1, paired=True).status == "ok"
        assert jel(data, lambda t, s: np.mean(s[t] > 0.8), paired=True).status == "ok"


def test_required_weights_default_to_ones_and_keywords_get_the_axis():
    expected = jel(X).pseudo_values
    assert_allclose(jel(X, lambda x, weights: x @ weights / weights.sum()).pseudo_values, expected)
    assert_allclose(
        jel(X, lambda x, **options: x.mean(**options), vectorized=True).pseudo_values, expected
    )
