"""What no deletion shows of a perfect ranking, or of a nearly perfect one.

A bound gives a value the one-sided p-value exp(-q), where q is a count times a rate that grows with
the value's distance from the estimate.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._input.failures import Failures
from jelrs._utils.arrays import pick
from jelrs._utils.types import Alternative, Flags, Floats, Indices

from .methods import Method, Overridden, Tests, Widening

# Bisection finds the logarithm of a rate within this range, to rounding.
_LOG_RATES = 45.0
_HALVINGS = 60


def with_separation(
    method: Method,
    estimates: Estimates,
    separated: Failures,
    chance: float | None,
    *,
    has_floors: bool,
) -> Method:
    """`method`, with a bound for each of the `separated` elements, and a floor for the others.

    `chance` is the value of a random ranking, if the classes are the design's two samples.
    """
    if separated:
        elements = np.array(sorted(separated), np.intp)
        method = Overridden(method, elements, _bound(estimates, elements))
    if not has_floors or (chance is None and "one_more_row" not in estimates.extras):
        return method
    if chance is None:
        falls = estimates.extras["one_more_row"].flatten()
    else:
        falls = (estimates.estimate - chance) / _smaller_sample(estimates)
    if separated:
        falls[elements] = 0
    return OneMoreRow(method, estimates.estimate, falls)


def _bound(estimates: Estimates, elements: Indices) -> Method:
    extras, is_top = estimates.extras, estimates.estimate[elements] > 0.5
    if "positives" in extras:
        return PrecisionBound(is_top, extras["positives"].ravel()[elements])
    if "independent_pairs" in extras:
        return AucBound(is_top, extras["independent_pairs"].ravel()[elements])
    return AucBound(is_top, pick(_smaller_sample(estimates), elements))


def _smaller_sample(estimates: Estimates) -> Floats:
    """Kish's size of the smaller sample, for each column or for all."""
    design, sizes = estimates.info.design, estimates.sizes
    if design.weights is None and sizes.row_counts is None:
        return np.array([min(design.sizes)], float)
    counts = sizes.rows(design).astype(float)
    for sample, (start, stop) in enumerate(design.sample_ranges()):
        if design.weights is not None:
            own = design.weights[start:stop] / design.weights[start:stop].max()
            counts[:, sample] *= own.mean() ** 2 / np.mean(own**2)
    return np.asarray(counts.min(axis=1))


@dataclass(eq=False)
class OneMoreRow(Widening):
    """A 95% interval reaches as far as one more row, ranked by chance, would take the estimate.

    A small class may well have no badly ranked row, and then shows too little variance. Unlike a
    kernel's floors this does not pass to a difference, since it would swamp that of like models.
    """

    estimate: Floats
    falls: Floats

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        ends, failures = self.base.intervals(level)
        reached = self.estimate - self.falls * math.log(1 - level, 0.05)
        np.minimum(ends[0], reached, out=ends[0])
        np.maximum(ends[1], reached, out=ends[1])
        return ends, failures

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        found, gaps = (
            self.base.tests(elements, values, alternative),
            self.estimate[elements] - values,
        )
        with np.errstate(all="ignore"):
            steps = gaps / self.falls[elements]
            least = np.where(steps > 0, 0.05**steps, 0.0)
        shares = {"two-sided": 1, "greater": (gaps > 0) / 2, "less": (gaps < 0) / 2}
        return found._replace(pvalue=np.maximum(found.pvalue, shares[alternative] * least))


@dataclass(eq=False)
class SeparationBound(Method):
    # Whether the estimate is 1. For an estimate of 0 everything is mirrored.
    is_top: Flags
    counts: Floats

    @abstractmethod
    def value_at(self, rates: Floats) -> Floats:
        """It falls from 1 to 0 as the rate rises from 0."""

    @abstractmethod
    def rate_at(self, values: Floats) -> Floats:
        """The inverse of `value_at`."""

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        bound = self.value_at(np.log(2 / (1 - level)) / self.counts)
        ones = np.ones_like(bound)
        return np.where(self.is_top, [bound, ones], [0 * ones, 1 - bound]), {}

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        """The statistic is 2 q."""
        is_top = self.is_top[elements]
        mirrored = np.where(is_top, values, 1 - values)
        rates = self.rate_at(np.clip(mirrored, 0, 1))
        statistic = np.where(mirrored > 1, np.inf, 2 * self.counts[elements] * rates + 0.0)
        bound = np.exp(-statistic / 2)
        if alternative == "two-sided":
            pvalue = np.minimum(1, 2 * bound)
        else:
            points_away = (is_top > values) if alternative == "greater" else (is_top < values)
            pvalue = np.where(points_away, bound, 1.0)
        return Tests(statistic, pvalue, np.isinf(statistic), {})


class AucBound(SeparationBound):
    """Two classes hold k = min(m, n) independent pairs, which are the count. An AUC of theta puts
    all of them in the right order with probability at most theta^k.
    """

    def value_at(self, rates: Floats) -> Floats:
        return np.exp(-rates)

    def rate_at(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return -np.log(values)


class PrecisionBound(SeparationBound):
    """The count is the m positives. If q negatives are expected above them all, none is there with
    probability exp(-q), and the average precision is 1 - (q / m) log(1 + m / q).
    """

    def value_at(self, rates: Floats) -> Floats:
        return 1 - rates * np.log1p(1 / rates)

    def rate_at(self, values: Floats) -> Floats:
        logs = np.zeros_like(values)
        for step in _LOG_RATES / 2.0 ** np.arange(1, _HALVINGS):
            logs += step * np.sign(self.value_at(np.exp(logs)) - values)
        return np.select([values == 0, values == 1], [np.inf, 0.0], np.exp(logs))
