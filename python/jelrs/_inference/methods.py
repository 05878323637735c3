"""The ways in which `jel` gives single elements their intervals and tests."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jelrs._core import Status
from jelrs._estimates.likelihood import CENTRING, Likelihood, Rule
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._input.failures import Failures
from jelrs._utils.arrays import pick
from jelrs._utils.types import Alternative, Flags, Floats, Indices

from .null_distributions import ChiSquare, NullDistribution


class Tests(NamedTuple):
    statistic: Floats
    pvalue: Floats
    # Whether the value is one that no weights can reach.
    is_outside: Flags
    failures: Failures


class Method(ABC):
    # Whether an interval may be a single point, or have an infinite end.
    is_exact = False

    @abstractmethod
    def intervals(self, level: float) -> tuple[Floats, Failures]:
        """A row of lower ends and a row of upper ends, not yet clipped."""

    @abstractmethod
    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        """Of each element at its value. A two-sided test accepts the values in the interval."""

    def critical_statistic(self, level: float, element: int) -> float:
        """The test's statistic at the ends of the interval."""
        return float(ChiSquare(1).critical_values(level)[0])

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        """Fills a row of `out` with the maximising weights of each test, or NaN if it has none."""
        out[:] = np.nan


@dataclass(eq=False)
class LikelihoodRatio(Method):
    """Refers the likelihood's ratio, as the rule has it, to a null distribution."""

    likelihood: Likelihood
    rule: Rule
    null: NullDistribution
    is_exact: bool

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        likelihood, critical = self.likelihood, self.null.critical_values(level)
        if self.rule in CENTRING:
            return likelihood.intervals(critical, self.rule)
        info, endless = likelihood.info, {}
        if self.rule == "adjusted":
            ceilings = adjusted_ceiling(info.per_element(likelihood.sizes.units(info.design)))
            critical = np.broadcast_to(
                np.where(critical < ceilings, critical, np.nan), likelihood.estimate.shape
            ).copy()
            message = beyond_ceiling(level)
            endless = info.failures_where(np.isnan(critical), Status.TOO_FEW_UNITS, message)
        ends, failures = likelihood.intervals(critical, self.rule)
        return ends, self._excluded_estimates(ends) | failures | endless

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        signed, failures = self.likelihood.signed_ratios(elements, values, self.rule)
        statistic = self.null.statistic(np.abs(signed), elements)
        pvalue = self.null.pvalues(signed, elements, alternative)
        return Tests(statistic, pvalue, np.isinf(signed), failures)

    def critical_statistic(self, level: float, element: int) -> float:
        only = np.array([element])
        return float(self.null.statistic(pick(self.null.critical_values(level), only), only)[0])

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        self.likelihood.weights(elements, values, self.rule, out)

    def _excluded_estimates(self, ends: Floats) -> Failures:
        """The published rules centre on the estimate minus its bias, however large that is."""
        source = self.likelihood
        if not isinstance(source, PseudoValues):
            return {}
        is_excluded = (source.estimate < ends[0]) | (ends[1] < source.estimate)
        if not is_excluded.any():
            return {}
        gaps = np.maximum(ends[0] - source.estimate, source.estimate - ends[1])
        hint = "" if source.info.design.blocks is None else ", and `Blocks(correct=True)`"
        return source.info.failures_where(
            gaps > source.tolerance + 4 * np.spacing(np.abs(source.estimate)),
            Status.BIASED,
            "the jackknife's bias is so large that this interval would exclude its own estimate: "
            f'use the default, `calibration="corrected"`{hint}',
        )


@dataclass(eq=False)
class NoAnswer(Method):
    count: int

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        return np.full((2, self.count), np.nan), {}

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        statistic, pvalue = np.full((2, len(values)), np.nan)
        return Tests(statistic, pvalue, np.zeros(len(values), bool), {})


@dataclass(eq=False)
class Selection(Method):
    """Some elements of a method, numbered by their place in `elements`."""

    parent: Method
    elements: Indices

    def __post_init__(self) -> None:
        self.is_exact = self.parent.is_exact

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        ends, failures = self.parent.intervals(level)
        return ends[:, self.elements], self._renumbered(failures)

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        found = self.parent.tests(self.elements[elements], values, alternative)
        return found._replace(failures=self._renumbered(found.failures))

    def critical_statistic(self, level: float, element: int) -> float:
        return self.parent.critical_statistic(level, int(self.elements[element]))

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        self.parent.weights(self.elements[elements], values, out)

    def _renumbered(self, failures: Failures) -> Failures:
        places = np.flatnonzero(np.isin(self.elements, list(failures))).tolist() if failures else []
        return {place: failures[int(self.elements[place])] for place in places}


@dataclass(eq=False)
class Widening(Method):
    """Moves some ends of another method outwards, and raises its p-values to match."""

    base: Method

    def critical_statistic(self, level: float, element: int) -> float:
        return self.base.critical_statistic(level, element)

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        self.base.weights(elements, values, out)


@dataclass(eq=False)
class Overridden(Method):
    """Some elements have another method, which numbers them by their place in `elements`."""

    base: Method
    # In rising order.
    elements: Indices
    other: Method

    def __post_init__(self) -> None:
        self.is_exact = self.base.is_exact or self.other.is_exact

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        (ends, failures), (others, lost) = self.base.intervals(level), self.other.intervals(level)
        ends[:, self.elements] = others
        return ends, self._merged(failures, lost)

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        chosen, places = self._places(elements)
        *found, failures = self.base.tests(elements, values, alternative)
        *others, lost = self.other.tests(places, values[chosen], alternative)
        for all_tests, own in zip(found, others, strict=True):
            all_tests[chosen] = own
        return Tests._make([*found, self._merged(failures, lost)])

    def critical_statistic(self, level: float, element: int) -> float:
        if len(places := self._places(np.array([element]))[1]):
            return self.other.critical_statistic(level, int(places[0]))
        return self.base.critical_statistic(level, element)

    def weights(self, elements: Indices, values: Floats, out: Floats) -> None:
        self.base.weights(elements, values, out)
        chosen, places = self._places(elements)
        own = out[chosen]
        self.other.weights(places, values[chosen], own)
        out[chosen] = own

    def _places(self, elements: Indices) -> tuple[Flags, Indices]:
        chosen = np.isin(elements, self.elements)
        return chosen, np.searchsorted(self.elements, elements[chosen])

    def _merged(self, of_base: Failures, of_other: Failures) -> Failures:
        kept = of_base.keys() - self.elements.tolist()
        renumbered = {int(self.elements[place]): found for place, found in of_other.items()}
        return {element: of_base[element] for element in kept} | renumbered


def adjusted_ceiling(units: Indices) -> Floats:
    """The adjusted ratio's limit far from the data."""
    a = np.maximum(1, np.log(units) / 2)
    ceiling: Floats = -2 * (
        units * np.log((units + 1) * a / (units * (a + 1))) + np.log((units + 1) / (a + 1))
    )
    return ceiling


def beyond_ceiling(level: float) -> str:
    return (
        f"too few units for `adjusted=True` at the level {level}: the adjusted ratio never reaches "
        "the cut, so the interval has no end"
    )
