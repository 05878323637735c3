"""Results that keep their data in Rust, because a table of pseudo-values would not serve."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._faults import Faults
from ._likelihood import Likelihood
from ._table import LazyTable, Table
from ._types import Floats, Indices


class Holder:
    """A statistic prepared in Rust. A pickle holds only the means to prepare it again."""

    def __init__(self, prepare: Callable[[], tuple[_core.Held, Any]], native: _core.Held) -> None:
        self.prepare, self.native = prepare, native

    def __getstate__(self) -> dict[str, Any]:
        return {"prepare": self.prepare}

    @functools.cached_property
    def native(self) -> _core.Held:
        return self.prepare()[0]


@dataclass(eq=False)
class GridTable(LazyTable):
    """The pseudo-values of a long grid, most of which are never written out."""

    holder: Holder

    def _make(self, span: slice) -> Table:
        subject, census = self.narrowed(span)
        values = np.empty((span.stop - span.start, subject.design.n_units))
        (estimate, origin, noise), report = self.holder.native.tabulate(span.start, values)
        return Table(subject, estimate, {}, census, [], {}, {}, origin, noise, values, report.exact)

    def intervals(self, cuts: Floats, adjusted: bool) -> tuple[Floats, Faults]:
        ends, faults = self.holder.native.intervals(cuts, adjusted, False)
        return ends + self.origin, self.subject.faults(faults)

    def signed_ratios(
        self, elements: Indices, values: Floats, adjusted: bool
    ) -> tuple[Floats, Faults]:
        ratios, faults = self.holder.native.signed_ratios(
            elements, values - self.origin[elements], adjusted, False
        )
        return ratios[0], self.subject.faults(faults)


@dataclass(eq=False)
class Equation(Likelihood):
    """A likelihood whose rows depend on the parameter."""

    holder: Holder

    def intervals(self, cuts: Floats, adjusted: bool) -> tuple[Floats, Faults]:
        ends, faults = self.holder.native.intervals(cuts, adjusted, True)
        return ends, self.subject.faults(faults)

    def signed_ratios(
        self, elements: Indices, values: Floats, adjusted: bool
    ) -> tuple[Floats, Faults]:
        ratios, faults = self.holder.native.signed_ratios(elements, values, adjusted, True)
        return ratios[0], self.subject.faults(faults)

    def weights(self, elements: Indices, values: Floats, adjusted: bool, out: Floats) -> None:
        for test, element in enumerate(elements.tolist()):
            if element not in self.faults:
                out[test] = self.joint(
                    elements[test : test + 1], values[test : test + 1], adjusted
                )[2]

    def joint(self, elements: Indices, values: Floats, adjusted: bool) -> tuple[float, int, Floats]:
        return self.holder.native.joint_ratio(elements.tolist(), values.tolist(), adjusted)

    def boundary(self, elements: Indices, cut: float, adjusted: bool, count: int) -> Floats:
        return self.holder.native.boundary(elements.tolist(), cut, adjusted, count).T

    def rows(self, span: slice) -> Floats:
        rows = np.empty((span.stop - span.start, self.subject.design.n_units))
        self.holder.native.influence(span.start, rows)
        return rows

    def series(self) -> Iterator[Floats]:
        rows = self.holder.native.equations() if math.prod(self.subject.batch) == 1 else None
        return (
            super().series()
            if rows is None
            else iter([rows.reshape(-1, self.subject.design.n_units)])
        )
