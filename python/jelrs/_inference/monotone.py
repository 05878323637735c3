"""Intervals and tests for a monotone function of one element: those of the element, mapped.

The function is a black box, so it is followed outwards from the estimate, step by step, for as long
as it keeps its direction. That stretch is its branch.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._estimates.function import Function
from jelrs._input.failures import Failures
from jelrs._utils.types import Alternative, Flags, Floats, Indices

from .methods import Method, Selection, Tests

# In standard errors: where the ends of a branch are sought, and where a tested value is too.
_NEAR = (0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)
_FAR = (*_NEAR, *2.0 ** np.r_[5:12, 12:200:4])
# A function that turns back within this many standard errors is not monotone.
_LEAST_BRANCH = 3
# A branch ends in a pole if the function grows to this many times its change over one step.
_POLE = 1e8
# A 50% interval is this many standard errors wide.
_QUARTILE_RANGE = 1.349
_OPPOSITE: dict[Alternative, Alternative] = {"less": "greater", "greater": "less"}


class Walk(NamedTuple):
    """The last input on the way and the next float after it, NaN if the way has no end."""

    inside: Floats
    outside: Floats
    # The function there, times its direction.
    last: Floats
    beyond: Floats


@dataclass(eq=False)
class Monotone(Method):
    """Its arrays have an entry for each of the `outputs` of `f`."""

    parent: Method
    bounds: tuple[float, float]
    f: Function
    outputs: Indices
    inputs: Indices
    # About one standard error of the input.
    steps: Floats
    # 1 where the function rises, and -1 where it falls.
    slopes: Floats
    # The lower and the upper end of the branch, and whether each is a pole.
    edges: Floats
    is_pole: Flags

    is_exact = True

    @classmethod
    def of(
        cls, f: Function, parent: Method, source: Estimates, unanswered: list[int]
    ) -> tuple[Self, Indices]:
        """For the outputs that are monotone in one input. Also each output's sole input, or -1."""
        steps = _steps(parent, source.estimate)
        sole = f.sole_inputs(steps)
        outputs = np.flatnonzero((sole >= 0) & np.isfinite(f.value) & ~np.isin(sole, unanswered))
        inputs, shape = sole[outputs], (2, len(outputs))
        found = cls(
            *(parent, source.info.bounds, f, outputs, inputs, steps[inputs]),
            slopes=np.ones(len(outputs)),
            edges=np.empty(shape),
            is_pole=np.empty(shape, bool),
        )
        with np.errstate(all="ignore"):
            return found._only(found._find_branches()), sole

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        ends, failures = self._of_inputs.intervals(level)
        places = np.arange(len(self.outputs))
        ways = np.array([[-1], [1]]) * self.slopes
        inputs = np.clip(ends, *self.edges)
        mapped = np.array([self._at(places, side) for side in inputs])
        # Further out than the branch was followed, the function may fail or turn back.
        is_on_branch = ways * mapped >= ways * self.f.value[self.outputs]
        mapped = np.where(is_on_branch, mapped, ways * np.inf)
        # Past a pole the function comes back from the other infinity.
        passes_pole = (self.is_pole & (inputs != ends)).any(axis=0)
        mapped = np.sort(np.where(passes_pole, ways * np.inf, mapped), axis=0)
        return np.where(np.isnan(ends), np.nan, mapped), failures

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        roots, is_reached = self._roots(elements, values)
        statistic, pvalue = np.empty((2, len(values)))
        is_outside = ~is_reached
        failures: Failures = {}
        for slope, own in ((1, alternative), (-1, _OPPOSITE.get(alternative, alternative))):
            if (which := self.slopes[elements] == slope).any():
                found = self._of_inputs.tests(elements[which], roots[which], own)
                statistic[which], pvalue[which] = found.statistic, found.pvalue
                is_outside[which] |= found.is_outside
                failures |= found.failures
        is_above = values > self.f.value[self.outputs[elements]]
        points_away = (alternative != "two-sided") & (is_above == (alternative == "greater"))
        statistic[~is_reached], pvalue[~is_reached] = np.inf, points_away[~is_reached]
        # No value can be told from the estimate better than a pole can.
        for edges, is_pole in zip(self.edges, self.is_pole, strict=True):
            if (which := is_pole[elements]).any():
                pole = self._of_inputs.tests(elements[which], edges[elements[which]], "two-sided")
                share = 1 if alternative == "two-sided" else 0.5
                statistic[which] = np.minimum(statistic[which], pole.statistic)
                pvalue[which] = np.maximum(pvalue[which], share * pole.pvalue)
                is_outside[which] &= pole.is_outside
        return Tests(statistic, pvalue, is_outside, failures)

    def critical_statistic(self, level: float, element: int) -> float:
        return self._of_inputs.critical_statistic(level, element)

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        roots, is_reached = self._roots(elements, values)
        self._of_inputs.weights(elements, roots, out)
        out[~is_reached] = np.nan

    @property
    def _of_inputs(self) -> Method:
        return Selection(self.parent, self.inputs)

    def _find_branches(self) -> Flags:
        """Fills in the slopes, edges and poles. Returns which outputs are monotone."""
        places = np.arange(len(self.outputs))
        start, value = self.f.estimate[self.inputs], self.f.value[self.outputs]
        down, up = (self._at(places, start + way * self.steps / 1000) - value for way in (-1, 1))
        change = np.nan_to_num(up) - np.nan_to_num(down)
        self.slopes = np.sign(change)
        is_monotone: Flags = change != 0
        for side, way in enumerate((-1, 1)):
            walk = self._walk(places, np.full(len(places), way), np.inf, _NEAR)
            edges = np.where(walk.beyond == np.inf, walk.outside, walk.inside)
            ended = np.flatnonzero(~np.isnan(walk.outside))
            past = self._at(ended, edges[ended] + way * self.steps[ended] / 1000)
            growth = np.fmax(walk.last, walk.beyond) - way * self.slopes * value
            # Where the function stays undefined or infinite, it is only its domain that ends.
            turns = np.isin(places, ended[np.isfinite(past)])
            self.is_pole[side] = turns & (growth > _POLE * 500 * np.abs(change))
            self.edges[side] = np.where(np.isnan(walk.outside), self.bounds[side], edges)
            is_near = np.abs(edges - start) < _LEAST_BRANCH * self.steps
            is_monotone &= ~(turns & is_near) | self.is_pole[side]
        return is_monotone

    def _roots(self, places: Indices, values: Floats) -> tuple[Floats, Flags]:
        """The inputs that give these values, and whether there is one. If not, the estimate."""
        start, slopes = self.f.estimate[self.inputs[places]], self.slopes[places]
        sides = np.sign(values - self.f.value[self.outputs[places]])
        with np.errstate(all="ignore"):
            ways, targets = np.where(sides == 0, 1, sides * slopes), sides * values
            moving = np.flatnonzero(sides)
            walk = self._walk(places[moving], ways[moving], targets[moving], _FAR)
        is_reached = sides == 0
        is_reached[moving] = walk.beyond >= targets[moving]
        start[moving] = np.where(is_reached[moving], walk.outside, start[moving])
        return start, is_reached

    def _walk(
        self, places: Indices, ways: Floats, targets: Floats | float, strides: Iterable[float]
    ) -> Walk:
        """Moves each input its way while its output, times its direction, nears the target."""
        start, directions = self.f.estimate[self.inputs[places]], ways * self.slopes[places]
        last, limits = directions * self.f.value[self.outputs[places]], targets + 0 * ways
        walk = Walk(start.copy(), np.full(len(start), np.nan), last, np.full(len(start), np.nan))

        def advance(is_open: Flags, to: Floats) -> bool:
            which = np.flatnonzero(is_open)
            trial = to[which]
            found = directions[which] * self._at(places[which], trial)
            good = (last[which] <= found) & (found < limits[which])
            walk.inside[which[good]], last[which[good]] = trial[good], found[good]
            walk.outside[which[~good]], walk.beyond[which[~good]] = trial[~good], found[~good]
            return len(which) > 0

        for stride in strides:
            ahead = np.clip(start + stride * ways * self.steps[places], *self.bounds)
            if not advance(np.isnan(walk.outside), ahead):
                break
        while True:
            middle = _middle_float(walk.inside, walk.outside)
            is_open = ~np.isnan(walk.outside) & (middle != walk.inside) & (middle != walk.outside)
            if not advance(is_open, middle):
                return walk

    def _at(self, places: Indices, inputs: Floats) -> Floats:
        return self.f.alone(
            self.outputs[places], self.inputs[places], np.clip(inputs, *self.bounds)
        )

    def _only(self, kept: Flags) -> Self:
        names = ("outputs", "inputs", "steps", "slopes", "edges", "is_pole")
        return replace(self, **{name: getattr(self, name)[..., kept] for name in names})


def _steps(parent: Method, estimate: Floats) -> Floats:
    """About one standard error of each element, from its interval, since a quantile has none."""
    low, high = parent.intervals(0.5)[0]
    with np.errstate(all="ignore"):
        # Where one end is open, the other gives the scale.
        widths = np.where(
            np.isinf(high - low), 2 * np.fmin(high - estimate, estimate - low), high - low
        )
        steps = widths / _QUARTILE_RANGE
    small = 1e-6 * np.where(np.abs(estimate) > 0, np.abs(estimate), 1)
    return np.where((steps > 0) & np.isfinite(steps), steps, small)


def _middle_float(a: Floats, b: Floats) -> Floats:
    """Halfway between by the count of floats, so that 64 halvings find any one, zero included."""

    def ordered(bits: Indices) -> Indices:
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    first, second = ordered(a.view(np.int64)), ordered(b.view(np.int64))
    return ordered((first >> 1) + (second >> 1) + (first & second & 1)).view(float)
