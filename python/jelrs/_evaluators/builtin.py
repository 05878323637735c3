"""A built-in statistic on its data. This is the only caller of the statistics' kernels."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar, cast

import numpy as np

from jelrs import _core
from jelrs._design import survey
from jelrs._design.design import Design, independent, paired
from jelrs._design.sample_sizes import WHOLE, SampleSizes
from jelrs._estimates import likelihood
from jelrs._estimates.base import EstimateInfo, Estimates
from jelrs._estimates.counts import CountData, Counted
from jelrs._estimates.curvature import Curvature
from jelrs._estimates.prepared import GridPseudoValues, Prepared, ProfileLikelihood
from jelrs._estimates.pseudo_values import DensePseudoValues, PseudoValues
from jelrs._estimates.recheck import Recheck
from jelrs._estimates.replicates import Replicates
from jelrs._input.failures import missing_value
from jelrs._input.frames import row_labels
from jelrs._input.labels import NO_LABELS
from jelrs._utils.arrays import allocate, as_table, shaped
from jelrs._utils.dispatcher import LOCAL, Dispatcher
from jelrs._utils.types import Floats, Indices, Shaped
from jelrs.stats._base import Statistic, Tags

from . import arguments
from .base import Evaluator, Keywords

_T = TypeVar("_T")
_Kind = TypeVar("_Kind", bound=Estimates)

# The pseudo-values of this few components take only a small multiple of the data's memory.
_SHORT_GRID = 8


@dataclass(eq=False)
class BuiltinEvaluator(Evaluator):
    statistic: Statistic = field()
    tags: Tags = field()
    # By argument name, with the rows along the first axis. Class codes may be bytes.
    arrays: dict[str, Floats]
    info: EstimateInfo
    omit: bool
    dispatcher: Dispatcher
    by_products: Mapping[str, Floats] = field(default_factory=dict)
    # Whether the arrays are its own, as the compact codes of count data are.
    is_detached: bool = False
    is_time_series: bool = False

    @classmethod
    def from_data(cls, statistic: Statistic, data: Any, keywords: Keywords) -> Self:
        title, tags, axis = statistic._title, statistic._tags_for(data), keywords.axis
        given = arguments.by_name(title, tags, data)
        arguments.check_keywords(title, tags, len(given), keywords)
        if tags.independent and len(given) > 1:
            keywords = keywords.by_sample(data, [*given], [*given])
        known, encoded = statistic._encode(given, axis)
        if known is not statistic:
            statistic, tags = known, known._tags
        arrays, batch = arguments.rows_first(title, tags, encoded, axis)
        indexes = tuple([row_labels(values, axis) for values in given.values()])
        samples = paired if len(arrays) > 1 and not tags.independent else independent
        rows = samples(tuple(arrays), tuple(map(len, arrays.values())), indexes)
        may_be_swapped = len(arrays) > 1 and not isinstance(data, Mapping)
        shape, labels = arguments.shape_and_labels(
            statistic, tags, given, arrays, axis, bool(batch), may_be_swapped, bool(keywords.paired)
        )
        design = keywords.design(rows, title, tags.weights_refusal)
        if design.weights is not None:
            design = replace(design, weights=_relative(design.weights))
        design = statistic._design(design, arrays)
        info = EstimateInfo(
            title, design, batch, shape, tags.bounds, labels, keywords.workers, keywords.progress
        )
        dispatcher = LOCAL if keywords.executor is None else Dispatcher(keywords.executor)
        evaluator = cls(statistic, tags, arrays, info, keywords.nan_policy == "omit", dispatcher)
        evaluator.is_time_series = keywords.is_time_series
        if tags.encoded:
            evaluator.by_products = statistic._by_products(given, arrays, design, axis)
        if keywords.executor is not None:
            # A worker would name a missing value's place in its own columns, not in the batch.
            evaluator._refuse_missing()
            evaluator.statistic = statistic._for_workers(arrays)
        return evaluator

    @property
    def is_one_series(self) -> bool:
        first, *others = self.arrays.values()
        return not others and first.size == len(first) * self.info.n_columns

    def as_series(self) -> Self:
        """The same, with the data's own autocorrelations if the statistic is of their law."""
        if not self.is_one_series or self.tags.serial:
            return self
        (array,) = self.arrays.values()
        series = np.ascontiguousarray(as_table(array).T, float)
        found = _core.first_autocorrelations(series, self.info.workers)
        return replace(self, info=self.info._replace(autocorrelations=found))

    def estimate(self) -> Shaped:
        info, counts = self.info, self.count_data() if self.tags.counts == "always" else None
        found, counted = Estimates.blank(info, WHOLE), () if counts is None else counts.elements
        if len(counted) < len(found.estimate):
            report = self._call(_core.Batch.estimate, info.design)
            found.estimate = estimate = report["numbers"][0]
            # A kernel may refuse an interval and still give the estimate.
            lost = [failure for failure in report["failures"] if np.isnan(estimate[failure[0]])]
            found.failures = info.failures([own for own in lost if own[0] not in counted])
        if counts is not None:
            counts.tabulate(found)
        info.raise_or_warn(found.failures)
        return shaped(found.estimate, info.shape)

    def find_counts(self) -> Counted | None:
        if self.tags.counts == "never":
            return None
        counted = self.statistic._counted(self.arrays, self.info.design)
        if counted is not None and counted.columns is None:
            bounds = getattr(counted.kernel, "bounds", self.info.bounds)
            self.info = self.info._replace(bounds=bounds)
        return counted

    def count_data(self) -> CountData | None:
        if (counted := self.find_counts()) is None:
            return None
        if any(codes.dtype.kind == "f" for codes in counted.codes):
            self._refuse_missing()
        given = self.arrays.values()
        codes = [
            own.copy("K") if any(np.may_share_memory(own, array) for array in given) else own
            for own in counted.codes
        ]
        if counted.columns is None and counted.stands_for_data:
            self.arrays, self.is_detached = dict(zip(self.arrays, codes, strict=True)), True
        return CountData.of(counted._replace(codes=tuple(codes)), self.info)

    def pseudo_values(self, design: Design) -> PseudoValues:
        if self.tags.deleted_as is not None:
            return self.for_deletions().pseudo_values(design)
        if self.tags.is_grid and self._is_too_long(design):
            return self.detached()._grid(design)
        values = self._allocate(design.n_units, "the pseudo-values")
        report = self._by_columns(values, _core.Batch.pseudo_values, design)
        sizes = SampleSizes.of(design, self.info.n_columns, report["omitted"])
        dense = DensePseudoValues.from_report(self.info.under(design), sizes, values, report)
        if self.by_products:
            dense.extras |= self.by_products
        if dense.failures:
            dense.refuse(dense.failures)
        if dense.extras or design.weights is not None or design.clusters is not None:
            dense.curvature = Curvature.of_builtin(design, dense.extras)
        return dense

    def equation(self, design: Design) -> ProfileLikelihood:
        prepared, report = self._prepare(design, for_equation=True)
        is_calibrated = (
            self.tags.is_calibrated and design.weights is None and design.has_single_rows
        )
        return self._estimates(ProfileLikelihood, design, report, {}, prepared, is_calibrated)

    def replicates(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        values, kernel = (
            self._allocate(count, "the replicates of `n_resamples`"),
            _core.Batch.replicates,
        )
        if self.info.n_columns > 1:
            report = self._by_columns(values, kernel, design, seed, 0, False, residual_order)
            return self._estimates(Replicates, design, report, values)
        local = self.local()

        def draw(span: range, out: Floats) -> "_core.Report":
            return local._call(kernel, design, seed, span.start, True, residual_order, out)

        # Every span of one column's replicates gives the same report.
        report, *_ = self.dispatcher.fill(values, 1, draw).values()
        return self._estimates(Replicates, design, report, values)

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors = self._allocate(count, "the replicates' standard errors")
        self._call(_core.Batch.replicate_errors, self.info.design, seed, errors)
        return errors

    def shuffled_ratios(
        self, value: Floats, seed: int, firsts: Indices, count: int
    ) -> Floats | None:
        null = self.tags.shuffled_value
        if not self.shuffles(value):
            return None
        ratios, design = self._allocate(count, "the ratios of the shuffles"), self.info.design
        self._by_columns(ratios, _core.Batch.shuffled_ratios, design, null, seed, firsts)
        return ratios

    def recheck(self, estimates: Estimates) -> Recheck | None:
        if not self.statistic._calls_python:
            return None
        return Recheck.of(
            self.info.title, functools.partial(self.local()._fingerprint, estimates.extras)
        )

    def for_deletions(self) -> Self:
        if (statistic := self.tags.deleted_as) is None:
            return self
        info = self.info._replace(title=statistic._title)
        return replace(self, statistic=statistic, tags=statistic._tags, info=info)

    def of_sample(self, sample: int, statistic: Statistic) -> Self:
        """A statistic of the same shape, on a copy of one unweighted sample."""
        (name,), array = statistic._tags.arguments, list(self.arrays.values())[sample]
        design = survey.sample_alone(self.info.design, sample)
        info = self.info._replace(design=design, bounds=statistic._tags.bounds)
        arrays = {name: array.copy("K")}
        return replace(
            self, statistic=statistic, tags=statistic._tags, arrays=arrays, info=info
        ).local()

    def detached(self) -> Self:
        if self.is_detached:
            return self
        return replace(self, arrays={name: array.copy("K") for name, array in self.arrays.items()})

    def _call(
        self, kernel: Callable[..., _T], design: Design, *inputs: Any, for_equation: bool = False
    ) -> _T:
        """Runs a method of `_core.Batch` here."""
        tags, info = self.tags, self.info
        batch = _core.Batch(
            self.statistic._bind(self.arrays, design, for_equation),
            [array.astype(float, copy=False) for array in self.arrays.values()],
            [
                (name, name in tags.matrices, name in tags.keeps_nan, name in tags.accepts_infinity)
                for name in self.arrays
            ],
            design.native,
            (info.n_columns, info.n_components),
            self.omit,
            info.workers,
        )
        try:
            return kernel(batch, *inputs)
        except _core.MissingValue:
            self._refuse_missing()
            raise

    def _fingerprint(self, extras: Mapping[str, Floats]) -> Floats:
        """Numbers that change if the user's function does."""
        if (values := self.statistic._fingerprint(self.arrays, extras)) is not None:
            return values
        numbers: Floats = self._call(_core.Batch.estimate, self.info.design)["numbers"][0]
        return numbers

    def _by_columns(
        self, out: Floats, kernel: Callable[..., "_core.Report"], design: Design, *inputs: Any
    ) -> "_core.Report":
        """Has a kernel fill `out`, with the columns shared out. An array input is per column."""
        if self.dispatcher.executor is None:
            return self._call(kernel, design, *inputs, out)
        width, info = self.info.n_components, self.info._replace(labels=NO_LABELS)
        wide = {name: own for name, own in self.arrays.items() if own.ndim > 1 and info.batch}
        # What every task needs. It gets its own columns of the wide arrays in place of the blanks.
        blanks = dict.fromkeys(wide, np.empty(0))
        shared = replace(self.local(), arrays=self.arrays | blanks, info=info, by_products={})

        def of_span(elements: range) -> tuple[dict[str, Floats], list[Any]]:
            columns = range(elements.start // width, elements.stop // width)
            own = [each[columns] if isinstance(each, np.ndarray) else each for each in inputs]
            return {name: _columns(array, columns) for name, array in wide.items()}, own

        def work(task: tuple[dict[str, Floats], list[Any]], part: Floats) -> "_core.Report":
            (arrays, own), narrow = task, info._replace(batch=(len(part) // width,))
            evaluator = replace(shared, arrays=shared.arrays | arrays, info=narrow)
            return evaluator._call(kernel, design, *own, part)

        return _joined(self.dispatcher.fill(out, 0, work, of_span, grain=width), self.info)

    def _estimates(
        self, kind: Callable[..., _Kind], design: Design, report: "_core.Report", *fields: Any
    ) -> _Kind:
        """A `kind` of `Estimates` from a kernel's report, and the `fields` that the kind adds."""
        info = self.info.under(design)
        failures = info.failures(report["failures"])
        sizes = SampleSizes.of(design, info.n_columns, report["omitted"])
        estimate, extras = report["numbers"][0], {**report["extras"], **self.by_products}
        found = kind(info, estimate, failures, sizes, *fields, extras=extras)
        if failures:
            found.refuse(failures)
        return found

    def _prepare(
        self, design: Design, *, for_equation: bool
    ) -> tuple[Prepared[_core.Prepared], "_core.Report"]:
        kernel = _core.Batch.prepare
        prepare = functools.partial(
            self.local()._call, kernel, design, for_equation, for_equation=for_equation
        )
        native, report = prepare()
        return Prepared(prepare, native), report

    def _grid(self, design: Design) -> GridPseudoValues:
        prepared, report = self._prepare(design, for_equation=False)
        points = prepared.native.describe()
        (_, origin, tolerance), degenerate = (
            points["numbers"],
            self.info.failures(points["degenerate"]),
        )
        grid = self._estimates(
            GridPseudoValues, design, report, degenerate, origin, tolerance, prepared
        )
        grid.refuse(self.info.failures(points["failures"]))
        grid.curvature = Curvature.of_builtin(design, grid.extras)
        return grid

    def _is_too_long(self, design: Design) -> bool:
        size = math.prod(self.info.shape) * design.n_units
        is_long = self.info.n_components > _SHORT_GRID and size > likelihood.PART_SIZE
        return is_long and design.has_single_rows

    def _allocate(self, length: int, what: str) -> Floats:
        return allocate((math.prod(self.info.shape), length), what)

    def _refuse_missing(self) -> None:
        for name, array in self.arrays.items():
            if self.omit or name in self.tags.keeps_nan or not (missing := np.isnan(array)).any():
                continue
            row, *column = np.unravel_index(np.argmax(missing), missing.shape)
            where = f" of column {', '.join(map(str, column))}" if column else ""
            if (labels := dict(self.info.labels.tables).get(name)) is not None:
                where = f" of column {labels[int(column[0])]!r:.60}"
            raise missing_value(name, f"row {row}{where}", not self.is_time_series) from None


def _columns(array: Floats, columns: range) -> Floats:
    return np.moveaxis(array, 0, -1)[np.unravel_index(columns, array.shape[1:])].copy().T


def _joined(reports: Mapping[range, "_core.Report"], info: EstimateInfo) -> "_core.Report":
    """One report from those of consecutive spans of elements."""
    width = info.n_components
    extras: dict[str, Floats] = {}
    for span, report in reports.items():
        for name, rows in report["extras"].items():
            if name not in extras:
                extras[name] = np.full((info.n_columns, rows.shape[1]), np.nan)
            extras[name][span.start // width : span.stop // width] = rows

    def renumbered(key: str, stride: int = 1) -> list[Any]:
        spans = cast("Mapping[range, Any]", reports).items()
        return [(at + span.start // stride, *rest) for span, of in spans for at, *rest in of[key]]

    return {
        "numbers": np.hstack([report["numbers"] for report in reports.values()]),
        "failures": renumbered("failures"),
        "degenerate": renumbered("degenerate"),
        "exact": renumbered("exact"),
        "omitted": renumbered("omitted", width),
        "extras": extras,
    }


def _relative(weights: Floats) -> Floats | None:
    """Scaled by a power of two, so that their squares cannot overflow. Equal weights give None."""
    largest = weights.max()
    if weights.min() == largest:
        return None
    return weights * 2.0 ** -max(math.frexp(largest)[1], -1000)
