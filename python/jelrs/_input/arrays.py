"""Turns what users hold into aligned float64 arrays, copying nothing that already is one."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._utils.types import Flags, Floats

from . import frames
from .missing import is_missing, mask_of, plain

_FLOAT = np.dtype(np.float64)
_KINDS = {"U": "text", "S": "text", "T": "text", "M": "dates", "m": "durations"}
_KINDS |= {"c": "complex numbers", "V": "records"}


class _NotNumbers(Exception):
    """It holds what was found instead."""


def as_float_array(values: Any, name: str) -> Floats:
    """`values` as float64 in C or Fortran order, with NaN for whatever is missing."""
    if type(values) is np.ndarray and values.dtype is _FLOAT:
        flags = values.flags
        if flags.forc and flags.aligned:
            return values
    place = 0
    try:
        is_frame = frames.library(values) is not None
        if is_frame and (array := all_numbers(values)) is not None:
            return _as_floats(array, None, name)
        if not is_frame or (columns := frames.as_columns(values)) is None:
            return _as_floats(*_as_array(values, name), name)
        # Each column is converted alone, so that no other's type can change its values.
        table = np.empty((len(values), len(columns)), order="F")
        for place, column in enumerate(columns):
            table[:, place] = _as_floats(*frames.read_column(_without_decimals(column)), name)
        return table if frames.is_table(values) else table[:, 0]
    except _NotNumbers as error:
        where = frames.name_column(values, place)
        raise _not_numbers(name, f"{error} in {where}" if where else str(error)) from None


def _as_array(values: Any, name: str) -> tuple[NDArray[Any], Flags | None]:
    """`np.asarray` and the mask that it drops. What is no array at all is refused."""
    values = plain(values)
    if isinstance(values, Mapping | set | frozenset) or hasattr(values, "__next__"):
        raise _not_numbers(name, f"a {type(values).__name__}")
    try:
        array = np.asarray(values)
    except ValueError:
        raise _ragged(name) from None
    if isinstance(values, np.ndarray):
        return array, mask_of(values)
    if array.ndim == 0 and array.dtype.kind == "O" and not isinstance(values, numbers.Number):
        raise _not_numbers(name, f"a {type(values).__name__}")
    return array, None


def split_arrays(data: Any, single: bool) -> tuple[Any, ...]:
    """The arrays in `data`. If a `single` array is allowed, a tuple of numbers is one array."""
    if not isinstance(data, tuple):
        return (data,)
    is_one_array = not data or isinstance(data[0], str) or not hasattr(data[0], "__len__")
    return (data,) if single and is_one_array else data


def refuse_list_of_arrays(data: Any, call: str) -> None:
    if isinstance(data, list) and data and getattr(data[0], "ndim", hasattr(data[0], "to_numpy")):
        raise ValueError(
            f"`data` is a list of arrays, which could be samples, columns or rows: pass {call}"
        )


def all_numbers(values: Any) -> NDArray[Any] | None:
    """A frame of plain numbers in one step, with no copy of floats and no call for each column."""
    if frames.is_pandas(values):
        dtypes = frames.pandas_dtypes(values)
        if not all(dtype.kind in "biuf" for dtype in dtypes):
            return None
        is_nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
        options = {"na_value": np.nan} if is_nullable else {}
        return np.asarray(values.to_numpy(dtype=_FLOAT, **options))
    if (frame := frames.as_frame(values)) is None:
        return None
    import narwhals as nw

    dtypes = set(frame.schema.values()) if frames.is_table(values) else {frame.dtype}
    has_numpy_types = not dtypes & {nw.Int128(), nw.UInt128()}
    are_numbers = all(dtype.is_float() or dtype.is_integer() for dtype in dtypes)
    return np.asarray(frame.to_numpy()) if dtypes and are_numbers and has_numpy_types else None


def _without_decimals(column: Any) -> Any:
    import narwhals as nw

    return column.cast(nw.Float64) if column.dtype.is_decimal() else column


def _as_floats(array: NDArray[Any], mask: Flags | None, name: str) -> Floats:
    if mask is not None:
        filled = np.full(array.shape, np.nan)
        if not mask.all():
            filled[~mask] = _as_floats(array[~mask], None, name)
        return filled
    if array.dtype.kind == "O":
        return _from_objects(array, name)
    if array.dtype.kind not in "biuf":
        raise _NotNumbers(_KINDS.get(array.dtype.kind, str(array.dtype)))
    converted = array.astype(_FLOAT, copy=False)
    return converted if converted.flags.forc and converted.flags.aligned else converted.copy("K")


def _from_objects(array: NDArray[Any], name: str) -> Floats:
    def number(entry: Any) -> float:
        value = plain(entry)
        if isinstance(value, list | tuple) or getattr(value, "shape", ()) != ():
            raise _ragged(name)
        if not isinstance(value, dict) and is_missing(value):
            return np.nan
        is_real = isinstance(value, numbers.Real) or not isinstance(value, numbers.Complex)
        if not (isinstance(value, numbers.Number | np.bool_) and is_real):
            kind = "text" if isinstance(value, str | bytes) else type(value).__name__
            raise _NotNumbers(f"{kind} ({value!r:.40})")
        return float(value)  # type: ignore[arg-type]

    return np.fromiter(map(number, array.flat), _FLOAT, array.size).reshape(array.shape)


def _not_numbers(name: str, found: str) -> TypeError:
    return TypeError(
        f"`{name}` must be an array of real numbers, but holds {found}: convert or drop them"
    )


def _ragged(name: str) -> ValueError:
    return ValueError(
        f"`{name}` is ragged: its rows must have one length, and several samples go in a tuple"
    )
