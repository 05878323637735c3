"""A built-in statistic's calls into Rust, which are made here or in parts elsewhere."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._census import Loss
from ._design import Design
from ._faults import allocate
from ._problem import missing_value
from ._shards import Runner
from ._types import Floats, Indices

if TYPE_CHECKING:
    from .stats import Statistic

_T = TypeVar("_T")
_Fault: TypeAlias = tuple[int, str, str, int | None]


class Report(NamedTuple):
    """`_core.Report` in a form that can be pickled and joined."""

    refused: Sequence[_Fault]
    flat: Sequence[_Fault]
    exact: Sequence[tuple[int, int, float]]
    losses: Sequence[Loss]
    notes: list[str]
    extras: dict[str, Floats]

    @classmethod
    def of(cls, found: _core.Report) -> "Report":
        return cls(
            found.refused, found.flat, found.exact, found.losses, found.notes, dict(found.extras)
        )

    @classmethod
    def joined(cls, reports: Sequence["Report"], parts: Sequence[range], width: int) -> "Report":
        """From the reports of consecutive parts of the columns."""

        def renumbered(field: str, stride: int) -> list[Any]:
            pairs = zip(reports, parts, strict=True)
            return [
                (at + part.start * stride, *rest)
                for report, part in pairs
                for at, *rest in getattr(report, field)
            ]

        extras: dict[str, Floats] = {}
        for report, part in zip(reports, parts, strict=True):
            for name, values in report.extras.items():
                each = len(values) // len(part)
                whole = extras.setdefault(name, np.full(each * parts[-1].stop, np.nan))
                whole[each * part.start : each * part.stop] = values
        notes = list(dict.fromkeys(note for report in reports for note in report.notes))
        refused, flat, exact = (renumbered(field, width) for field in ("refused", "flat", "exact"))
        return cls(refused, flat, exact, renumbered("losses", 1), notes[:3], extras)


class Request(NamedTuple):
    """What Rust reads. Each argument has its name, and whether it is a matrix, keeps NaN and
    accepts infinity."""

    statistic: object
    arrays: Sequence[Floats]
    arguments: Sequence[tuple[str, bool, bool, bool]]
    design: _core.Design
    columns: int
    components: int
    omit: bool
    workers: int | None


class Task(NamedTuple):
    """A statistic on its data. The results have a row, or a last axis, for each element."""

    statistic: "Statistic"
    # Rows along the first axis.
    arrays: dict[str, Floats]
    design: Design
    columns: int
    components: int
    omit: bool
    workers: int | None

    def call(self, kernel: Callable[..., _T], *arguments: Any) -> _T:
        statistic = self.statistic
        roles = statistic._matrices, statistic._keeps_nan, statistic._accepts_infinity
        request = Request(
            statistic._under(self.design)._bind(self.arrays),
            list(self.arrays.values()),
            [(name, name in roles[0], name in roles[1], name in roles[2]) for name in self.arrays],
            self.design.native(),
            self.columns,
            self.components,
            self.omit,
            self.workers,
        )
        try:
            return kernel(request, *arguments)
        except _core.MissingValue:
            self._refuse_missing()
            raise

    def tabulate(self, runner: Runner) -> tuple[Floats, Floats, Report]:
        """The table, the elements' estimates, origins and noise as three rows, and the report."""
        values = self._allocate(self.design.n_units, "the pseudo-values")
        if runner.executor is None:
            numbers, report = self.call(_core.tabulate, values)
            return values, numbers, Report.of(report)
        return self._by_columns(runner, functools.partial(Task.tabulate, runner=Runner()), values)

    def replicate(
        self,
        runner: Runner,
        seed: int,
        replicates: range,
        residual_order: int | None,
        is_alone: bool,
    ) -> tuple[Floats, Floats, Report]:
        """The replicates, the estimates and the report. `is_alone` is whether this is no batch."""
        values = self._allocate(len(replicates), "the replicates of `n_resamples`")
        if runner.executor is None:
            estimate, report = self.call(
                _core.replicate, seed, replicates.start, is_alone, residual_order, values
            )
            return values, estimate, Report.of(report)
        options: dict[str, Any] = {"residual_order": residual_order, "is_alone": is_alone}
        if self.columns > 1:
            whole = functools.partial(
                Task.replicate, runner=Runner(), seed=seed, replicates=replicates, **options
            )
            return self._by_columns(runner, whole, values)
        self._refuse_missing()
        parts = runner.map(
            functools.partial(self.replicate, Runner(), seed, **options),
            runner.split([len(replicates)]),
        )
        return np.concatenate([part[0] for part in parts], axis=1, out=values), *parts[0][1:]

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors = self._allocate(count, "the replicates' standard errors")
        self.call(_core.replicate_errors, seed, errors)
        return errors

    def shuffle(
        self, runner: Runner, null: float, seed: int, firsts: Indices, count: int
    ) -> Floats:
        """Signed ratios at `null`. `firsts` numbers each column's first shuffle."""
        ratios = self._allocate(count, "the ratios of the shuffles")
        if runner.executor is None:
            self.call(_core.shuffled_ratios, null, seed, firsts, ratios)
            return ratios
        parts = [(self._narrowed(part), firsts[part]) for part in runner.split([self.columns])]
        found = runner.map(
            lambda part: part[0].shuffle(Runner(), null, seed, part[1], count), parts
        )
        return np.concatenate(found, out=ratios)

    def _allocate(self, length: int, what: str) -> Floats:
        return allocate((self.columns * self.components, length), what)

    def _by_columns(
        self, runner: Runner, work: Callable[["Task"], tuple[Floats, Floats, Report]], out: Floats
    ) -> tuple[Floats, Floats, Report]:
        self._refuse_missing()
        parts = runner.split([self.columns])
        if self.columns == 1:
            return runner.map(lambda _: work(self), parts)[0]
        values, numbers, reports = zip(
            *runner.map(work, list(map(self._narrowed, parts))), strict=True
        )
        joined = Report.joined(reports, parts, self.components)
        return np.concatenate(values, out=out), np.concatenate(numbers, axis=-1), joined

    def _narrowed(self, columns: range) -> "Task":
        def narrow(array: Floats) -> Floats:
            if array.ndim == 1:
                return array
            return np.moveaxis(array, 0, -1)[np.unravel_index(columns, array.shape[1:])].copy().T

        return self._replace(
            arrays={name: narrow(a) for name, a in self.arrays.items()}, columns=len(columns)
        )

    def _refuse_missing(self) -> None:
        for name, array in self.arrays.items():
            if (
                not self.omit
                and name not in self.statistic._keeps_nan
                and (missing := np.isnan(array)).any()
            ):
                row, *column = np.unravel_index(np.argmax(missing), missing.shape)
                place = f"row {row}" + (
                    f" of column {', '.join(map(str, column))}" if column else ""
                )
                raise missing_value(name, place) from None
