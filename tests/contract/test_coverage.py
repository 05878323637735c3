"""A small, seeded version of the coverage simulation."""

import functools

import numpy as np
import pytest

import simulate_coverage as simulation
import specimens

pytestmark = pytest.mark.filterwarnings("ignore::jelrs.JelWarning")

STATISTICS, MILD = specimens.statistics(), simulation.LAWS["mild"]
REPETITIONS = 2000
# These take 5 to 70 ms a sample. They get fewer samples, but no lower floor.
FEWER_REPETITIONS = {
    "aft": 400,
    "estimating_equations": 400,
    "maximum_likelihood": 250,
    "transformation_model": 400,
}
# The coverage of those that fall short of the floor, measured on 20,000 samples.
SHORT = {"kurtosis": 0.892}


def lowest_plausible(coverage):
    """Three binomial standard errors below a true coverage."""
    return coverage - 3 * np.sqrt(coverage * (1 - coverage) / REPETITIONS)


# This is 0.925. It allows a sound interval to lose a point of coverage to having only 200 rows.
FLOOR = lowest_plausible(0.95) - 0.01


@functools.cache
def default_coverage(name):
    statistic, repetitions = STATISTICS[name], FEWER_REPETITIONS.get(name, REPETITIONS)
    truth = simulation.true_value(name, statistic, MILD)
    (coverage,), _ = simulation.simulate(statistic, MILD, 200, truth, repetitions, [None])
    return coverage


def expecting_shortfall(name):
    reason = f"the default interval covers {SHORT[name]}"
    return pytest.param(
        name, marks=pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
    )


@pytest.mark.parametrize(
    "name", [expecting_shortfall(name) if name in SHORT else name for name in STATISTICS]
)
def test_the_default_interval_covers(name):
    assert FLOOR <= default_coverage(name) <= 0.995


@pytest.mark.parametrize("name", SHORT)
def test_a_known_shortfall_gets_no_worse(name):
    assert default_coverage(name) >= lowest_plausible(SHORT[name])


def test_a_refused_sample_is_a_miss():
    def constant_half_the_time(rng, size):
        return MILD(rng, size) ** rng.integers(2)

    (coverage,), _ = simulation.simulate(
        STATISTICS["mean"], constant_half_the_time, 50, 1, 400, [None]
    )
    assert coverage == pytest.approx(0.95 / 2, abs=0.075)


def test_the_bootstrap_calibration_halves_the_error_of_scipys_bca():
    calibrated, bca = simulation.mean_errors(500, ("bootstrap", "SciPy BCa"))
    assert calibrated <= bca / 2
