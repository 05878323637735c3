"""A built-in statistic on its data. All the work is done in Rust."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _arguments, _core, _design, _gate, _likelihood, _naming
from ._census import Census
from ._design import Design
from ._faults import Faults
from ._findings import Replicates, Subject, shaped
from ._held import Equation, GridTable, Holder
from ._problem import Keywords, Problem
from ._request import Report, Task
from ._shards import LOCAL, Runner
from ._table import PseudoValues, Table
from ._types import Floats, Indices, Shaped

if TYPE_CHECKING:
    from .stats import Statistic

# The fields of `Findings`.
_Fields: TypeAlias = tuple[Subject, Floats, Faults, Census, list[str], dict[str, Floats]]

# A table of this few components is a small multiple of the data.
_SHORT_GRID = 8


@dataclasses.dataclass(eq=False)
class BuiltinProblem(Problem):
    statistic: "Statistic"
    arrays: dict[str, Floats]
    subject: Subject
    omit: bool
    runner: Runner = LOCAL

    @classmethod
    def pose(cls, statistic: "Statistic", data: Any, keywords: Keywords) -> "BuiltinProblem":
        title, statistic = statistic._title, statistic._given(data)
        given = _arguments.named(statistic, data)
        _arguments.check_keywords(statistic, len(given), keywords)
        arrays, batch = _arguments.rows_first(statistic, given, keywords.axis)
        if len(arrays) > 1 and not isinstance(data, Mapping):
            statistic._check_order(arrays)

        names, sizes = tuple(arrays), tuple(map(len, arrays.values()))
        indexes = tuple([_gate.row_labels(values, keywords.axis) for values in given.values()])
        is_paired = len(arrays) > 1 and not statistic._independent
        rows = (_design.paired if is_paired else _design.plain)(names, sizes, indexes)
        design = keywords.design(rows, title, statistic._weights_refusal)
        if design.weights is not None:
            design = design._replace(weights=_relative(design.weights))
        shape, design = statistic._shape(arrays), statistic._design(design, arrays)
        labels = _naming.of_builtin(statistic, given, arrays, keywords.axis, bool(batch))
        subject = Subject(
            title,
            design,
            batch,
            shape,
            statistic._bounds,
            keywords.workers,
            statistic,
            labels,
            keywords.progress,
        )
        runner = LOCAL if keywords.executor is None else Runner(keywords.executor)
        return cls(statistic, arrays, subject, keywords.nan_policy == "omit", runner)

    @property
    def array_count(self) -> int:
        return len(self.arrays)

    def estimate(self) -> Shaped:
        subject = self.subject
        estimate, report = self._task(subject.design).call(_core.estimate)
        subject.announce(subject.faults(report.refused), report.notes)
        return shaped(estimate, subject.shape)

    def tabulate(self, design: Design) -> PseudoValues:
        if (stand_in := self.stand_in()) is not self:
            return stand_in.tabulate(design)
        if self.statistic._is_grid and self._is_too_long(design):
            holder, findings = self.detached()._hold(self.statistic, design)
            (_, origin, noise), described = holder.native.describe()
            grid = GridTable(*findings, self.subject.faults(described.flat), origin, noise, holder)
            grid.refuse(self.subject.faults(described.refused))
            return grid
        values, numbers, report = self._task(design).tabulate(self.runner)
        findings = self._findings(design, numbers[0], report)
        return Table(
            *findings, findings[0].faults(report.flat), numbers[1], numbers[2], values, report.exact
        )

    def equation(self, design: Design) -> Equation:
        holder, findings = self._hold(self.statistic._tested_as(), design)
        return Equation(*findings, {}, holder)

    def replicate(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        task = self._task(design)
        values, estimate, report = task.replicate(
            self.runner, seed, range(count), residual_order, task.columns == 1
        )
        return Replicates(*self._findings(design, estimate, report), values)

    def replicate_errors(self, seed: int, count: int) -> Floats:
        return self._task(self.subject.design).replicate_errors(seed, count)

    def shuffle(self, value: Floats, seed: int, firsts: Indices, count: int) -> Floats | None:
        null = self.statistic._shuffle_null
        if null is None or not np.allclose(value, null, rtol=1e-12, atol=0):
            return None
        return self._task(self.subject.design).shuffle(self.runner, null, seed, firsts, count)

    def detached(self) -> "BuiltinProblem":
        return dataclasses.replace(
            self, arrays={name: array.copy("K") for name, array in self.arrays.items()}
        )

    def check(self, table: PseudoValues, *, refuse_totals: bool) -> None:
        """Every built-in is smooth enough."""

    def stand_in(self) -> "BuiltinProblem":
        statistic = self.statistic._deleted_as()
        if statistic is self.statistic:
            return self
        subject = self.subject._replace(title=statistic._title, statistic=statistic)
        return dataclasses.replace(self, statistic=statistic, subject=subject)

    def _is_too_long(self, design: Design) -> bool:
        size = math.prod(self.subject.shape) * design.n_units
        deletes_rows = design.clusters is None and design.blocks is None
        return deletes_rows and self.subject.width > _SHORT_GRID and size > _likelihood.PART_SIZE

    def _task(self, design: Design) -> Task:
        subject = self.subject
        return Task(
            self.statistic,
            self.arrays,
            design,
            math.prod(subject.batch),
            subject.width,
            self.omit,
            subject.workers,
        )

    def _hold(self, statistic: "Statistic", design: Design) -> tuple[Holder, _Fields]:
        prepare = functools.partial(
            self._task(design)._replace(statistic=statistic).call, _core.hold
        )
        native, (estimate, report) = prepare()
        return Holder(prepare, native), self._findings(design, estimate, Report.of(report))

    def _findings(self, design: Design, estimate: Floats, report: Report) -> _Fields:
        subject = self.subject
        if design is not subject.design:
            subject = subject._replace(design=design)
        census = Census.of(design, math.prod(subject.batch), report.losses)
        return (
            subject,
            estimate,
            subject.faults(report.refused),
            census,
            report.notes,
            report.extras,
        )


def _relative(weights: Floats) -> Floats | None:
    """Scaled exactly, so that their squares cannot overflow. Equal weights are no weights."""
    largest = weights.max()
    return (
        None if weights.min() == largest else weights * 2.0 ** -max(math.frexp(largest)[1], -1000)
    )
