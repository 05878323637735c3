"""Open ends and floors, through tests, differences, transforms and joint methods."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jelrs import difference, jackknife, jel, screen, stats
from oracles.support import VERBS

RNG = np.random.default_rng(0)
LOSSES, MANY, CENTRED = RNG.exponential(size=60), RNG.exponential(size=600), RNG.normal(size=100)
SHORTFALL, PRODUCT = stats.ExpectedShortfall(0.95), stats.UStatistic(np.multiply, 2)


def open_ends(fit):
    return np.isinf(fit.confidence_interval()).tolist()


@pytest.mark.parametrize("verb", VERBS)
def test_no_value_beyond_an_open_end_is_rejected(verb):
    fit = pickle.loads(pickle.dumps(verb(LOSSES, SHORTFALL)))
    assert open_ends(fit) == [False, True]
    assert fit.test([20, 1e300]).pvalue.tolist() == [1, 1]
    assert fit.test(20, "less").pvalue == 0.5
    assert fit.test(20, "greater").pvalue > 0.9
    assert fit.test(20).status == "ok"
    outside, inside = fit.test(fit.confidence_interval().low + np.array([-1e-6, 1e-6])).pvalue
    assert outside < 0.05 < inside


@pytest.mark.parametrize("verb", VERBS)
def test_tests_agree_with_a_floored_interval(verb):
    fit = verb(CENTRED, PRODUCT)
    low, high = fit.confidence_interval(0.9)
    assert_allclose(fit.test([low, high]).pvalue, 0.1)
    assert_allclose([fit.test(low, "greater").pvalue, fit.test(high, "less").pvalue], 0.05)


def test_a_value_outside_the_range_is_still_rejected():
    fit = jel((MANY + 2, LOSSES), stats.ROC(0.02))
    assert fit.confidence_interval().low == 0
    assert fit.test(0).pvalue == 1
    assert fit.test(-2).pvalue < 0.01


def test_published_calibrations_have_no_floors():
    for keywords in ({"calibration": "chi2"}, {"calibration": "f"}, {"adjusted": True}):
        assert open_ends(jel(LOSSES, SHORTFALL, **keywords)) == [False, False]


@pytest.mark.parametrize("verb", [jel, jackknife])
def test_differences_and_transforms_keep_an_open_end(verb):
    thin, sound = verb(LOSSES, SHORTFALL), verb(MANY, SHORTFALL)
    assert open_ends(difference(thin, sound, paired=False)) == [False, True]
    assert open_ends(difference(sound, thin, paired=False)) == [True, False]
    assert open_ends(thin.transform(np.negative)) == [True, False]
    logs = (fit.transform(np.log) for fit in (thin, sound))
    assert open_ends(difference(*logs, paired=False)) == [False, True]
    table = np.column_stack([MANY, np.r_[LOSSES, np.full(540, np.nan)]])
    both = verb(table, SHORTFALL, nan_policy="omit")
    mixed = both.transform(lambda t: [t[0] - t[1], 2 * t[0]])
    assert open_ends(mixed) == [[True, False], [False, False]]


def test_a_transform_scales_a_floor():
    fit = jackknife(CENTRED, PRODUCT)
    low, high = fit.confidence_interval()
    assert_allclose(fit.transform(lambda t: -3 * t).confidence_interval(), [-3 * high, -3 * low])


def test_joint_methods_refuse_an_open_end():
    fit = jel(MANY.reshape(60, 10)[:, :2], SHORTFALL)
    with pytest.raises(ValueError, match="thin tail"):
        fit.joint_test([4, 4])


def test_a_screen_agrees_with_its_open_ends():
    found = screen(MANY.reshape(60, 10), SHORTFALL, 50, rng=0)
    assert (found.pvalue == 1).all()
