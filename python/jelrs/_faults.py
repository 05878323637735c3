"""Elements that have no answer, and how the user hears of them."""

import inspect
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._naming import NONE, Labels
from ._types import Shape

# The share of bootstrap replicates that may fail.
MOST_FAILED = 0.01


class JelWarning(UserWarning):
    """Part of a result is missing, or the result is less reliable than it looks."""


class Fault(NamedTuple):
    status: str
    message: str


Faults: TypeAlias = dict[int, Fault]


def announce(
    faults: Faults,
    batch: Shape,
    components: Shape,
    notes: Sequence[str] = (),
    labels: Labels = NONE,
) -> None:
    """Refuse if the faults leave nothing of the call, or else warn once of faults and notes."""
    if faults:
        shape = batch + components
        element = min(faults)
        first = faults[element]
        # Too little data is the fault of the call, even where it shows in each column of a batch.
        is_general = not batch or all(f.status.startswith("too_few") for f in faults.values())
        if len(faults) == math.prod(shape) and is_general:
            raise ValueError(first.message)
        (place,) = labels.of_elements(batch, components, [element])
        lost = f"{len(faults)} of {math.prod(shape)} elements have no answer (see `status`)"
        notes = [f"{lost}. At [{place}]: {first.message}", *notes]
    if notes:
        warn("; also, ".join(notes))


def warn(message: str) -> None:
    """Warn at the user's line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "jelrs":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, JelWarning, stacklevel=level)


def allocate(shape: Shape, what: str, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """An empty array, or a refusal that gives its size."""
    try:
        return np.empty(shape, dtype)
    except (MemoryError, ValueError):
        size = math.prod(shape) * np.dtype(dtype).itemsize / 1e9
        entries = " x ".join(f"{length:,}" for length in shape)
        raise ValueError(f"{what} ({entries}) need {size:,.1f} GB of memory: too much") from None
