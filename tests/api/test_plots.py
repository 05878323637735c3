"""Plots draw the result's own numbers, and show labels as plain text."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from numpy.testing import assert_allclose

from jelrs import bootstrap, jackknife, jel, screen, stats

matplotlib.use("agg")

# Neither is valid mathematics, and a legend would hide the second.
LABELS = [r"$\nosuch$ costs", "_price in $ or $^"]
FRAME = pd.DataFrame(np.random.default_rng(0).exponential(size=(80, 2)), columns=LABELS)
X = FRAME.iloc[:, 0].to_numpy()


def drawn(text):
    """The characters that matplotlib draws."""
    return text.get_text().replace(r"\$", "$") if text.get_parse_math() else text.get_text()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    "plot",
    [
        jel(FRAME).plot,
        jel(FRAME, stats.SmoothCDF([0.5, 1, 2])).plot,
        jel(FRAME).plot_region,
        jel(FRAME[LABELS[1]]).plot,
        lambda ax: jel(FRAME, "median").plot_profile(LABELS[1], ax=ax),
        lambda ax: jackknife(FRAME, "std").plot_influence(True, 1, ax=ax),
        lambda ax: jackknife(
            X, "mean", groups=[f"{LABELS[1]}{row % 9}" for row in range(80)]
        ).plot_influence(ax=ax),
        lambda ax: bootstrap(FRAME, "mean", rng=0).plot_distribution(-1, ax=ax),
        screen(FRAME, "mean", 1, rng=0).plot,
    ],
)
@pytest.mark.parametrize("is_given", [False, True])
def test_labels_stay_text_on_the_axes_given(plot, is_given):
    given = pyplot.subplots()[1] if is_given else None
    ax = plot(ax=given)
    ax.figure.canvas.draw()
    assert given in (None, ax)
    assert len(pyplot.get_fignums()) == 1
    assert any(LABELS[1] in drawn(text).replace("\n", " ") for text in ax.findobj(Text))


@pytest.mark.parametrize("parse_math", [True, False])
@pytest.mark.parametrize("plot", [jel(FRAME).plot, screen(FRAME, "mean", 1, rng=0).plot])
def test_labels_stay_text_on_shared_axes(plot, parse_math):
    with matplotlib.rc_context({"text.parse_math": parse_math}):
        figure, axes = pyplot.subplots(1, 2, sharex=True, sharey=True)
        plot(ax=axes[1])
        later = figure.add_subplot(3, 3, 1, sharey=axes[1])
        axes[1].tick_params(labelleft=True, reset=True)
        figure.savefig(io.BytesIO())
        for ax in (*axes, later):
            assert sorted(map(drawn, ax.get_yticklabels())) == sorted(LABELS)


def test_the_forest_and_the_band_show_the_intervals():
    fit = jel(FRAME)
    segments = np.array(fit.plot(0.9).collections[0].get_segments())
    assert_allclose(segments[..., 0].T, fit.confidence_interval(0.9))
    curve = jel((X + 0.5, X), stats.ROC([0.6, 0.2, 0.4]))
    ax = curve.plot()
    assert_allclose(ax.lines[0].get_xydata(), np.c_[[0.2, 0.4, 0.6], curve.estimate[[1, 2, 0]]])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == set(
        np.ravel(curve.confidence_interval())
    )


def test_the_profile_meets_the_cut_at_the_ends():
    fit = jel(X, "variance", calibration="f")
    curve, cut = fit.plot_profile().lines[:2]
    assert_allclose(np.interp(fit.confidence_interval(), *curve.get_data()), cut.get_ydata())


def test_influence_is_the_change_on_deletion():
    fit = jackknife(X, "std")
    assert_allclose(fit.plot_influence().lines[0].get_ydata(), fit.leave_one_out - fit.estimate)
    assert_allclose(
        fit.plot_influence(True).lines[0].get_ydata(), 100 * (fit.leave_one_out / fit.estimate - 1)
    )


def test_a_screen_shows_its_best_hits_first():
    table = np.random.default_rng(1).normal(size=(30, 100)) + (np.arange(100) == 42)
    labels = [
        label.get_text() for label in screen(table, "mean", 0, rng=0).plot(5).get_yticklabels()
    ]
    assert (len(labels), labels[0]) == (5, "42")


def test_an_unknown_component_is_refused():
    with pytest.raises(ValueError, match="position below 2"):
        jel(FRAME).plot_profile("price")


def test_an_infinite_end_runs_to_the_edge():
    arms = np.arange(50)[:, None] < [5, 9], np.arange(50)[:, None] < [0, 3]
    fit = jel(arms, "risk_ratio")
    ax = fit.plot()
    drawn = ax.collections[0].get_segments()[0][:, 0]
    assert drawn.tolist() == [fit.confidence_interval().low[0], ax.get_xlim()[1]]
