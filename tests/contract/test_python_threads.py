"""Every statistic may be called from several Python threads at once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import jelrs
import specimens
from oracles.catalogue import entry_of
from study.truths import LAWS

pytestmark = pytest.mark.filterwarnings("ignore::jelrs.JelWarning")

STATISTICS = specimens.statistics()


@pytest.mark.parametrize("name", STATISTICS)
def test_eight_python_threads_get_the_serial_answer(name):
    statistic = STATISTICS[name]
    data = specimens.data(
        statistic,
        LAWS["hard"],
        300 if name != "transformation_model" else 100,
        np.random.default_rng(1),
    )

    def intervals(_):
        return [
            jelrs.jel(data, statistic).confidence_interval(),
            jelrs.jackknife(
                data, statistic, groups=None if entry_of(statistic).serial else 20
            ).confidence_interval(),
        ]

    with ThreadPoolExecutor(8) as threads:
        assert_array_equal(list(threads.map(intervals, range(8))), [intervals(0)] * 8)
