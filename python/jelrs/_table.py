"""A statistic's pseudo-values, and the leave-one-out values that they stand for."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._calibration import pick
from ._census import Census
from ._faults import Faults, allocate
from ._findings import Subject
from ._likelihood import Likelihood
from ._naming import NONE
from ._types import Flags, Floats, Indices

# The rounding of a refitted estimate, relative to its size.
REFIT_NOISE = 16 * float(np.finfo(np.float64).eps)

_NO_VARIATION = (
    "no variation: the leave-one-out values are all equal, so the jackknife has no measure of "
    "uncertainty"
)


@dataclass(eq=False)
class PseudoValues(Likelihood):
    """Its `rows` are the pseudo-values minus `origin`, with NaN for omitted units."""

    origin: Floats
    # Pseudo-values this close are equal up to rounding.
    noise: Floats

    @abstractmethod
    def part(self, span: slice) -> "Table":
        """These elements, written out as a batch."""

    @abstractmethod
    def dense(self) -> "Table":
        """All elements, written out."""

    @abstractmethod
    def spread(self) -> Floats:
        """Rows of standard errors, biases, Welch degrees of freedom and accelerations."""

    @abstractmethod
    def covariances(self, out: Floats) -> None:
        """Fills each square of `out` from the next run of elements."""

    def narrowed(self, span: slice) -> tuple[Subject, Census]:
        columns = np.arange(span.start, span.stop) // self.subject.width
        census: Any = (
            array if array is None or len(array) == 1 else array[columns] for array in self.census
        )
        return self.subject._replace(batch=(len(columns),), components=(), labels=NONE), Census(
            *census
        )

    def joint(self, elements: Indices, values: Floats, adjusted: bool) -> tuple[float, int, Floats]:
        rows, present = self.complete_rows(elements)
        means = (values - self.origin[elements]).tolist()
        ratio, rank, found = _core.joint_ratio(rows, means, adjusted, self.subject.workers)
        if present.all() and len(found):
            return ratio, rank, found
        weights = np.full(len(present) + adjusted, np.nan)
        weights[np.flatnonzero(np.append(present, True))[: len(found)]] = found
        return ratio, rank, weights

    def boundary(self, elements: Indices, cut: float, adjusted: bool, count: int) -> Floats:
        points = _core.boundary(
            self.complete_rows(elements)[0], cut, adjusted, count, self.subject.workers
        )
        return points.T + self.origin[elements]


@dataclass(eq=False)
class Table(PseudoValues):
    values: Floats
    # (element, unit, T(-unit)) where the pseudo-value does not determine it.
    exact: Sequence[tuple[int, int, float]]

    @classmethod
    def from_deletions(
        cls,
        subject: Subject,
        estimate: Floats,
        leave_one_out: Floats,
        census: Census,
        *,
        faults: Faults,
        deletions: Floats | None = None,
        noise: Floats | None = None,
    ) -> "Table":
        """`deletions` is T - T(-i), and `noise` its rounding, where they are known better than
        from `leave_one_out`. All have a row for each element."""
        present = subject.per_element(census.filled(subject.design)[1])
        with np.errstate(invalid="ignore", over="ignore"):
            if deletions is None:
                deletions = estimate[:, None] - leave_one_out
            deletions = np.ascontiguousarray(
                deletions if census.present is None else np.where(present, deletions, np.nan)
            )
            values = _gains(deletions, subject)
            noise = (REFIT_NOISE * np.abs(estimate) if noise is None else noise) * values[:, 0]
            values *= deletions
        cancelled = present & (np.abs(leave_one_out) < _core.CANCELLED * np.abs(estimate[:, None]))
        exact = [(int(e), int(u), leave_one_out[e, u]) for e, u in np.argwhere(cancelled)]
        table = cls(
            subject, estimate, {}, census, [], {}, {}, estimate.copy(), noise, values, exact
        )
        table.refuse(table._undefined(present & ~np.isfinite(values)) | faults)
        for element in np.flatnonzero(
            _core.flat(values, noise, subject.design.pools, subject.workers)
        ).tolist():
            if element not in table.faults:
                table.flat[element] = subject.fault("no_variation", _NO_VARIATION)
        return table

    def _undefined(self, broken: Flags) -> Faults:
        def unit(element: int) -> int | None:
            return int(np.argmax(broken[element])) if np.isfinite(self.estimate[element]) else None

        return {
            element: self.subject.fault("undefined", "the value is not finite", unit(element))
            for element in np.flatnonzero(broken.any(axis=1)).tolist()
        }

    def refuse(self, faults: Faults) -> None:
        super().refuse(faults)
        self.values[list(faults)] = np.nan

    def rows(self, span: slice) -> Floats:
        return self.values[span]

    def spans(self) -> list[slice]:
        return [slice(0, len(self.estimate))]

    def dense(self) -> "Table":
        return self

    def part(self, span: slice) -> "Table":
        subject, census = self.narrowed(span)
        exact = [(e - span.start, *rest) for e, *rest in self.exact if span.start <= e < span.stop]
        return Table(
            subject,
            self.estimate[span],
            _within(self.faults, span),
            census,
            [],
            {},
            _within(self.flat, span),
            self.origin[span],
            self.noise[span],
            self.values[span],
            exact,  # type: ignore[arg-type]
        )

    def intervals(self, cuts: Floats, adjusted: bool) -> tuple[Floats, Faults]:
        ends = _core.intervals(self.values, cuts, adjusted, self.subject.workers)
        ends += self.origin
        return ends, {}

    def signed_ratios(
        self, elements: Indices, values: Floats, adjusted: bool
    ) -> tuple[Floats, Faults]:
        means = values - self.origin[elements]
        return _core.signed_ratios(self.values, elements, means, adjusted, self.subject.workers), {}

    def weights(self, elements: Indices, values: Floats, adjusted: bool, out: Floats) -> None:
        _core.weights(
            self.values,
            elements,
            values - self.origin[elements],
            adjusted,
            out,
            self.subject.workers,
        )

    def spread(self) -> Floats:
        subject = self.subject
        return _core.spread(
            self.values, self.estimate - self.origin, subject.design.pools, subject.workers
        )

    def residuals(self) -> Floats:
        """Their product with their transpose is the jackknife covariance."""
        subject, out = self.subject, np.empty_like(self.values)
        _core.residuals(
            self.values, self.estimate - self.origin, subject.design.pools, out, subject.workers
        )
        return out

    def covariances(self, out: Floats) -> None:
        cross_products(self.residuals(), out)

    def deletions(self) -> tuple[Floats, Floats]:
        """T - T(-i), and its rounding."""
        gains = _gains(self.values, self.subject)
        return (self.values - (self.estimate - self.origin)[:, None]) / gains, self.noise / gains[
            :, 0
        ]

    def leave_one_out(self, deletions: Floats | None = None) -> Floats:
        values = self.estimate[:, None] - (self.deletions()[0] if deletions is None else deletions)
        for element, unit, value in self.exact:
            values[element, unit] = value if np.isfinite(self.estimate[element]) else np.nan
        return values


@dataclass(eq=False)
class LazyTable(PseudoValues):
    """Pseudo-values too many to keep, which are made a few elements at a time."""

    @abstractmethod
    def _make(self, span: slice) -> Table: ...

    def part(self, span: slice) -> Table:
        table, faults = self._make(span), _within(self.faults, span)
        table.refuse(
            {e: fault for e, fault in faults.items() if np.isnan(self.estimate[span.start + e])}
        )
        table.faults, table.flat = faults, _within(self.flat, span)
        return table

    def rows(self, span: slice) -> Floats:
        return self.part(span).values

    def dense(self) -> Table:
        values = allocate((len(self.estimate), self.subject.design.n_units), "the pseudo-values")
        exact = []
        for span in self.spans():
            part = self.part(span)
            values[span] = part.values
            exact += [(element + span.start, unit, value) for element, unit, value in part.exact]
        return Table(
            self.subject,
            self.estimate,
            self.faults,
            self.census,
            [],
            {},
            self.flat,
            self.origin,
            self.noise,
            values,
            exact,
        )

    def intervals(self, cuts: Floats, adjusted: bool) -> tuple[Floats, Faults]:
        ends = [
            self.part(span).intervals(pick(cuts, np.r_[span]), adjusted)[0] for span in self.spans()
        ]
        return np.hstack(ends), {}

    def signed_ratios(
        self, elements: Indices, values: Floats, adjusted: bool
    ) -> tuple[Floats, Faults]:
        ratios = np.empty(len(elements))
        for span, tests in self._tests_by_span(elements):
            ratios[tests] = self.part(span).signed_ratios(
                elements[tests] - span.start, values[tests], adjusted
            )[0]
        return ratios, {}

    def weights(self, elements: Indices, values: Floats, adjusted: bool, out: Floats) -> None:
        for span, tests in self._tests_by_span(elements):
            found = out[tests]
            self.part(span).weights(elements[tests] - span.start, values[tests], adjusted, found)
            out[tests] = found

    def spread(self) -> Floats:
        return np.hstack([self.part(span).spread() for span in self.spans()])

    def covariances(self, out: Floats) -> None:
        width, length = out.shape[1], 4 * self.spans()[0].stop
        for group, square in enumerate(out):
            runs = [slice(start, min(start + length, width)) for start in range(0, width, length)]

            @functools.lru_cache(2)
            def residuals(run: int, first: int = group * width, runs: list[slice] = runs) -> Floats:
                return self.part(slice(first + runs[run].start, first + runs[run].stop)).residuals()

            for a, b in itertools.combinations_with_replacement(range(len(runs)), 2):
                square[runs[a], runs[b]] = residuals(a) @ residuals(b).T
                square[runs[b], runs[a]] = square[runs[a], runs[b]].T

    def _tests_by_span(self, elements: Indices) -> list[tuple[slice, Indices]]:
        found = [
            (s, np.flatnonzero((s.start <= elements) & (elements < s.stop))) for s in self.spans()
        ]
        return [(span, tests) for span, tests in found if len(tests)]


@dataclass(eq=False)
class DerivedTable(LazyTable):
    """A function of lazy tables, applied element by element."""

    function: Callable[..., Table]
    sources: Sequence[PseudoValues]

    @classmethod
    def of(
        cls,
        subject: Subject,
        census: Census,
        function: Callable[..., Table],
        *sources: PseudoValues,
    ) -> "DerivedTable":
        estimate, origin, noise = np.empty((3, len(sources[0].estimate)))
        table = cls(subject, estimate, {}, census, [], {}, {}, origin, noise, function, sources)
        for span in table.spans():
            part = table._make(span)
            estimate[span], origin[span], noise[span] = part.estimate, part.origin, part.noise
            table.faults |= {span.start + element: fault for element, fault in part.faults.items()}
            table.flat |= {span.start + element: fault for element, fault in part.flat.items()}
        return table

    def _make(self, span: slice) -> Table:
        return self.function(*(source.part(span) for source in self.sources))


def cross_products(rows: Floats, out: Floats) -> None:
    """Fills each square of `out` with the products of the next run of rows."""
    runs = rows.reshape(*out.shape[:2], -1)
    np.matmul(runs, runs.transpose(0, 2, 1), out=out)


def _within(faults: Faults, span: slice) -> Faults:
    return {e - span.start: fault for e, fault in faults.items() if span.start <= e < span.stop}


def _gains(values: Floats, subject: Subject) -> Floats:
    gains = allocate(values.shape, "the leave-one-out values")
    _core.gains(values, subject.design.pools, gains, subject.workers)
    return gains
