"""What all results promise: shapes, immutability, pickling and printing."""

import importlib.metadata
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from jelrs import Blocks, bootstrap, jackknife, jel, stats

TABLE = np.random.default_rng(0).exponential(size=(80, 2, 3))
X = TABLE[:, 0, 0]


def resampled(data, statistic, **options):
    return bootstrap(data, statistic, n_resamples=199, rng=0, **options)


VERBS = pytest.mark.parametrize("verb", [jel, jackknife, resampled])


@VERBS
def test_a_scalar_gives_floats(verb):
    fit = verb(X, "std")
    numbers = [fit.estimate, fit.standard_error, fit.bias, fit.bias_corrected, fit.covariance]
    numbers += [*fit.confidence_interval(), fit.test(1).statistic, fit.test(1).pvalue]
    assert {type(number) for number in numbers} == {float}
    assert (fit.status, fit.test(1).status, fit.n, fit.n_units) == ("ok", "ok", 80, 80)
    assert fit.bias_corrected == fit.estimate - fit.bias


@VERBS
def test_shapes_are_batch_then_components(verb):
    fit = verb(TABLE, stats.SmoothCDF([0.3, 0.6, 1, 2]))
    for member in (
        fit.estimate,
        fit.bias,
        fit.status,
        fit.confidence_interval().low,
        fit.test(0.5).pvalue,
    ):
        assert member.shape == (2, 3, 4)
    assert fit.test(np.full((5, 1, 1, 1), 0.5)).pvalue.shape == (5, 2, 3, 4)
    assert_allclose(np.diagonal(fit.covariance, axis1=-2, axis2=-1), fit.standard_error**2)
    rows = fit.bootstrap_distribution if verb is resampled else fit.pseudo_values
    assert rows.shape[1:] == (2, 3, 4)


def test_the_covariance_of_a_scalar_statistic_is_between_columns():
    assert_allclose(jel(TABLE[:, 0]).covariance, np.cov(TABLE[:, 0].T) / 80)
    two = jackknife((TABLE[:, 0], TABLE[:50, 1]), "mean_difference")
    assert_allclose(two.covariance, np.cov(TABLE[:, 0].T) / 80 + np.cov(TABLE[:50, 1].T) / 50)
    fit = resampled(TABLE[:, 0], "mean")
    assert_allclose(fit.covariance, np.cov(fit.bootstrap_distribution.T))


@VERBS
@pytest.mark.parametrize("statistic", ["mean", "median", np.average])
def test_changing_the_input_later_changes_nothing(verb, statistic):
    x = X.copy()
    fit, expected = verb(x, statistic), verb(X, statistic)
    x[:] = 0
    assert (fit.confidence_interval(), fit.standard_error) == (
        expected.confidence_interval(),
        expected.standard_error,
    )


@VERBS
def test_results_are_immutable(verb):
    fit = verb(TABLE, "mean")
    with pytest.raises(AttributeError):
        fit.estimate = 0
    for member in (
        fit.estimate,
        fit.covariance,
        fit.bootstrap_distribution if verb is resampled else fit.pseudo_values,
    ):
        with pytest.raises(ValueError, match="read-only"):
            member[0] = 0


@VERBS
@pytest.mark.parametrize("options", [{}, {"groups": 10}, {"blocks": Blocks()}])
@pytest.mark.parametrize("statistic", ["variance", "median", np.average])
def test_results_and_tests_pickle(verb, statistic, options):
    fit = verb(X, statistic, **options)
    copy, test = pickle.loads(pickle.dumps((fit, fit.test(1))))
    assert (repr(copy), repr(test)) == (repr(fit), repr(fit.test(1)))
    assert copy.confidence_interval() == fit.confidence_interval()
    if verb is jel:
        assert_array_equal(test.weights, fit.test(1).weights)


def test_printing_names_the_statistic_method_samples_and_null_value():
    fit = jel((X, X[:30] - 0.5), "auc", calibration="f")
    for word in (
        "AUC",
        "empirical likelihood",
        "f calibration",
        "cases: n = 80",
        "controls: n = 30",
    ):
        assert word in repr(fit)
        assert word in repr(fit.test(0.625))
    assert "0.625" in repr(fit.test(0.625))
    assert len(repr(jel(np.tile(X, (500, 1)).T)).splitlines()) < 20


def test_a_member_that_a_statistic_cannot_give_is_refused():
    with pytest.raises(ValueError, match="leverage"):
        _ = jackknife(X, "mean").leverage
    with pytest.raises(ValueError, match="`jel`"):
        _ = jackknife(X, "mean").test(1).weights
    with pytest.raises(ValueError, match="two components"):
        jel(X).confidence_region()


@VERBS
@pytest.mark.parametrize("statistic", ["std", "median"])
def test_a_result_survives_unpickling_from_misaligned_buffers(verb, statistic):
    fit, buffers = verb(TABLE, statistic, groups=20), []
    payload = pickle.dumps(fit, 5, buffer_callback=buffers.append)
    shifted = [memoryview(b"\0" + buffer.raw().tobytes())[1:] for buffer in buffers]
    copy = pickle.loads(payload, buffers=shifted)
    assert_array_equal(copy.confidence_interval(), fit.confidence_interval())
    assert_array_equal(copy.covariance, fit.covariance)


def test_the_version_is_the_installed_one():
    assert jelrs.__version__ == importlib.metadata.version("jelrs")


def test_a_statistics_own_members_are_declared_on_the_classes():
    for cls in (jelrs.JelResult, jelrs.JackknifeResult, jelrs.BootstrapResult):
        assert isinstance(cls.leverage, property)
    assert hasattr(jackknife((X, TABLE[:, 1]), "ols"), "leverage")
    assert not hasattr(jackknife(X, "mean"), "leverage")
