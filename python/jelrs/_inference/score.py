"""The score interval and test, which `jel` gives count data by default."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._estimates.counts import CountData, Table
from jelrs._input.failures import Failures
from jelrs._utils.arrays import pick
from jelrs._utils.types import Alternative, Floats, Indices

from .methods import Method, Selection, Tests
from .null_distributions import ChiSquare, NullDistribution, ScaledF


@dataclass(eq=False)
class Score(Method):
    """Refers Pearson's X^2, over the design effect, to a null distribution. Others get NaN."""

    count: int
    tables: Sequence[Table]
    null: NullDistribution

    is_exact = True

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        ends, critical = np.full((2, self.count), np.nan), self.null.critical_values(level)
        for elements, table in self.tables:
            ends[:, elements] = table.native.intervals(pick(critical, elements))
        return ends, {}

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        signed = np.full(len(values), np.nan)
        for own, table in self.tables:
            places = np.minimum(np.searchsorted(own, elements), len(own) - 1)
            chosen = own[places] == elements
            signed[chosen] = table.native.signed_statistics(places[chosen], values[chosen])
        pvalue = self.null.pvalues(signed, elements, alternative)
        return Tests(np.abs(signed), pvalue, np.isinf(signed), {})

    def critical_statistic(self, level: float, element: int) -> float:
        return float(pick(self.null.critical_values(level), np.array([element]))[0])


def score_method(counts: CountData, estimates: Estimates, *, is_whole: bool = False) -> Score:
    """It also gives `estimates` what `CountData.tabulate` does."""
    tables = counts.tabulate(estimates, is_whole=is_whole)
    return Score(len(estimates.estimate), tables, _null_distribution(estimates))


def score_among(counts: CountData, others: Estimates) -> tuple[Estimates, Method]:
    """`others` with these elements' estimates and failures, and the method for just these."""
    elements, found = counts.elements, Estimates.blank(others.info, others.sizes)
    method = Selection(score_method(counts, found), elements)
    lost = {e: found.failures[e] for e in found.failures.keys() & elements.tolist()}
    others.info.raise_or_warn(lost)
    kept = {e: others.failures[e] for e in others.failures.keys() - elements.tolist()}
    estimate = others.estimate.copy()
    estimate[elements] = found.estimate[elements]
    return Estimates(others.info, estimate, kept | lost, others.sizes, extras=others.extras), method


def _null_distribution(estimates: Estimates) -> NullDistribution:
    info = estimates.info
    if info.design.clusters is None and not info.design.stratified:
        return ChiSquare(1)
    estimates.refuse_without_degrees_of_freedom()
    return ScaledF(1, info.per_element(estimates.sizes.degrees_of_freedom(info.design)))
