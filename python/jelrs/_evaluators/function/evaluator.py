"""The user's function on its data."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._design.design import Design, independent, paired
from jelrs._design.sample_sizes import SampleSizes
from jelrs._estimates.base import EstimateInfo, Estimates
from jelrs._estimates.pseudo_values import DensePseudoValues, PseudoValues
from jelrs._estimates.replicates import Replicates
from jelrs._evaluators.base import Evaluator, Keywords
from jelrs._input.arrays import refuse_list_of_arrays, row_labels, split_arrays
from jelrs._input.failures import missing_value
from jelrs._input.labels import data_labels, value_axes
from jelrs._utils.arrays import allocate
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import UNBOUNDED, Flags, Floats, Indices, NanPolicy

from .checks import Checks
from .containers import Container, as_container
from .curvature import curvatures
from .probes import Probes
from .refits import Refits
from .resamples import Resamples
from .user_function import UserFunction, parameters

# A curvature costs two calls for each component.
_MOST_CURVED = 100


class Observed(NamedTuple):
    """What remains of a design without its incomplete rows."""

    rows: Indices
    design: _core.Design
    # The number of each remaining unit in the whole design.
    units: Indices
    sizes: SampleSizes

    @classmethod
    def of(cls, whole: Design, complete: Flags | None) -> Self:
        if complete is None:
            rows, units = np.arange(sum(whole.sizes)), np.arange(whole.n_units)
            return cls(rows, whole.native, units, SampleSizes.of(whole, 1, ()))
        if any(complete[start:stop].sum() < 2 for start, stop in whole.sample_ranges()):
            raise ValueError("too few rows: each sample needs at least 2 without a missing value")
        design, kept, former, omitted = whole.native.omitting(complete)
        sizes = SampleSizes.of(whole, 1, [omitted])
        return cls(kept.astype(np.intp), design, former.astype(np.intp), sizes)


@dataclass(eq=False)
class FunctionEvaluator(Evaluator):
    refits: Refits
    # Which rows have no missing value, if some are omitted.
    complete: Flags | None
    dispatcher: Dispatcher
    info: EstimateInfo
    estimate: Floats
    # Of the design in `info`. It holds a Rust object, so another process makes it again.
    observed: Observed | None

    @classmethod
    def from_data(cls, function: Callable[..., Any], data: Any, keywords: Keywords) -> Self:
        refuse_list_of_arrays(data, "a tuple `(a, b)` for several arrays, or one array of rows")
        keys, accepted = tuple(data) if isinstance(data, Mapping) else None, parameters(function)
        given = split_arrays(data, single=True) if keys is None else tuple(data.values())
        names = _names(keys, list(accepted), len(given))
        are_samples = len(given) > 1 and _are_independent(keywords, len(given))
        groups = keywords.groups
        if not (are_samples and isinstance(groups, tuple) and len(groups) == len(given)):
            groups = [groups] * len(given)
        containers = [
            as_container(values, name, keywords.axis, labels)
            for values, name, labels in zip(given, names, groups, strict=True)
        ]
        sizes, indexes = tuple(c.size for c in containers), tuple(map(row_labels, given))
        rows = (independent if are_samples else paired)(names, sizes, indexes)
        if min(sizes) < 2:
            raise ValueError("too few rows: each sample needs at least 2, and one has 1")
        complete = _complete_rows(containers, names, are_samples, keywords.nan_policy)

        vectorized = keywords.vectorized
        if vectorized is None:
            vectorized = "axis" in accepted and all(c.ndim == 1 for c in containers)
        user = UserFunction(function, keys, vectorized)
        refusal = None if "weights" in accepted else "give it a `weights` parameter"
        design = keywords.design(rows, user.title, refusal)
        # A required `weights` parameter gets ones, unless one of the arrays fills it.
        is_free = not refusal and "weights" not in names
        needs_weights = is_free and accepted["weights"].default is inspect.Parameter.empty
        weighted = design.weights is not None or bool(design.strata.reweighted) or needs_weights
        refits = Refits(user, containers, are_samples, weighted)

        observed = Observed.of(design, complete)
        estimate = user.first(*refits.arguments(observed.rows, observed.design.weights))
        if not np.isfinite(estimate).any():
            raise ValueError(f"{user.title} is not finite on the data: it returned {estimate[0]}")
        labels = data_labels(dict(zip(names, given, strict=True)))
        labels = labels._replace(components=value_axes(user.labels))
        info = EstimateInfo(
            user.title,
            design,
            (),
            user.shape,
            UNBOUNDED,
            labels,
            keywords.workers,
            keywords.progress,
        )
        dispatcher = Dispatcher(keywords.executor, keywords.workers)
        return cls(refits, complete, dispatcher, info, estimate, observed)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"observed": None}

    @property
    def is_one_series(self) -> bool:
        return len(self.refits.containers) == 1

    def pseudo_values(self, design: Design) -> DensePseudoValues:
        observed, width = self._observed(design), len(self.estimate)
        left = allocate((width, design.n_units), "the leave-one-out values")
        found = left if self.complete is None else np.empty((width, len(observed.units)))
        work = functools.partial(self.local()._delete, design)
        if self.refits.deletes_plain_rows(observed.design):
            self.dispatcher.fill(
                found, 1, work, runs=observed.design.sizes, grain=self.refits.grain
            )
        else:
            self.dispatcher.fill(found, 1, work)
        if found is not left:
            left[:] = np.nan
            left[:, observed.units] = found
        info = self.info.under(design)
        return DensePseudoValues.from_deletions(info, observed.sizes, self.estimate, left, {})

    def replicates(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        values, local = (
            allocate((len(self.estimate), count), "the replicates of `n_resamples`"),
            self.local(),
        )

        def work(numbers: range, out: Floats) -> None:
            local._resamples(design, seed).replicates(residual_order, count, numbers, out)

        self.dispatcher.fill(values, 1, work, grain=self.refits.grain)
        sizes = self._observed(design).sizes
        replicates = Replicates(self.info.under(design), self.estimate.copy(), {}, sizes, values)
        undefined, message = ~np.isfinite(self.estimate), "the value is not finite"
        replicates.refuse(self.info.failures_where(undefined, Status.UNDEFINED, message))
        return replicates

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors, local = np.empty((len(self.estimate), count)), self.local()

        def work(numbers: range, out: Floats) -> None:
            local._resamples(local.info.design, seed).standard_errors(numbers, out)

        self.dispatcher.fill(errors, 1, work)
        return errors

    def check_variation(self, estimates: Estimates) -> None:
        rows, design, *_ = self._observed(self.info.design)
        checks = Checks(Probes(self.refits, rows, design), self.info, self.estimate)
        estimates.overrule(checks.constant_sample())

    def check(self, pseudo_values: PseudoValues, *, refuse_totals: bool) -> None:
        self.check_variation(pseudo_values)
        rows, design, units, _ = self._observed(pseudo_values.info.design)
        checks = Checks(Probes(self.refits, rows, design), pseudo_values.info, self.estimate)
        if refuse_totals:
            checks.refuse_totals()
        left = pseudo_values.dense().leave_one_out()[:, units]
        checks.refuse_steps(left)
        pseudo_values.overrule(checks.still_sample(left))
        pseudo_values.refuse(checks.hidden_steps(left))

    def curvature(self, pseudo_values: PseudoValues) -> Floats | None:
        if len(self.estimate) > _MOST_CURVED:
            return None
        rows, design, units, _ = self._observed(pseudo_values.info.design)
        values = pseudo_values.dense().values[:, units]
        return curvatures(Probes(self.refits, rows, design), values, pseudo_values.spread()[1])

    def for_draws(self) -> Self:
        design = self.info.design
        if not self.refits.weighted or design.strata.reweighted:
            return self
        rows, remaining, *_ = self._observed(design)
        if not Probes(self.refits, rows, remaining).is_total(self.estimate):
            return self
        strata = design.strata._replace(reweighted=[True] * len(design.strata.sizes))
        return replace(self, info=self.info.under(replace(design, strata=strata)), observed=None)

    def _observed(self, design: Design) -> Observed:
        if design is not self.info.design:
            return Observed.of(design, self.complete)
        self.observed = self.observed or Observed.of(design, self.complete)
        return self.observed

    def _delete(self, design: Design, units: range, out: Floats) -> None:
        rows, remaining, numbers, _ = self._observed(design)
        self.refits.deletions(
            rows, remaining, lambda unit: design.name_unit(numbers[unit]), units, out.T
        )

    def _resamples(self, design: Design, seed: int) -> Resamples:
        rows, remaining, *_ = self._observed(design)
        return Resamples(self.refits, rows, remaining, seed, self.info.workers)


def _complete_rows(
    containers: Sequence[Container], names: Sequence[str], are_samples: bool, policy: NanPolicy
) -> Flags | None:
    """Which rows have no missing value, or None if all rows are to be used."""
    missing = [] if policy == "pass" else [container.missing() for container in containers]
    for found, name in zip(missing, names, strict=False):
        if found.any():
            if policy == "raise":
                raise missing_value(name, f"row {np.argmax(found)}")
            return ~(np.concatenate(missing) if are_samples else np.any(missing, axis=0))
    return None


def _names(keys: tuple[Any, ...] | None, accepted: list[str], count: int) -> tuple[str, ...]:
    if keys is not None:
        if not keys or not all(isinstance(key, str) for key in keys):
            raise ValueError(
                f"a dict must be keyed by the function's argument names, not {list(keys)}"
            )
        return keys
    if count == 1:
        return ("data",)
    return (
        tuple(accepted[:count])
        if len(accepted) >= count
        else tuple(f"data[{index}]" for index in range(count))
    )


def _are_independent(keywords: Keywords, count: int) -> bool:
    if keywords.paired is None:
        raise ValueError(
            f"a callable of {count} arrays needs `paired=True` if they are columns of the same "
            "rows, or `paired=False` if they are independent samples"
        )
    # With one array of `groups` for each sample, `paired` is about the clusters, not the rows.
    return not keywords.paired or len(split_arrays(keywords.groups, single=True)) == count
