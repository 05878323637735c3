"""A built-in statistic on its data. All the work is done in Rust."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from . import _arguments, _core, _design, _gate, _likelihood
from ._census import Census
from ._design import Design
from ._faults import Faults, allocate
from ._findings import Replicates, Subject, shaped
from ._held import Equation, GridTable, Holder
from ._problem import Keywords, Problem, missing_value
from ._table import PseudoValues, Table
from ._types import Floats, Shaped

if TYPE_CHECKING:
    from .stats import Statistic

_T = TypeVar("_T")

# A table of this few components is a small multiple of the data.
_SHORT_GRID = 8


class Argument(NamedTuple):
    name: str
    is_matrix: bool
    keeps_nan: bool
    accepts_infinity: bool


class Request(NamedTuple):
    statistic: object
    # Rows along the first axis.
    arrays: Sequence[Floats]
    arguments: Sequence[Argument]
    design: _core.Design
    columns: int
    components: int
    omit: bool
    workers: int | None


class BuiltinProblem(Problem):
    def __init__(
        self, statistic: "Statistic", arrays: dict[str, Floats], subject: Subject, omit: bool
    ) -> None:
        self.statistic, self.arrays, self.subject, self.omit = statistic, arrays, subject, omit

    @classmethod
    def pose(cls, statistic: "Statistic", data: Any, keywords: Keywords) -> "BuiltinProblem":
        title, statistic = statistic._title, statistic._given(data)
        given = _arguments.named(statistic, data)
        _arguments.check_keywords(statistic, len(given), keywords)
        arrays, batch = _arguments.rows_first(statistic, given, keywords.axis)
        if len(arrays) > 1 and not isinstance(data, Mapping):
            statistic._check_order(arrays)

        names, sizes = tuple(arrays), tuple(map(len, arrays.values()))
        labels = tuple([_gate.row_labels(values, keywords.axis) for values in given.values()])
        is_paired = len(arrays) > 1 and not statistic._independent
        rows = (_design.paired if is_paired else _design.plain)(names, sizes, labels)
        design = keywords.design(rows, title, statistic._weights_refusal)
        if design.weights is not None:
            design = design._replace(weights=_relative(design.weights))
        shape, design = statistic._shape(arrays), statistic._design(design, arrays)
        subject = Subject(
            title, design, batch, shape, statistic._bounds, keywords.workers, statistic
        )
        return cls(statistic, arrays, subject, keywords.nan_policy == "omit")

    @property
    def array_count(self) -> int:
        return len(self.arrays)

    def estimate(self) -> Shaped:
        subject = self.subject
        estimate, report = self._run(_core.estimate, subject.design)
        subject.announce(subject.faults(report.refused), report.notes)
        return shaped(estimate, subject.shape)

    def tabulate(self, design: Design) -> PseudoValues:
        if (stand_in := self.stand_in()) is not self:
            return stand_in.tabulate(design)
        count = math.prod(self.subject.shape)
        is_long = (
            self.subject.width > _SHORT_GRID and count * design.n_units > _likelihood.PART_SIZE
        )
        if (
            is_long
            and self.statistic._is_grid
            and design.clusters is None
            and design.blocks is None
        ):
            holder, findings = self.detached()._hold(design)
            (_, origin, noise), report = holder.native.describe()
            grid = GridTable(*findings, self.subject.faults(report.flat), origin, noise, holder)
            grid.refuse(self.subject.faults(report.refused))
            return grid
        values = allocate((count, design.n_units), "the pseudo-values")
        numbers, report = self._run(_core.tabulate, design, values)
        findings = self._findings(design, numbers[0], report)
        return Table(
            *findings, findings[0].faults(report.flat), numbers[1], numbers[2], values, report.exact
        )

    def equation(self, design: Design) -> Equation:
        tested = BuiltinProblem(self.statistic._tested_as(), self.arrays, self.subject, self.omit)
        holder, findings = tested._hold(design)
        return Equation(*findings, {}, holder)

    def replicate(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        values = allocate((math.prod(self.subject.shape), count), "the replicates of `n_resamples`")
        estimate, report = self._run(_core.replicate, design, seed, residual_order, values)
        return Replicates(*self._findings(design, estimate, report), values)

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors = allocate((math.prod(self.subject.shape), count), "the replicates' standard errors")
        self._run(_core.replicate_errors, self.subject.design, seed, errors)
        return errors

    def detached(self) -> "BuiltinProblem":
        arrays = {name: array.copy("K") for name, array in self.arrays.items()}
        return BuiltinProblem(self.statistic, arrays, self.subject, self.omit)

    def check(self, table: PseudoValues, *, refuse_totals: bool) -> None:
        """Every built-in is smooth enough."""

    def stand_in(self) -> "BuiltinProblem":
        statistic = self.statistic._deleted_as()
        if statistic is self.statistic:
            return self
        subject = self.subject._replace(title=statistic._title, statistic=statistic)
        return BuiltinProblem(statistic, self.arrays, subject, self.omit)

    def _hold(self, design: Design) -> tuple[Holder, "_Fields"]:
        prepare = functools.partial(self._run, _core.hold, design)
        native, (estimate, report) = prepare()
        return Holder(prepare, native), self._findings(design, estimate, report)

    def _findings(self, design: Design, estimate: Floats, report: _core.Report) -> "_Fields":
        subject = (
            self.subject if design is self.subject.design else self.subject._replace(design=design)
        )
        census = Census.of(design, math.prod(subject.batch), report.losses)
        return (
            subject,
            estimate,
            subject.faults(report.refused),
            census,
            report.notes,
            dict(report.extras),
        )

    def _run(self, kernel: Callable[..., _T], design: Design, *arguments: Any) -> _T:
        subject, statistic = self.subject, self.statistic
        request = Request(
            statistic._bind(self.arrays),
            list(self.arrays.values()),
            [
                Argument(
                    name,
                    name in statistic._matrices,
                    name in statistic._keeps_nan,
                    name in statistic._accepts_infinity,
                )
                for name in self.arrays
            ],
            design.native(),
            math.prod(subject.batch),
            subject.width,
            self.omit,
            subject.workers,
        )
        try:
            return kernel(request, *arguments)
        except _core.MissingValue:
            found = {
                name: np.isnan(array)
                for name, array in self.arrays.items()
                if name not in statistic._keeps_nan
            }
            name = next(name for name, missing in found.items() if missing.any())
            row, *column = np.unravel_index(np.argmax(found[name]), found[name].shape)
            place = f"row {row}" + (f" of column {', '.join(map(str, column))}" if column else "")
            raise missing_value(name, place) from None


# The fields of `Findings`.
_Fields = tuple[Subject, Floats, Faults, Census, list[str], dict[str, Floats]]


def _relative(weights: Floats) -> Floats | None:
    """Scaled exactly, so that their squares cannot overflow. Equal weights are no weights."""
    largest = weights.max()
    return None if weights.min() == largest else np.ldexp(weights, -np.frexp(largest)[1])
