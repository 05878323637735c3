"""What the user's function is handed, and when it is called, never changes an answer silently."""

import functools
import pickle
import sys
import types
from operator import itemgetter

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws
from sklearn.metrics import mean_squared_error

from jelrs import Blocks, JelWarning, bootstrap, difference, jackknife, jel, stats

RNG = np.random.default_rng(0)
CLUSTER = np.arange(60).repeat(np.arange(60) % 3 + 1)[:60] // 2
V = RNG.normal(size=60)[CLUSTER] + RNG.normal(size=60)
TABLE = RNG.normal([1, 10, 100], [1, 2, 3], size=(40, 3))
LIBRARIES = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])

boot = functools.partial(bootstrap, n_resamples=59, rng=0)
VERBS = pytest.mark.parametrize("verb", [jel, jackknife, boot], ids=["jel", "jack", "boot"])


def numbers(fit):
    return np.array([fit.estimate, fit.standard_error, *fit.confidence_interval(0.8)])


def column(rows, name):
    return nw.from_native(rows)[name].to_numpy()


def mean_of_means(values, labels):
    _, codes = np.unique(labels, return_inverse=True)
    return np.mean(np.bincount(codes, values) / np.bincount(codes))


# Each cluster as one row, which needs no labels.
MEANS = np.bincount(CLUSTER, V) / np.bincount(CLUSTER)
BY_CLUSTER = boot(MEANS, "mean").bootstrap_distribution
LABELS = {
    "integers": CLUSTER + 2000,
    "floats": CLUSTER / 4,
    "text": np.char.add("site ", CLUSTER.astype(str)),
    "dates": CLUSTER.astype("M8[D]").astype("M8[ns]"),
    "durations": CLUSTER.astype("m8[ms]"),
}


@LIBRARIES
@pytest.mark.parametrize("kind", LABELS)
def test_drawn_copies_are_told_apart_under_any_labels(make, kind):
    frame = make({"v": V, "g": LABELS[kind]})
    fit = boot(frame, lambda d: mean_of_means(column(d, "v"), column(d, "g")), groups=frame["g"])
    assert_allclose(fit.bootstrap_distribution, BY_CLUSTER)


FRAME = pd.DataFrame({"v": V, "g": LABELS["text"], "year": LABELS["integers"]})
DAYS = FRAME.assign(g=pd.to_datetime(CLUSTER, unit="D", utc=True))


@pytest.mark.parametrize(
    ("data", "function"),
    [
        (FRAME, lambda d: d.groupby("g").v.mean().mean()),
        (FRAME.astype({"g": "category"}), lambda d: mean_of_means(d.v, d.g.cat.codes)),
        (DAYS, lambda d: d.groupby(d.g.dt.date).v.mean().mean()),
        (FRAME.set_index("g").v, lambda s: s.groupby(level="g").mean().mean()),
        (FRAME.set_index(["g", FRAME.index]), lambda d: d.groupby(level=0).v.mean().mean()),
        (np.c_[V, CLUSTER], lambda t: mean_of_means(t[:, 0], t[:, 1])),
        (FRAME[["v", "year"]].to_records(), lambda r: mean_of_means(r.v, r.year)),
        (np.c_[V, CLUSTER].view(np.matrix), lambda t: mean_of_means(*t.A.T)),
        (
            FRAME.to_dict("records"),
            lambda rows: mean_of_means(*zip(*map(itemgetter("v", "g"), rows), strict=True)),
        ),
        (list(zip(V, CLUSTER, strict=True)), lambda rows: mean_of_means(*np.transpose(rows))),
        ((V, CLUSTER), mean_of_means),
        ((V, LABELS["text"]), mean_of_means),
        ((V, LABELS["text"].tolist()), mean_of_means),
        ((FRAME.v, FRAME.g), mean_of_means),
    ],
)
def test_the_clusters_may_be_anywhere_in_the_data(data, function):
    fit = boot(data, function, groups=CLUSTER, paired=True)
    assert_allclose(fit.bootstrap_distribution, BY_CLUSTER)


@VERBS
@LIBRARIES
@pytest.mark.parametrize("first", [0, 2000])
def test_labels_that_are_read_keep_their_values(verb, make, first):
    def slope(rows):
        return np.polyfit(column(rows, "year"), column(rows, "v"), 1)[0]

    frame, hidden = make({"v": V, "year": first + CLUSTER}), np.c_[V, first + CLUSTER + 0.5]
    expected = verb(hidden, lambda t: np.polyfit(t[:, 1], t[:, 0], 1)[0], groups=CLUSTER)
    assert_allclose(numbers(verb(frame, slope, groups=frame["year"])), numbers(expected), 1e-6)


def test_one_column_is_relabelled_while_another_is_read():
    fit = boot(FRAME, lambda d: mean_of_means(d.v + d.year, d.g), groups=CLUSTER)
    expected = boot(MEANS + 2000 + np.arange(len(MEANS)), "mean")
    assert_allclose(fit.bootstrap_distribution, expected.bootstrap_distribution)


def test_grouping_by_labels_that_are_also_read_is_refused():
    def trend(rows, by="year"):
        return np.polyfit(rows.groupby(by).year.first(), rows.groupby(by).v.mean(), 1)[0]

    with pytest.raises(ValueError, match="one column to group by and another to read"):
        boot(FRAME, trend, groups=FRAME.year)
    expected = boot(np.c_[np.arange(len(MEANS)), MEANS], lambda t: np.polyfit(*t.T, 1)[0])
    fit = boot(FRAME, lambda rows: trend(rows, "g"), groups=FRAME.year)
    assert_allclose(fit.bootstrap_distribution, expected.bootstrap_distribution, 1e-6)
    assert jel(FRAME, trend, groups=FRAME.year).status == "ok"
    assert boot(FRAME, lambda d: (d.v + d.year).max(), groups=FRAME.year).status == "ok"


def test_the_noise_of_an_optimizer_does_not_pass_for_reading_the_labels():
    def fitted(rows):
        return mean_of_means(rows.v, rows.year) + 1e-7 * np.sin(rows.year.iloc[0])

    assert_allclose(
        boot(FRAME, fitted, groups=CLUSTER).bootstrap_distribution, BY_CLUSTER, atol=1e-6
    )


@VERBS
def test_an_index_that_is_read_is_kept(verb):
    series = pd.Series(V, pd.date_range("2020-01-01", periods=60))
    fit = verb(series, lambda s: s[s.index.month == 1].mean())
    expected = verb(np.c_[V, series.index.month], lambda t: t[t[:, 1] == 1, 0].mean())
    assert_allclose(numbers(fit), numbers(expected))


@pytest.mark.parametrize("verb", [jel, jackknife])
def test_deletions_may_look_rows_up_by_their_index(verb):
    fit = verb(FRAME, lambda d: np.exp(V[d.index].mean()))
    assert_allclose(numbers(fit), numbers(verb(V, lambda v: np.exp(v.mean()))))


def in_order_of_appearance(rows):
    return [rows[rows[:, 0] == key, 1].mean() for key in dict.fromkeys(rows[:, 0])]


@VERBS
@pytest.mark.parametrize(
    ("data", "function"),
    [
        (V, lambda v: np.random.default_rng().choice(v, 20).mean()),
        (V, lambda v: v[: len(v) // 2].mean()),
        (V, lambda v: np.abs(np.diff(v)).mean()),
        (np.c_[np.arange(60) % 2, V + np.arange(60) % 2 * 9], in_order_of_appearance),
    ],
)
def test_chance_and_row_order_are_refused(verb, data, function):
    with pytest.raises(ValueError, match=r"random.*order"):
        verb(data, function)
    assert np.isfinite(verb(data, function, check=False).estimate).all()


@pytest.mark.parametrize(
    "function", [lambda d: d.v[FRAME.v > 0].mean(), lambda d: d.v.mean() + V[d.index].mean()]
)
def test_a_resample_cannot_be_looked_up_by_position(function):
    with pytest.raises(ValueError, match="order"):
        boot(FRAME, function)


@pytest.mark.parametrize("seed", range(5))
def test_outputs_that_seldom_swap_are_refused(seed):
    is_rare = np.random.default_rng(seed).permutation(np.arange(200) < 30)
    is_rare[[0, 1, -1]] = False
    rows = np.c_[is_rare, np.resize(V, 200) + 9 * is_rare]
    with pytest.raises(ValueError, match="order"):
        boot(rows, in_order_of_appearance)


@VERBS
def test_slight_noise_a_time_series_and_order_within_clusters_pass(verb):
    noise = np.random.default_rng(0)
    fit = verb(V, lambda v: v.mean() + 1e-6 * noise.normal())
    assert_allclose(numbers(fit)[:2], numbers(verb(V, "mean"))[:2], atol=1e-3)
    assert verb(V, lambda v: np.mean(v[1:] * v[:-1]), blocks=Blocks(4)).status == "ok"
    change = verb(V, lambda v: np.mean(v[1::2] - v[::2]), groups=np.arange(60) // 2)
    assert_allclose(change.standard_error, verb(V[1::2] - V[::2], "mean").standard_error)


@pytest.mark.filterwarnings("ignore::jelrs.JelWarning")
@VERBS
def test_an_output_that_is_rounding_error_spoils_no_other(verb):
    fit = verb(V, lambda v: [v.mean(), (v - v.mean()).mean(), np.sum(v**2 / (v @ v))])
    assert_allclose(numbers(fit)[:, 0], numbers(verb(V, lambda v: v.mean())))


def test_check_false_makes_no_extra_call():
    calls = []

    def mean(rows):
        calls.append(1)
        return mean_of_means(rows.v, rows.g)

    fit = boot(FRAME.set_axis(V), mean, groups=FRAME.g.to_numpy(), check=False)
    assert len(calls) == 1 + 59
    assert_allclose(fit.bootstrap_distribution, BY_CLUSTER)


def test_a_function_that_has_changed_is_refused():
    power = 1
    changing = [
        boot(V, lambda v: np.mean(v**power)),
        boot(V, stats.UStatistic(lambda a, b: (a + b) ** power, 2)),
        boot(V, stats.MaximumLikelihood(lambda theta, v: -((v**power - theta[0]) ** 2), [0])),
        jel(V, stats.EstimatingEquations(lambda theta, v: v**power - theta[0], [0])),
    ]
    mapped = changing[-1].transform(np.exp)
    settled, before = boot(V, lambda v: np.mean(v**power)), boot(V, "mean")
    assert_allclose(numbers(settled), numbers(before))
    power = 2
    for fit in [*changing, mapped]:
        with pytest.raises(ValueError, match="no longer gives the estimate"):
            fit.confidence_interval(0.8)
    assert_allclose(numbers(settled), numbers(before))
    assert changing[0].confidence_interval(0.8, "percentile") == pytest.approx(
        before.confidence_interval(0.8, "percentile")
    )


def test_a_transform_keeps_its_function_or_sees_the_change(monkeypatch):
    fit = jel(V)
    scaled = [fit.transform(lambda mean: k * mean) for k in (1, 2)]  # noqa: B023
    assert_allclose(scaled[0].confidence_interval(), fit.confidence_interval())
    module = types.ModuleType("prices")
    monkeypatch.setitem(sys.modules, "prices", module)
    exec("RATE = 1\ndef convert(mean): return RATE * mean", vars(module))
    converted = fit.transform(module.convert)
    module.RATE = 2
    with pytest.raises(ValueError, match="no longer gives the estimate"):
        converted.confidence_interval()


@VERBS
@pytest.mark.parametrize(
    "function",
    [
        lambda v, axis=None: v.mean(axis=axis) / v.std(),
        lambda v, axis=None: v.mean(axis=axis) + 1e-3 * np.tanh(v.max()),
        lambda v, axis=None: v.sum(axis=axis) / len(v),
        lambda v, axis=None: np.mean((v - v.mean(axis)) ** 2, axis),
        lambda v, axis: v.mean(),
    ],
)
def test_a_function_that_is_vectorized_in_part_is_looped(verb, function):
    assert_allclose(numbers(verb(V, function)), numbers(verb(V, lambda v: function(v, None))))


def half_by_column(x, axis=-1):
    return x.mean(axis) / x.std()


def moments(x, axis):
    return np.array([x.mean(axis), x.var(axis)])


@VERBS
@pytest.mark.parametrize("function", [np.nanmean, laws.skew, half_by_column, moments])
@pytest.mark.parametrize("options", [{}, {"vectorized": False}, {"groups": 8}])
def test_a_function_with_an_axis_runs_on_every_column(verb, function, options):
    alone = [numbers(verb(x, function, **options)) for x in TABLE.T]
    assert_allclose(numbers(verb(TABLE, function, **options)), np.stack(alone, 1), 1e-7)


@LIBRARIES
def test_the_columns_keep_their_labels_and_may_share_a_partner(make):
    frame = make(dict(zip("abc", TABLE.T, strict=True)))
    fit = jackknife(
        (frame, V[:40]), lambda x, y, axis: laws.pearsonr(x, y, axis=axis)[0], paired=True
    )
    assert column(fit.to_frame(), "column").tolist() == list("abc")
    assert_allclose(fit.standard_error, jackknife((TABLE, V[:40]), "pearson").standard_error)
    assert_allclose(jackknife(TABLE.T, np.nanmean, axis=1).estimate, TABLE.mean(0))


@VERBS
def test_each_column_omits_its_own_rows(verb):
    holed = np.c_[TABLE, np.full(40, np.nan)]
    holed[[3, 8], [0, 1]] = np.nan
    with pytest.warns(JelWarning, match="too few rows"):
        fit = pickle.loads(pickle.dumps(verb(holed, np.nanmean, nan_policy="omit")))
    assert (fit.n.tolist(), fit.status[3]) == ([39, 39, 40, 0], "too_few_rows")
    expected = [numbers(verb(x, np.nanmean, nan_policy="omit")) for x in holed.T[:3]]
    assert_allclose(numbers(fit)[:, :3], np.stack(expected, 1))


@VERBS
def test_a_column_that_is_constant_in_one_sample_spoils_only_itself(verb):
    def gap(x, y, axis):
        return x.mean(axis) - y.mean(axis)

    with pytest.warns(JelWarning, match="`y` is constant"):
        fit = verb((TABLE, TABLE[:20] * [1, 0, 1]), gap, paired=False)
    assert fit.status.tolist() == ["ok", "no_variation", "ok"]


def test_a_function_of_the_whole_table_still_gets_it():
    def ratio(x, axis=0):
        return x.mean(axis)[0] / x.mean(axis)[1]

    def length(x, axis=-1):
        return np.linalg.norm(x, axis=axis).mean()

    for function in (ratio, length, functools.partial(np.mean, axis=None)):
        assert jackknife(TABLE, function).estimate == pytest.approx(function(TABLE))
    deviations = jackknife(pd.DataFrame(TABLE), lambda d, axis=0: d.std(axis=axis))
    assert_allclose(deviations.estimate, TABLE.std(0, ddof=1))


@VERBS
@LIBRARIES
def test_omit_drops_rows_only_for_the_columns_that_are_read(verb, make):
    x = [None, *V[1:]]
    frame = make({"note": [None] * 55 + ["a"] * 5, "x": x, "z": [*V[:30], *[np.nan] * 30]})
    fit = verb(frame, lambda d: column(d, "x").mean(), nan_policy="omit")
    assert fit.n == 59
    assert_allclose(numbers(fit), numbers(verb(V[1:], lambda v: v.mean())))
    both = verb(frame, lambda d: np.mean(column(d, "x") * column(d, "z")), nan_policy="omit")
    assert (both.n, both.estimate) == (29, pytest.approx(np.mean(V[1:30] ** 2)))


def test_omit_with_a_function_of_all_numeric_columns():
    frame = pd.DataFrame(TABLE).assign(note=None)
    frame.iloc[0, 0] = frame.iloc[1, 1] = np.nan
    fit = jackknife(frame, lambda d: d.select_dtypes("number").to_numpy().mean(), nan_policy="omit")
    assert (fit.n, fit.estimate) == (38, pytest.approx(TABLE[2:].mean()))


@VERBS
def test_scikit_learns_weights(verb):
    y, predicted, weights = TABLE.T
    fit = verb((y, predicted), mean_squared_error, paired=True, weights=weights)
    expected = verb((y - predicted) ** 2, weights=weights, statistic="mean")
    assert_allclose(numbers(fit)[:2], numbers(expected)[:2])


@VERBS
def test_a_dict_labels_the_outputs_and_is_matched_by_key(verb):
    def summary(v):
        found = {"mean": v.mean(), "sd": pa.scalar(v.std())}
        return found if v[0] > 0 else dict(reversed(found.items()))

    fit = verb(np.append(1, V), summary)
    assert fit.to_frame()["component"].tolist() == ["mean", "sd"]
    assert_allclose(numbers(fit), numbers(verb(np.append(1, V), lambda v: [v.mean(), v.std()])))


def test_a_method_of_pandas_gets_pandas_and_may_return_na():
    fit = jackknife(pd.Series(V), pd.Series.std)
    assert fit.standard_error == pytest.approx(jackknife(V, "std").standard_error)
    with pytest.raises(ValueError, match="replicates failed"):
        boot(pd.Series(V, dtype="Float64"), lambda s: s[s == V[0]].mean())


def test_an_arrow_scalar_is_a_number():
    fit = jackknife(pa.chunked_array([V]), pa.compute.mean)
    assert fit.standard_error == pytest.approx(laws.sem(V))


@pytest.mark.parametrize("verb", [jel, jackknife])
@pytest.mark.parametrize(
    ("f", "labels"),
    [
        (np.log, ["treated", "control"]),
        (lambda m: 1 - 2 * m, ["treated", "control"]),
        (lambda m: m[::-1], [0, 1]),
        (lambda m: [m[0] - m[1], m[0] / m[1]], [0, 1]),
        (lambda m: {"gap": m[0] - m[1], "ratio": m[0] / m[1]}, ["gap", "ratio"]),
        (lambda m: pd.Series({"gap": m[0] - m[1]}), ["gap"]),
        (lambda m: pd.Series(np.log(m), ["log t", "log c"]), ["log t", "log c"]),
    ],
)
def test_a_transform_labels_its_own_outputs(verb, f, labels):
    fit = verb(pd.DataFrame(TABLE[:, 1:], columns=["treated", "control"]), "mean").transform(f)
    assert fit.to_frame().iloc[:, 0].tolist() == labels
    twice = difference(fit, fit, paired=False)
    assert twice.to_frame().iloc[:, 0].tolist() == labels


SHORT = (1000 + TABLE[:, 0]).astype(np.float16)


@pytest.mark.parametrize(
    ("data", "read"),
    [
        (pd.DataFrame({"x": SHORT}), lambda d: d.x.to_numpy()),
        (pd.Series(SHORT), np.asarray),
        (pa.table({"x": SHORT}), lambda d: d["x"].to_numpy()),
        (pa.record_batch({"x": SHORT}), lambda d: d["x"].to_numpy()),
        (pl.DataFrame({"x": SHORT[:, None].astype("f4")}), lambda d: d["x"].to_numpy()),
        (list(SHORT.astype(np.float32)), np.array),
        ([[x] for x in SHORT], np.array),
        ([{"x": x} for x in SHORT], lambda rows: np.array([row["x"] for row in rows])),
        (np.array(list(SHORT), object), lambda rows: np.array(rows.tolist())),
        (SHORT.view([("x", "f2")]), lambda rows: rows["x"]),
    ],
)
def test_short_floats_are_widened_in_every_container(data, read):
    def mean(rows):
        assert type(rows) is type(data)
        return read(rows).mean()

    assert_allclose(jackknife(data, mean).standard_error, laws.sem(SHORT.astype(float)), 1e-9)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.c_[V, CLUSTER].astype("f4"), columns=["a", "a"]),
        pd.DataFrame({("v", 1): V, ("g", 2): CLUSTER.astype("i2")}),
        pa.table([V, CLUSTER.astype("i2")], ["a", "a"]),
    ],
)
def test_columns_need_no_distinct_names(frame):
    def mean(rows):
        assert list(getattr(rows, "column_names", rows)) == list(
            getattr(frame, "column_names", frame)
        )
        return mean_of_means(*np.asarray(rows).T)

    assert_allclose(boot(frame, mean, groups=CLUSTER).bootstrap_distribution, BY_CLUSTER, atol=1e-6)


def test_annotations_that_only_a_type_checker_can_resolve():
    scope = {}
    future = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n"
    source = "def mean(x: Unknown): return x.mean()\ndef g(theta: Unknown, x): return x - theta[0]"
    exec(future + source, scope)
    for statistic in (scope["mean"], stats.EstimatingEquations(scope["g"], [0])):
        assert jel(V, statistic).estimate == pytest.approx(V.mean())


def test_masked_entries_survive_a_vectorized_function():
    masked = np.ma.masked_greater(V, 1)
    fit = jackknife(masked, lambda v, axis: v.mean(axis), nan_policy="pass")
    expected = jackknife(masked, lambda v: v.mean(), nan_policy="pass")
    assert_array_equal(fit.leave_one_out, expected.leave_one_out)
