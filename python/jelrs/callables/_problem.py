"""The user's function on its data."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core, _design, _gate, _naming, _progress
from .._census import Census
from .._design import Design
from .._faults import allocate
from .._findings import UNBOUNDED, Replicates, Subject
from .._pools import Pools
from .._problem import Keywords, Problem, missing_value, split
from .._shards import Runner
from .._table import REFIT_NOISE, PseudoValues, Table
from .._types import Flags, Floats, Indices
from ._attempts import UNDEFINED, Draws
from ._checks import Checks
from ._containers import contain
from ._evaluator import Evaluator
from ._function import Function, parameters


@dataclass(eq=False)
class CallableProblem(Problem):
    subject: Subject
    evaluator: Evaluator
    estimate: Floats
    # The rows without a missing value, if some were omitted.
    complete: Flags | None
    runner: Runner

    @classmethod
    def pose(cls, function: Callable[..., Any], data: Any, keywords: Keywords) -> "CallableProblem":
        _gate.refuse_list_of_arrays(
            data, "a tuple `(a, b)` for several arrays, or one array of rows"
        )
        keys, accepted = tuple(data) if isinstance(data, Mapping) else None, parameters(function)
        given = split(data, single=True) if keys is None else tuple(data.values())
        names = _names(keys, list(accepted), len(given))
        independent = len(given) > 1 and _are_independent(keywords, len(given))
        groups = keywords.groups if independent and isinstance(keywords.groups, tuple) else ()
        containers = [
            contain(
                values,
                name,
                keywords.axis,
                groups[index] if len(groups) == len(given) else keywords.groups,
            )
            for index, (values, name) in enumerate(zip(given, names, strict=True))
        ]
        sizes, labels = tuple(c.size for c in containers), tuple(map(_gate.row_labels, given))
        rows = (_design.plain if independent else _design.paired)(names, sizes, labels)
        if min(sizes) < 2:
            raise ValueError("too few rows: each sample needs at least 2, and one has 1")

        missing = [] if keywords.nan_policy == "pass" else [c.missing() for c in containers]
        complete = None
        for found, name in zip(missing, names, strict=False):
            if found.any() and keywords.nan_policy == "raise":
                raise missing_value(name, f"row {np.argmax(found)}")
            if found.any():
                complete = ~(np.concatenate(missing) if independent else np.any(missing, axis=0))

        vectorized = keywords.vectorized
        if vectorized is None:
            vectorized = "axis" in accepted and all(c.ndim == 1 for c in containers)
        caller = Function(function, keys, vectorized)
        refusal = None if "weights" in accepted else "give it a `weights` parameter"
        design = keywords.design(rows, caller.title, refusal)
        # A required `weights` that the data do not fill gets ones.
        is_free = not refusal and "weights" not in names
        needs_weights = is_free and accepted["weights"].default is inspect.Parameter.empty
        weighted = design.weights is not None or bool(design.pools.reweighted) or needs_weights
        evaluator = Evaluator(caller, containers, independent, weighted)
        used = Used.of(design, complete)
        estimate = caller.first(*evaluator.arguments(used.rows, used.design.weights))
        named = _naming.of_data(dict(zip(names, given, strict=True)))
        named = named._replace(components=_naming.of_value(caller.labels))
        subject = Subject(
            caller.title,
            design,
            (),
            caller.shape,
            UNBOUNDED,
            keywords.workers,
            None,
            named,
            keywords.progress,
        )
        if not np.isfinite(estimate).any():
            raise ValueError(f"{caller.title} is not finite on the data: it returned {estimate[0]}")
        return cls(
            subject, evaluator, estimate, complete, Runner(keywords.executor, keywords.workers)
        )

    @property
    def array_count(self) -> int:
        return len(self.evaluator.containers)

    def detached(self) -> "CallableProblem":
        return self

    def tabulate(self, design: Design) -> Table:
        used = Used.of(design, self.complete)
        left = allocate((len(self.estimate), design.n_units), "the leave-one-out values")
        left[:] = np.nan
        slides = self.evaluator.slides(used.design)
        parts = self.runner.split(
            used.design.sizes if slides else [len(used.units)],
            self.evaluator.grain if slides else 1,
        )
        found = self.runner.map(functools.partial(self.here()._delete, design), parts)
        left[:, used.units] = np.concatenate(found).T
        subject = self.subject._replace(design=design)
        return Table.from_deletions(subject, self.estimate.copy(), left, used.census, faults={})

    def replicate(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        used = Used.of(design, self.complete)
        values = allocate((len(self.estimate), count), "the replicates of `n_resamples`")
        work = functools.partial(self.here()._replicate, design, seed, count, residual_order)
        np.concatenate(
            self.runner.map(work, self.runner.split([count], self.evaluator.grain)), out=values.T
        )
        values[np.isinf(values)] = np.nan
        findings = Replicates(
            self.subject._replace(design=design),
            self.estimate.copy(),
            {},
            used.census,
            [],
            {},
            values,
        )
        fault = self.subject.fault("undefined", "the value is not finite")
        findings.refuse(dict.fromkeys(np.flatnonzero(~np.isfinite(self.estimate)).tolist(), fault))
        return findings

    def replicate_errors(self, seed: int, count: int) -> Floats:
        work = functools.partial(self.here()._replicate_errors, seed)
        return np.hstack(self.runner.map(work, self.runner.split([count])))

    def check(self, table: PseudoValues, *, refuse_totals: bool) -> None:
        used = Used.of(table.subject.design, self.complete)
        checks = Checks(self.evaluator, used.rows, used.design, self.estimate)
        if refuse_totals:
            checks.refuse_totals()
        checks.refuse_steps(table.dense().leave_one_out()[:, used.units])

    def _delete(self, design: Design, units: range) -> Floats:
        used = Used.of(design, self.complete)
        return self.evaluator.deletions(
            used.rows, used.design, units, lambda unit: design.name_unit(used.units[unit])
        )

    def _replicate(
        self, design: Design, seed: int, total: int, residual_order: int | None, replicates: range
    ) -> Floats:
        used, draws = (
            Used.of(design, self.complete),
            Draws(seed, replicates, total, self.subject.workers),
        )
        if residual_order is None:
            return self.evaluator.replicates(used.rows, used.design, draws)
        return self.evaluator.residual_replicates(residual_order, draws)

    def _replicate_errors(self, seed: int, replicates: range) -> Floats:
        used = Used.of(self.subject.design, self.complete)
        errors = np.full((len(self.estimate), len(replicates)), np.nan)
        for place, replicate in enumerate(_progress.track(replicates, len(replicates))):
            places, design = used.design.resample(seed, replicate)
            with contextlib.suppress(*UNDEFINED), _progress.Watch(False, ""):
                errors[:, place] = self._standard_errors(used.rows[places], design)
        return errors

    def _standard_errors(self, rows: Indices, design: _core.Design) -> Floats:
        evaluator, pools = self.evaluator, Pools(*design.strata)
        estimate = evaluator.on(rows, design.weights, design.cluster_of_row)
        left = evaluator.resample_deletions(rows, design).T
        deletions = np.ascontiguousarray(estimate[:, None] - left)
        gains = np.empty_like(deletions)
        _core.gains(deletions, pools, gains, None)
        errors = _core.spread(deletions * gains, np.zeros_like(estimate), pools, None)[0]
        errors[_core.flat(deletions, REFIT_NOISE * np.abs(estimate), pools, None)] = 0
        return np.where(np.isfinite(deletions).all(axis=1), errors, np.nan)


@dataclass(eq=False)
class Used:
    """The rows that the function sees, their design, and its units' numbers in the whole design."""

    rows: Indices
    design: _core.Design
    units: Indices
    census: Census

    @classmethod
    def of(cls, design: Design, complete: Flags | None) -> "Used":
        native, units = design.native(), np.arange(design.n_units)
        if complete is None:
            return cls(np.arange(sum(design.sizes)), native, units, Census.of(design, 1, ()))
        if any(np.count_nonzero(complete[start:stop]) < 2 for start, stop in design.series()):
            raise ValueError("too few rows: each sample needs at least 2 without a missing value")
        native, former = native.omitting(complete)
        rows = np.flatnonzero(complete)
        if former is None:
            # The row stays at weight zero, with a complete row's values: 0 * NaN is NaN.
            rows = np.arange(len(complete))
            for start, stop in design.series():
                rows[start:stop][~complete[start:stop]] = start + np.argmax(complete[start:stop])
        else:
            units = former.astype(np.intp)
        present, live = np.zeros((2, 1, design.n_units), bool)
        present[0, units], live[0, units] = True, native.positive_weight_units()
        return cls(rows, native, units, Census(np.array([native.sizes]), present, live))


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
    # One array of labels for each sample: `paired` then speaks of the clusters.
    return not keywords.paired or len(split(keywords.groups, single=True)) == count
