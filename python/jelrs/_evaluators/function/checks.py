"""Refuses functions that the jackknife cannot handle: quantiles, extremes and totals.

A sample quantile takes only a few leave-one-out values, and so does a proportion. They differ once
every row is repeated, so that a unit can be deleted one copy at a time. A smooth function of
proportions then moves a little with each copy. An order statistic stands still for most of them.
"""

import math

import numpy as np

from jelrs import _core
from jelrs._utils.types import Flags, Floats, Indices

from .refits import Refits
from .user_function import UNDEFINED

_MOST_CLASSES = 12
_COPIES = 8
# A smooth function can stay unchanged for one step, at its turning point.
_MOST_STILL_STEPS = 1


class Checks:
    def __init__(
        self, refits: Refits, rows: Indices, design: _core.Design, estimate: Floats
    ) -> None:
        self.refits, self.rows, self.design, self.estimate = refits, rows, design, estimate

    def refuse_totals(self) -> None:
        def scales(copies: int) -> Flags:
            value = self._value(np.full(len(self.rows), copies))
            return np.isclose(value, copies * self.estimate, rtol=1e-9, atol=0)

        is_total = (self.estimate != 0) & scales(2)
        if not is_total.any():
            return
        # Rounding error can double as well, so a total must stand out from what one row changes.
        change = self._value(np.minimum(np.arange(len(self.rows)), 1)) - self.estimate
        if (is_total & scales(3) & ~(np.abs(self.estimate) < 1e-12 * np.abs(change))).any():
            raise ValueError(
                f"{self.refits.function.title} is a total: it doubles when every row is "
                "repeated, so its pseudo-values do not centre on it. Use a mean and scale the "
                "interval, use `jackknife`, or pass `check=False`"
            )

    def refuse_steps(self, left: Floats) -> None:
        """`left` has a row of leave-one-out values for each component."""
        for component, values in enumerate(left):
            if not np.isfinite(values).all():
                continue
            rounding = _core.REFIT_ROUNDING * max(
                abs(self.estimate[component]), np.abs(values).max()
            )
            distinct, units = _classes(values, rounding)
            moving = units[np.abs(distinct - self.estimate[component]) > rounding]
            if len(moving) == 0 and len(left) == 1:
                how = "has no variation when a row is deleted, like constant data,"
            elif len(units) <= min(_MOST_CLASSES, len(values) / 2) and any(
                self._stands_still(unit, component, rounding) for unit in moving.tolist()
            ):
                how = "moves in steps, like"
            else:
                continue
            which = f" (its output {component})" if len(left) > 1 else ""
            raise ValueError(
                f"{self.refits.function.title}{which} {how} a sample quantile or an extreme, "
                "for which the jackknife is inconsistent. Use `stats.Quantile` or `bootstrap`, or "
                "pass `check=False`"
            )

    def _stands_still(self, unit: int, component: int, rounding: float) -> bool:
        deleted = ~self.design.deletion(unit)[0]
        path = [self._value(_COPIES - gone * deleted)[component] for gone in range(_COPIES + 1)]
        with np.errstate(invalid="ignore"):
            return bool(np.count_nonzero(np.abs(np.diff(path)) <= rounding) > _MOST_STILL_STEPS)

    def _value(self, copies: Indices) -> Floats:
        """On that many copies of each row, or NaN if the function cannot take them."""
        refits, weights = self.refits, self.design.weights
        weights = None if weights is None else weights.repeat(copies)
        try:
            with np.errstate(all="ignore"):
                return refits.on_resample(self.rows.repeat(copies), weights)
        except UNDEFINED:
            return np.full(math.prod(refits.function.shape), np.nan)


def _classes(values: Floats, rounding: float) -> tuple[Floats, Indices]:
    """The values that differ by more than rounding, and a unit that has each."""
    order = np.argsort(values)
    units = order[np.diff(values[order], prepend=-np.inf) > rounding]
    return values[units], units
