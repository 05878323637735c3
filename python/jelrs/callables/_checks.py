"""Refuses functions that the jackknife cannot handle: quantiles, extremes and totals.

A sample quantile takes only a few leave-one-out values, and so does a proportion. They differ in how
they move as more rows go: a proportion smoothly, and a quantile in steps as rough as the data's gaps.
"""

from collections.abc import Iterator

import numpy as np

from .. import _core
from .._table import REFIT_NOISE
from .._types import Flags, Floats, Indices
from ._evaluator import UNDEFINED, Evaluator

_MOST_CLASSES = 12
_STEPS = 8


def refuse_totals(
    evaluator: Evaluator, rows: Indices, design: _core.Design, estimate: Floats
) -> None:
    weights = design.weights
    doubled = _probe(evaluator, rows, weights, np.full(len(rows), 2))
    # Rounding error can double as well, so a total must stand out from what one row changes.
    is_total = (estimate != 0) & np.isclose(doubled, 2 * estimate, rtol=1e-9, atol=0)
    if is_total.any():
        without_first = _probe(evaluator, rows, weights, np.minimum(np.arange(len(rows)), 1))
        tripled = _probe(evaluator, rows, weights, np.full(len(rows), 3))
        is_total &= np.isclose(tripled, 3 * estimate, rtol=1e-9, atol=0)
        is_total &= ~(np.abs(estimate) < 1e-12 * np.abs(without_first - estimate))
    if is_total.any():
        raise ValueError(
            f"{evaluator.function.title} is a total: it doubles when every row is repeated, so its "
            "pseudo-values do not centre on it. Use a mean and scale the interval, use "
            "`jackknife`, or pass `check=False`"
        )


def refuse_steps(
    evaluator: Evaluator, rows: Indices, design: _core.Design, estimate: Floats, left: Floats
) -> None:
    """`left` has a row of leave-one-out values for each component."""
    for component, values in enumerate(left):
        if not np.isfinite(values).all():
            continue
        rounding = REFIT_NOISE * max(abs(estimate[component]), np.abs(values).max())
        classes = _classes(values, rounding)
        if len(classes) > _MOST_CLASSES:
            continue
        moving = [
            units for units in classes if abs(values[units[0]] - estimate[component]) > rounding
        ]
        if not moving and len(left) > 1:
            continue
        paths = _Paths(evaluator, rows, design, component, estimate[component])
        is_suspect = not moving or (
            len(classes) <= _distinct_rows(evaluator) / 3 and paths.is_rough(moving)
        )
        if is_suspect and not (moving and paths.is_smooth_when_replicated(moving)):
            which = f" (its output {component})" if len(left) > 1 else ""
            how = (
                "moves in steps, like"
                if moving
                else "has no variation when a row is deleted, like constant data,"
            )
            raise ValueError(
                f"{evaluator.function.title}{which} {how} a sample quantile or an extreme, for which "
                "the jackknife is inconsistent. Use `stats.Quantile` or `bootstrap`, or pass "
                "`check=False`"
            )


def _classes(values: Floats, rounding: float) -> list[Indices]:
    """The units whose values are equal up to rounding, as far as one class too many."""
    order = np.argsort(values, kind="stable")
    starts = np.flatnonzero(np.diff(values[order]) > rounding) + 1
    return np.split(order, starts[:_MOST_CLASSES])


def _distinct_rows(evaluator: Evaluator) -> int:
    """Counted as far as it can matter."""
    arrays = [container.each_row() for container in evaluator.containers]
    samples = [[array] for array in arrays] if evaluator.independent else [arrays]
    seen = set()
    for index, columns in enumerate(samples):
        for row in zip(*columns, strict=True):
            seen.add((index, repr(row)))
            if len(seen) >= 3 * _MOST_CLASSES:
                return len(seen)
    return len(seen)


def _probe(evaluator: Evaluator, rows: Indices, weights: Floats | None, copies: Indices) -> Floats:
    """The value on that many copies of each row, or NaN if the function cannot take them."""
    try:
        with np.errstate(all="ignore"):
            arguments = evaluator.arguments(
                rows.repeat(copies), None if weights is None else weights.repeat(copies), True
            )
            return np.array(evaluator.function.one(*arguments), ndmin=1)
    except UNDEFINED:
        return np.full(int(np.prod(evaluator.function.shape)), np.nan)


class _Paths:
    """How one component moves as more and more of a class is deleted."""

    def __init__(
        self,
        evaluator: Evaluator,
        rows: Indices,
        design: _core.Design,
        component: int,
        estimate: float,
    ) -> None:
        self.evaluator, self.rows, self.design = evaluator, rows, design
        self.component, self.estimate = component, estimate

    def is_rough(self, moving: list[Indices]) -> bool:
        if sum(map(len, moving)) <= 2:
            return True
        largest = max(moving, key=len)
        stride = max(1, len(largest) // 16)
        count = min(_STEPS, 2 * len(largest) // 3 // stride)
        if count < 4:
            return False
        return _is_jagged(
            np.diff([self.estimate, *map(self._value, self._thinned(largest, stride, count))])
        )

    def is_smooth_when_replicated(self, moving: list[Indices]) -> bool:
        """A second opinion, which clears rare proportions.

        With every row repeated, a unit can be deleted a copy at a time. A function of proportions
        then moves a little with each copy, and an order statistic stands still for most.
        """
        for units in moving:
            deleted = ~self.design.deletion(int(units[0]))[0]
            steps = np.diff([self._value(_STEPS - gone * deleted) for gone in range(_STEPS + 1)])
            if not (np.abs(steps) > 1e-3 * np.abs(steps).max()).all() or _is_jagged(steps):
                return False
        return True

    def _thinned(self, units: Indices, stride: int, count: int) -> Iterator[Flags]:
        kept = np.ones(len(self.rows), bool)
        for gone, unit in enumerate(units[: count * stride].tolist(), 1):
            kept = kept & self.design.deletion(unit)[0]
            if gone % stride == 0:
                yield kept

    def _value(self, copies: Indices | Flags) -> float:
        return float(
            _probe(self.evaluator, self.rows, self.design.weights, copies.astype(np.intp))[
                self.component
            ]
        )


def _is_jagged(steps: Floats) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(np.abs(np.diff(steps, 3)).max() > np.abs(steps).max() / 4)
