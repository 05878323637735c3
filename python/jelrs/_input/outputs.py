"""What the user's functions return: numbers, which a dict or a pandas object labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs._utils.types import Floats, Shape

from .arrays import as_float_array
from .frames import is_pandas
from .labels import Axes, numbered
from .missing import is_missing, plain


class Outputs(NamedTuple):
    """The shape and labels of a function's first value, by which the later ones are matched."""

    title: str
    shape: Shape = ()
    # A dict's keys, or a pandas object's axes.
    labels: tuple[Any, ...] = ()

    @classmethod
    def first(cls, title: str, value: Any) -> tuple[Self, Floats]:
        labels: tuple[Any, ...] = ()
        if isinstance(value, Mapping):
            labels = (list(value),)
        elif is_pandas(value):
            labels = tuple(value.axes)
        numbers = cls(title, (), labels).read(value)
        if numbers.size == 0:
            raise ValueError(f"{title} returned an empty array: it must return at least one number")
        return cls(title, numbers.shape, labels), numbers

    @property
    def axes(self) -> Axes:
        if not self.labels:
            return ()
        names = ["component"] if len(self.shape) == 1 else ["row", "component"]
        given = [own if isinstance(own, list) else own.tolist() for own in self.labels]
        labels = [*given, *map(range, self.shape[len(given) :])]
        if len(labels) > len(names):
            names = [name for name, _ in numbered("component", self.shape)]
        return tuple(zip(names, labels, strict=True))

    def read(self, value: Any) -> Floats:
        """Its numbers, in the order of the first labels. An absent label gives NaN."""
        if self.labels:
            # Counts and group summaries come in an order that depends on the rows.
            value = self._in_order(value)
        elif value is None:
            raise TypeError(f"{self.title} returned None: it must return a number or an array")
        elif not hasattr(value, "__len__") and is_missing(value):
            value = np.nan
        return as_float_array(value, f"the result of {self.title}")

    def _in_order(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            absent = np.full(self.shape[1:], np.nan).tolist()
            return [plain(value.get(label, absent)) for label in self.labels[0]]
        if not is_pandas(value) or value.ndim != len(self.labels):
            return value
        for axis, labels in enumerate(self.labels):
            found = value.axes[axis]
            if not found.equals(labels) and found.is_unique and len(set(labels)) == len(labels):
                value = value.reindex(labels, axis=axis)
        return value
