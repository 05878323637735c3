"""PLS and PCA."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import hadamard
from sklearn import cross_decomposition, decomposition

import jelrs
from jelrs.stats import PCA, PLS
from oracles.models import (
    X,
    assert_deletions,
    assert_replicates,
    assert_same_for_any_threads,
    i,
    sample,
    y,
)
from oracles.projection import aligned_refit, pca, pls, standardized

TIED = hadamard(16)[:, 1:5] * [3, 2, 2, 1.0]
SHAPES = {"long": (36, 5), "wide": (18, 45)}


def data_for(statistic, n, p, responses=1):
    response, x = sample(n, p)
    if responses > 1:
        response = np.c_[response, np.sin(x[:, :1] * np.arange(1, responses))]
    return (response, x) if isinstance(statistic, PLS) else (x,)


def variants(scale):
    rotated = {"scale": scale, "align": "rotation"}
    return [
        PLS(3, scale=scale),
        PLS(3, "weights", scale),
        PLS(2, "loadings", **rotated),
        PCA(3, scale=scale),
        PCA(3, **rotated),
        PCA(3, "variances", scale),
    ]


EVERY = pytest.mark.parametrize("statistic", variants(False) + variants(True), ids=repr)


def test_pls_example():
    fit = jelrs.jel((y, X), PLS(2), calibration="chi2")
    assert_allclose(fit.estimate, [2.023910794, -0.8826084021, 0.6017125265], 1e-9)
    assert_allclose(fit.standard_error, [0.1996383913, 0.2348923017, 0.1112401986], 1e-9)
    assert_allclose(fit.joint_test([2, -1, 0.5]).statistic, 1.747149378, 1e-9)
    assert_allclose(np.array(fit.confidence_interval())[:, 0], [1.654446009, 2.448140395], 1e-9)
    assert_allclose(fit.press, [143.346599, 46.67498215, 23.26274066], 1e-9)
    fit = jelrs.jackknife((y, X), PLS(2, "weights"))
    assert_allclose([fit.estimate[3], fit.standard_error[3]], [-0.4838146625, 0.1461098963], 1e-9)


def test_pca_example():
    data = np.c_[X, y]
    fit, rotated = (
        jelrs.jel(data, PCA(2), calibration="chi2"),
        jelrs.jackknife(data, PCA(2, align="rotation")),
    )
    assert_allclose(
        fit.estimate[:4], [0.2785826473, -0.09807396095, 0.266044871, 0.9176019472], 1e-9
    )
    assert_allclose(fit.standard_error[2], 0.08796988615, 1e-9)
    assert_allclose(rotated.standard_error[2], 0.006626578521, 1e-9)
    assert_allclose(np.array(fit.confidence_interval())[:, 2], [0.08627105878, 0.4344296447], 1e-9)
    assert_allclose(fit.press, [236.4645364, 155.4287678, 140.6129888], 1e-9)
    fit = jelrs.jel(data, PCA(2, "variances"), calibration="chi2")
    assert_allclose(fit.estimate, [4.097791037, 1.129949336], 1e-9)
    assert_allclose(fit.joint_test([4, 1]).statistic, 0.6617755775, 1e-9)
    assert_allclose(np.array(fit.confidence_interval())[:, 0], [2.792664026, 5.755140111], 1e-9)


@pytest.mark.parametrize("units", ["rows", "clusters", "blocks"])
@pytest.mark.parametrize("shape", SHAPES)
@EVERY
def test_deletions_are_refits(statistic, shape, units):
    data = data_for(statistic, *SHAPES[shape])
    assert_deletions(statistic, aligned_refit(statistic, data), data, units)


@pytest.mark.parametrize("responses", [3, 7])
@pytest.mark.parametrize("output", ["coefficients", "weights", "loadings"])
def test_several_responses(output, responses):
    statistic = PLS(3, output)
    data = data_for(statistic, 30, 5, responses)
    named = dict(zip("yX", data, strict=True))
    assert_allclose(statistic(named), aligned_refit(statistic, data)(*data), atol=1e-12)
    if responses < 5:
        assert_deletions(statistic, aligned_refit(statistic, data), data)


@pytest.mark.parametrize("shape", SHAPES)
@EVERY
def test_replicates_are_refits(statistic, shape):
    data = data_for(statistic, *SHAPES[shape])
    assert_replicates(statistic, aligned_refit(statistic, data), data)


def test_studentized_replicates_are_aligned_to_the_full_fit():
    statistic, (x,) = PCA(2, align="rotation"), data_for(PCA(2), 20, 4)
    reference = aligned_refit(statistic, (x,))
    fit = jelrs.bootstrap(x, statistic, n_resamples=39, rng=0)
    slow = jelrs.bootstrap(x, lambda x: reference(x), n_resamples=39, rng=0)
    assert_allclose(
        fit.confidence_interval(0.8, method="studentized"),
        slow.confidence_interval(0.8, method="studentized"),
        1e-8,
    )


@pytest.mark.parametrize("groups", [None, 6])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [False, True])
def test_press_is_cross_validation(scale, shape, groups):
    response, x = data_for(PLS(2), *SHAPES[shape], responses=2)
    folds, of_pls, of_pca = np.arange(len(x)) % (groups or len(x)), np.zeros(3), np.zeros(3)
    for fold in np.unique(folds):
        held, rest = folds == fold, (response[folds != fold], x[folds != fold])
        u, v = x[held] - rest[1].mean(axis=0), response[held] - rest[0].mean(axis=0)
        for count in range(3):
            predicted = u @ pls(*rest, count, scale)["coefficients"].T if count else 0
            of_pls[count] += np.sum((v - predicted) ** 2)
            axes = pca(rest[1], 2, scale)["loadings"][:count]
            row = u / standardized(rest[1], scale)[1]
            of_pca[count] += np.sum(
                ((row - row @ axes.T @ axes) / (1 - (axes**2).sum(axis=0))) ** 2
            )
    assert_allclose(
        jelrs.jackknife((response, x), PLS(2, scale=scale), groups=groups).press, of_pls
    )
    assert_allclose(jelrs.jackknife(x, PCA(2, scale=scale), groups=groups).press, of_pca)


def test_all_components():
    data = sample(30, 4)
    assert_deletions(PCA(4), aligned_refit(PCA(4), data[1:]), data[1:])
    assert np.isinf(jelrs.jackknife(data[1], PCA(4)).press).tolist() == [False] * 4 + [True]
    full, least_squares = jelrs.jackknife(data, PLS(4)), jelrs.jackknife(data, "ols")
    assert_allclose(full.standard_error, least_squares.standard_error[1:], 1e-10)
    assert_allclose(full.press[-1], least_squares.press, 1e-12)


def test_components_that_add_almost_nothing_are_still_found():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 14))
    response = x.sum(axis=1) + rng.normal(size=20_000)
    assert_allclose(PLS(14)(response, x), jelrs.stats.OLS()(response, x)[1:], 1e-12)
    forwards, backwards = (PLS(14, "weights")(response[::s], x[::s]) for s in (1, -1))
    assert_allclose(forwards, backwards, atol=1e-9)


@pytest.mark.parametrize("scale", [False, True])
def test_agrees_with_scikit_learn(scale):
    response, x = sample(200, 12)
    peer = cross_decomposition.PLSRegression(4, scale=scale).fit(x, response)
    outputs = {
        "coefficients": peer.coef_,
        "weights": peer.x_weights_.T,
        "loadings": peer.x_loadings_.T,
    }
    for output, expected in outputs.items():
        assert_allclose(PLS(4, output, scale)(response, x), expected.ravel(), atol=1e-12)
    peer = decomposition.PCA(4, svd_solver="full").fit(standardized(x, scale)[0])
    assert_allclose(PCA(4, scale=scale)(x), peer.components_.ravel(), atol=1e-12)
    assert_allclose(PCA(4, "variances", scale)(x), peer.explained_variance_, 1e-12)


@pytest.mark.parametrize("shape", [(150, 130), (130, 150)])
def test_the_leading_components_of_many_columns(shape):
    statistic, rng = PCA(2, scale=True), np.random.default_rng(0)
    x = rng.normal(size=shape) + rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1]))
    assert_deletions(statistic, aligned_refit(statistic, (x,)), (x,), "clusters")


def test_a_repeated_variance_among_many_columns_is_counted_twice():
    deviations = np.r_[30, 30, 20, np.linspace(2, 1, 137)]
    data = np.vstack([hadamard(256)[:, 1:141] * deviations, np.zeros((2, 140))])
    groups = np.r_[np.arange(256) % 8, 8, 8]
    fit = jelrs.jackknife(data, PCA(2, "variances"), groups=groups)
    assert_allclose(fit.leave_one_out[-1], [900 * 256 / 255] * 2, 1e-12)


def test_rows_on_the_axes():
    x = np.vstack([size * np.diag([5, 3, 2.0]) for size in (1, -1, 2, -2, 0)])
    assert_deletions(PCA(3, "variances"), aligned_refit(PCA(3, "variances"), (x,)), (x,))


def test_tied_variances():
    data = (np.vstack([TIED, np.zeros(4)]),)
    # One row cannot move the first of two equal eigenvalues.
    with pytest.warns(jelrs.JelWarning, match=r"At \[2\].*no variation"):
        assert_deletions(
            PCA(3, "variances"), lambda x: pca(x, 3, False)["variances"], data, "rows", 1e-8
        )


@pytest.mark.parametrize("statistic", [PLS(1), PLS(2, scale=True), PCA(2, scale=True)], ids=repr)
def test_a_gross_outlier_costs_its_deletion_no_digits(statistic):
    data = data_for(statistic, 30, 4)
    data[-1][3, 1] = 1e10
    expected = aligned_refit(statistic, data)(*(np.delete(array, 3, axis=0) for array in data))
    assert_allclose(jelrs.jackknife(data, statistic).leave_one_out[3], expected, 1e-9)


@pytest.mark.parametrize("statistic", [PLS(4), PCA(4, "variances")], ids=repr)
def test_a_column_in_tiny_units(statistic):
    data = data_for(statistic, 30, 4)
    data[-1][:, 1] *= 1e-6
    reference = aligned_refit(statistic, data)
    if isinstance(statistic, PLS):

        def reference(y, x):
            return jelrs.stats.OLS()(y, x)[1:]

    assert_deletions(statistic, reference, data, tolerance=1e-7)


@EVERY
def test_units_and_offsets_do_not_matter(statistic):
    data = tuple(array + 1e9 - 1e9 for array in data_for(statistic, 36, 5))
    expected = jelrs.jackknife(data, statistic).standard_error
    moved = jelrs.jackknife(tuple(array + 1e9 for array in data), statistic)
    assert_allclose(moved.standard_error, expected, 1e-10)
    for factor in (1e150, 1e-150):
        scaled = jelrs.jackknife(tuple(array * factor for array in data), statistic)
        unit = factor**2 if statistic.output == "variances" and not statistic.scale else 1
        assert_allclose(scaled.standard_error / unit, expected, 1e-10)


@pytest.mark.parametrize("statistic", [PLS(3), PCA(3)], ids=repr)
def test_threads_change_no_bit(statistic):
    assert_same_for_any_threads(statistic, data_for(statistic, 5000, 12))


def test_a_direction_that_cannot_turn_has_no_interval():
    with pytest.raises(ValueError, match="no variation"):
        jelrs.jel(sample(50, 2)[1], PCA(1, scale=True))


COLLINEAR = np.c_[X, X[:, 0] + X[:, 1]]


@pytest.mark.parametrize(
    ("statistic", "data", "message"),
    [
        (PLS(1), (X, y), r"look like `\(X, y\)`"),
        (PLS(4), (y, X), "at most the 3 columns"),
        (PCA(3), X[:4], "4 rows minus 2"),
        (PLS(4), (y, COLLINEAR), "only 3 of the `n_components`"),
        (PCA(4), COLLINEAR, "only 3 of the `n_components`"),
        (PLS(1), (np.ones(40), X), "only 0 of"),
        (PLS(2), (TIED[:, 0], TIED), "only 1 of"),
        (PCA(1), np.ones((9, 2)), "only 0 of"),
        (PLS(4), (y, np.c_[X, i == 3]), "without row 2, the rank is exhausted"),
        (PCA(4), np.c_[X, X[:, 0] + (i == 3)], "without row 2, the rank is exhausted"),
        (PCA(1, scale=True), np.c_[X, np.ones(40)], "column 3 of `X` is constant"),
        (PLS(1, scale=True), (y, np.c_[i == 3, X]), "without row 2, column 0 of `X` is constant"),
        (PCA(2, align="rotation"), TIED, "components 2 and 3 have equal variances"),
        (PCA(3), TIED, "components 2 and 3 have equal variances"),
        (PCA(2), np.vstack([TIED, [0, 9, 0, 0]]), "without row 16, components 2 and 3"),
    ],
)
def test_refusals(statistic, data, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jackknife(data, statistic)


@pytest.mark.parametrize(
    ("statistic", "labels"),
    [
        (PLS(1), ["u: a", "u: b", "v: a", "v: b"]),
        (PLS(2, "weights"), ["1: a", "1: b", "2: a", "2: b"]),
        (PCA(2, "variances"), [1, 2]),
    ],
)
def test_entries_are_named(statistic, labels):
    frame = pd.DataFrame(np.c_[X, y], columns=list("abuv"))
    data = frame[["u", "v"]], frame[["a", "b"]]
    fit = jelrs.jackknife(data if isinstance(statistic, PLS) else data[1], statistic)
    assert fit.to_frame().iloc[:, 0].tolist() == labels


def test_directions_have_no_joint_test():
    for fit in (jelrs.jel((y, X), PLS(1, "weights")), jelrs.jel(X, PCA(1))):
        with pytest.raises(ValueError, match="no joint test"):
            fit.joint_test(fit.estimate)


@pytest.mark.parametrize(
    "keywords", [{"n_components": 0}, {"output": "scores"}, {"align": "none"}, {"scale": "yes"}]
)
@pytest.mark.parametrize("kind", [PLS, PCA])
def test_bad_parameters(kind, keywords):
    with pytest.raises((ValueError, TypeError), match=next(iter(keywords))):
        kind(**{"n_components": 1} | keywords)
