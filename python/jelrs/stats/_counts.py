"""What the statistics of count data share: their kernels, and finding the columns of 0/1 data."""

import math
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._design.design import Design
from jelrs._estimates.counts import Counted
from jelrs._input.classes import as_flags
from jelrs._utils.arrays import as_table
from jelrs._utils.types import Flags

from ._base import Arrays, Statistic

# Other data nearly always show themselves within this many rows.
_FIRST_ROWS = (1, 16)


def kernel(name: str, *levels: int, components: int = 1, **fields: Any) -> SimpleNamespace:
    return SimpleNamespace(_kernel=name, levels=levels, components=components, **fields)


def confusion(
    metric: str,
    average: str = "binary",
    *,
    classes: int = 2,
    positive: int = 1,
    outputs: int = 1,
    ranks: Sequence[int] = (),
    beta: float = 1.0,
) -> SimpleNamespace:
    """The fields are those of `Confusion` and `Predictions` in Rust."""
    levels, components = (classes, len(ranks) + 1 if ranks else classes), len(ranks) or 1
    fields = {"positive": positive, "outputs": outputs, "ranks": ranks, "beta": beta}
    return kernel(
        "Confusion",
        *levels,
        components=components * outputs,
        metric=metric,
        average=average,
        **fields,
    )


# On 0/1 data a mean has `bounds` that its tags cannot promise.
PROPORTION = kernel("Proportion", 2, bounds=(0.0, 1.0))
RISK_DIFFERENCE = kernel("RiskDifference", 2, 2, bounds=(-1.0, 1.0))
RISK_RATIO = kernel("RiskRatio", 2, 2, bounds=(0.0, math.inf))


class OfLabels(Statistic):
    """A statistic whose arguments `_encode` always turns into count data."""

    _formula: SimpleNamespace

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        return self._formula

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        return Counted(self._formula, tuple(arrays.values()))


def of_flags(
    formula: SimpleNamespace, arrays: Iterable[NDArray[Any]], design: Design
) -> Counted | None:
    """The columns in which every value of positive weight is 0, 1 or missing."""
    given = list(arrays)
    first = given[0].item(0) if given[0].ndim == 1 and design.weights is None else 0
    if first != 0 and first != 1 and first == first:
        return None
    if len(flags := [own for own in map(as_flags, given) if own is not None]) == len(given):
        return Counted(formula, tuple(flags))
    counted = [rows_of_weight(design, sample) for sample in (0, -1)[: len(given)]]
    is_flags = np.array(True)
    for count in _FIRST_ROWS:
        for array, rows in zip(given, counted, strict=True):
            is_flags = is_flags & _read(as_table(array[:count]), rows[:count])[1]
        if not is_flags.any():
            return None
    tables = list(map(as_table, given))
    columns = np.flatnonzero(is_flags)
    read = [
        _read(table if is_flags.all() else _some_columns(table, columns), rows)
        for table, rows in zip(tables, counted, strict=True)
    ]
    codes, holds = [own for own, _ in read], read[0][1] & read[-1][1]
    if is_flags.all() and holds.all():
        return Counted(formula, tuple(map(np.reshape, codes, map(np.shape, given))))
    # Beside columns of other data, a constant one is not known to be of flags.
    has_zero, has_one = ([(own == level).any(axis=0) for own in codes] for level in (0, 1))
    if len(design.sizes) > 1:
        holds = holds & (has_zero[0] | has_zero[1]) & (has_one[0] | has_one[1])
    else:
        holds = holds & has_zero[0] & has_one[0] & has_zero[-1] & has_one[-1]
    if not len(places := np.flatnonzero(np.broadcast_to(holds, columns.shape))):
        return None
    return Counted(formula, tuple(_some_columns(own, places) for own in codes), columns[places])


def _some_columns(table: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
    """A single column serves the whole batch."""
    return table if table.shape[1] == 1 else table[:, columns]


def rows_of_weight(design: Design, sample: int = 0) -> Flags:
    """A column that flags the sample's rows of positive weight, or one flag for all."""
    if design.weights is None:
        return np.ones((1, 1), bool)
    return design.weights[slice(*list(design.sample_ranges())[sample]), None] > 0


def has_both_classes(truth: NDArray[Any], rows: Flags) -> Flags:
    """For each column, among the flagged rows."""
    return np.asarray(((truth == 0) & rows).any(axis=0) & ((truth == 1) & rows).any(axis=0))


def _read(table: NDArray[Any], counted: Flags) -> tuple[NDArray[Any], Flags]:
    """The table's codes, and for each column whether they are all that it holds."""
    ones, missing = table == 1, np.isnan(table)
    is_flag = ones | (table == 0) | missing | ~counted
    codes = np.where(missing, np.nan, ones) if missing.any() else ones.view(np.uint8)
    return codes, np.asarray(is_flag.all(axis=0))
