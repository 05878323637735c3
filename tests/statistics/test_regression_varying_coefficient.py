"""VaryingCoefficientErrorVariance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jelrs
from jelrs.stats import VaryingCoefficientErrorVariance as Variance
from oracles.models import X, assert_deletions, assert_same_for_any_threads, i, y
from oracles.regression import NOISE, varying_error_variance, varying_sample
from oracles.support import assert_example

EXAMPLE = y + np.cos(i / 10) * X[:, 2], X[:, :2], X[:, 2], i / 10


def test_example():
    fit = jelrs.jel(EXAMPLE, Variance(0.01), calibration="chi2")
    assert_example(fit, 0.5436852651, 0.4, 1.919042465, [0.3289599523, 0.9440401565])


@pytest.mark.parametrize("units", ["rows", "clusters", "blocks"])
@pytest.mark.parametrize("kind", ["plain", "tied", "rare", "none", "t itself"])
@pytest.mark.parametrize("pieces", [1, 9])
def test_deletions_are_refits(kind, pieces, units):
    data = varying_sample(kind)
    assert_deletions(
        Variance(NOISE, pieces), varying_error_variance(data[3], pieces, NOISE), data, units
    )


def test_without_intercept_or_predictors():
    response, x, w, t = varying_sample("plain")
    assert_deletions(
        Variance(NOISE, 4, False), varying_error_variance(t, 4, NOISE, False), (response, x, w, t)
    )
    assert_deletions(
        Variance(pieces=4), varying_error_variance(t, 4, 0), (response, x[:, :0], w, t)
    )


@pytest.mark.parametrize(
    ("n", "kind", "pieces"), [(90, "plain", 6), (100, "none", 10), (101, "none", 11)]
)
def test_default_pieces(n, kind, pieces):
    data = varying_sample(kind, n)
    assert Variance()(*data) == Variance(pieces=pieces)(*data)


def test_forms_of_the_measurement_covariance():
    forms = [Variance(form) for form in (0.01, [0.01, 0.01], 0.01 * np.eye(2))]
    assert len({form(*EXAMPLE) for form in forms}) == 1
    assert len(set(forms)) == 3


def test_units_and_offsets_do_not_matter():
    response, x, w, t = (array + 1e9 - 1e9 for array in varying_sample("plain"))
    expected = jelrs.jel((response, x, w, t), Variance(NOISE)).confidence_interval()
    moved = jelrs.jel((response + 1e9, x + 1e9, w + 1e9, t + 1e9), Variance(NOISE))
    assert_allclose(moved.confidence_interval(), expected, 1e-11)
    scaled = jelrs.jel((response * 1e150, x * 1e-6, w * 1e-150, t * 1e150), Variance(NOISE * 1e-12))
    assert_allclose(np.array(scaled.confidence_interval()) / 1e300, expected, 1e-11)


def test_threads_change_no_bit():
    assert_same_for_any_threads(Variance(NOISE), varying_sample("rare", 20_000))


@pytest.mark.parametrize(
    "noise",
    [-1, [1, -1], [[1, 2], [2, 1]], [[1, 0.5], [0, 1]], np.ones((2, 3)), np.nan, [[0, 1], [1, 9]]],
)
def test_bad_measurement_covariance(noise):
    with pytest.raises(ValueError, match="positive semidefinite"):
        Variance(noise)


@pytest.mark.parametrize(
    ("statistic", "changes", "message"),
    [
        (Variance([1, 1, 1]), {}, "has shape"),
        (Variance(), {3: np.ones(40)}, "`t` is constant"),
        (Variance(pieces=10**9), {}, "too few rows for that many `pieces`"),
        (Variance(5.0), {}, "exceeds the variation"),
        (Variance(0.15), {}, "not positive"),
        (Variance(), {1: np.c_[X[:, 0], i]}, "column 1 of `X` is collinear"),
        (Variance(), {1: np.c_[X[:, 0], i == 5]}, "without row 4.*collinear"),
        (Variance(), {0: X[:, 0] + i}, "the fit is exact"),
        (Variance(intercept=False), {2: X[:, :0]}, "nothing to fit"),
        (Variance(), {0: X, 1: y}, r"look like `\(X, y\)`"),
    ],
)
def test_refusals(statistic, changes, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jel(tuple((dict(enumerate(EXAMPLE)) | changes).values()), statistic)


def test_bootstrap_is_refused():
    with pytest.raises(ValueError, match="overfitted"):
        jelrs.bootstrap(EXAMPLE, Variance())
