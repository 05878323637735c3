"""Frames and series of pandas, polars and pyarrow, read through narwhals."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._utils.types import Flags


def library(values: Any) -> str | None:
    """The frame library that `values` belongs to."""
    kind: Any = type(values)
    return _library(kind)


@functools.lru_cache
def _library(kind: Any) -> str | None:
    modules = (cls.__module__.partition(".")[0] for cls in kind.__mro__)
    return next((name for name in modules if name in ("pandas", "polars", "pyarrow")), None)


def is_pandas(values: Any) -> bool:
    """Whether it is a pandas frame or series, which has an index."""
    return type(values) is not np.ndarray and hasattr(values, "iloc")


def is_table(values: Any) -> bool:
    return library(values) is not None and len(getattr(values, "shape", ())) == 2


def row_labels(values: Any, axis: int = 0) -> Any:
    """The index of a pandas object along the rows, or None."""
    return values.axes[axis if values.ndim > 1 else 0] if is_pandas(values) else None


def column_labels(values: Any, axis: int = 0) -> Sequence[Any] | None:
    """The labels across the observations, if `values` is a table."""
    if not is_table(values):
        return None
    if is_pandas(values):
        return list(values.axes[1 - axis % 2].tolist())
    names = values.column_names if library(values) == "pyarrow" else values.columns
    return list(names) if axis % 2 == 0 else None


def entry_labels(values: Any) -> Sequence[Any] | None:
    """The labels along the last axis: a table's columns, or the index of a pandas series."""
    return list(values.axes[-1].tolist()) if is_pandas(values) else column_labels(values)


def as_frame(values: Any) -> Any:
    """A table or series as narwhals sees it, or None for anything else.

    narwhals needs distinct names of text, so pandas' and Arrow's columns are named by position.
    """
    if (source := library(values)) is None:
        return None
    import narwhals as nw

    if source != "polars" and is_table(values):
        names = list(map(str, range(values.shape[1])))
        if source == "pandas":
            values = values.set_axis(names, axis=1)
        else:
            values = sys.modules[source].table(values.columns, names)
    wrapped = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def as_native(frame: Any, like: Any) -> Any:
    """Undoes `as_frame`, for a frame that has the columns of `like`."""
    native = frame.to_native()
    if library(like) == "polars" or not is_table(like):
        return native
    if is_pandas(like):
        return native.set_axis(like.columns, axis=1)
    is_batch = not hasattr(like, "to_batches")
    columns = [column.combine_chunks() if is_batch else column for column in native.columns]
    return type(like).from_arrays(columns, like.column_names)


def as_columns(values: Any) -> list[Any] | None:
    """Each column as a series of narwhals, or None if `values` is of no frame library."""
    source = library(values)
    if source == "pyarrow" and hasattr(values, "buffers"):
        values = sys.modules[source].chunked_array([values])
    elif source == "pandas" and not is_pandas(values) and getattr(values, "ndim", 0) == 1:
        values = sys.modules[source].Series(getattr(values, "to_flat_index", lambda: values)())
    if (frame := as_frame(values)) is None:
        return None
    return list(frame.iter_columns()) if is_table(values) else [frame]


def read_column(column: Any) -> tuple[NDArray[Any], Flags | None]:
    """Its entries, and flags for the nulls, whose entries may be anything."""
    import narwhals as nw

    nulls = column.is_null().to_numpy() if column.null_count() else None
    if column.dtype in (nw.Int128, nw.UInt128) or column.dtype.is_nested():
        return np.fromiter(column.to_list(), object, len(column)), nulls
    return column.to_numpy(), nulls


def is_categorical(column: Any) -> bool:
    import narwhals as nw

    return column.dtype in (nw.Categorical, nw.Enum)


def categorical_columns(values: Any) -> dict[int, Any]:
    """By their places."""
    if is_pandas(values) and all(dtype.kind != "O" for dtype in pandas_dtypes(values)):
        return {}
    columns = enumerate(as_columns(values) or ())
    return {place: column.to_native() for place, column in columns if is_categorical(column)}


def pandas_dtypes(values: Any) -> set[Any]:
    return set(values.dtypes) if values.ndim > 1 else {values.dtype}


def name_column(values: Any, place: int) -> str | None:
    """How a message names this column of a table, or a series that has a name."""
    if (labels := column_labels(values)) is not None:
        return f"column {labels[place]!r:.60}"
    name = getattr(values, "name", None) if library(values) else None
    return None if name is None or name == "" else f"column {name!r:.60}"
