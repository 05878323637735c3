"""A callable's data, from which it gets copies of rows in the container that was passed."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from jelrs._input.arrays import as_float_array, as_frame, is_missing, is_pandas
from jelrs._utils.types import Codes, Flags, Indices

_FIRST_ROWS = 32


class Container(ABC):
    """It holds its own copy, and hands out fresh ones, so a callable can change nothing."""

    size: int
    ndim: int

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

    def is_constant(self, rows: Indices) -> bool:
        return self._holds(rows, lambda values: values == values[:1])

    def is_binary(self, rows: Indices) -> bool:
        return self._holds(rows, lambda values: (values == 0) | (values == 1))

    def _holds(self, rows: Indices, test: Callable[[NDArray[Any]], Any]) -> bool:
        # The first rows of ordinary data settle it.
        parts = (values for part in (rows[:_FIRST_ROWS], rows) for values in self.entries(part))
        try:
            return all(np.all(test(values)) for values in parts)
        # Rows may be objects of any kind, which need not be comparable.
        except Exception:
            return False

    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        """A resample. `clusters` numbers the drawn copies of clusters."""
        return self.take(rows)

    def without_each(self, rows: Indices, places: range) -> Iterator[Any]:
        """These rows without the one at each place in turn."""
        return (self.take(np.delete(rows, place)) for place in places)

    def like(self, values: NDArray[np.float64]) -> Any:
        """A simulated series, in this kind of container."""
        return values.copy()


def as_container(data: Any, name: str, axis: int, groups: Any) -> Container:
    container: Container
    if (frame := as_frame(data)) is not None:
        if axis not in (0, -len(frame.shape)):
            raise ValueError(
                f"a callable gets the rows of a frame, so `axis` must be 0, not {axis}"
            )
        container = Frame(frame, groups)
    elif isinstance(data, list | tuple) and axis == 0:
        container = Items(data)
    elif isinstance(data, str | bytes | Mapping) or np.ndim(data) == 0:
        raise TypeError(f"`{name}` must be an array, a list or a frame, not {type(data).__name__}")
    else:
        container = Array(np.asanyarray(data), axis)
    if container.size == 0:
        raise ValueError(f"`{name}` is empty: it must have a row for each observation")
    return container


def _widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """64 bits, because pseudo-values multiply rounding error by n and short integers overflow."""
    if dtype.kind in "fiu" and dtype.itemsize < 8:
        return np.dtype("f8" if dtype.kind == "f" else "i8")
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def _missing_entries(values: NDArray[Any]) -> Flags:
    if values.dtype.names:
        return np.asarray(
            np.any([_missing_entries(values[name]) for name in values.dtype.names], 0)
        )
    data = np.asarray(values)
    found = np.vectorize(is_missing, [bool])(data) if data.dtype.kind == "O" else data != data
    return np.asarray(found | np.ma.getmaskarray(values))


class Array(Container):
    def __init__(self, values: NDArray[Any], axis: int) -> None:
        self.axis = normalize_axis_index(axis if values.ndim > 1 else 0, values.ndim, "`axis`")
        self.values = values.astype(_widened(values.dtype), order="C")
        self.size, self.ndim = values.shape[self.axis], values.ndim

    def take(self, rows: Indices) -> Any:
        return self.values.take(rows, self.axis)

    def missing(self) -> Flags:
        others = tuple(axis for axis in range(self.ndim) if axis != self.axis)
        return np.asarray(_missing_entries(self.values).any(axis=others))

    def rows_last(self) -> NDArray[Any]:
        return np.moveaxis(self.values, self.axis, -1)

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        yield np.moveaxis(self.take(rows), self.axis, 0)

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
        self.items = np.fromiter(
            map(copy.copy, items) if self.are_mutable else items, object, self.size
        )

    def take(self, rows: Indices) -> Any:
        items = self.items[rows].tolist()
        return self.kind(map(copy.copy, items) if self.are_mutable else items)

    def missing(self) -> Flags:
        def has_missing(item: Any) -> bool:
            cells = item.values() if isinstance(item, dict) else item
            return (
                any(map(has_missing, cells))
                if isinstance(item, list | tuple | dict)
                else is_missing(item)
            )

        return np.fromiter(map(has_missing, self.items), bool, self.size)

    def rows_last(self) -> NDArray[Any]:
        values = np.array(self.items.tolist())
        return np.moveaxis(
            as_float_array(values, "data") if values.dtype.kind == "O" else values, 0, -1
        )

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        yield self.items[rows]

    def like(self, values: NDArray[np.float64]) -> Any:
        return self.kind(values.tolist())


class Frame(Container):
    """A frame or series of pandas, polars or pyarrow."""

    def __init__(self, data: Any, groups: Any) -> None:
        import narwhals as nw

        self.size, self.ndim = len(data), len(data.shape)
        # Taking all rows makes the copy.
        data = data[np.arange(self.size)]
        wider = {nw.Float32: nw.Float64} | dict.fromkeys(
            [nw.Int8, nw.Int16, nw.Int32, nw.UInt8, nw.UInt16, nw.UInt32], nw.Int64
        )
        if self.ndim == 1:
            data = data.cast(wider[type(data.dtype)]) if type(data.dtype) in wider else data
        elif short := {name: wider[type(d)] for name, d in data.schema.items() if type(d) in wider}:
            data = data.with_columns(
                *(data.get_column(name).cast(dtype) for name, dtype in short.items())
            )
        self.native = data.to_native()
        self.group_columns = self._columns_equal_to(groups)

    @property
    def data(self) -> Any:
        return as_frame(self.native)

    def _columns(self) -> list[Any]:
        return [self.data] if self.ndim == 1 else list(self.data.iter_columns())

    def _columns_equal_to(self, groups: Any) -> list[Any]:
        if self.ndim == 1 or not hasattr(groups, "__len__") or len(groups) != self.size:
            return []
        labels = np.asarray(groups, dtype=object)
        columns = [column for column in self._columns() if not column.is_null().any()]
        equal = [c.name for c in columns if np.array_equal(c.to_numpy().astype(object), labels)]
        return [name for name in equal if name == getattr(groups, "name", None)] or equal

    def take(self, rows: Indices) -> Any:
        return self.native.take(rows) if is_pandas(self.native) else self.data[rows].to_native()

    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        import narwhals as nw

        taken = self.take(rows)
        if is_pandas(taken):
            taken = taken.reset_index(drop=True)
        if clusters is None or not self.group_columns:
            return taken
        data = as_frame(taken)
        for name in self.group_columns:
            column = data.get_column(name)
            labels: Any = clusters.astype(np.int64)
            if not column.dtype.is_numeric():
                labels = [
                    f"{label}#{draw}"
                    for label, draw in zip(column.to_list(), labels.tolist(), strict=True)
                ]
            data = data.with_columns(nw.new_series(name, labels, backend=data.implementation))
        return data.to_native()

    def missing(self) -> Flags:
        found = np.zeros(self.size, bool)
        for column in self._columns():
            found |= column.is_null().to_numpy()
            if column.dtype.is_float():
                found |= np.isnan(as_float_array(column.to_native(), "data"))
        return found

    def rows_last(self) -> NDArray[Any]:
        values = np.asarray(self.data.to_numpy())
        return np.moveaxis(
            values if values.dtype.kind in "biuf" else as_float_array(self.native, "data"), 0, -1
        )

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        return (column[rows].to_numpy() for column in self._columns())

    def like(self, values: NDArray[np.float64]) -> Any:
        import narwhals as nw

        data = self.data
        return nw.new_series(data.name, values.copy(), backend=data.implementation).to_native()
