"""Intervals and tests for a difference, from those of its two terms: Zou and Donner's MOVER.

An end lies hypot(A, B) from the estimate, where A and B are the terms' distances to their own ends.
On tied data both estimates can be off by one attainable value, which hypot(1, 1) does not reach.
So an end also reaches A + B, taken at the level at which that sum gives the same end for two equal
normal laws.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jelrs._input.failures import Failures
from jelrs._utils.memory import scipy_special
from jelrs._utils.types import Alternative, Flags, Floats, Indices

from .methods import Method, Selection, Tests

# A test looks this much short of its value, so that rounding cannot carry it past an atom.
_SLACK = 1e-10
_MOST_HALVINGS = 40


class Term(NamedTuple):
    method: Method
    estimate: Floats

    def only(self, elements: Indices) -> "Term":
        return Term(Selection(self.method, elements), self.estimate[elements])

    def distances(self, level: float) -> tuple[Floats, Failures]:
        """From the estimate down to the lower ends, and up to the upper."""
        (low, high), failures = self.method.intervals(level)
        return np.maximum([self.estimate - low, high - self.estimate], 0), failures

    def pvalues(self, elements: Indices, shifts: Floats) -> Floats:
        """Two-sided, at these shifts from the estimate."""
        found = self.method.tests(elements, self.estimate[elements] + shifts, "two-sided")
        return np.where(shifts == 0, 1.0, found.pvalue)


@dataclass(eq=False)
class Mover(Method):
    """Of a - b. The statistic of a test is the chi-square that has its two-sided p-value."""

    a: Term
    b: Term
    # Where the estimates are negatively correlated, so that their errors add up in full.
    is_opposed: Flags

    is_exact = True

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        special = scipy_special()
        (own_a, lost_a), (own_b, lost_b) = self.a.distances(level), self.b.distances(level)
        lower_level = math.erf(special.erfinv(level) / math.sqrt(2))
        near_a, near_b = (term.distances(lower_level)[0] for term in (self.a, self.b))
        summed = np.where(self.is_opposed, own_a + own_b[::-1], near_a + near_b[::-1])
        reach = np.maximum(np.hypot(own_a, own_b[::-1]), summed)
        return self.a.estimate - self.b.estimate + [[-1], [1]] * reach, lost_b | lost_a

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        special = scipy_special()
        a, b = self.a.estimate[elements], self.b.estimate[elements]
        gaps = np.clip(values - (a - b), -1e300, 1e300)
        rounding = 4 * np.spacing(np.abs(a) + np.abs(b))
        gaps = np.sign(gaps) * np.maximum(np.abs(gaps) * (1 - _SLACK) - rounding, 0)
        hypot, summed = (
            special.chdtri(1, self._best_split(elements, gaps, order)) for order in (2, 1)
        )
        statistic = np.minimum(hypot, np.where(self.is_opposed[elements], 1, 2) * summed)
        pvalue = special.chdtrc(1, statistic)
        if alternative != "two-sided":
            pvalue = np.where((gaps < 0) == (alternative == "greater"), pvalue / 2, 1 - pvalue / 2)
        return Tests(statistic, pvalue, np.isinf(statistic), {})

    def _best_split(self, elements: Indices, gaps: Floats, order: int) -> Floats:
        """The largest p-value that both terms reach, over shifts whose norm is the gap.

        As b takes more of the gap its p-value falls and a's rises, so bisection finds where they
        meet. The p-values of tied data are steps, for which it mostly ends after a few halvings.
        """

        def pvalues(tests: Indices, share: Floats) -> tuple[Floats, Floats]:
            scale = gaps[tests] / np.linalg.norm([1 - share, share], order, axis=0)
            own = elements[tests]
            return self.a.pvalues(own, (1 - share) * scale), self.b.pvalues(own, -share * scale)

        tests, low = np.arange(len(gaps)), np.zeros(len(gaps))
        best = np.maximum(*(np.minimum(*pvalues(tests, low + share)) for share in (0, 1)))
        # The most that each term's p-value can be within the bracket.
        most = np.ones((2, len(gaps)))
        for halvings in range(1, _MOST_HALVINGS + 1):
            tests = tests[most[:, tests].min(axis=0) > best[tests] * (1 + _SLACK)]
            if not len(tests):
                break
            middle = low[tests] + 0.5**halvings
            of_a, of_b = pvalues(tests, middle)
            best[tests] = np.maximum(best[tests], np.minimum(of_a, of_b))
            rises = of_a < of_b
            low[tests[rises]] = middle[rises]
            most[rises.astype(np.intp), tests] = np.where(rises, of_b, of_a)
        return np.asarray(best)
