"""Intervals and tests for a monotone function of one element: those of the element, mapped."""

from dataclasses import dataclass

import numpy as np

from jelrs._estimates.function import Function
from jelrs._input.failures import Failures
from jelrs._utils.types import Alternative, Floats, Indices

from .branches import SIDES, Branches
from .methods import Method, Selection, Tests

# A 50% interval is this many standard errors wide.
_QUARTILE_RANGE = 1.349
_OPPOSITE: dict[Alternative, Alternative] = {"less": "greater", "greater": "less"}


@dataclass(eq=False)
class Monotone(Method):
    branches: Branches
    # Of each output's input.
    parent: Method

    is_exact = True

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        branches, (ends, failures) = self.branches, self.parent.intervals(level)
        inputs, is_endless = ends, np.zeros(len(branches.places), bool)
        if branches.may_end_before(ends):
            inputs = np.clip(ends, *branches.edges.inputs)
            # Past a pole the function comes back from the other infinity.
            is_endless = (branches.edges.is_pole & (inputs != ends)).any(axis=0)
        mapped, ways = branches.at(branches.places, inputs), SIDES * branches.slopes
        # Further out than the branch was followed, the function may fail or turn back.
        signs = np.where(inputs < branches.start, -branches.slopes, branches.slopes)
        is_on_branch = signs * mapped >= signs * branches.value
        mapped = np.sort(np.where(is_on_branch & ~is_endless, mapped, ways * np.inf), axis=0)
        return np.where(np.isnan(ends), np.nan, mapped), failures

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        branches = self.branches
        roots, is_reached = branches.roots(elements, values)
        statistic, pvalue = np.empty((2, len(values)))
        tests = Tests(statistic, pvalue, ~is_reached, {})
        for slope, own in ((1, alternative), (-1, _OPPOSITE.get(alternative, alternative))):
            if (which := branches.slopes[elements] == slope).any():
                found = self.parent.tests(elements[which], roots[which], own)
                statistic[which], pvalue[which] = found.statistic, found.pvalue
                tests.is_outside[which] |= found.is_outside
                tests.failures.update(found.failures)
        is_above = values > branches.value[elements]
        points_away = (alternative != "two-sided") & (is_above == (alternative == "greater"))
        statistic[~is_reached], pvalue[~is_reached] = np.inf, points_away[~is_reached]
        if branches.may_have_pole:
            self._allow_for_poles(tests, elements, 1 if alternative == "two-sided" else 0.5)
        return tests

    def critical_statistic(self, level: float, element: int) -> float:
        return self.parent.critical_statistic(level, element)

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        roots, is_reached = self.branches.roots(elements, values)
        self.parent.weights(elements, roots, out)
        out[~is_reached] = np.nan

    def _allow_for_poles(self, tests: Tests, elements: Indices, share: float) -> None:
        """No value can be told from the estimate better than a pole can."""
        for edges, is_pole in zip(*self.branches.edges[:2], strict=True):
            if (which := is_pole[elements]).any():
                pole = self.parent.tests(elements[which], edges[elements[which]], "two-sided")
                tests.statistic[which] = np.minimum(tests.statistic[which], pole.statistic)
                tests.pvalue[which] = np.maximum(tests.pvalue[which], share * pole.pvalue)
                tests.is_outside[which] &= pole.is_outside


def find_monotone(
    f: Function,
    parent: Method,
    bounds: tuple[float, float],
    unanswered: list[int],
    mixed: list[int],
) -> tuple[Monotone | None, Indices]:
    """The method for the outputs that are monotone in one input, and each output's sole input.

    The `mixed` outputs are known to have several.
    """
    steps = _steps(parent, f.estimate)
    inputs = f.sole_inputs(steps)
    inputs[mixed] = -1
    is_candidate = (inputs >= 0) & np.isfinite(f.value)
    if unanswered:
        is_candidate &= ~np.isin(inputs, unanswered)
    while len(outputs := np.flatnonzero(is_candidate)):
        own = inputs[outputs]
        branches = Branches(f, outputs, own, steps[own], bounds)
        if (is_monotone := branches.is_monotone()).all():
            return Monotone(branches, Selection(parent, own)), inputs
        is_candidate[outputs] = is_monotone
    return None, inputs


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
