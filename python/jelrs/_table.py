"""A statistic's pseudo-values, and the leave-one-out values that they stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._census import Census
from ._faults import Faults, allocate
from ._findings import UNBOUNDED, Findings, Subject
from ._gate import floats
from ._types import Flags, Floats

# The rounding of a refitted estimate, relative to its size.
REFIT_NOISE = 16 * float(np.finfo(np.float64).eps)

_NO_VARIATION = (
    "no variation: the leave-one-out values are all equal, so the jackknife has no measure of "
    "uncertainty"
)


@dataclass(eq=False)
class Table(Findings):
    """`values` holds the pseudo-values minus `origin`, with NaN for omitted units."""

    origin: Floats
    # Pseudo-values this close are equal up to rounding.
    noise: Floats
    # (element, unit, T(-unit)) where the pseudo-value does not determine it.
    exact: Sequence[tuple[int, int, float]]
    # Elements whose pseudo-values are all equal. The verb decides what that means.
    flat: Faults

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
        pools, workers = subject.design.pools, subject.workers
        present = subject.per_element(census.filled(subject.design)[1])
        with np.errstate(invalid="ignore", over="ignore"):
            if deletions is None:
                deletions = estimate[:, None] - leave_one_out
            deletions = np.ascontiguousarray(np.where(present, deletions, np.nan))
            values = _gains(deletions, subject)
            noise = (REFIT_NOISE * np.abs(estimate) if noise is None else noise) * values[:, 0]
            values *= deletions
        cancelled = present & (np.abs(leave_one_out) < _core.CANCELLED * np.abs(estimate[:, None]))
        exact = [(int(e), int(u), leave_one_out[e, u]) for e, u in np.argwhere(cancelled)]
        table = cls(subject, estimate, values, {}, census, estimate.copy(), noise, exact, {})
        undefined = table._undefined(present & ~np.isfinite(values))
        table.refuse(undefined | faults)
        for element in np.flatnonzero(_core.flat(values, noise, pools, workers)).tolist():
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

    def spread(self) -> Floats:
        """Rows of standard errors, biases, Welch degrees of freedom and accelerations."""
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

    def deletions(self) -> tuple[Floats, Floats]:
        """T - T(-i), and its rounding."""
        gains = _gains(self.values, self.subject)
        return (self.values - (self.estimate - self.origin)[:, None]) / gains, self.noise / gains[
            :, 0
        ]

    def leave_one_out(self) -> Floats:
        values = self.estimate[:, None] - self.deletions()[0]
        for element, unit, value in self.exact:
            values[element, unit] = value if np.isfinite(self.estimate[element]) else np.nan
        return values

    def transform(self, function: Callable[[Any], Any], title: str) -> "Table":
        """The table of `function` of the whole estimate."""
        subject, inputs = self.subject, self.leave_one_out()
        # An element that lacks a unit does not change when it is deleted.
        inputs = np.column_stack(
            [self.estimate, np.where(np.isnan(inputs), self.estimate[:, None], inputs)]
        )
        outputs = _apply(function, np.ascontiguousarray(inputs.T).reshape(-1, *subject.shape))
        shape = outputs.shape[1:]
        outputs = outputs.reshape(len(outputs), -1).T
        estimate, leave_one_out = outputs[:, 0].copy(), outputs[:, 1:]

        census, faults = self.census, {}
        if shape == subject.shape:
            faults = {e: fault for e, fault in self.faults.items() if np.isnan(estimate[e])}
        if shape != subject.shape or self._mixes_columns(estimate, leave_one_out):
            census = _any_column(census, subject)
        if shape != subject.shape:
            subject = subject._replace(batch=(), components=shape)
        subject = subject._replace(title=title, bounds=UNBOUNDED)
        return Table.from_deletions(subject, estimate, leave_one_out, census, faults=faults)

    def _mixes_columns(self, estimate: Floats, leave_one_out: Floats) -> bool:
        """Whether some output moved when a unit that its own column lacks was deleted."""
        if self.census.present is None:
            return False
        absent = ~self.subject.per_element(self.census.present)
        return bool((absent & (np.abs(leave_one_out - estimate[:, None]) > 0)).any())


def _gains(values: Floats, subject: Subject) -> Floats:
    gains = allocate(values.shape, "the leave-one-out values")
    _core.gains(values, subject.design.pools, gains, subject.workers)
    return gains


def _apply(function: Callable[[Any], Any], inputs: Floats) -> Floats:
    name = "the result of `transform`'s function"
    with np.errstate(all="ignore"):
        if isinstance(function, np.ufunc):
            return floats(function(inputs), name)
        outputs = [
            value if isinstance(value := function(row), float) else floats(value, name).copy()
            for row in inputs
        ]
    return floats(outputs, name)


def _any_column(census: Census, subject: Subject) -> Census:
    if census.present is None:
        return census
    sizes, present, live = census.filled(subject.design)
    return Census.merged(
        subject.design,
        sizes.max(0, keepdims=True),
        present.any(0, keepdims=True),
        live.any(0, keepdims=True),
    )
