"""Matches the user's `data` to a built-in statistic's arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from jelrs._input import frames
from jelrs._input.alignment import require_same_columns
from jelrs._input.arrays import as_float_array, refuse_list_of_arrays, split_arrays
from jelrs._input.classes import as_flags
from jelrs._input.factorize import Numbered
from jelrs._input.labels import Labels, data_labels, matched, numbered
from jelrs._input.missing import missing_entries
from jelrs._utils.types import Floats, Shape
from jelrs.stats._base import Arguments, Statistic, Tags

from .base import Keywords


def by_name(title: str, tags: Tags, data: Any) -> dict[str, Any]:
    """The arrays by name, in argument order."""
    every = tags.arguments
    if type(data) is np.ndarray and len(every) == 1:
        return {every[0]: data}
    required = tuple(name for name in every if name not in tags.optional)
    if isinstance(data, Mapping):
        if not set(required) <= set(data) <= set(every):
            raise ValueError(f"{title} takes a dict with the keys {list(every)}, not {list(data)}")
        return {name: data[name] for name in every if name in data}
    call = " or ".join(
        f"a tuple `({', '.join(names)})`" for names in dict.fromkeys([required, every])
    )
    call = call if len(every) > 1 else "one array, such as `np.column_stack(columns)`"
    refuse_list_of_arrays(data, call)
    given = split_arrays(data, len(required) == 1)
    if len(given) not in (len(required), len(every)):
        found = (
            f"a tuple of {len(given)}" if isinstance(data, tuple) else f"one {type(data).__name__}"
        )
        raise ValueError(f"for {title}, `data` must be {call}, not {found}")
    return dict(zip(every if len(given) == len(every) else required, given, strict=True))


def check_keywords(title: str, tags: Tags, array_count: int, keywords: Keywords) -> None:
    if keywords.nan_policy == "pass":
        raise ValueError(
            f'`nan_policy="pass"` is for callables that handle NaN, and not for {title}'
            + ': use "omit"' * (not keywords.is_time_series)
        )
    if keywords.paired is None or array_count == 1:
        return
    if not tags.independent and not keywords.paired:
        raise ValueError(f"{title} takes columns of the same rows, so `paired` cannot be False")
    if tags.independent and keywords.paired and keywords.groups is None:
        raise ValueError(
            f"{title} takes independent samples, so `paired=True` needs `groups` that "
            "say which rows belong together. For matched rows, pass "
            "`groups=(np.arange(n), np.arange(n))`"
        )


def rows_first(
    title: str, tags: Tags, given: dict[str, Any], axis: int
) -> tuple[dict[str, Floats], Shape]:
    """Float views with the rows along the first axis, and the shape of the batch."""
    arrays, batch, has_columns = {}, (), False
    for name, values in given.items():
        if name in tags.predictors and frames.library(values):
            _refuse_categories(title, name, values)
        if name in tags.encoded:
            array = values
        elif tags.counts != "never" and (flags := _integer_flags(values)) is not None:
            array = flags
        else:
            array = as_float_array(values, name)
        is_matrix = name in tags.matrices
        if array.ndim > 1:
            has_columns = True
            array = np.moveaxis(array, normalize_axis_index(axis, array.ndim, "`axis`"), 0)
        if array.ndim == 0 or (len(array) if is_matrix else array.size) == 0:
            found = "is empty" if array.ndim else "is a single value"
            raise ValueError(
                f"`{name}` {found}: it must be an array with a row for each observation"
            )
        if array.ndim > 1 + is_matrix:
            if not tags.batches or given.keys() & tags.matrices:
                wanted = "a 1-D or 2-D array" if is_matrix else "one column, as a 1-D array"
                raise ValueError(
                    f"for {title}, `{name}` must be {wanted}, not of shape {array.shape}"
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


def shape_and_labels(
    statistic: Statistic,
    tags: Tags,
    given: dict[str, Any],
    arrays: dict[str, Floats],
    axis: int,
    is_batch: bool,
    may_be_swapped: bool,
    are_matched: bool,
) -> tuple[Shape, Labels]:
    """The shape of the components, and the labels of the batch and the components."""
    labels, names = data_labels(given), dict[str, Sequence[Any]]()
    if labels.library:
        for name, values in given.items():
            if (columns := frames.column_labels(values, axis)) is not None:
                if is_batch:
                    labels = labels._replace(columns=matched(labels.columns, columns, "&"))
                elif tags.independent:
                    for others in names.values():
                        require_same_columns(others, columns)
                names[name] = columns
        labels = labels._replace(tables=tuple(names.items()))
        names |= {argument: [name] for argument, name in labels.series}
    axes = statistic._components(Arguments(arrays, names, may_be_swapped, are_matched))
    if not axes:
        return (), labels
    shape = tuple(len(points) for _, points in axes)
    # Default labels are not stored, so that a difference does not pair them with real ones.
    if axes == numbered("component", shape):
        return shape, labels
    return shape, labels._replace(components=axes, curve=tags.curve)


def _refuse_categories(title: str, name: str, values: Any) -> None:
    """A category of 0 and 1 is its own indicator."""
    for place, column in frames.categorical_columns(values).items():
        levels = Numbered.of(column, name).labels
        if not set(levels[~missing_entries(levels)].tolist()) <= {0, 1}:
            which = frames.name_column(values, place) or "a column"
            raise TypeError(
                f"{which} of `{name}` is categorical, and {title} would fit its labels as one "
                "slope: give each level but the first an indicator column, as "
                "`pandas.get_dummies(drop_first=True)` does, or convert it to numbers"
            )


def _integer_flags(values: Any) -> NDArray[np.uint8] | None:
    """Booleans or integers that are all 0 or 1, which need never become floats."""
    return as_flags(values) if type(values) is np.ndarray and values.dtype.kind in "biu" else None
