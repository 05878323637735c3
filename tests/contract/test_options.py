"""An option that the registry does not know is an error, and never another model."""

import copy
import dataclasses

import pytest

from jelrs import jel
from oracles.catalogue import ALL

OPTIONS = [
    (name, field.name)
    for name, entry in ALL.items()
    for field in dataclasses.fields(entry.statistic)
    if isinstance(getattr(entry.statistic, field.name), str)
    # Python makes the bins of a calibration curve, so Rust never sees this one.
    and field.name != "strategy"
]


@pytest.mark.parametrize(("name", "option"), OPTIONS)
def test_an_unknown_option_is_refused_in_python_and_in_rust(name, option):
    entry = ALL[name]
    with pytest.raises(ValueError, match=f"`{option}` must be one of"):
        dataclasses.replace(entry.statistic, **{option: "unknown"})
    unchecked = copy.copy(entry.statistic)
    # The tags may be looked up by the option, so they are made while it is still valid.
    assert unchecked._tags
    unchecked._set(option, "unknown")
    with pytest.raises(ValueError, match=f"`{option}` must be one of"):
        jel(entry.data(0, 40), unchecked)
