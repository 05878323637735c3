"""A statistic's pseudo-values, and the leave-one-out values that they stand for."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from jelrs import _core
from jelrs._design.sample_sizes import SampleSizes
from jelrs._input.failures import Failures
from jelrs._utils.arrays import allocate, cross_products
from jelrs._utils.types import Floats, Indices

from .base import EstimateInfo
from .curvature import FLAT, Curvature
from .likelihood import CENTRING, Likelihood, Rule


class Changes(NamedTuple):
    # T - T(-unit), with a row for each element.
    values: Floats
    rounding: Floats


@dataclass(eq=False)
class PseudoValues(Likelihood):
    """Its `rows` are the pseudo-values minus `origin`, with NaN for omitted units."""

    origin: Floats
    # Pseudo-values this close are equal up to rounding.
    tolerance: Floats
    curvature: Curvature = field(default=FLAT, kw_only=True)

    @abstractmethod
    def part(self, span: slice) -> "DensePseudoValues":
        """These elements, written out as a batch."""

    @abstractmethod
    def dense(self) -> "DensePseudoValues":
        """All elements, written out."""

    @abstractmethod
    def spread(self) -> Floats:
        """Rows of standard errors, biases, Welch degrees of freedom and accelerations."""

    @abstractmethod
    def covariances(self, out: Floats) -> None:
        """Fills each square matrix of `out` from its share of the elements."""

    def move_estimates(self, elements: Indices, estimates: Floats) -> None:
        """With their pseudo-values, as from a smooth quantile to the plain one. NaN stays NaN."""
        self.origin[elements] += estimates - self.estimate[elements]
        self.estimate[elements] = np.where(np.isnan(self.estimate[elements]), np.nan, estimates)

    def zero(self, rule: Rule) -> Floats:
        """What the solver measures each element's values from."""
        return self.estimate if rule in CENTRING else self.origin

    def describe_part(self, span: slice) -> tuple[EstimateInfo, SampleSizes]:
        columns = np.arange(span.start, span.stop) // self.info.n_components
        sizes = (
            array if array is None or len(array) == 1 else array[columns] for array in self.sizes
        )
        return self.info.as_batch(len(columns)), SampleSizes._make(sizes)

    def joint(self, elements: Indices, values: Floats, rule: Rule) -> tuple[float, int, Floats]:
        rows, present = self.complete_rows(elements)
        means, adjusted = (
            (values - self._joint_zero(elements, rows, rule)).tolist(),
            rule == "adjusted",
        )
        ratio, rank, found = _core.joint_ratio(rows, means, adjusted, self.info.workers)
        if present.all() and len(found):
            return ratio, rank, found
        weights = np.full(len(present) + adjusted, np.nan)
        weights[np.flatnonzero(np.append(present, True))[: len(found)]] = found
        return ratio, rank, weights

    def boundary(self, elements: Indices, critical: float, rule: Rule, count: int) -> Floats:
        rows, _ = self.complete_rows(elements)
        points = _core.boundary(rows, critical, rule == "adjusted", count, self.info.workers)
        return points.T + self._joint_zero(elements, rows, rule)

    def _joint_zero(self, elements: Indices, rows: Floats, rule: Rule) -> Floats:
        """What to add to these `rows` so that, if the rule says so, they average the estimates."""
        origin, estimate = self.origin[elements], self.estimate[elements]
        if rule not in CENTRING:
            return origin
        with np.errstate(all="ignore"):
            bias = (estimate - origin) - rows.mean(axis=1)
        # A shift by rounding error would take collinear elements off their plane. The data's own
        # terms, whose origin is not the estimate, have no bias.
        is_real = (np.abs(bias) > self.tolerance[elements]) & np.isfinite(bias)
        return np.where(is_real & (origin == estimate), origin + bias, origin)


@dataclass(eq=False)
class DensePseudoValues(PseudoValues):
    values: Floats
    # (element, unit, T(-unit)) where the pseudo-value does not determine it.
    exact: Sequence[tuple[int, int, float]]

    @classmethod
    def from_report(
        cls, info: EstimateInfo, sizes: SampleSizes, values: Floats, report: "_core.Report"
    ) -> Self:
        """From the `values` that a kernel filled, and its report."""
        numbers = report["numbers"]
        return cls(
            info,
            numbers[0],
            info.failures(report["failures"]),
            sizes,
            info.failures(report["degenerate"]),
            numbers[1],
            numbers[2],
            values,
            report["exact"],
            extras=report["extras"],
        )

    @classmethod
    def from_deletions(
        cls,
        info: EstimateInfo,
        sizes: SampleSizes,
        estimate: Floats,
        leave_one_out: Floats,
        failures: Failures,
        changes: Changes | None = None,
    ) -> Self:
        """`failures` are known already. Pass `changes` if subtraction would give worse ones."""
        values, present = allocate(leave_one_out.shape, "the pseudo-values"), sizes.present
        if present is not None:
            present = np.broadcast_to(info.per_element(present), values.shape)
        report = _core.from_deletions(
            estimate, leave_one_out, changes, present, info.design.strata, values, info.workers
        )
        dense = cls.from_report(info, sizes, values, report)
        dense.failures |= failures
        dense.refuse(dense.failures)
        dense.degenerate = {e: found for e, found in dense.degenerate.items() if e not in failures}
        return dense

    def refuse(self, failures: Failures) -> None:
        super().refuse(failures)
        self.values[list(failures)] = np.nan

    def rows(self, span: slice) -> Floats:
        return self.values[span]

    def spans(self) -> list[slice]:
        return [slice(0, len(self.estimate))]

    def dense(self) -> Self:
        return self

    def part(self, span: slice) -> "DensePseudoValues":
        info, sizes = self.describe_part(span)
        return DensePseudoValues(
            info,
            self.estimate[span],
            within(self.failures, span),
            sizes,
            within(self.degenerate, span),
            self.origin[span],
            self.tolerance[span],
            self.values[span],
            [(e - span.start, u, left) for e, u, left in self.exact if span.start <= e < span.stop],
            curvature=self.curvature.part(span, self.info.n_components),
        )

    def intervals(self, critical: Floats, rule: Rule) -> tuple[Floats, Failures]:
        ends = _core.intervals(self.values, self.curvature, rule, critical, self.info.workers)
        ends += self.zero(rule)
        return ends, {}

    def signed_ratios(
        self, elements: Indices, values: Floats, rule: Rule
    ) -> tuple[Floats, Failures]:
        tested, workers = values - self.zero(rule)[elements], self.info.workers
        return _core.signed_ratios(self.values, self.curvature, rule, elements, tested, workers), {}

    def weights(self, elements: Indices, values: Floats, rule: Rule, out: Floats) -> None:
        tested = values - self.zero(rule)[elements]
        _core.weights(self.values, self.curvature, rule, elements, tested, out, self.info.workers)

    def spread(self) -> Floats:
        centres, info = self.estimate - self.origin, self.info
        return _core.spread(self.values, centres, info.design.strata, info.workers)

    def residuals(self) -> Floats:
        """Their product with their transpose is the jackknife covariance."""
        centres, info, out = self.estimate - self.origin, self.info, np.empty_like(self.values)
        _core.residuals(self.values, centres, info.design.strata, out, info.workers)
        return out

    def covariances(self, out: Floats) -> None:
        cross_products(self.residuals(), out)

    def changes(self) -> Changes:
        centres, info = self.estimate - self.origin, self.info
        out = allocate(self.values.shape, "the leave-one-out values")
        rounding = _core.to_changes(
            self.values, centres, self.tolerance, info.design.strata, out, info.workers
        )
        return Changes(out, rounding)

    def leave_one_out(self, changes: Changes | None = None) -> Floats:
        values = self.estimate[:, None] - (changes or self.changes()).values
        for element, unit, value in self.exact:
            values[element, unit] = value if np.isfinite(self.estimate[element]) else np.nan
        return values


def within(failures: Failures, span: slice) -> Failures:
    """The failures of these elements, numbered from the first of them."""
    return {e - span.start: found for e, found in failures.items() if span.start <= e < span.stop}
