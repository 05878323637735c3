"""Labels of any hashable type, numbered by first appearance: clusters, strata and classes."""

import collections
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jelrs import _core
from jelrs._utils.types import Codes, Flags

from . import frames
from .missing import mask_of, missing_entries

_HEAD = 2000
# Up to this many labels, comparing text in NumPy beats making a Python string of each row.
_MOST_COMPARED = 8


class Numbered(NamedTuple):
    # Each entry's number, in the shape of the entries.
    codes: Codes
    # The label of each number. Missing labels are among them.
    labels: NDArray[Any]

    @classmethod
    def of(cls, values: Any, name: str) -> Self:
        if is_pandas_text(values):
            try:
                codes, found = values.factorize(use_na_sentinel=False)
            except TypeError as error:
                raise _unhashable(name, error) from None
            return cls(codes.astype(np.uint32), as_labels(found, name))
        array = as_labels(values, name)
        order: Any = "F" if array.flags.f_contiguous else "C"
        flat = array.ravel(order)
        codes, firsts = _core.number_labels(_keys(flat, name))
        return cls(codes.reshape(array.shape, order=order), flat[firsts])

    @classmethod
    def of_rows(cls, values: Any, name: str) -> Self:
        """A list has one item for each row, so a tuple in it is one label."""
        if isinstance(values, list | tuple):
            values = np.fromiter(values, object, len(values))
        return cls.of(values, name)


def is_pandas_text(values: Any) -> bool:
    """A series of text or categories, which pandas numbers without making an object of each row."""
    return frames.is_pandas(values) and values.ndim == 1 and values.dtype.kind == "O"


def as_labels(values: Any, name: str) -> NDArray[Any]:
    """The entries as they are, with None for a null or a masked one."""
    if isinstance(values, np.ndarray):
        return _with_nulls(np.asarray(values), mask_of(values))
    if frames.is_pandas(values) and values.ndim == 1 and isinstance(values.dtype, np.dtype):
        return np.asarray(values)
    if columns := frames.as_columns(values):
        read = [_with_nulls(*frames.read_column(column)) for column in columns]
        return _joined(read).reshape(len(read), -1).T if frames.is_table(values) else read[0]
    try:
        array = np.asarray(None if isinstance(values, Mapping) else values)
    except ValueError:
        raise ValueError(f"`{name}` is ragged: its rows must have one length") from None
    if array.ndim == 0:
        raise TypeError(f"`{name}` must be an array with a label for each row, not {values!r:.60}")
    # NumPy would turn the NaN or the numbers in a list of text into text too.
    return np.array(values, object) if array.dtype.kind in "US" else array


def factorize(samples: Sequence[Numbered], name: str) -> Numbered:
    """One numbering through all samples. A missing label is refused."""
    for codes, labels in samples:
        if (missing := missing_entries(labels)).any():
            raise ValueError(
                f"`{name}` has a missing label at row {np.argmax(missing[codes])}: label every "
                "row, or drop it"
            )
    if len(samples) == 1:
        return samples[0]
    shared = Numbered.of(_joined([labels for _, labels in samples]), name)
    firsts = itertools.accumulate((len(labels) for _, labels in samples), initial=0)
    numbers = [shared.codes[first:][own.codes] for own, first in zip(samples, firsts, strict=False)]
    return Numbered(np.concatenate(numbers), shared.labels)


def factorize_pairs(first: NDArray[Any], second: NDArray[Any]) -> tuple[Codes, Codes]:
    """Numbers for the pairs of two numberings, and the first row of each pair."""
    return _core.number_labels(first.astype(np.int64) * (int(second.max()) + 1) + second)


def first_difference(own: NDArray[Any], others: NDArray[Any]) -> int | None:
    """The first place at which two lists of labels, of one length, differ."""
    codes = Numbered.of(_joined([own, others]), "labels").codes.reshape(2, -1)
    differs = codes[0] != codes[1]
    return int(np.argmax(differs)) if differs.any() else None


def show_label(labels: NDArray[Any], index: int) -> str:
    label = labels[index]
    return str(label) if labels.dtype.kind in "mM" else repr(labels[[index]].tolist()[0])


def _with_nulls(array: NDArray[Any], nulls: Flags | None) -> NDArray[Any]:
    if nulls is None and array.dtype.kind != "T":
        return array
    objects = array.astype(object)
    if nulls is not None:
        objects[nulls] = None
    return objects


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Labels of several kinds become objects, so that 1 and "1" differ."""
    if len({part.dtype.kind for part in parts}) == 1:
        return np.concatenate(parts)
    # In microseconds, NumPy's dates become Python's and not integers.
    units = (f"{part.dtype.kind}8[us]" if part.dtype.kind in "mM" else part.dtype for part in parts)
    return np.concatenate(list(map(np.ndarray.astype, parts, units)), dtype=object)


def _keys(labels: NDArray[Any], name: str) -> NDArray[np.int64]:
    """Integers that are equal where the labels are."""
    kind = labels.dtype.kind
    if kind in "biumM":
        return np.require(labels, np.int64, ["C", "A"])
    if kind == "f":
        return (labels.astype(np.float64) + 0.0).view(np.int64)
    found = _compared(labels) if kind in "US" and len(labels) > _HEAD else None
    return _hashed(labels.tolist(), name) if found is None else found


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
        raise _unhashable(name, error) from None


def _unhashable(name: str, error: TypeError) -> TypeError:
    return TypeError(f"`{name}` must hold hashable labels: {error}")
