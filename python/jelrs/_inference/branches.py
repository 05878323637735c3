"""Follows a function of one input outwards from the estimate, while it keeps its direction.

That stretch is its branch. The function is a black box, so it is followed in strides, and the place
where it stops is then narrowed down to two neighbouring floats.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jelrs._estimates.function import Function
from jelrs._utils.types import Flags, Floats, Indices

SIDES = np.array([[-1.0], [1.0]])
# In standard errors: where the ends of a branch are sought, and where a tested value is too.
_NEAR = np.array([0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16])[:, None]
_FAR = 2.0 ** np.r_[5:12, 12:200:4][:, None]
# A function that turns back within this many standard errors is not monotone.
_LEAST_BRANCH = 3
# A branch ends in a pole if the function grows to this many times its change over one step.
_POLE = 1e8
# A slope is taken over this share of a step.
_NUDGE = 1e-3
# Few walks are narrowed 16 parts at a time, since NumPy's overhead is then most of the cost.
_FEW_WALKS = 256


class Walks(NamedTuple):
    """Each moves one output's input, while the output times `signs` rises towards `targets`."""

    places: Indices
    signs: Floats
    targets: Floats
    # The last input on the way and the first one off it, NaN if none was found.
    inside: Floats
    outside: Floats
    # The output there, times its sign.
    last: Floats
    beyond: Floats


class Edges(NamedTuple):
    """Each has a row for the lower ends of the branches, and a row for the upper."""

    inputs: Floats
    is_pole: Flags
    # Whether the function just turns back there.
    is_turn: Flags


@dataclass(eq=False)
class Branches:
    """Its arrays have an entry for each of these `outputs` of `f`, which is called its place."""

    f: Function
    outputs: Indices
    inputs: Indices
    # About one standard error of the input, and its range.
    steps: Floats
    bounds: tuple[float, float]

    def __post_init__(self) -> None:
        self.start, self.value = self.f.estimate[self.inputs], self.f.value[self.outputs]
        self.places = np.arange(len(self.outputs))
        with np.errstate(all="ignore"):
            nudged = self.at(self.places, self.start + _NUDGE * SIDES * self.steps)
            down, up = np.nan_to_num(nudged - self.value)
            self.change = (up - down) / (2 * _NUDGE)
            self.slopes = np.sign(self.change)
            places, ways = np.tile(self.places, 2), np.repeat([-1.0, 1.0], len(self.places))
            self.outwards = self._stride(places, ways, np.full(len(ways), np.inf), _NEAR)

    def at(self, places: Indices, inputs: Floats) -> Floats:
        """These outputs at each row of inputs."""
        inputs = np.minimum(np.maximum(inputs, self.bounds[0]), self.bounds[1])
        return self.f.alone(self.outputs[places], self.inputs[places], inputs)

    def is_monotone(self) -> Flags:
        is_monotone: Flags = self.change != 0
        reach = _LEAST_BRANCH * self.steps
        is_near = np.abs(self.outwards.inside.reshape(2, -1) - self.start) < reach
        if (is_near.ravel() & np.isfinite(self.outwards.beyond)).any():
            is_near = np.abs(self.edges.inputs - self.start) < reach
            is_monotone &= ~(is_near & self.edges.is_turn).any(axis=0)
        return is_monotone

    def may_end_before(self, ends: Floats) -> bool:
        """Whether a branch may stop short of these rows of lower and upper inputs."""
        inside, outside = self.outwards.inside.reshape(2, -1), self.outwards.outside.reshape(2, -1)
        is_past = np.array([ends[0] < inside[0], ends[1] > inside[1]])
        return bool((is_past & ~np.isnan(outside)).any())

    @property
    def may_have_pole(self) -> bool:
        return not np.isnan(self.outwards.beyond).all()

    @functools.cached_property
    def edges(self) -> Edges:
        walks = Walks._make(field.copy() for field in self.outwards)
        ways = walks.signs * self.slopes[walks.places]
        with np.errstate(all="ignore"):
            self._narrow(walks)
            edges = np.where(walks.beyond == np.inf, walks.outside, walks.inside)
            past = self.at(walks.places, (edges + _NUDGE * ways * self.steps[walks.places])[None])[
                0
            ]
            growth = np.fmax(walks.last, walks.beyond) - walks.signs * self.value[walks.places]
        # Where the function stays undefined or infinite, it is only its domain that ends.
        has_edge = ~np.isnan(walks.outside)
        turns = has_edge & np.isfinite(past)
        is_pole = turns & (growth > _POLE * np.abs(self.change[walks.places]))
        edges = np.where(has_edge, edges, ways * np.inf)
        return Edges(
            edges.reshape(2, -1), is_pole.reshape(2, -1), (turns & ~is_pole).reshape(2, -1)
        )

    def roots(self, places: Indices, values: Floats) -> tuple[Floats, Flags]:
        """The inputs that give these values, and whether there is one. If not, the estimate."""
        sides, roots = np.sign(values - self.value[places]), self.start[places]
        is_reached, moving = sides == 0, np.abs(sides) == 1
        places, sides = places[moving], sides[moving]
        with np.errstate(all="ignore"):
            ways, targets = sides * self.slopes[places], sides * values[moving]
            walks = self._stride(places, ways, targets, _NEAR, _FAR)
            self._narrow(walks)
        is_reached[moving] = walks.beyond >= targets
        roots[moving] = np.where(is_reached[moving], walks.outside, roots[moving])
        return roots, is_reached

    def _stride(self, places: Indices, ways: Floats, targets: Floats, *strides: Floats) -> Walks:
        start, signs = self.start[places], ways * self.slopes[places]
        outside, beyond = np.full((2, len(places)), np.nan)
        last = signs * self.value[places]
        walks = Walks(places, signs, targets, start.copy(), outside, last, beyond)
        for lengths in strides:
            if len(which := np.flatnonzero(np.isnan(outside))):
                trials = start[which] + lengths * (ways * self.steps[places])[which]
                self._advance(walks, which, np.clip(trials, *self.bounds))
        return walks

    def _narrow(self, walks: Walks) -> None:
        """By the count of floats between the two, so that it can end at any one, zero included."""
        which = np.flatnonzero(~np.isnan(walks.outside))
        parts = 16 if len(which) <= _FEW_WALKS else 2
        while len(which):
            a, b = (_ordered(end[which].view(np.int64)) for end in (walks.inside, walks.outside))
            low, high = np.minimum(a, b), np.maximum(a, b)
            step = np.where(a < b, 1, -1) * np.maximum(high // parts - low // parts, 1)
            trials = np.minimum(np.maximum(a + np.arange(1, parts)[:, None] * step, low), high)
            self._advance(walks, which, _ordered(trials).view(float))
            which = which[low + 2 < high]

    def _advance(self, walks: Walks, which: Indices, trials: Floats) -> None:
        """Moves these walks through the rows of `trials`, as far as they stay on their way."""
        found = walks.signs[which] * self.at(walks.places[which], trials)
        inputs = np.vstack([walks.inside[which], trials, walks.outside[which]])
        outputs = np.vstack([walks.last[which], found, walks.beyond[which]])
        is_on = (outputs[:-2] <= found) & (found < walks.targets[which])
        passed, columns = np.logical_and.accumulate(is_on).sum(axis=0), np.arange(len(which))
        walks.inside[which], walks.last[which] = inputs[passed, columns], outputs[passed, columns]
        stop = passed + 1, columns
        walks.outside[which], walks.beyond[which] = inputs[stop], outputs[stop]


def _ordered(bits: Indices) -> Indices:
    """From a float's bits to an integer that rises with it, or back."""
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)
