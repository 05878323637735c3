"""Least p-values for values that the sample could easily have missed, and the ends that they give.

No deletion or resample shows what lies beyond the largest row, or in an empty quadrant. The kernel
reports the chance of such a gap, and an interval reaches as far as that chance is not small.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._estimates.function import Function
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._input.failures import Failures
from jelrs._utils.types import Alternative, Flags, Floats, Indices

from .methods import Tests, Widening

_WAYS = np.array([-1.0, 1.0])


class Floors(NamedTuple):
    """At a distance d within `reach`, a one-sided p-value is at least chance exp(-rate d)."""

    estimate: Floats
    # By element, floor and side (below, then above): the chance, the reach and the rate.
    table: Floats

    @classmethod
    def of(cls, estimates: Estimates) -> Self | None:
        if (rows := estimates.extras.get("floors")) is None:
            return None
        table = np.where(np.isnan(rows), 0.0, rows)
        return cls(estimates.estimate, table.reshape(len(estimates.estimate), -1, 2, 3))

    def endless(self) -> Self:
        """Only the floors that hold at every distance."""
        return self._replace(table=np.where(np.isinf(self.table[..., 1:2]), self.table, 0.0))

    def widen(self, ends: Floats, level: float) -> Floats:
        (chance, reach, rate), tail = np.moveaxis(self.table, -1, 0), (1 - level) / 2
        with np.errstate(all="ignore"):
            reach = np.where(chance >= tail, np.fmin(reach, np.log(chance / tail) / rate), -np.inf)
        low, high = (self.estimate[:, None] + _WAYS * reach.max(axis=1)).T
        return np.array([np.minimum(ends[0], low), np.maximum(ends[1], high)])

    def exceed(self, errors: Floats, elements: Indices) -> Flags:
        """Whether each element's floors reach over twice as far as its normal 95% interval."""
        ends = self.widen(np.array([self.estimate, self.estimate]), 0.95)
        return np.asarray(np.abs(ends - self.estimate).max(axis=0) > 4 * errors)[elements]

    def lift(
        self, pvalues: Floats, elements: Indices, values: Floats, alternative: Alternative
    ) -> Floats:
        estimate, values = self.estimate[elements, None], values[:, None]
        side = (values > estimate).astype(np.intp)
        chance, reach, rate = np.moveaxis(self.table[elements, :, side[:, 0]], -1, 0)
        way = _WAYS[side]
        with np.errstate(invalid="ignore"):
            decay = np.exp(-np.where(rate > 0, rate * np.abs(values - estimate), 0.0))
            is_within = way * values <= way * (estimate + way * reach)
        least = np.minimum(np.where(is_within, chance * decay, 0.0).max(axis=1), 0.5)
        shares = {"two-sided": 2, "less": side[:, 0], "greater": 1 - side[:, 0]}
        lifted: Floats = np.maximum(pvalues, shares[alternative] * least)
        return lifted


def open_floors(estimates: Estimates, below: Flags | bool, above: Flags | bool) -> Floats:
    """The by-product that opens the flagged ends, as far as the parameter's range goes.

    The flags are broadcast to a row of components for each column.
    """
    info = estimates.info
    table = np.zeros((info.n_columns, info.n_components, 2, 3))
    table[..., 0, 0], table[..., 1, 0] = 0.5 * below, 0.5 * above
    # A little further, so that rounding cannot leave an end short of its bound.
    reach = np.abs(np.array(info.bounds) - estimates.estimate[:, None]) * (1 + 1e-12)
    table[..., 1] = reach.reshape(table.shape[:-1])
    return table.reshape(info.n_columns, -1)


def transform_floors(f: Function, source: PseudoValues) -> dict[str, Floats]:
    """The by-product of `f`: each input's floors, stretched by the slope in that input."""
    if (floors := Floors.of(source)) is None:
        return {}
    steps, table = source.spread()[0] / 100, floors.table
    with np.errstate(all="ignore"):
        if f.is_elementwise:
            slopes = (f(f.estimate + steps) - f(f.estimate - steps)) / (2 * steps)
            return {"floors": _stretched(table, slopes)}
        found: list[list[Floats]] = [[] for _ in f.value]
        for element in np.flatnonzero(table[..., 0].any(axis=(1, 2)) & (steps > 0)):
            inputs = np.array([f.estimate, f.estimate])
            inputs[:, element] += _WAYS * steps[element]
            down, up = f.where_defined(inputs)
            slopes = (up - down) / (2 * steps[element])
            for output in np.flatnonzero(np.abs(slopes) > 0):
                found[output].extend(_stretched(table[element, None], slopes[output, None])[0])
    padded = np.zeros((len(found), max(1, *map(len, found)), 2, 3))
    for rows, own in zip(padded, found, strict=True):
        rows[: len(own)] = np.reshape(own, (-1, 2, 3))
    return {"floors": padded}


def _stretched(table: Floats, slopes: Floats) -> Floats:
    """A falling function swaps the sides. A slope that is 0 or not finite passes no floor on."""
    slopes = slopes[:, None, None, None]
    stretched = np.where(slopes < 0, table[:, :, ::-1], table) * np.abs(slopes) ** [0, 1, -1]
    return np.where(np.isfinite(slopes) & (slopes != 0), stretched, 0.0)


def subtract_floors(a: Estimates, b: Estimates) -> dict[str, Floats]:
    """The by-product of a - b, which reaches at least as far as either side does alone."""
    sides = (Floors.of(a), 1), (Floors.of(b), -1)
    tables = [floors.table[:, :, ::sign] for floors, sign in sides if floors is not None]
    return {"floors": np.hstack(tables).reshape(a.info.n_columns, -1)} if tables else {}


@dataclass(eq=False)
class Floored(Widening):
    floors: Floors

    is_exact = True

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        ends, failures = self.base.intervals(level)
        return self.floors.widen(ends, level), failures

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        found = self.base.tests(elements, values, alternative)
        return found._replace(pvalue=self.floors.lift(found.pvalue, elements, values, alternative))
