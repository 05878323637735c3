"""Finds the rows that a callable loses to missing values."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np

from jelrs._design.design import Design
from jelrs._estimates.recheck import agree
from jelrs._input.failures import missing_value
from jelrs._input.frames import name_column
from jelrs._utils.types import Flags

from .containers import Container
from .frame import Frame
from .refits import Refits

# The number of an argument, and the place of one of its columns.
_Column: TypeAlias = tuple[int, int]


def refuse_missing(containers: Sequence[Container], names: Sequence[str], may_omit: bool) -> None:
    for container, name in zip(containers, names, strict=True):
        if (missing := container.missing()).any():
            row, column = np.argmax(missing), None
            if isinstance(container, Frame):
                place = int(np.argmax(container.missing_cells()[row]))
                column = name_column(container.native, place)
            raise missing_value(name, f"row {row}" + f" of {column}" * bool(column), may_omit)


def complete_rows(refits: Refits, design: Design, *, spare_unread: bool) -> Flags | None:
    """Which rows are kept, or None if all are. A column that is never read may be spared."""
    missing, doubtful = np.zeros(sum(design.sizes), bool), {}
    for number, (container, first) in enumerate(zip(refits.containers, refits.firsts, strict=True)):
        own = slice(first, first + container.size)
        if spare_unread and isinstance(container, Frame) and container.width > 1:
            cells = container.missing_cells()
            for place in np.flatnonzero(cells.any(axis=0)).tolist():
                doubtful[number, place] = first + np.flatnonzero(cells[:, place])
        else:
            missing[own] |= container.missing()
    while doubtful := {
        column: rows for column, rows in doubtful.items() if not missing[rows].all()
    }:
        read = _some_read(refits, design, ~missing, doubtful)
        if not read:
            break
        for column in read:
            missing[doubtful[column]] = True
    return ~missing if missing.any() else None


def _some_read(
    refits: Refits, design: Design, kept: Flags, columns: Collection[_Column]
) -> list[_Column]:
    """Of these columns. The list is empty only if the function reads none of them."""
    rows = np.flatnonzero(kept)
    weights = None if design.weights is None else design.weights[rows]

    def outcome(removed: Collection[_Column]) -> Any:
        containers = [
            own.without_columns({place for of, place in removed if of == number})
            if isinstance(own, Frame) and any(of == number for of, _ in removed)
            else own
            for number, own in enumerate(refits.containers)
        ]
        found = refits.function.trial(*refits.on(containers).arguments(rows, weights))
        return found if isinstance(found, Exception) else found[1]

    whole = outcome(())
    has_value = not isinstance(whole, Exception) and not np.isnan(whole).all()
    if has_value and _same(outcome(columns), whole):
        return []
    for column in columns:
        if not _same(outcome([column]), whole):
            return [column]
    # Several spoil the value, so that the removal of one does not show. Numbers are the likeliest.
    numeric = [column for column in columns if _is_numeric(refits, column)]
    return numeric or list(columns)


def _is_numeric(refits: Refits, column: _Column) -> bool:
    frame = refits.containers[column[0]]
    return isinstance(frame, Frame) and frame.types()[column[1]].is_numeric()


def _same(found: Any, expected: Any) -> bool:
    if isinstance(found, Exception) or isinstance(expected, Exception):
        return type(found) is type(expected)
    return agree(found, expected)
