"""Every statistic's default interval is the corrected one of its definition, in every design."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats as laws

from jelrs import jel
from oracles.catalogue import ALL, where
from oracles.corrected import corrected_interval, denominator_curvature, size_curvature

ROWS = 80


def labels(n):
    """Twenty clusters, of which the first is much the largest."""
    return np.maximum(np.arange(n) % 24 - 4, 0)


def weights(n):
    return np.random.default_rng(n).lognormal(0, 0.5, n)


# Each design's keyword, its value for a sample, and the weights of that sample's units.
DESIGNS = {
    "clusters": ("groups", labels, lambda n: np.bincount(labels(n))),
    "weights": ("weights", weights, weights),
    "strata": ("strata", lambda n: np.arange(n) % 2, None),
}


def has_pseudo_values(entry):
    return entry.statistic._tags.equation == "never" and not (entry.serial or entry.is_count_data)


def own_curvature(entry, data, fit, design):
    if entry.with_denominator is None:
        return 0
    sizes = [len(rows) for rows in entry.rows(data)]
    influence = fit.pseudo_values - fit.estimate
    if design == "clusters":
        samples = zip(np.split(influence, len(sizes)), sizes, strict=True)
        influence = np.concatenate([own[labels(n)] for own, n in samples])
    of_rows = np.concatenate([(weights if design == "weights" else np.ones)(n) for n in sizes])
    return denominator_curvature(partial(entry.with_denominator, *data), influence, of_rows)


def assert_corrected(entry, fit, df, curvature):
    estimates = np.ravel(fit.estimate)
    rows = fit.pseudo_values.reshape(-1, len(estimates)).T
    expected = [
        corrected_interval(estimate, row, df, curvature(row))
        for estimate, row in zip(estimates, rows, strict=True)
    ]
    expected = np.clip(np.transpose(expected), *entry.statistic._tags.bounds)
    errors = np.reshape(fit.confidence_interval(), (2, -1)) - expected
    assert_allclose(errors / np.ravel(fit.standard_error), 0, atol=1e-7)


@pytest.mark.parametrize("name", where(has_pseudo_values))
def test_plain_rows(name):
    entry, data = ALL[name], ALL[name].data(0, ROWS)
    fit = jel(data, entry.statistic)
    assert_corrected(entry, fit, fit.n_units - 1, lambda _: own_curvature(entry, data, fit, None))
    assert "corrected calibration" in repr(fit)


@pytest.mark.parametrize(
    ("name", "design"),
    [
        (name, design)
        for name in where(has_pseudo_values)
        for design in DESIGNS
        if design == "clusters" or ALL[name].weighted
    ],
)
def test_designs(name, design):
    entry, (keyword, make, of_units) = ALL[name], DESIGNS[design]
    data = entry.data(0, ROWS)
    sizes = [len(rows) for rows in entry.rows(data)]
    options = {keyword: entry.per_row(data, make), "paired": False if entry.independent else None}
    fit = jel(data, entry.statistic, **options)
    own = own_curvature(entry, data, fit, design)
    if design == "strata":
        assert_corrected(entry, fit, fit.n_units - 2 * len(sizes), lambda _: own)
    else:
        units = [of_units(size) for size in sizes]
        assert_corrected(entry, fit, fit.n_units - 1, lambda row: own + size_curvature(row, units))


@pytest.mark.parametrize("name", where(lambda entry: entry.statistic._tags.equation != "never"))
def test_an_equation_is_widened_most_on_its_long_side(name):
    entry = ALL[name]
    data = entry.data(0, ROWS)
    fit, published = (jel(data, entry.statistic, calibration=c) for c in (None, "chi2"))
    if entry.statistic._tags.is_calibrated:
        assert_allclose(fit.confidence_interval(), published.confidence_interval(), rtol=0)
        assert "chi2 calibration" in repr(fit)
        return
    ends = fit.confidence_interval(0.9)
    assert_allclose(fit.test(ends).pvalue, 0.1, rtol=1e-4)
    factors = np.sqrt(published.test(ends).statistic) / laws.t.ppf(0.95, fit.n_units - 1)
    assert np.all((factors > 0.9) & (factors < 4 / 3 + 1e-4))
    # The influence values are close to the pseudo-values, and so have much the same skewness.
    skewness = laws.skew(fit.pseudo_values)
    assert np.all((np.sign(factors[1] - factors[0]) == np.sign(skewness)) | (abs(skewness) < 0.7))


@pytest.mark.parametrize("name", ALL)
def test_the_test_accepts_just_the_interval(name):
    fit = jel(ALL[name].data(1, ROWS), ALL[name].statistic)
    low, high = fit.confidence_interval(0.9)
    nudge = 1e-3 * (high - low)
    assert np.all(fit.test([low + nudge, high - nudge]).pvalue > 0.1)
    is_clipped = np.isin([low, high], ALL[name].statistic._tags.bounds)
    assert np.all((fit.test([low - nudge, high + nudge]).pvalue < 0.1) | is_clipped)
