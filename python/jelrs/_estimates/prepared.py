"""Estimates that keep their data in Rust: long grids, and profile likelihoods of equations."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from jelrs import _core
from jelrs._input.failures import Failures
from jelrs._utils.types import Floats, Indices

from .lazy import LazyPseudoValues
from .likelihood import Likelihood, Rule
from .pseudo_values import DensePseudoValues

_Native = TypeVar("_Native")


class Prepared(Generic[_Native]):
    """A statistic fitted in Rust. That cannot be pickled, so a copy calls `prepare` again."""

    def __init__(self, prepare: Callable[[], tuple[_Native, Any]], native: _Native) -> None:
        self.prepare, self.native = prepare, native

    def __getstate__(self) -> dict[str, Any]:
        return {"prepare": self.prepare}

    @functools.cached_property
    def native(self) -> _Native:
        return self.prepare()[0]


@dataclass(eq=False)
class GridPseudoValues(LazyPseudoValues):
    """The pseudo-values of a long grid, most of which are never written out.

    Weighted ones are, a few at a time, since their curvature needs each unit's own.
    """

    prepared: Prepared[_core.Prepared]

    def _make(self, span: slice) -> DensePseudoValues:
        values = np.empty((span.stop - span.start, self.info.design.n_units))
        report = self.prepared.native.pseudo_values(span.start, values)
        part = DensePseudoValues.from_report(*self.describe_part(span), values, report)
        part.curvature = self.curvature.part(span, self.info.n_components)
        return part

    def intervals(self, critical: Floats, rule: Rule) -> tuple[Floats, Failures]:
        if self.curvature.samples:
            return super().intervals(critical, rule)
        ends, failures = self.prepared.native.intervals(critical, rule)
        return ends + self.zero(rule), self.info.failures(failures)

    def signed_ratios(
        self, elements: Indices, values: Floats, rule: Rule
    ) -> tuple[Floats, Failures]:
        if self.curvature.samples:
            return super().signed_ratios(elements, values, rule)
        means = values - self.zero(rule)[elements]
        ratios, failures = self.prepared.native.signed_ratios(elements, means, rule)
        return ratios[0], self.info.failures(failures)


@dataclass(eq=False)
class ProfileLikelihood(Likelihood):
    """The likelihood of an estimating equation, whose rows depend on the parameter."""

    prepared: Prepared[_core.Prepared]
    # Whether chi-square covers as it is, so that the default need not correct it.
    is_calibrated: bool

    def intervals(self, critical: Floats, rule: Rule) -> tuple[Floats, Failures]:
        ends, failures = self.prepared.native.intervals(critical, rule)
        return ends, self.info.failures(failures)

    def signed_ratios(
        self, elements: Indices, values: Floats, rule: Rule
    ) -> tuple[Floats, Failures]:
        ratios, failures = self.prepared.native.signed_ratios(elements, values, rule)
        return ratios[0], self.info.failures(failures)

    def weights(self, elements: Indices, values: Floats, rule: Rule, out: Floats) -> None:
        for test, element in enumerate(elements.tolist()):
            if element not in self.failures:
                one = slice(test, test + 1)
                *_, out[test] = self.joint(elements[one], values[one], rule)

    def joint(self, elements: Indices, values: Floats, rule: Rule) -> tuple[float, int, Floats]:
        return self.prepared.native.joint_ratio(
            elements.tolist(), values.tolist(), rule == "adjusted"
        )

    def boundary(self, elements: Indices, critical: float, rule: Rule, count: int) -> Floats:
        return self.prepared.native.boundary(
            elements.tolist(), critical, rule == "adjusted", count
        ).T

    def rows(self, span: slice) -> Floats:
        rows = np.empty((span.stop - span.start, self.info.design.n_units))
        self.prepared.native.influence(span.start, rows)
        return rows

    def series(self) -> Iterator[Floats]:
        equations = self.prepared.native.equations() if self.info.n_columns == 1 else None
        return super().series() if equations is None else iter([equations])
