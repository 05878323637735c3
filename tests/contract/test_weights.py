"""Weights change every statistic's answer or are refused. They are never ignored."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from oracles.catalogue import ALL, where
from oracles.verbs import VERBS, cases, figures

WEIGHTED, UNWEIGHTED = where(lambda entry: entry.weighted), where(lambda entry: not entry.weighted)


def uneven(n):
    return 1 + np.arange(n) % 3


@pytest.mark.parametrize(("name", "verb"), cases(WEIGHTED))
def test_weights_change_every_figure(name, verb):
    entry = ALL[name]
    data = entry.data(7, 40)
    weights = entry.per_row(data, uneven)
    plain, weighted = (VERBS[verb](data, entry.statistic, weights=w) for w in (None, weights))
    assert_allclose(weighted.estimate, entry.weighted(*data, weights), rtol=1e-12)
    assert not np.isclose(figures(weighted), figures(plain), rtol=1e-6, atol=0).any()


@pytest.mark.parametrize("name", WEIGHTED)
def test_a_direct_call_uses_weights(name):
    entry = ALL[name]
    data = entry.data(7, 40)
    weights = entry.per_row(data, uneven)
    assert_allclose(
        entry.statistic(data, weights=weights), entry.weighted(*data, weights), rtol=1e-12
    )


@pytest.mark.parametrize(("name", "verb"), cases(WEIGHTED))
def test_only_relative_weights_matter(name, verb):
    entry = ALL[name]
    data = entry.data(7, 40)

    def fit(make):
        return figures(VERBS[verb](data, entry.statistic, weights=entry.per_row(data, make)))

    assert_array_equal(fit(lambda n: np.full(n, 0.3)), figures(VERBS[verb](data, entry.statistic)))
    assert_allclose(fit(lambda n: 1e200 * uneven(n)), fit(uneven), rtol=1e-10)


@pytest.mark.parametrize(("name", "verb"), cases(UNWEIGHTED))
def test_the_others_refuse_weights(name, verb):
    entry = ALL[name]
    data = entry.data(7, 40)
    with pytest.raises(ValueError, match="weights"):
        VERBS[verb](data, entry.statistic, weights=entry.per_row(data, uneven))


@pytest.mark.parametrize("name", UNWEIGHTED)
def test_the_others_refuse_weights_in_a_direct_call(name):
    entry = ALL[name]
    data = entry.data(7, 40)
    with pytest.raises(ValueError, match="weights"):
        entry.statistic(data, weights=entry.per_row(data, uneven))


def test_a_screen_takes_no_weights():
    with pytest.raises(TypeError, match="weights"):
        jelrs.screen(np.eye(9), "mean", 0, weights=uneven(9))


@pytest.mark.parametrize("name", UNWEIGHTED)
def test_the_kernel_refuses_weights_whatever_the_tags_say(name):
    entry = ALL[name]
    data, careless = entry.data(7, 40), copy.copy(entry.statistic)
    careless._set("_tags", careless._tags._replace(weights_refusal=None))
    with pytest.raises(ValueError, match=r"^the statistic has no weighted form"):
        careless(data, weights=entry.per_row(data, uneven))
