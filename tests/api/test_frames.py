"""Labels, from frames to printed results, HTML and `to_frame`."""

import pickle

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, JelWarning, bootstrap, difference, jackknife, jel, screen, stats

VALUES = np.random.default_rng(0).exponential(size=(3, 60))
COLUMNS = dict(zip(["height", "<b>$x$</b>", "line\nbreak"], VALUES, strict=True))
FRAME = pd.DataFrame(COLUMNS)
LIBRARIES = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
CALLS = [
    jel,
    lambda frame: jackknife(frame, "std"),
    lambda frame: bootstrap(frame, "mean", n_resamples=99),
    lambda frame: screen(frame, "mean", 1),
    lambda frame: jel(frame).test(1),
    lambda frame: jel(frame).transform(np.log),
    lambda frame: difference(jel(frame), jel(frame, "std"), paired=True),
]


@LIBRARIES
@pytest.mark.parametrize("call", CALLS)
def test_labels_reach_every_table(make, call):
    frame = make(COLUMNS)
    result = pickle.loads(pickle.dumps(call(frame)))
    assert type(result.to_frame()) is type(frame)
    assert nw.from_native(result.to_frame())["column"].to_list() == list(COLUMNS)
    assert all(label in repr(result) for label in ("height", "<b>$x$</b>", r"line\nbreak"))
    assert "&lt;b&gt;$x$&lt;/b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_the_frame_holds_the_members():
    fit = jel(VALUES.T, stats.SmoothCDF([0.5, 1.0]), blocks=Blocks(4))
    frame = fit.to_frame(0.9)
    assert frame[["column", "at"]].to_numpy().tolist() == [
        [c, at] for c in range(3) for at in (0.5, 1)
    ]
    members = [fit.estimate, fit.standard_error, fit.bias, *fit.confidence_interval(0.9)]
    assert_allclose(
        frame[["estimate", "standard_error", "bias", "low", "high"]].T, np.reshape(members, (5, 6))
    )
    assert frame.loc[0, ["n", "status", "block_length"]].tolist() == [60, "ok", 4]
    assert jel(VALUES[0]).to_frame().shape == (1, 7)
    assert jel(VALUES.T).joint_test(1).to_frame().shape == (1, 4)
    assert jel(FRAME).test([[1], [2]]).to_frame()["test"].tolist() == [0, 0, 0, 1, 1, 1]


def test_labels_of_rows_series_and_returned_series():
    assert jel(FRAME.T, axis=1).to_frame()["column"].tolist() == list(COLUMNS)
    assert "x is height" in repr(jel(FRAME["height"]))
    assert jel(FRAME["height"]).to_frame()["column"].tolist() == ["height"]
    assert jackknife(FRAME, lambda rows: rows.mean()).to_frame()["component"].tolist() == list(
        COLUMNS
    )
    mixed = FRAME.set_axis([1, "a", ("b", 2)], axis=1)
    assert jel(mixed).to_frame()["column"].tolist() == ["1", "a", "('b', 2)"]


def test_a_warning_names_the_column():
    with pytest.warns(JelWarning, match=r"At \[flat\]"):
        jel(FRAME.assign(flat=1))


def test_labels_in_another_order_are_refused():
    turned = FRAME.iloc[:, ::-1]
    for call in (
        lambda: jel((FRAME, turned), "auc"),
        lambda: difference(jel(FRAME), jel(turned), paired=False),
        lambda: jel(FRAME).test(turned.mean()),
        lambda: jel(FRAME).joint_test(turned.mean()),
    ):
        with pytest.raises(ValueError, match="two orders"):
            call()
    assert (
        jel((FRAME, turned.add_prefix("next ")), "covariance").to_frame()["column"][0]
        == r"height & next line\nbreak"
    )


@LIBRARIES
@pytest.mark.parametrize(
    "verb", [jel, jackknife, lambda *a, **k: bootstrap(*a, n_resamples=99, rng=0, **k)]
)
def test_a_survey_design_from_a_frame(make, verb):
    rows = np.arange(60)
    frame = make(
        {
            "y": VALUES[0],
            "w": VALUES[1],
            "region": ["ab"[r // 30] for r in rows],
            "village": rows % 5,
        }
    )
    fit = verb(
        frame["y"], "std", weights=frame["w"], strata=frame["region"], groups=frame["village"]
    )
    plain = verb(
        VALUES[0], "std", weights=VALUES[1], strata=rows // 30, groups=rows % 5 + 5 * (rows // 30)
    )
    assert (fit.confidence_interval(), fit.n_units) == (plain.confidence_interval(), 10)
