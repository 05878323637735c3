"""The one rule for what is missing: None, NaN, NaT, NA, a null, or a masked entry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._utils.types import Flags


def plain(value: Any) -> Any:
    """An Arrow scalar as the Python value that it holds."""
    return value.as_py() if hasattr(type(value), "as_py") else value


def is_missing(value: Any) -> bool:
    """A label or a row that has several parts is missing if one of them is."""
    if value is None:
        return True
    if isinstance(value, str | float | int):
        return bool(value != value)
    if isinstance(value, list | tuple | dict):
        return any(map(is_missing, value.values() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return bool(missing_entries(value).any())
    if (held := plain(value)) is not value:
        return is_missing(held)
    # NaN and NaT differ from themselves, and pandas' NA returns itself from any comparison.
    unequal = value != value
    return bool(unequal) if isinstance(unequal, bool | np.bool_) else unequal is value


def mask_of(values: NDArray[Any]) -> Flags | None:
    """Of a masked array, whether NumPy's or astropy's. None if it hides nothing."""
    mask = np.ma.getmask(values)
    if mask is np.ma.nomask:
        return None
    if mask.dtype.names:
        mask = _missing_fields(mask, np.asarray)
    return np.asarray(mask) if mask.any() else None


def missing_entries(values: NDArray[Any]) -> Flags:
    data, mask = np.asarray(values), mask_of(values)
    if data.dtype.names:
        found = _missing_fields(data, missing_entries)
    elif data.dtype.kind in "OT":
        found = np.fromiter(map(is_missing, data.flat), bool, data.size).reshape(data.shape)
    else:
        found = np.asarray(data != data)
    return found if mask is None else found | mask


def _missing_fields(records: Any, missing: Any) -> Flags:
    """For each record, whether `missing` flags one of its fields."""
    fields = (missing(records[name]).reshape(*records.shape, -1) for name in records.dtype.names)
    return np.asarray(np.concatenate(list(fields), -1).any(axis=-1))
