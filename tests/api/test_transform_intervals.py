"""The default interval of a `transform`: mapped if it is monotone, and otherwise curved."""

import math
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from jelrs import JelWarning, difference, jackknife, jel, stats
from oracles.corrected import corrected_interval, size_curvature, transform_curvature

TABLE = np.random.default_rng(0).exponential(size=(40, 5))
# Its mean is 0.78, and its interval reaches below zero.
NEAR_ZERO = np.random.default_rng(0).normal(1, 3, 25)


def ratio(means):
    return means[0] / means[1]


@pytest.mark.parametrize("calibration", [None, "bootstrap"])
@pytest.mark.parametrize("statistic", ["mean", "variance", "median", np.std])
@pytest.mark.parametrize("f", [np.exp, np.log, math.sqrt, special.expit, lambda m: 2 - 1 / m**-3])
def test_a_monotone_function_maps_the_ends_and_the_tests(f, statistic, calibration):
    parent = jel(TABLE[:, 0], statistic, calibration=calibration, rng=0)
    fit, (low, high) = parent.transform(f), parent.confidence_interval(0.9)
    assert fit.estimate == f(parent.estimate)
    assert_allclose(fit.confidence_interval(0.9), sorted([f(low), f(high)]), rtol=1e-14)
    values = np.linspace(0.9 * low, 1.1 * high, 5)
    images, greater = list(map(f, values)), "greater" if f(high) > f(low) else "less"
    assert_allclose(fit.test(images).pvalue, parent.test(values).pvalue, rtol=1e-9)
    assert_allclose(fit.test(images, greater).pvalue, parent.test(values, "greater").pvalue)
    assert_allclose(fit.test(images).weights, parent.test(values).weights)


def test_each_output_is_traced_to_its_own_input():
    parent = jel(TABLE)
    fit = parent.transform(lambda m: [np.exp(m[4]), m[0] - m[1], -m[2], math.log(m[4]), m[3]])
    ends, (low, high) = np.array(fit.confidence_interval()), parent.confidence_interval()
    expected = [np.exp([low[4], high[4]]), [-high[2], -low[2]], np.log([low[4], high[4]])]
    assert_allclose(ends.T[[0, 2, 3]], expected)
    assert_allclose(ends[:, 1], jel(TABLE[:, 0] - TABLE[:, 1]).confidence_interval())
    assert_allclose(fit.test(ends).pvalue, 0.05)


def test_the_edge_of_a_domain():
    parent = jel(NEAR_ZERO)
    high = parent.confidence_interval().high
    assert parent.transform(np.log).confidence_interval() == (-np.inf, np.log(high))
    for root in (np.sqrt, math.sqrt):
        assert parent.transform(root).confidence_interval() == (0, np.sqrt(high))
    test = parent.transform(np.exp).test(-1)
    assert (test.pvalue, test.status) == (0, "outside_hull")
    assert parent.transform(np.exp).test(-1, "less").pvalue == 1


def test_a_pole_inside_the_interval_leaves_no_bound():
    parent = jel(NEAR_ZERO)
    fit = parent.transform(lambda mean: 1 / mean)
    assert fit.confidence_interval() == (-np.inf, np.inf)
    assert fit.test(-3).pvalue == pytest.approx(parent.test(0).pvalue)
    assert_allclose(fit.confidence_interval(0.5), 1 / np.flip(parent.confidence_interval(0.5)))


@pytest.mark.parametrize(
    ("data", "f"), [(TABLE, ratio), (TABLE, np.prod), (NEAR_ZERO[:, None], lambda m: m[0] ** 2)]
)
def test_any_other_function_is_curved(data, f):
    parent = jel(data)
    fit = parent.transform(f)
    c = transform_curvature(f, parent.estimate, parent.pseudo_values, fit.pseudo_values)
    expected = corrected_interval(fit.estimate, fit.pseudo_values, len(data) - 1, c)
    assert_allclose(fit.confidence_interval(), expected)


def test_a_large_cluster_adds_its_own_curvature():
    groups = np.maximum(np.arange(40) - 12, 0)
    parent = jel(TABLE, groups=groups)
    fit = parent.transform(ratio)
    values = fit.pseudo_values
    c = transform_curvature(ratio, parent.estimate, parent.pseudo_values, values)
    c += size_curvature(values, [np.bincount(groups)])
    assert_allclose(fit.confidence_interval(), corrected_interval(fit.estimate, values, 27, c))


def test_curvature_carries_through_later_steps():
    parent = jel(np.random.default_rng(1).exponential(size=(400, 2)))
    direct = parent.transform(lambda m: np.exp(m[0]) - np.exp(m[1]))
    sides = (parent.transform(lambda m, k=k: np.exp(m[k])) for k in (0, 1))
    for fit in (
        difference(*sides, paired=True),
        parent.transform(np.exp).transform(lambda m: m[0] - m[1]),
    ):
        error = np.subtract(fit.confidence_interval(), direct.confidence_interval())
        assert_allclose(error / direct.standard_error, 0, atol=1e-3)
    logged = parent.transform(ratio).transform(np.log)
    assert_allclose(
        np.exp(logged.confidence_interval()), parent.transform(ratio).confidence_interval()
    )


def test_the_other_members_come_from_the_transformed_deletions():
    fit, expected = (verb(TABLE, "mean").transform(np.log) for verb in (jel, jackknife))
    assert_array_equal(fit.pseudo_values, expected.pseudo_values)
    assert_array_equal(fit.covariance, expected.covariance)
    assert fit.joint_test(fit.estimate).statistic == pytest.approx(0, abs=1e-20)


def test_the_function_is_kept_as_it_was():
    parent = jel(TABLE)
    fits = [parent.transform(lambda m: m[column]) for column in range(5)]  # noqa: B023
    for kept in (fits, pickle.loads(pickle.dumps(fits))):
        ends = [fit.confidence_interval() for fit in kept]
        assert_array_equal(np.transpose(ends), parent.confidence_interval())
        assert_allclose([fit.standard_error for fit in kept], parent.standard_error)
    lock = threading.Lock()
    fit = parent.transform(lambda m: m[0] + lock.locked())
    assert fit.confidence_interval() == fits[0].confidence_interval()


def test_a_column_without_an_answer_spoils_no_other():
    table = np.c_[TABLE[:, 0], -TABLE[:, 1], np.full(40, np.inf)]
    with pytest.warns(JelWarning):
        parent = jel(table, "median")
    with pytest.warns(JelWarning, match="2 of 3"):
        fit = parent.transform(np.log)
    assert fit.status.tolist() == ["ok", "undefined", "infinite"]
    expected = np.log(jel(TABLE[:, 0], "median").confidence_interval())
    assert_array_equal(np.transpose(fit.confidence_interval()), [expected, *[[np.nan] * 2] * 2])


def test_a_parent_without_pseudo_values():
    counts = np.random.default_rng(0).poisson(3, 500)
    for parent in (jel(counts, stats.Quantile(0.5)), jel((TABLE[:, 0] + 9, TABLE[:, 1]), "auc")):
        ends = parent.transform(lambda value: 2 * value - 1).confidence_interval()
        assert_allclose(ends, 2 * np.array(parent.confidence_interval()) - 1)


def test_published_calibrations_keep_the_transformed_pseudo_values():
    fit = jel(TABLE[:, 0], calibration="chi2").transform(np.log)
    composed = jel(TABLE[:, 0], lambda x: np.log(x.mean()), calibration="chi2")
    assert_allclose(fit.confidence_interval(), composed.confidence_interval())
