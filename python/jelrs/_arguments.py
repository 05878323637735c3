"""Matches the user's `data` to a built-in statistic's arguments."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _gate
from ._problem import Keywords, split
from ._types import Floats, Shape

if TYPE_CHECKING:
    from .stats import Statistic


def named(statistic: "Statistic", data: Any) -> dict[str, Any]:
    """The arrays by name, in argument order."""
    every = statistic._arguments
    if type(data) is np.ndarray and len(every) == 1:
        return {every[0]: data}
    required = tuple(name for name in every if name not in statistic._optional)
    if isinstance(data, Mapping):
        if not set(required) <= set(data) <= set(every):
            raise ValueError(
                f"{statistic._title} takes a dict with the keys {list(every)}, not {list(data)}"
            )
        return {name: data[name] for name in every if name in data}
    call = " or ".join(
        f"a tuple `({', '.join(names)})`" for names in dict.fromkeys([required, every])
    )
    call = call if len(every) > 1 else "one array, such as `np.column_stack(columns)`"
    _gate.refuse_list_of_arrays(data, call)
    given = split(data, len(required) == 1)
    if len(given) not in (len(required), len(every)):
        found = (
            f"a tuple of {len(given)}" if isinstance(data, tuple) else f"one {type(data).__name__}"
        )
        raise ValueError(f"for {statistic._title}, `data` must be {call}, not {found}")
    return dict(zip(every if len(given) == len(every) else required, given, strict=True))


def check_keywords(statistic: "Statistic", array_count: int, keywords: Keywords) -> None:
    if keywords.nan_policy == "pass":
        raise ValueError(
            f'`nan_policy="pass"` is for callables that handle NaN: for {statistic._title} '
            'use "omit"'
        )
    if keywords.paired is None or array_count == 1:
        return
    if not statistic._independent and not keywords.paired:
        raise ValueError(
            f"{statistic._title} takes columns of the same rows, so `paired` cannot be False"
        )
    if statistic._independent and keywords.paired and keywords.groups is None:
        raise ValueError(
            f"{statistic._title} takes independent samples, so `paired=True` needs `groups` that "
            "say which "
            "rows belong together. For matched rows, pass `groups=(np.arange(n), np.arange(n))`"
        )


def rows_first(
    statistic: "Statistic", given: dict[str, Any], axis: int
) -> tuple[dict[str, Floats], Shape]:
    """Float views with the rows along the first axis, and the shape of the batch."""
    arrays, batch, has_columns = {}, (), False
    for name, values in given.items():
        array = _gate.floats(values, name)
        is_matrix = name in statistic._matrices
        if array.ndim > 1:
            has_columns = True
            array = np.moveaxis(array, normalize_axis_index(axis, array.ndim, "`axis`"), 0)
        if array.ndim == 0 or (len(array) if is_matrix else array.size) == 0:
            found = "is empty" if array.ndim else "is a single value"
            raise ValueError(
                f"`{name}` {found}: it must be an array with a row for each observation"
            )
        if array.ndim > 1 + is_matrix:
            if not statistic._batches or given.keys() & statistic._matrices:
                wanted = "a 1-D or 2-D array" if is_matrix else "one column, as a 1-D array"
                raise ValueError(
                    f"for {statistic._title}, `{name}` must be {wanted}, not of shape {array.shape}"
                )
            if batch and batch != array.shape[1:]:
                raise ValueError(
                    f"the arrays must have the same columns, or be 1-D, but one has {batch} and "
                    f"`{name}` has {array.shape[1:]}"
                )
            batch = array.shape[1:]
        arrays[name] = array
    if axis and not has_columns:
        normalize_axis_index(axis, 1, "`axis`")
    return arrays, batch
