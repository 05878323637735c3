"""Class labels, such as `y_true`: booleans, numbers or text, numbered in sorted order."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .factorize import Numbered, as_labels, is_pandas_text
from .missing import is_missing, plain

_MOST_LISTED = 10


class Classes(NamedTuple):
    # The labels that occur, in rising order.
    labels: tuple[Any, ...]
    # Each entry's place in `labels`. They are bytes if they can be, or floats with NaN for missing.
    codes: NDArray[Any]

    @classmethod
    def of(cls, values: Any, name: str) -> Self:
        if is_pandas_text(values):
            return cls._sorted(Numbered.of(values, name), name)
        array = as_labels(values, name)
        if (flags := as_flags(array)) is not None:
            # A table of one label is rare, so the first entries nearly always settle it.
            for part in (flags.ravel("K")[:64], flags):
                if part.any() and not part.all():
                    return cls(tuple(np.arange(2).astype(array.dtype).tolist()), flags)
            return cls(tuple(array.flat[:1].tolist()), np.zeros_like(flags))
        return cls._sorted(Numbered.of(array, name), name)

    @classmethod
    def _sorted(cls, numbered: Numbered, name: str) -> Self:
        codes, found = numbered.codes, numbered.labels.tolist()
        found = [label.item() if isinstance(label, np.generic) else plain(label) for label in found]
        found = [None if is_missing(label) else label for label in found]
        labels = sort_labels([label for label in found if label is not None], f"`{name}`")
        return cls(tuple(found), codes).among(labels)

    def among(self, labels: Sequence[Any]) -> Self:
        """Numbered by their places in a longer list."""
        if tuple(labels) == self.labels and self.codes.dtype != np.uint32:
            return self
        places = {label: place for place, label in enumerate(labels)}
        return type(self)(tuple(labels), self.mapped([places.get(own) for own in self.labels]))

    def mapped(self, values: Sequence[int | None]) -> NDArray[Any]:
        """The value of each entry's label. None makes it missing."""
        codes, table = self.codes, np.array([*values, None], float)
        if codes.dtype.kind == "f":
            codes = np.nan_to_num(codes, nan=-1).astype(np.intp)
        elif (table[:-1] < 256).all():
            table = table[:-1].astype(np.uint8)
        return np.asarray(table[codes])

    def flags(self, positive: Any) -> NDArray[Any]:
        """1 for this label and 0 for the others, stored as the `codes` are."""
        values = [int(label == positive) for label in self.labels]
        return self.codes if values == [0, 1] else self.mapped(values)


def as_flags(array: NDArray[Any]) -> NDArray[np.uint8] | None:
    """As bytes, if every entry is 0 or 1. Bytes are not copied."""
    if array.dtype in (bool, np.uint8) and array.view(np.uint8).max(initial=0) < 2:
        return array.view(np.uint8)
    if array.dtype == bool:
        # A true value may be stored as any byte but 0, as in the masks of Pillow.
        return np.minimum(array.view(np.uint8), 1)
    if array.dtype.kind not in "iuf" or not {*array.flat[:64].tolist()} <= {0, 1}:
        return None
    ones = array == 1
    return ones.view(np.uint8) if np.count_nonzero(ones) == np.count_nonzero(array) else None


def sort_labels(labels: Sequence[Any], where: str) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:
        raise TypeError(
            f"the labels of {where} must be of one kind, such as all text or all numbers, but are "
            f"{listed(labels)}"
        ) from None


def positive_label(labels: Sequence[Any], positive: Any, title: str) -> Any:
    """The user's `positive`, checked against the labels, or its default."""
    if positive is None:
        if set(labels) <= {0, 1} or set(labels) <= {-1, 1}:
            return 1
        raise ValueError(
            f"{title} must know which label is the positive one: pass `positive=`, one of "
            f"{listed(labels)}"
        )
    # Where only one label occurs, the positive one may be the other.
    may_be_absent = len(labels) < 2 and all(
        isinstance(label, numbers.Number) == isinstance(positive, numbers.Number)
        for label in labels
    )
    if positive not in labels and not may_be_absent:
        raise ValueError(f"`positive` is {positive!r}, but the labels are {listed(labels)}")
    return positive


def listed(labels: Sequence[Any]) -> str:
    shown = ", ".join(f"{label!r:.30}" for label in labels[:_MOST_LISTED])
    return shown + (f" and {len(labels) - _MOST_LISTED:,} more" * (len(labels) > _MOST_LISTED))
