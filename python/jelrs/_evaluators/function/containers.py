"""A callable's data, from which it gets copies of rows in the container that was passed."""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from jelrs._input.arrays import as_float_array
from jelrs._input.missing import is_missing, missing_entries
from jelrs._utils.types import Codes, Flags, Indices

_FIRST_ROWS = 32


class Container(ABC):
    """It holds its own copy, and hands out fresh ones, so a callable can change nothing."""

    size: int
    ndim: int
    # The places of the columns in which each drawn copy of a cluster gets a label of its own.
    relabelled: Sequence[int] = ()

    @abstractmethod
    def take(self, rows: Indices) -> Any: ...

    @abstractmethod
    def missing(self) -> Flags:
        """For each row, whether it has a missing value."""

    @abstractmethod
    def rows_last(self) -> NDArray[Any]:
        """As an array, for a vectorized callable."""

    @abstractmethod
    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        """These rows as one or more arrays, with the rows along the first axis."""

    @abstractmethod
    def columns(self) -> Iterator[Any]:
        """Those that could hold the clusters' labels."""

    @abstractmethod
    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        """A resample. `clusters` numbers the drawn copies of clusters."""

    def is_constant(self, rows: Indices) -> bool:
        return self._holds(rows, lambda values: values == values[:1])

    def is_binary(self, rows: Indices) -> bool:
        return self._holds(rows, lambda values: (values == 0) | (values == 1))

    def _holds(self, rows: Indices, test: Callable[[NDArray[Any]], Any]) -> bool:
        # The first rows of ordinary data settle it.
        parts = (values for part in (rows[:_FIRST_ROWS], rows) for values in self.entries(part))
        try:
            return all(np.all(test(values)) for values in parts)
        except MemoryError:
            raise
        # Rows may be objects of any kind, which need not be comparable.
        except Exception:
            return False

    def without_each(self, rows: Indices, places: range) -> Iterator[Any]:
        """These rows without the one at each place in turn."""
        return (self.take(np.delete(rows, place)) for place in places)

    def like(self, values: NDArray[np.float64]) -> Any:
        """A simulated series, in this kind of container."""
        return values.copy()


def new_labels(own: NDArray[Any], clusters: Codes) -> NDArray[Any]:
    """A label for each drawn copy, of the same kind as the user's `own`."""
    kind = own.dtype.kind
    if kind in "biuf":
        return clusters.astype(np.float64 if kind == "f" else np.int64)
    if kind in "mM":
        return clusters.astype(f"{kind}8[D]").astype(own.dtype)
    pairs = zip(own.tolist(), clusters.tolist(), strict=True)
    return np.array([f"{label}#{draw}" for label, draw in pairs], object)


def widened(item: Any) -> Any:
    """A copy in 64 bits: pseudo-values multiply rounding by n, and short integers overflow."""
    if isinstance(item, np.ndarray | np.number):
        values = item.astype(_wide_type(item.dtype), order="C")
        if values.dtype.kind == "O":
            for place, entry in enumerate(values.flat):
                values.flat[place] = widened(entry)
        return values
    if type(item) in (list, tuple):
        return type(item)(map(widened, item))
    if type(item) is dict:
        return {key: widened(value) for key, value in item.items()}
    return copy.copy(item) if isinstance(item, list | dict | set) else item


def _wide_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.names:
        return np.dtype((dtype.type, [(name, _wide_type(dtype[name])) for name in dtype.names]))
    if dtype.subdtype:
        return np.dtype((_wide_type(dtype.base), dtype.shape))
    if dtype.kind in "fiu" and dtype.itemsize < 8:
        return np.dtype("f8" if dtype.kind == "f" else "i8")
    return dtype if dtype.isnative else dtype.newbyteorder("=")


class Array(Container):
    def __init__(self, values: NDArray[Any], axis: int) -> None:
        self.axis = normalize_axis_index(axis if values.ndim > 1 else 0, values.ndim, "`axis`")
        self.values: NDArray[Any] = widened(values)
        self.size, self.ndim = values.shape[self.axis], values.ndim

    def take(self, rows: Indices) -> Any:
        return self.values.take(rows, self.axis)

    def missing(self) -> Flags:
        others = tuple(axis for axis in range(self.ndim) if axis != self.axis)
        return np.asarray(missing_entries(self.values).any(axis=others))

    def rows_last(self) -> NDArray[Any]:
        return np.moveaxis(self.values, self.axis, -1)

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        yield np.moveaxis(self.take(rows), self.axis, 0)

    def columns(self) -> Iterator[Any]:
        yield from self._columns(self.values)

    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        taken = self.take(rows)
        if clusters is None or not self.relabelled:
            return taken
        if taken.dtype.kind in "US":
            # The new labels are longer.
            taken = taken.astype(f"{taken.dtype.kind}{taken.dtype.itemsize + 11}")
        columns = self._columns(taken)
        for place in self.relabelled:
            columns[place][:] = new_labels(columns[place], clusters)
        return taken

    def _columns(self, array: NDArray[Any]) -> Any:
        """Views of a table's columns, or of the fields of records."""
        values = np.asarray(array)
        if self.ndim > 1:
            return np.moveaxis(values, self.axis, -1) if self.ndim == 2 else []
        names = values.dtype.names
        fields = [values] if names is None else [values[name] for name in names]
        return [
            own for own in fields if own.ndim == 1 and (not names or own.dtype.kind not in "US")
        ]

    def without_each(self, rows: Indices, places: range) -> Iterator[Any]:
        # One row changes from each deletion to the next, and a copy is cheaper than a gather.
        values, rest = self.take(rows), self.take(np.delete(rows, places.start))
        source, target = np.moveaxis(values, self.axis, 0), np.moveaxis(rest, self.axis, 0)
        for place in places[:-1]:
            yield rest.copy()
            target[place] = source[place]
        yield rest


class Items(Container):
    def __init__(self, items: Sequence[Any]) -> None:
        self.kind = tuple if isinstance(items, tuple) else list
        self.size, self.ndim = len(items), 1 + any(isinstance(item, list | tuple) for item in items)
        self.are_mutable = any(isinstance(item, list | dict | set) for item in items)
        self.items = np.fromiter(map(widened, items), object, self.size)

    def take(self, rows: Indices) -> Any:
        items = self.items[rows].tolist()
        return self.kind(map(copy.copy, items) if self.are_mutable else items)

    def missing(self) -> Flags:
        return np.fromiter(map(is_missing, self.items), bool, self.size)

    def rows_last(self) -> NDArray[Any]:
        values = np.array(self.items.tolist())
        return np.moveaxis(
            as_float_array(values, "data") if values.dtype.kind == "O" else values, 0, -1
        )

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        yield self.items[rows]

    def columns(self) -> Iterator[Any]:
        for key in self._keys:
            cells = self.items if key is None else (row[key] for row in self.items)
            yield np.fromiter(cells, object, self.size)

    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        taken = self.take(rows)
        if clusters is None:
            return taken
        for place in self.relabelled:
            key = self._keys[place]
            own = np.array(taken if key is None else [row[key] for row in taken])
            labels = new_labels(own, clusters).tolist()
            taken = self.kind(map(functools.partial(_with_cell, key), taken, labels))
        return taken

    @functools.cached_property
    def _keys(self) -> list[Any]:
        """Of the cells that every row has. None stands for the whole item."""
        first, kinds = self.items[0], set(map(type, self.items))
        if kinds == {dict}:
            return [key for key in first if all(key in row for row in self.items)]
        if kinds <= {list, tuple}:
            return list(range(min(map(len, self.items))))
        return [None] * (not any(issubclass(kind, list | tuple | dict) for kind in kinds))

    def like(self, values: NDArray[np.float64]) -> Any:
        return self.kind(values.tolist())


def _with_cell(key: Any, row: Any, value: Any) -> Any:
    if key is None:
        return value
    if isinstance(row, dict):
        return row | {key: value}
    return type(row)([*row[:key], value, *row[key + 1 :]])
