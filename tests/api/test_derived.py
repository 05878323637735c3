"""`difference` and `transform`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jelrs import Blocks, JelWarning, bootstrap, difference, jackknife, jel
from oracles.diagnostics import auc
from oracles.support import assert_same_spread

RNG = np.random.default_rng(0)
X, Y, WEIGHTS = RNG.exponential(size=(3, 60))
STRATA = np.arange(60) % 3
DESIGNS = [
    {},
    {"groups": 10},
    {"weights": WEIGHTS, "strata": STRATA, "groups": 5},
    {"blocks": Blocks(5)},
]


def assert_same(fit, expected):
    assert_same_spread(fit.pseudo_values, expected.pseudo_values)
    assert_allclose(fit.confidence_interval(), expected.confidence_interval())
    assert_allclose(
        [fit.standard_error, fit.bias], [expected.standard_error, expected.bias], atol=1e-12
    )


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("verb", [jel, jackknife])
def test_a_paired_difference_of_means_is_the_mean_difference(verb, design):
    fit = difference(verb(X, "mean", **design), verb(Y, "mean", **design), paired=True)
    assert_same(fit, verb(X - Y, "mean", **design))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("verb", [jel, jackknife])
def test_an_independent_difference_is_a_two_sample_statistic(verb, design):
    own = {
        key: value[:45] if isinstance(value, np.ndarray) else value for key, value in design.items()
    }
    both = {
        key: (value, value[:45]) if isinstance(value, np.ndarray) else value
        for key, value in design.items()
    }
    fit = difference(verb(X, "mean", **design), verb(Y[:45], "mean", **own), paired=False)
    assert fit.n == (60, 45)
    assert_same(fit, verb((X, Y[:45]), "mean_difference", **both))


def test_markers_with_different_gaps():
    first, second = np.c_[X, Y][:30] + 0.3, np.c_[X, Y][30:]
    first[[0, 1], 0] = first[[1, 2], 1] = np.nan

    def gap(cases, controls):
        return np.subtract(
            *(auc(c[~np.isnan(c)], d) for c, d in zip(cases.T, controls.T, strict=True))
        )

    a, b = (
        jel((first[:, k], second[:, k]), "auc", nan_policy="omit", calibration="chi2")
        for k in (0, 1)
    )
    fit, expected = (
        difference(a, b, paired=True),
        jel(
            (np.delete(first, 1, 0), second),
            gap,
            paired=False,
            nan_policy="pass",
            calibration="chi2",
        ),
    )
    assert fit.n == (29, 30)
    assert_allclose(fit.confidence_interval(), expected.confidence_interval())


def test_subpopulations_of_one_design():
    design = {"groups": np.arange(60) // 4}
    a, b = (
        jackknife(X, "mean", weights=1.0 * side, **design) for side in (STRATA == 0, STRATA > 0)
    )
    rows = np.c_[X, STRATA]
    expected = jackknife(
        rows, lambda r: r[r[:, 1] == 0, 0].mean() - r[r[:, 1] > 0, 0].mean(), **design
    )
    assert_same(difference(a, b, paired=True), expected)
    with pytest.raises(ValueError, match="subpopulations"):
        difference(a, b, paired=False)


def test_an_element_that_is_not_ok_keeps_its_status():
    a, b = jel((np.c_[X + 9, X], Y), "auc"), jel((np.c_[X, X**2], Y), "auc")
    with pytest.warns(JelWarning, match="separated"):
        fit = difference(a, b, paired=True)
    assert fit.status.tolist() == ["separated", "ok"]
    assert np.isnan(fit.confidence_interval().low).tolist() == [True, False]


@pytest.mark.parametrize("design", [{}, {"groups": 10}, {"blocks": Blocks(5)}])
@pytest.mark.parametrize("verb", [jel, jackknife])
def test_a_transform_is_the_composed_statistic(verb, design):
    # The default finds the curvature of each in its own way.
    design = design | ({"calibration": "chi2"} if verb is jel else {})
    assert_same(
        verb(X, np.var, **design).transform(np.log), verb(X, lambda x: np.log(x.var()), **design)
    )
    ratio = verb(np.c_[X, Y], "mean", **design).transform(lambda means: means[0] / means[1])
    assert_same(ratio, verb((X, Y), lambda x, y: x.sum() / y.sum(), paired=True, **design))


def test_a_transform_survives_an_outlier_and_is_not_clipped():
    x = np.append(X, 1e12)
    assert jackknife(x, np.var).transform(np.log).leave_one_out[-1] == pytest.approx(
        np.log(X.var())
    )
    assert jackknife(x, np.var).transform(lambda v: v).confidence_interval().low < 0


def test_a_transform_of_columns_with_gaps():
    table = np.c_[X, Y]
    table[3, 0] = np.nan
    fit = jel(table, nan_policy="omit")
    assert fit.transform(np.log).n.tolist() == [59, 60]
    contrast = jel(table, lambda rows: np.subtract(*np.nanmean(rows, axis=0)), nan_policy="pass")
    assert_same(fit.transform(lambda means: means[0] - means[1]), contrast)


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (jel(X), jackknife(Y, "mean"), "same verb"),
        (jel(X), jel(Y, calibration="f"), "calibration"),
        (jel(X), jel(np.c_[X, Y]), "shape"),
        (jel(X), jel(Y[1:]), "same rows"),
        (jel(pd.Series(X)), jel(pd.Series(Y)[::-1]), "row labels"),
        (jel(X, groups=10), jel(Y, groups=np.arange(60) // 6), "groups"),
        (jel(X, strata=STRATA), jel(Y, strata=np.sort(STRATA)), "strata"),
        (jel(X, blocks=Blocks(4)), jel(Y, blocks=Blocks(5)), "blocks"),
        (jel(X), jel(X + 1), "no variation"),
    ],
)
def test_refusals(a, b, cause):
    with pytest.raises(ValueError, match=cause):
        difference(a, b, paired=True)


def test_bootstrap_results_are_not_subtracted():
    fit = bootstrap(X, "mean", n_resamples=9, rng=0)
    with pytest.raises(TypeError, match="MeanDifference"):
        difference(fit, fit, paired=True)
