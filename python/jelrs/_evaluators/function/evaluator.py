"""The user's function on its data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jelrs._core import Status
from jelrs._design.design import Design
from jelrs._design.sample_sizes import Omitted, SampleSizes
from jelrs._estimates.base import EstimateInfo, Estimates
from jelrs._estimates.pseudo_values import DensePseudoValues, PseudoValues
from jelrs._estimates.recheck import Recheck
from jelrs._estimates.replicates import Replicates
from jelrs._evaluators.base import Evaluator
from jelrs._input.failures import Failures
from jelrs._utils.arrays import allocate
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import Floats

from . import row_order
from .checks import Checks
from .curvature import curvatures
from .part import TOO_FEW_ROWS, Part
from .resamples import Resamples

# A curvature costs two calls for each component.
_MOST_CURVED = 100


@dataclass(eq=False)
class FunctionEvaluator(Evaluator):
    # One for all outputs, or one for each column of a batch that has enough rows.
    parts: list[Part]
    dispatcher: Dispatcher
    info: EstimateInfo
    estimate: Floats
    is_time_series: bool

    @property
    def is_one_series(self) -> bool:
        return len(self.parts[0].refits.containers) == 1

    def pseudo_values(self, design: Design) -> DensePseudoValues:
        left = self._allocate(design.n_units, "the leave-one-out values")
        for part in self.parts:
            part.leave_out(design, self.dispatcher, left[part.elements])
        info, sizes = self.info.under(design), self._sizes(design)
        return DensePseudoValues.from_deletions(info, sizes, self.estimate, left, self._lost())

    def replicates(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        def draw(resamples: Resamples, numbers: range, out: Floats) -> None:
            resamples.replicates(residual_order, count, numbers, out)

        values = self._allocate(count, "the replicates of `n_resamples`")
        self._fill(values, design, seed, draw, self.parts[0].refits.grain)
        info, sizes = self.info.under(design), self._sizes(design)
        replicates = Replicates(info, self.estimate.copy(), self._lost(), sizes, values)
        undefined, message = ~np.isfinite(self.estimate), "the value is not finite"
        replicates.refuse(self.info.failures_where(undefined, Status.UNDEFINED, message))
        return replicates

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors = self._allocate(count, "the replicates' standard errors")
        self._fill(errors, self.info.design, seed, Resamples.standard_errors, 1)
        return errors

    def check_variation(self, estimates: Estimates) -> None:
        for part, checks in self._checks(self.info):
            estimates.overrule(_placed(checks.constant_sample(), part))

    def check(self, pseudo_values: PseudoValues, *, refuse_totals: bool) -> None:
        self.check_variation(pseudo_values)
        design, all_left = pseudo_values.info.design, pseudo_values.dense().leave_one_out()
        errors = pseudo_values.spread()[0]
        for part, checks in self._checks(pseudo_values.info):
            left = all_left[part.elements, part.observed(design).units]
            if not self.is_time_series:
                # Each deletion adds the noise of one call to the variance.
                error = errors[part.elements] / np.sqrt(left.shape[1])
                row_order.check(checks.probes, checks.estimate, error)
            if refuse_totals:
                checks.refuse_totals()
            if len(self.parts) == 1 or not np.isnan(pseudo_values.estimate[part.elements]).all():
                checks.refuse_steps(left)
            pseudo_values.overrule(_placed(checks.still_samples(left), part))
            pseudo_values.refuse(_placed(checks.hidden_steps(left), part))

    def check_replicates(self, replicates: Replicates, seed: int) -> None:
        self.check_variation(replicates)
        if self.is_time_series:
            return
        design, errors = self.info.design, replicates.spread()[0]
        for part in self.parts:
            own, resamples = part.elements, part.resamples(design, seed, None)
            is_doubtful = row_order.moves_outlier(resamples, replicates.values[own], errors[own])
            row_order.check(part.probes(design), self.estimate[own], errors[own], is_doubtful)

    def recheck(self, estimates: Estimates) -> Recheck:
        return Recheck(self.info.title, self.local()._is_unchanged)

    def curvature(self, pseudo_values: PseudoValues) -> Floats | None:
        if self.parts[0].refits.width > _MOST_CURVED:
            return None
        design, values = pseudo_values.info.design, pseudo_values.dense().values
        found, biases = np.zeros(len(self.estimate)), pseudo_values.spread()[1]
        for part in self.parts:
            own, units = part.elements, part.observed(design).units
            found[own] = curvatures(part.probes(design), values[own, units], biases[own])
        return found

    def for_draws(self) -> Self:
        design, part = self.info.design, self.parts[0]
        if not part.refits.weighted or design.strata.reweighted:
            return self
        if not part.probes(design).is_total(self.estimate[part.elements]):
            return self
        strata = design.strata._replace(reweighted=[True] * len(design.strata.sizes))
        return replace(self, info=self.info.under(replace(design, strata=strata)))

    def _is_unchanged(self) -> bool:
        probes, estimate = self.parts[0].probes(self.info.design), self.estimate
        return probes.gives(probes.reweighted(1.0), estimate[self.parts[0].elements])

    def _checks(self, info: EstimateInfo) -> Iterator[tuple[Part, Checks]]:
        for part in self.parts:
            own = info if part.column is None else info._replace(batch=())
            yield part, Checks(part.probes(info.design), own, self.estimate[part.elements])

    def _allocate(self, length: int, what: str) -> Floats:
        out = allocate((len(self.estimate), length), what)
        out[list(self._lost())] = np.nan
        return out

    def _fill(
        self,
        out: Floats,
        design: Design,
        seed: int,
        work: Callable[[Resamples, range, Floats], None],
        grain: int,
    ) -> None:
        """With a column for each resample."""
        for part in self.parts:
            own = _work_on_part(work, part, design, seed, self.info.workers)
            self.dispatcher.fill(out[part.elements], 1, own, grain=grain)

    def _lost_columns(self) -> set[int]:
        columns = {part.column for part in self.parts}
        return set() if None in columns else set(range(self.info.n_columns)) - columns

    def _lost(self) -> Failures:
        width, failure = (
            self.info.n_components,
            self.info.failure(Status.TOO_FEW_ROWS, TOO_FEW_ROWS),
        )
        return {c * width + at: failure for c in self._lost_columns() for at in range(width)}

    def _sizes(self, design: Design) -> SampleSizes:
        nothing = [0] * len(design.sizes), bytes(design.n_units), bytes(design.n_units)
        omitted: list[Omitted] = [(column, *nothing) for column in self._lost_columns()]
        for part in self.parts:
            if (own := part.observed(design).omitted) is not None:
                omitted.append((part.column or 0, *own[1:]))
        columns = 1 if self.parts[0].column is None else self.info.n_columns
        return SampleSizes.of(design, columns, omitted)


def _work_on_part(
    work: Callable[[Resamples, range, Floats], None],
    part: Part,
    design: Design,
    seed: int,
    workers: int | None,
) -> Callable[[range, Floats], None]:
    """The resamples hold a Rust object, so they are made where the work runs."""
    return lambda numbers, out: work(part.resamples(design, seed, workers), numbers, out)


def _placed(failures: Failures, part: Part) -> Failures:
    """Numbered among all the call's elements."""
    return {part.elements.start + element: failure for element, failure in failures.items()}
