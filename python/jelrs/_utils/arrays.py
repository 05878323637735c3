"""Small operations on NumPy arrays."""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .memory import TooLarge, start_blas
from .types import Floats, Indices, Shape, Shaped

_T = TypeVar("_T")


def allocate(shape: Shape, what: str, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """An empty array, or a refusal that gives its size."""
    try:
        return np.empty(shape, dtype)
    except (MemoryError, ValueError):
        size = math.prod(shape) * np.dtype(dtype).itemsize / 1e9
        entries = " x ".join(f"{length:,}" for length in shape)
        amount = f"{size:,.1f} GB" if size >= 1 else f"{1000 * size:.1f} MB"
        raise TooLarge(
            f"{what} ({entries}) need {amount} of memory, which is more than is left"
        ) from None


def as_table(array: NDArray[Any]) -> NDArray[Any]:
    """Rows by columns, however many axes the batch has."""
    return array.reshape(len(array), -1)


def shaped(values: NDArray[Any], shape: Shape) -> Shaped:
    """`values` in this shape, or a Python scalar if the shape is empty."""
    return values.reshape(shape) if shape else values.item()


def read_only(values: _T) -> _T:
    """A view that cannot change the result that it comes from."""
    if isinstance(values, np.ndarray):
        values = values.view()
        values.flags.writeable = False
    return values


def pick(values: NDArray[Any], elements: Indices) -> NDArray[Any]:
    """These elements' entries, from an array with an entry for every element or one for all."""
    return values[elements if len(values) > 1 else np.zeros_like(elements)]


def count_below(rising: Floats, rows: Indices, values: Floats) -> Indices:
    """`np.searchsorted` of each value in its own row, which may end in NaN."""
    if len(rising) == 1:
        return np.searchsorted(rising[0], values)
    count, below = rising.shape[1], np.zeros(len(values), np.intp)
    for bit in reversed(range(count.bit_length())):
        trial = np.minimum(below + (1 << bit), count)
        below = np.where(rising[rows, trial - 1] < values, trial, below)
    return below


def cross_products(rows: Floats, out: Floats) -> None:
    """Fills each square matrix of `out` with the dot products of its share of the rows."""
    start_blas()
    runs = rows.reshape(*out.shape[:2], -1)
    np.matmul(runs, runs.transpose(0, 2, 1), out=out)
