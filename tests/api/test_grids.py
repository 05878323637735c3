"""Long grids, whose pseudo-values are never written out, equal short ones."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jelrs import JelWarning, bootstrap, difference, jackknife, jel, stats
from jelrs._estimates import likelihood

RATES = np.linspace(0.15, 0.85, 11)
GRIDS = {
    "cdf": (stats.SmoothCDF(2 * RATES), 1, {}),
    "weighted cdf": (stats.SmoothCDF(2 * RATES), 1, {"weights": 1 + np.arange(150) % 4}),
    "roc": (stats.ROC(RATES), 2, {}),
    "quantiles": (stats.SmoothQuantile(RATES), 1, {}),
    "quantile differences": (stats.QuantileDifference(RATES), 2, {}),
}


def members(statistic, samples, options, shape):
    rng = np.random.default_rng(0)
    first, second = (
        tuple(np.round(rng.exponential(size=shape), 2) for _ in range(samples)) for _ in range(2)
    )
    first[0][rng.random(shape) < 0.1] = np.nan
    options = options | {"nan_policy": "omit"}
    fit, other = jel(first, statistic, **options), jel(second, statistic, **options)
    fits = [
        pickle.loads(pickle.dumps(fit)),
        jel(first, statistic, calibration="bartlett", **options),
        jel(first, statistic, calibration="bootstrap", n_resamples=99, rng=0, **options),
        jackknife(first, statistic, **options),
        difference(fit, other, paired=True),
        pickle.loads(pickle.dumps(difference(fit, other, paired=False))),
        fit.transform(np.exp),
        fit.transform(lambda values: values[..., 1] - values[..., 0]),
    ]
    found = [bootstrap(first, statistic, n_resamples=99, rng=0, **options).confidence_interval()]
    found.append(fit.test(fit.estimate + 0.01).weights)
    for fit in fits:
        found += [fit.confidence_interval(), fit.test(fit.estimate + 0.01).pvalue]
        found += [
            fit.standard_error,
            fit.bias,
            fit.covariance,
            fit.pseudo_values,
            fit.leave_one_out,
        ]
    return found


@pytest.mark.parametrize("shape", [(150,), (150, 2)])
@pytest.mark.parametrize("name", GRIDS)
def test_lazy_tables_equal_written_ones(name, shape, monkeypatch):
    written = members(*GRIDS[name], shape)
    monkeypatch.setattr(likelihood, "PART_SIZE", 100)
    for lazy, expected in zip(members(*GRIDS[name], shape), written, strict=True):
        assert_allclose(lazy, expected, rtol=1e-9, atol=1e-13)


def test_a_long_grid_needs_no_matrix():
    rng = np.random.default_rng(1)
    first, second = (tuple(rng.normal(size=(2, 50_000))) for _ in range(2))
    grid = stats.ROC(np.linspace(0.01, 0.99, 300))
    tracemalloc.start()
    fit = jel(first, grid)
    low, high = fit.confidence_interval()
    gap = difference(fit, jel(second, grid), paired=True).confidence_interval()
    errors = jackknife(first, grid).standard_error
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 100_000 * 300 / 2
    assert_allclose((high - low) / 3.92, errors, rtol=0.02)
    assert (gap.high - gap.low > high - low).mean() > 0.9


def test_a_long_grid_keeps_its_bad_points_apart():
    x = np.random.default_rng(2).random(200_000)
    with pytest.warns(JelWarning, match="outside the data"):
        fit = jel(x, stats.SmoothCDF(np.linspace(0.1, 1.2, 12)))
    assert fit.status.tolist() == ["ok"] * 9 + ["no_variation"] * 3
    assert np.isnan(fit.confidence_interval().low).tolist() == [False] * 9 + [True] * 3
