"""The pseudo-values of a function of a statistic."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._census import Census
from ._findings import Subject
from ._gate import floats
from ._table import DerivedTable, LazyTable, PseudoValues, Table
from ._types import Floats


def transform(function: Callable[[Any], Any], source: PseudoValues) -> PseudoValues:
    """`function` gets the whole estimate, and then each whole leave-one-out value."""
    if isinstance(source, LazyTable) and isinstance(function, np.ufunc):
        subject = _renamed(function, source.subject)
        return DerivedTable.of(
            subject, source.census, functools.partial(_transform, function), source
        )
    return _transform(function, source.dense())


def _renamed(function: Callable[[Any], Any], subject: Subject) -> Subject:
    name, labels = getattr(function, "__name__", "f"), subject.labels
    curve = labels.curve and (labels.curve[0], f"{name}({labels.curve[1]})")
    return subject.derived(f"{name}({subject.title})")._replace(labels=labels._replace(curve=curve))


def _transform(function: Callable[[Any], Any], table: Table) -> Table:
    subject, left = table.subject, table.leave_one_out()
    # An element that lacks a unit does not change when it is deleted.
    inputs = np.vstack([table.estimate, np.where(np.isnan(left), table.estimate[:, None], left).T])
    outputs = _apply(function, inputs.reshape(-1, *subject.shape))
    shape = outputs.shape[1:]
    outputs = outputs.reshape(len(outputs), -1).T
    estimate, left = outputs[:, 0].copy(), outputs[:, 1:]

    census, faults = table.census, {}
    if shape == subject.shape:
        faults = {e: fault for e, fault in table.faults.items() if np.isnan(estimate[e])}
    if census.present is not None and (
        shape != subject.shape or _mixes_columns(table, estimate, left)
    ):
        census = Census.merged(
            subject.design, *(array.max(0)[None] for array in census.filled(subject.design))
        )
    if shape != subject.shape:
        subject = subject._replace(
            batch=(),
            components=shape,
            labels=subject.labels._replace(columns=None, components=(), curve=None),
        )
    return Table.from_deletions(_renamed(function, subject), estimate, left, census, faults=faults)


def _mixes_columns(table: Table, estimate: Floats, left: Floats) -> bool:
    """Whether some output moved when a unit that its own column lacks was deleted."""
    absent = ~table.subject.per_element(table.census.filled(table.subject.design)[1])
    return bool((absent & (np.abs(left - estimate[:, None]) > 0)).any())


def _apply(function: Callable[[Any], Any], inputs: Floats) -> Floats:
    def call(row: Any) -> Any:
        value = function(row)
        return value if isinstance(value, float) else floats(value, name).copy()

    name = "the result of `f`"
    with np.errstate(all="ignore"):
        return floats(
            function(inputs) if isinstance(function, np.ufunc) else list(map(call, inputs)), name
        )
