"""No statistic escapes the contract tests."""

import pytest

import specimens
from jelrs import stats
from oracles.catalogue import ALL

CLASSES = [name for name in stats.__all__ if name != "Statistic"]


@pytest.mark.parametrize("name", CLASSES)
def test_every_statistic_has_an_entry(name):
    listed = {type(entry.statistic) for entry in ALL.values()}
    assert getattr(stats, name) in listed, f"add {name} to oracles/catalogue.py"


def test_every_statistic_has_a_specimen():
    found = [type(statistic).__name__ for statistic in specimens.statistics().values()]
    assert sorted(found) == sorted(CLASSES)
