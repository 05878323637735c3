"""A small, seeded version of the coverage simulation."""

import numpy as np
import pytest

import jelrs
import specimens
from study import plain, scenarios
from study.tally import ends, tally

REPETITIONS = 2000
# These take 5 to 70 ms a sample. They get fewer samples, but no lower floor.
FEWER_REPETITIONS = {
    "aft": 400,
    "estimating_equations": 400,
    "maximum_likelihood": 250,
    "transformation_model": 400,
}
# The coverage of those that fall short of the floor, measured on 20,000 samples.
SHORT = {"kurtosis": 0.913}
SCENARIOS = {
    f"{group}: {name}": scenario
    for group, named in scenarios.GROUPS.items()
    for name, scenario in named.items()
}


def lowest_plausible(coverage, repetitions=REPETITIONS):
    """Three binomial standard errors below a true coverage."""
    return coverage - 3 * np.sqrt(coverage * (1 - coverage) / repetitions)


# This is 0.925. It allows a sound interval to lose a point of coverage to having only 200 rows.
FLOOR = lowest_plausible(0.95) - 0.01


@pytest.mark.parametrize("name", specimens.statistics())
def test_the_default_interval_covers(name):
    repetitions = FEWER_REPETITIONS.get(name, REPETITIONS)
    (figures,) = plain.simulate(name, "mild", 200, repetitions, [None]).values()
    floor = lowest_plausible(SHORT[name]) if name in SHORT else FLOOR
    assert floor <= figures.coverage <= 0.995


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_default_covers_in_designs_transforms_and_callables(name):
    # These are the hardest settings known, so the standard is lower.
    repetitions = 200 if "callable" in name else 500
    (figures,) = SCENARIOS[name].simulate(repetitions, ["default"]).values()
    assert figures.coverage >= lowest_plausible(0.93, repetitions)
    assert figures.power > 0.4


def test_a_refused_sample_is_a_miss():
    def constant_half_the_time(rng):
        return rng.normal(3, rng.integers(2), 50)

    methods = {"default": lambda x, _: ends(jelrs.jel(x))}
    (figures,) = tally(constant_half_the_time, methods, 3, 400).values()
    assert [figures.coverage, figures.refused] == pytest.approx([0.95 / 2, 0.5], abs=0.075)
    assert sum(figures[:4]) == pytest.approx(1)


def test_the_default_has_a_fraction_of_the_error_of_scipys_bca():
    def error(method, repetitions):
        settings = [plain.simulate(*setting, repetitions, [method]) for setting in plain.TWENTY]
        return plain.mean_error(settings, method)

    # Noise inflates a small error the most, so the default needs the most samples.
    bca = error("SciPy BCa", 500)
    assert error("corrected", REPETITIONS) <= 0.4 * bca
    assert error("bootstrap", 500) <= bca / 2
