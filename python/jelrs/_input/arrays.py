"""Turns what users hold into aligned float64 arrays, copying nothing that already is one."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._utils.types import Floats

_FLOAT = np.dtype(np.float64)
_KINDS = {"U": "text", "S": "text", "T": "text", "M": "dates", "m": "durations"}
_KINDS |= {"c": "complex numbers", "V": "records"}


def as_float_array(values: Any, name: str) -> Floats:
    """`values` as float64 in C or Fortran order, with NaN for whatever is missing."""
    if type(values) is np.ndarray and values.dtype is _FLOAT:
        flags = values.flags
        if flags.forc and flags.aligned:
            return values
    if isinstance(values, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(values)
        filled = np.full(values.shape, np.nan)
        filled[present] = as_float_array(np.asarray(values)[present], name)
        return filled
    array = _numeric_pandas(values) if is_pandas(values) else _numeric_frame(values, name)
    if array is None:
        array = as_array(values, name)
    if array.dtype.kind == "O":
        return _from_objects(array, name)
    if array.dtype.kind not in "biuf":
        raise _not_numbers(name, _KINDS.get(array.dtype.kind, str(array.dtype)))
    converted = array.astype(_FLOAT, copy=False)
    return converted if converted.flags.forc and converted.flags.aligned else converted.copy("K")


def as_array(values: Any, name: str) -> NDArray[Any]:
    """`np.asarray`, but what is no array at all is refused."""
    if isinstance(values, Mapping | set | frozenset) or hasattr(values, "__next__"):
        raise _not_numbers(name, f"a {type(values).__name__}")
    try:
        array = np.asarray(values)
    except ValueError:
        raise _ragged(name) from None
    if (
        array.ndim == 0
        and array.dtype.kind == "O"
        and not isinstance(values, numbers.Number | np.ndarray)
    ):
        raise _not_numbers(name, f"a {type(values).__name__}")
    return array


def as_frame(values: Any) -> Any:
    """A frame or series as narwhals sees it, or None for anything else."""
    if isinstance(values, np.ndarray | Sequence | numbers.Number):
        return None
    import narwhals as nw

    wrapped = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def is_pandas(values: Any) -> bool:
    return type(values) is not np.ndarray and hasattr(values, "iloc")


def row_labels(values: Any, axis: int = 0) -> Any:
    """The index of a pandas object along the rows, or None."""
    return values.axes[axis if values.ndim > 1 else 0] if is_pandas(values) else None


def same_rows(labels: Sequence[Any], names: Sequence[str]) -> Any:
    """The row labels that these paired arguments share, if any has some."""
    labelled = [
        (index, name) for index, name in zip(labels, names, strict=True) if index is not None
    ]
    for index, name in labelled[1:]:
        if not index.equals(labelled[0][0]):
            raise ValueError(
                f"the indexes of `{labelled[0][1]}` and `{name}` differ, and rows are matched by "
                "position: align them first, or pass `.to_numpy()` if the order is right"
            )
    return labelled[0][0] if labelled else None


def is_missing(value: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA returns itself from any comparison.
    if value is None or value is np.ma.masked:
        return True
    unequal = value != value
    return bool(unequal) if isinstance(unequal, bool | np.bool_) else unequal is value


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


def _numeric_pandas(values: Any) -> NDArray[Any] | None:
    dtypes = set(values.dtypes) if values.ndim > 1 else {values.dtype}
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        return None
    is_nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    options = {"na_value": np.nan} if is_nullable else {}
    return np.asarray(values.to_numpy(dtype=_FLOAT, **options))


def _numeric_frame(values: Any, name: str) -> NDArray[Any] | None:
    # pandas keeps text and dates apart from numbers on the way to NumPy. The others may not.
    wrapped = as_frame(values)
    if wrapped is None:
        return None
    import narwhals as nw

    is_series = isinstance(wrapped, nw.Series)
    schema = {name: wrapped.dtype} if is_series else wrapped.schema
    for column, dtype in schema.items():
        if not (dtype.is_numeric() or dtype == nw.Boolean):
            raise _not_numbers(name, f"{dtype} values" + ("" if is_series else f" in {column!r}"))
    if any(dtype != nw.Float64 for dtype in schema.values()):
        wrapped = (
            wrapped.cast(nw.Float64) if is_series else wrapped.select(nw.all().cast(nw.Float64))
        )
    return np.asarray(wrapped.to_numpy())


def _from_objects(array: NDArray[Any], name: str) -> Floats:
    def number(value: Any) -> float:
        if isinstance(value, list | tuple | np.ndarray) and value is not np.ma.masked:
            raise _ragged(name)
        if is_missing(value):
            return np.nan
        is_real = isinstance(value, numbers.Real) or not isinstance(value, numbers.Complex)
        if not (isinstance(value, numbers.Number | np.bool_) and is_real):
            kind = "text" if isinstance(value, str | bytes) else type(value).__name__
            raise _not_numbers(name, f"{kind} ({value!r:.40})")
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
