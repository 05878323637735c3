"""Checks of keywords and parameters. Each returns the value in its plain form."""

import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

_T = TypeVar("_T")

# More threads than this only cost time and memory.
_MOST_THREADS = 256


def one_of(value: _T, name: str, choices: Collection[object]) -> _T:
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"`{name}` must be one of {listed}, not {value!r}")
    return value


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"`{name}` must be True or False, not {value!r}")
    return bool(value)


def integer(value: Any, name: str, least: int) -> int:
    message = f"`{name}` must be an integer of at least {least}, not {value!r}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(message)
    if int(value) >= 2**60:
        raise ValueError(f"`{name}` is too large: {value!r}")
    return int(value)


def real(
    value: Any, name: str, low: float = -np.inf, high: float = np.inf, closed: str = ""
) -> float:
    """A finite number between the bounds. `closed` holds "low" or "high" where they may be met."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"`{name}` must be a number, not {value!r}")
    number, meets_low, meets_high = float(value), "low" in closed, "high" in closed
    if not (
        low < number < high or (meets_low and number == low) or (meets_high and number == high)
    ):
        interval = f"{'[' if meets_low else '('}{low:g}, {high:g}{']' if meets_high else ')'}"
        raise ValueError(f"`{name}` must be a finite number in {interval}, not {value!r}")
    return number


def confidence_level(value: Any) -> float:
    if type(value) is not float and (
        isinstance(value, bool) or not isinstance(value, numbers.Real)
    ):
        raise TypeError(f"`confidence_level` must be a number such as 0.95, not {value!r}")
    share = float(value)
    if not 0 < share < 1:
        example = share / 100 if 1 < share < 100 else 0.95
        raise ValueError(
            f"`confidence_level` must lie between 0 and 1, such as {example:g}, not {value!r}"
        )
    return share


def threads(workers: object) -> int | None:
    if workers is None:
        return None
    if isinstance(workers, numbers.Integral) and workers == -1:
        import joblib

        # Unlike `os.cpu_count`, it heeds the process's affinity and a container's quota.
        return int(joblib.cpu_count())
    return min(integer(workers, "workers", 1), _MOST_THREADS)


def seed(rng: Any) -> int:
    """The seed of all of a call's random streams. A generator is advanced by one draw."""
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"`rng` must be a non-negative integer or a NumPy generator, not {rng!r}"
        ) from None
    return int(generator.integers(2**64, dtype=np.uint64))
