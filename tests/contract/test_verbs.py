"""On clean data every statistic has an answer through every verb, or the manual's refusal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from oracles.catalogue import ALL, where
from oracles.verbs import VERBS, cases


def assert_answered(fit, estimate):
    assert np.all(fit.status == "ok")
    assert np.shape(fit.estimate) == np.shape(estimate)
    assert_allclose(fit.estimate, estimate, rtol=1e-9)
    assert np.all(np.isfinite(fit.standard_error) & (fit.standard_error > 0))
    low, high = fit.confidence_interval(0.9)
    assert np.all(np.isfinite([low, high]) & (low < high))
    assert np.all(fit.test((low + high) / 2).pvalue > 0.1)


@pytest.mark.parametrize(("name", "verb"), cases(ALL))
def test_clean_data_has_an_answer(name, verb):
    entry = ALL[name]
    data = entry.data(0, 80)
    # The jackknife of a quantile is that of the smooth one, and so is its estimate.
    estimate = (
        entry.on_deletion(data)(*entry.rows(data)) if verb == "jackknife" else entry.literal(*data)
    )
    assert_answered(VERBS[verb](data, entry.statistic), estimate)


@pytest.mark.parametrize(("name", "verb"), cases(ALL))
def test_the_interval_holds_the_estimate(name, verb):
    entry = ALL[name]
    fit = VERBS[verb](entry.data(0, 80), entry.statistic)
    low, high = fit.confidence_interval(0.9)
    assert np.all((low < fit.estimate) & (fit.estimate < high))


@pytest.mark.parametrize("name", where(lambda entry: entry.bootstrap_refusal))
def test_a_refused_bootstrap_says_why(name):
    entry = ALL[name]
    with pytest.raises(ValueError, match=entry.bootstrap_refusal):
        jelrs.bootstrap(entry.data(0, 80), entry.statistic)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("name", ALL)
def test_difference(name, paired):
    entry = ALL[name]
    both = entry.data(0, 80), entry.data(1, 80)
    first, second = (entry.on_deletion(data)(*entry.rows(data)) for data in both)
    fit = jelrs.difference(*(jelrs.jel(data, entry.statistic) for data in both), paired=paired)
    assert_answered(fit, np.subtract(first, second))


@pytest.mark.parametrize("name", where(lambda entry: not entry.serial))
def test_screen(name):
    entry = ALL[name]
    data = entry.data(0, 40)
    fit = jelrs.jel(data, entry.statistic, calibration="corrected")
    low, high = fit.confidence_interval()
    found = jelrs.screen(data, entry.statistic, (fit.estimate + high) / 2, rng=0)
    assert_array_equal([found.estimate, found.low, found.high], [fit.estimate, low, high])
    assert np.all((found.pvalue > 0.05) & (found.pvalue < 1))


@pytest.mark.parametrize("name", where(lambda entry: entry.serial))
def test_a_screen_refuses_a_series(name):
    entry = ALL[name]
    with pytest.raises(ValueError, match="single rows"):
        jelrs.screen(entry.data(0), entry.statistic, 0)
