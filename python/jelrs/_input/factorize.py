"""Cluster and stratum labels of any hashable type, numbered by first appearance."""

import collections
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs import _core
from jelrs._utils.types import Codes

from .arrays import is_missing

_HEAD = 2000
# Up to this many labels, comparing text in NumPy beats making a Python string of each row.
_MOST_COMPARED = 8


def as_label_array(labels: Any, name: str) -> NDArray[Any]:
    """One label for each row. A list keeps its items as they are, so that 1 and "1" differ."""
    if isinstance(labels, list | tuple):
        return np.fromiter(labels, object, len(labels))
    if np.ma.is_masked(labels):
        raise _missing(name, int(np.argmax(np.ma.getmaskarray(labels))))
    array = np.asarray(labels)
    if array.ndim != 1:
        error = ValueError if array.ndim else TypeError
        raise error(f"`{name}` must be a 1-D array with a label for each row, not {labels!r:.60}")
    return array


def factorize(samples: Sequence[NDArray[Any]], name: str) -> tuple[Codes, NDArray[Any]]:
    """Each row's number, through all samples, and the label of each number."""
    is_mixed = len({sample.dtype.kind for sample in samples}) > 1
    labels = np.concatenate(samples, dtype=object if is_mixed else None)
    codes, firsts = number_labels(labels, name)
    distinct = labels[firsts]
    missing = list(map(is_missing, distinct)) if labels.dtype == object else distinct != distinct
    if np.any(missing):
        raise _missing(name, firsts[np.argmax(missing)])
    return codes, distinct


def number_labels(labels: NDArray[Any], name: str) -> tuple[Codes, Codes]:
    """Each label's number, and where each number first appears. A missing label is one too."""
    kind = labels.dtype.kind
    if kind in "biumM":
        keys = labels.astype(np.int64, copy=False)
    elif kind == "f":
        keys = (labels.astype(np.float64) + 0.0).view(np.int64)
    else:
        found = _compared(labels) if kind in "US" and len(labels) > _HEAD else None
        keys = _hashed(labels.tolist(), name) if found is None else found
    return _core.number_labels(keys)


def _compared(labels: NDArray[Any]) -> NDArray[np.int64] | None:
    """Keys for a long array of text, if its first rows show all of its few labels."""
    distinct = set(labels[:_HEAD].tolist())
    if len(distinct) > _MOST_COMPARED:
        return None
    keys = np.zeros(len(labels), np.uint8)
    for key, label in enumerate(distinct, 1):
        keys += (labels == label) * np.uint8(key)
    return keys.astype(np.int64) if keys.all() else None


def _hashed(labels: list[Any], name: str) -> NDArray[np.int64]:
    # An unseen label gets the next number, with no Python code run for each row.
    seen: dict[Any, int] = collections.defaultdict(itertools.count().__next__)
    try:
        return np.fromiter(map(seen.__getitem__, labels), np.int64, len(labels))
    except TypeError as error:
        raise TypeError(f"`{name}` must hold hashable labels: {error}") from None


def factorize_pairs(first: NDArray[Any], second: NDArray[Any]) -> tuple[Codes, Codes]:
    """Numbers for the pairs of two numberings, and the first row of each pair."""
    return _core.number_labels(first.astype(np.int64) * (int(second.max()) + 1) + second)


def show_label(labels: NDArray[Any], index: int) -> str:
    return repr(labels[index : index + 1].tolist()[0])


def _missing(name: str, row: int) -> ValueError:
    return ValueError(f"`{name}` has a missing label at row {row}: label every row, or drop it")
