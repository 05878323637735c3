"""A callable's frame or series, of pandas, polars or pyarrow."""

import copy
from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jelrs._input import frames
from jelrs._input.arrays import all_numbers, as_float_array
from jelrs._input.factorize import as_labels
from jelrs._utils.types import Codes, Flags, Indices

from .containers import Container, new_labels


class Frame(Container):
    """The levels of a pandas index count as further columns, after the frame's own."""

    # Whether a resample has the rows' own index in place of 0, 1, 2.
    keeps_index = False

    def __init__(self, native: Any) -> None:
        self.native, self.size = native, len(native)
        self.ndim = 1 + frames.is_table(native)
        self.width: int = native.shape[1] if self.ndim == 2 else 1
        self.is_pandas, self.library = frames.is_pandas(native), frames.library(native)
        # Taking all rows makes the copy.
        self.native = self.take(np.arange(self.size))
        types = self.types()
        wide = {dtype: _wide_type(dtype) for dtype in set(types)}
        if short := [place for place, dtype in enumerate(types) if wide[dtype] != dtype]:
            columns = self._series(self.native)
            wider = [columns[place].cast(wide[types[place]]) for place in short]
            self.native = _with_columns(self.native, wider)

    def types(self) -> list[Any]:
        """Each column's, as narwhals has them."""
        data = frames.as_frame(self.native)
        return list(data.schema.values()) if self.ndim == 2 else [data.dtype]

    def take(self, rows: Indices) -> Any:
        return self.native[rows] if self.library == "polars" else self.native.take(rows)

    def columns(self) -> Iterator[Any]:
        yield from (column.to_native() for column in self._series(self.native))
        if self.keeps_index:
            yield from map(self.native.index.get_level_values, range(self.native.index.nlevels))

    def drawn(self, rows: Indices, clusters: Codes | None) -> Any:
        taken = self.take(rows)
        index = taken.index if self.keeps_index else None
        if self.is_pandas:
            taken = taken.reset_index(drop=True)
        if clusters is not None and (own := [at for at in self.relabelled if at < self.width]):
            columns = self._series(taken)
            taken = _with_columns(taken, [_relabelled(columns[at], clusters) for at in own])
        if index is None:
            return taken
        levels = list(map(index.get_level_values, range(index.nlevels)))
        for place in self.relabelled:
            if clusters is not None and (level := place - self.width) >= 0:
                (column,) = self._series(levels[level])
                fresh = _relabelled(column, clusters).to_native()
                levels[level] = fresh.rename(index.names[level])
        return taken.set_axis(levels if len(levels) > 1 else levels[0])

    def missing(self) -> Flags:
        return np.asarray(self.missing_cells().any(axis=1))

    def missing_cells(self) -> Flags:
        """Rows by columns."""
        if (numbers := all_numbers(self.native)) is not None:
            return np.asarray(np.isnan(numbers)).reshape(self.size, -1)
        found = np.zeros((self.size, self.width), bool, order="F")
        for flags, column in zip(found.T, self._series(self.native), strict=True):
            flags |= column.is_null().to_numpy()
            if column.dtype.is_float():
                flags |= np.isnan(as_float_array(column.to_native(), "data"))
        return found

    def without_columns(self, places: Collection[int]) -> Self:
        kept, rest = [at for at in range(self.width) if at not in places], copy.copy(self)
        if self.library == "pyarrow":
            rest.native = self.native.select(kept)
        else:
            rest.native = (self.native.iloc if self.is_pandas else self.native)[:, kept]
        rest.width = len(kept)
        return rest

    def rows_last(self) -> NDArray[Any]:
        values = all_numbers(self.native) if self.ndim == 2 else as_labels(self.native, "data")
        if values is None or values.dtype.kind not in "biuf":
            values = as_float_array(self.native, "data")
        return np.moveaxis(values, 0, -1)

    def entries(self, rows: Indices) -> Iterator[NDArray[Any]]:
        return (frames.read_column(column[rows])[0] for column in self._series(self.native))

    def like(self, values: NDArray[np.float64]) -> Any:
        import narwhals as nw

        (data,) = self._series(self.native)
        series = nw.new_series(data.name, values.copy(), backend=data.implementation).to_native()
        return series.set_axis(self.native.index) if self.keeps_index else series

    @staticmethod
    def _series(native: Any) -> list[Any]:
        return frames.as_columns(native) or []


def _with_columns(native: Any, columns: list[Any]) -> Any:
    """With these series of narwhals in place of the columns that they were made from."""
    if not frames.is_table(native):
        return columns[0].to_native()
    return frames.as_native(frames.as_frame(native).with_columns(*columns), native)


def _relabelled(column: Any, clusters: Codes) -> Any:
    import narwhals as nw

    labels = new_labels(frames.read_column(column)[0], clusters)
    given = labels.tolist() if labels.dtype == object else labels
    fresh = nw.new_series(column.name, given, backend=column.implementation)
    if frames.is_categorical(column) and labels.dtype == object:
        return fresh.cast(nw.Categorical)
    return fresh


def _wide_type(dtype: Any) -> Any:
    """As `widened` does for NumPy."""
    import narwhals as nw

    if dtype.is_float():
        return nw.Float64()
    if dtype in (nw.Int8, nw.Int16, nw.Int32, nw.UInt8, nw.UInt16, nw.UInt32):
        return nw.Int64()
    if dtype == nw.List:
        return nw.List(_wide_type(dtype.inner))
    return nw.Array(_wide_type(dtype.inner), dtype.size) if dtype == nw.Array else dtype
