"""A result that calls the user's function again first checks that it has not changed."""

import functools
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from jelrs._utils.types import Floats

# Above the rounding of a sum in another order, and far below any standard error.
_ROUNDING = 1e-13


def agree(found: Floats, expected: Floats, slack: Floats | float = 0.0) -> bool:
    """Whether two values of a function are the same but for rounding, NaN included."""
    return found.shape == expected.shape and np.allclose(
        found, expected, _ROUNDING, slack, equal_nan=True
    )


class Recheck(NamedTuple):
    title: str
    is_unchanged: Callable[[], bool]

    @classmethod
    def of(cls, title: str, value: Callable[[], Floats]) -> Self:
        """That `value` goes on returning what it does now."""
        return cls(title, functools.partial(_returns, value, value()))

    def __call__(self) -> None:
        if not self.is_unchanged():
            raise ValueError(
                f"{self.title} no longer gives the estimate, and this needs more calls to the "
                "function. It has changed since, as a lambda made in a loop does: bind the loop's "
                "variable, as in `lambda x, k=k: ...`, or ask for the interval inside the loop"
            )


def _returns(value: Callable[[], Floats], expected: Floats) -> bool:
    return agree(value(), expected)
