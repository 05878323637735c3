"""Checks of parameters that several families have."""

from typing import Any

import numpy as np

from jelrs._utils import validation


def optional_bandwidth(value: Any, *, may_be_zero: bool = False) -> float | None:
    if value is None:
        return None
    return validation.real(value, "bandwidth", 0, closed="low" * may_be_zero)


def probability_range(ends: Any, name: str, closed: str = "") -> tuple[float, float]:
    if np.shape(ends) != (2,):
        raise ValueError(f"`{name}` must be a pair (low, high), not {ends!r}")
    low, high = (validation.real(end, name, 0, 1, closed) for end in ends)
    if low >= high:
        raise ValueError(f"`{name}` must be a pair (low, high) with low < high, not {ends!r}")
    return low, high
