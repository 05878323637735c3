"""Reads the data for the user's function, and settles how the function is to be called."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jelrs._design.design import Design, independent, paired
from jelrs._estimates.base import EstimateInfo
from jelrs._evaluators.base import Keywords
from jelrs._input import frames
from jelrs._input.arrays import refuse_list_of_arrays, split_arrays
from jelrs._input.factorize import as_labels
from jelrs._input.labels import data_labels, matched
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import UNBOUNDED, Floats, Shape

from . import omission, relabelling
from .containers import Array, Container, Items
from .evaluator import FunctionEvaluator
from .frame import Frame
from .part import Part, has_enough_rows
from .refits import Refits
from .user_function import UserFunction
from .vectorization import Table, can_stack, first_value, on_arrays


class _Plan(NamedTuple):
    parts: list[Part]
    batch: Shape = ()


def function_evaluator(
    function: Callable[..., Any], data: Any, keywords: Keywords
) -> FunctionEvaluator:
    refuse_list_of_arrays(data, "a tuple `(a, b)` for several arrays, or one array of rows")
    keys = tuple(data) if isinstance(data, Mapping) else None
    given = split_arrays(data, single=True) if keys is None else tuple(data.values())
    user = UserFunction(function, keys)
    names = _names(keys, user.positional, len(given))
    if are_samples := len(given) > 1 and _are_independent(keywords, len(given)):
        keywords = keywords.by_sample(data, names, user.argument_order)
    containers = [_container(*each, keywords.axis) for each in zip(given, names, strict=True)]
    sizes, indexes = tuple(c.size for c in containers), tuple(map(frames.row_labels, given))
    rows = (independent if are_samples else paired)(names, sizes, indexes)
    if min(sizes) < 2:
        raise ValueError("too few rows: each sample needs at least 2, and one has 1")
    if keywords.nan_policy == "raise":
        omission.refuse_missing(containers, names, not keywords.is_time_series)

    # One of the arrays may fill the parameter. If none does and it is required, it gets ones.
    takes_weights = user.weights_name is not None and user.weights_name not in names
    refusal = None if takes_weights else "give it a `weights` parameter"
    design = keywords.design(rows, user.title, refusal)
    needs_weights = takes_weights and user.weights_name in user.required
    weighted = design.weights is not None or bool(design.strata.reweighted) or needs_weights
    parts, batch = _plan(Refits(user, containers, are_samples, weighted), design, keywords)

    estimate, outputs = _estimate(parts, batch, design), parts[0].refits.function.outputs
    if not np.isfinite(estimate).any():
        raise ValueError(f"{user.title} is not finite on the data: it returned {estimate[0]}")
    for part in parts:
        _settle_doubts(part, estimate[part.elements], design, keywords)
    labels = data_labels(dict(zip(names, given, strict=True)))._replace(components=outputs.axes)
    # Arrays have lost the labels by which the function could match columns itself.
    for values in given if batch or keywords.vectorized else ():
        columns = matched(labels.columns, frames.column_labels(values), "&")
        labels = labels._replace(columns=columns)
    info = EstimateInfo(
        user.title,
        design,
        batch,
        outputs.shape[len(batch) if parts[0].column is None else 0 :],
        UNBOUNDED,
        labels if batch else labels._replace(columns=None),
        keywords.workers,
        keywords.progress,
    )
    dispatcher = Dispatcher(keywords.executor, keywords.workers)
    return FunctionEvaluator(parts, dispatcher, info, estimate, keywords.is_time_series)


def _container(data: Any, name: str, axis: int) -> Container:
    container: Container
    if isinstance(data, list | tuple) and axis == 0:
        container = Items(data)
    elif frames.as_frame(data) is not None:
        if axis not in (0, -1 - frames.is_table(data)):
            raise ValueError(
                f"a callable gets the rows of a frame, so `axis` must be 0, not {axis}"
            )
        container = Frame(data)
    elif isinstance(data, str | bytes | Mapping) or np.asanyarray(data).ndim == 0:
        raise TypeError(f"`{name}` must be an array, a list or a frame, not {type(data).__name__}")
    else:
        is_bare_column = frames.library(data) is not None
        container = Array(as_labels(data, name) if is_bare_column else np.asanyarray(data), axis)
    if container.size == 0:
        raise ValueError(f"`{name}` is empty: it must have a row for each observation")
    return container


def _plan(refits: Refits, design: Design, keywords: Keywords) -> _Plan:
    user, vectorized = refits.function, keywords.vectorized
    is_table, whole = any(container.ndim > 1 for container in refits.containers), refits
    if vectorized or (vectorized is None and user.has_axis and not is_table):
        whole = on_arrays(refits, stacks=True)
    elif "axis" in user.required:
        whole = refits.on(refits.containers)
        whole.function = user.along(keywords.axis if is_table else 0)
    table = user.has_axis and is_table and Table.of(refits, stacks=vectorized is not False)
    # Such a function may have been written for the table as a whole.
    rival = whole if vectorized or user.has_own_axis else None
    plan = _by_columns(table, rival, design, keywords) if table else None
    return plan or _Plan([_part(whole, design, keywords)])


def _by_columns(
    table: Table, rival: Refits | None, design: Design, keywords: Keywords
) -> _Plan | None:
    """None if the function cannot take one column, or reduces the table in its own way."""
    columns = range(math.prod(table.batch))
    every = (_part(table.column(column), design, keywords, column) for column in columns)
    parts = (part for part in every if has_enough_rows(design, part.complete))
    if (first := next(parts, None)) is None:
        return None
    probes = first.probes(design)
    if (alone := first_value(first.refits, probes)) is None:
        return None
    if rival is not None and (own := first_value(rival, probes)) is not None:
        outputs = own[0]
        is_by_row = bool({len(probes.rows), *probes.design.sizes} & set(outputs.shape))
        if outputs.labels or not (is_by_row or outputs.shape == table.batch + alone[0].shape):
            return None
    whole = _part(table.refits, design, keywords)
    if whole.complete is None and table.is_done_at_once(probes, alone[0].shape):
        return _Plan([whole], table.batch)
    return _Plan([first, *parts], table.batch)


def _part(refits: Refits, design: Design, keywords: Keywords, column: int | None = None) -> Part:
    if keywords.nan_policy != "omit":
        return Part(refits, None, column)
    return Part(refits, omission.complete_rows(refits, design, spare_unread=keywords.check), column)


def _estimate(parts: Sequence[Part], batch: Shape, design: Design) -> Floats:
    """The first call fixes the outputs, for the other columns too."""
    first, *others = parts
    value = first.refits.function.first(*first.arguments(design))
    if first.column is None:
        return value
    estimate = np.full((math.prod(batch), len(value)), np.nan)
    estimate[first.column] = value
    for part in others:
        part.refits.function.outputs = first.refits.function.outputs
        estimate[part.column] = part.refits.function.one(*part.arguments(design))
    return estimate.ravel()


def _settle_doubts(part: Part, estimate: Floats, design: Design, keywords: Keywords) -> None:
    refits, has_clusters = part.refits, design.clusters is not None
    if not keywords.check:
        if has_clusters:
            relabelling.assume_labels(refits, design, keywords.groups)
        return
    probes = part.probes(design)
    if refits.stacks and not (refits.weighted or has_clusters):
        refits.stacks = can_stack(probes)
    relabelling.choose_index(probes, estimate, keywords)
    if has_clusters:
        relabelling.choose_labels(probes, estimate, design, keywords)


def _names(keys: tuple[Any, ...] | None, accepted: list[str], count: int) -> tuple[str, ...]:
    if keys is not None:
        if not keys or not all(isinstance(key, str) for key in keys):
            raise ValueError(
                f"a dict must be keyed by the function's argument names, not {list(keys)}"
            )
        return keys
    if count == 1:
        return ("data",)
    return (
        tuple(accepted[:count])
        if len(accepted) >= count
        else tuple(f"data[{index}]" for index in range(count))
    )


def _are_independent(keywords: Keywords, count: int) -> bool:
    if keywords.paired is None:
        raise ValueError(
            f"a callable of {count} arrays needs `paired=True` if they are columns of the same "
            "rows, or `paired=False` if they are independent samples"
        )
    # With one array of `groups` for each sample, `paired` is about the clusters, not the rows.
    groups = keywords.groups
    by_sample = groups if isinstance(groups, Mapping) else split_arrays(groups, single=True)
    return not keywords.paired or len(by_sample) == count
