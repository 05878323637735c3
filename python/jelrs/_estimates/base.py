"""What every verb knows of its elements. An element is one component of one column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jelrs._core import Status
from jelrs._design.design import Design
from jelrs._design.sample_sizes import SampleSizes
from jelrs._input.failures import Failure, Failures, raise_or_warn
from jelrs._input.labels import NO_LABELS, Labels
from jelrs._utils.types import UNBOUNDED, Flags, Floats, Indices, Shape

_NO_ELEMENTS = np.zeros(0, np.intp)


class EstimateInfo(NamedTuple):
    """What is estimated, on what design, and how later work on it is to run."""

    title: str
    design: Design
    batch: Shape
    components: Shape
    bounds: tuple[float, float]
    labels: Labels
    workers: int | None
    progress: bool | None
    # Under blocks, for a built-in of one series: the lag 1 autocorrelation of each column's data.
    autocorrelations: Floats | None = None

    @property
    def shape(self) -> Shape:
        return self.batch + self.components

    @property
    def n_columns(self) -> int:
        return math.prod(self.batch)

    @property
    def n_components(self) -> int:
        return math.prod(self.components)

    @property
    def axes(self) -> dict[str, Sequence[Any]]:
        return self.labels.axes(self.batch, self.components)

    @property
    def caption(self) -> str:
        return f"{self.title} of {self.labels.variable}" if self.labels.series else self.title

    def per_element(self, per_column: NDArray[Any]) -> NDArray[Any]:
        """Repeats a value for each column over its components. One value for all stays one."""
        if len(per_column) == 1:
            return per_column
        return np.repeat(per_column, self.n_components, axis=0)

    def names(self, elements: Sequence[int]) -> list[str]:
        """The labels of these elements, as text."""
        return self.labels.of_elements(self.batch, self.components, elements)

    def under(self, design: Design) -> "EstimateInfo":
        return self if design is self.design else self._replace(design=design)

    def derived(self, title: str) -> "EstimateInfo":
        """Of a function of the estimate, whose range is not known."""
        return self._replace(title=title, bounds=UNBOUNDED)

    def as_batch(self, count: int) -> "EstimateInfo":
        """Of some of the elements, each taken as a column of its own."""
        return self._replace(batch=(count,), components=(), labels=NO_LABELS)

    def failure(self, status: Status, message: str, unit: int | None = None) -> Failure:
        without = "" if unit is None else f"without {self.design.name_unit(unit)}, "
        return Failure(status, f"{self.title}: {without}{message}")

    def failures_where(self, flags: Flags, status: Status, message: str) -> Failures:
        """The same failure for each flagged element."""
        return dict.fromkeys(np.flatnonzero(flags).tolist(), self.failure(status, message))

    def failures(self, found: Sequence[tuple[int, str, str, int | None]]) -> Failures:
        """From Rust's (element, status, message, unit)."""
        return {
            element: self.failure(Status(status), self.labels.name_columns(message), unit)
            for element, status, message, unit in found
        }

    def raise_or_warn(self, failures: Failures) -> None:
        raise_or_warn(failures, self.batch, self.components, labels=self.labels)


@dataclass(eq=False)
class Estimates:
    """A verb completes these in place. Once a result holds them, nothing changes them."""

    info: EstimateInfo
    estimate: Floats
    failures: Failures
    sizes: SampleSizes
    # The kernel's by-products, such as leverages, with a row for each column.
    extras: dict[str, Floats] = field(default_factory=dict, kw_only=True)

    @staticmethod
    def blank(info: EstimateInfo, sizes: SampleSizes) -> "Estimates":
        return Estimates(info, np.full(math.prod(info.shape), np.nan), {}, sizes)

    @property
    def tied(self) -> Indices:
        """The elements that rest on a quantile whose value many rows share."""
        flags = self.extras.get("tied")
        return _NO_ELEMENTS if flags is None else np.flatnonzero(flags == 1)

    def refuse(self, failures: Failures) -> None:
        """Takes these elements' numbers away. An element keeps the first failure it was given."""
        self.estimate[list(failures)] = np.nan
        self.failures = failures | self.failures

    def overrule(self, failures: Failures) -> None:
        """Refuses these elements, for this cause in place of any that they had."""
        self.refuse(failures)
        self.failures |= failures

    def mark_constant(self, failures: Failures) -> None:
        """Refuses a constant scalar. A vector's component keeps its numbers for joint methods."""
        if self.info.n_components == 1:
            self.refuse({e: own for e, own in failures.items() if own.status != Status.IDENTICAL})
        self.failures = failures | self.failures

    def refuse_without_degrees_of_freedom(self) -> None:
        if self.sizes.positive_weight is not None:
            self.refuse_too_few_units(
                self.sizes.degrees_of_freedom(self.info.design) < 1,
                "the design has no degrees of freedom: no stratum has 2 units of positive weight",
            )

    def refuse_too_few_units(self, columns: Flags, message: str) -> None:
        """`columns` has a flag for each column, or one for all."""
        if columns.any():
            elements = np.broadcast_to(self.info.per_element(columns), self.estimate.shape)
            self.refuse(self.info.failures_where(elements, Status.TOO_FEW_UNITS, message))
