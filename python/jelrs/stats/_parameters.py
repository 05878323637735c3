"""Checks of parameters that several families have."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from jelrs._utils import validation


def optional_bandwidth(value: Any, *, may_be_zero: bool = False) -> float | None:
    if value is None:
        return None
    return validation.real(value, "bandwidth", 0, closed="low" * may_be_zero)


def optional_label(value: Any) -> Any:
    """A `positive=` in its plain form. None leaves it to the data."""
    if np.ndim(value) or not isinstance(value, Hashable):
        raise TypeError(f"`positive` must be one label, not {value!r:.60}")
    return value.item() if isinstance(value, np.generic) else value


def probability_range(ends: Any, name: str, closed: str = "") -> tuple[float, float]:
    if np.shape(ends) != (2,):
        raise ValueError(f"`{name}` must be a pair (low, high), not {ends!r}")
    low, high = (validation.real(end, name, 0, 1, closed) for end in ends)
    if low >= high:
        raise ValueError(f"`{name}` must be a pair (low, high) with low < high, not {ends!r}")
    return low, high
