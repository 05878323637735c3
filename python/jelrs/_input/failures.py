"""Elements that have no answer, and how the user hears of them."""

import contextlib
import inspect
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from jelrs._core import Status
from jelrs._utils.types import Shape

from .labels import NO_LABELS, Labels

# The share of bootstrap replicates that may fail.
MOST_FAILED = 0.01

# What the user's function raises outside its domain. Anything else is a bug in it.
UNDEFINED = (ArithmeticError, ValueError)

_TOO_LITTLE_DATA = (Status.TOO_FEW_ROWS, Status.TOO_FEW_UNITS, Status.TOO_FEW_EVENTS)


class JelWarning(UserWarning):
    """Part of a result is missing, or a joint test is unreliable.

    If one column of a batch or one point of a grid has no answer, that element alone gets NaN
    and a `status`, and the call warns once. A single column with no answer raises ValueError
    instead. The only other cause is a joint test or region on overlapping points of a
    smoothed grid.

    It is a UserWarning. `warnings.simplefilter("error", jelrs.JelWarning)` makes it an error.

    Examples
    --------
    The second column is constant.

    >>> import warnings
    >>> import numpy as np
    >>> import jelrs
    >>> table = np.column_stack([np.arange(10), np.ones(10)])
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     fit = jelrs.jel(table)
    >>> [warning.category.__name__ for warning in caught]
    ['JelWarning']
    >>> fit.status.tolist()
    ['ok', 'no_variation']
    """


class Failure(NamedTuple):
    status: Status
    message: str


# By element.
Failures: TypeAlias = dict[int, Failure]


def raise_or_warn(
    failures: Failures,
    batch: Shape,
    components: Shape,
    notes: Sequence[str] = (),
    labels: Labels = NO_LABELS,
) -> None:
    """Raises if the call as a whole has no answer. Otherwise warns once, of failures and notes."""
    if failures:
        count, element = math.prod(batch + components), min(failures)
        first = failures[element]
        # Too little data is a fault of the call, even where it shows in each column of a batch.
        is_general = not batch or all(f.status in _TOO_LITTLE_DATA for f in failures.values())
        # The difference of identical results has no interval, but an estimate and a test of 0.
        is_known = any(failure.status is Status.IDENTICAL for failure in failures.values())
        if len(failures) == count and is_general and not is_known:
            raise ValueError(first.message)
        (place,) = labels.of_elements(batch, components, [element])
        lost = f"{len(failures)} of {count} elements have no answer (see `status`)"
        notes = [f"{lost}. At [{place}]: {first.message}" if place else first.message, *notes]
    if notes:
        _warn("; also, ".join(notes))


def _warn(message: str) -> None:
    """Warns at the user's line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "jelrs":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, JelWarning, stacklevel=level)


@contextlib.contextmanager
def unless_refused() -> Iterator[None]:
    """Passes over a refusal of the data, but not one for want of memory."""
    try:
        yield
    except MemoryError:
        raise
    except ValueError:
        pass


def statuses(failures: Failures, count: int) -> NDArray[np.str_]:
    """The status of each of `count` elements."""
    status = np.full(count, Status.OK, dtype="U16")
    status[list(failures)] = [failure.status for failure in failures.values()]
    return status


def missing_value(name: str, place: str, may_omit: bool) -> ValueError:
    remedy = (
        'pass `nan_policy="omit"` to leave such rows out'
        if may_omit
        else "a time series can have no gaps, so fill it in or keep a stretch that has none"
    )
    return ValueError(f"`{name}` has a missing value (NaN, null or masked) at {place}: {remedy}")
