"""A small, seeded version of the coverage simulation."""

import pytest

import simulate_coverage as simulation
import specimens

STATISTICS = specimens.statistics()
# Their pages give coverage below 0.9 at this size even for mild data.
SLOW_TO_CONVERGE = ("kurtosis", "tail_copula")


def test_the_bootstrap_calibration_halves_the_error_of_scipys_bca():
    calibrated, bca = simulation.mean_errors(500, ("bootstrap", "SciPy BCa"))
    assert calibrated <= bca / 2


@pytest.mark.filterwarnings("ignore::jelrs.JelWarning")
@pytest.mark.parametrize("name", STATISTICS)
def test_the_default_interval_covers(name):
    statistic, law = STATISTICS[name], simulation.LAWS["mild"]
    truth = simulation.true_value(name, statistic, law)
    (coverage,), _ = simulation.simulate(statistic, law, 200, truth, 200, [None])
    assert (0.8 if name in SLOW_TO_CONVERGE else 0.89) <= coverage <= 0.995
