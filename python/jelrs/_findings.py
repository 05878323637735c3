"""What every verb knows of its elements, which are the columns times the components, flattened."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._census import Census
from ._design import Design
from ._faults import Fault, Faults, announce
from ._naming import NONE, Labels
from ._types import Floats, Shape, Shaped

if TYPE_CHECKING:
    from .stats import Statistic

UNBOUNDED = (-math.inf, math.inf)


class Subject(NamedTuple):
    """What was computed, on what."""

    title: str
    design: Design
    batch: Shape
    components: Shape
    bounds: tuple[float, float]
    workers: int | None
    # None for a callable, a difference or a transform.
    statistic: "Statistic | None" = None
    labels: Labels = NONE
    progress: bool | None = None

    @property
    def shape(self) -> Shape:
        return self.batch + self.components

    @property
    def width(self) -> int:
        return math.prod(self.components)

    @property
    def caption(self) -> str:
        return f"{self.title} of {self.labels.variable}" if self.labels.series else self.title

    def per_element(self, per_column: NDArray[Any]) -> NDArray[Any]:
        """Repeats a value for each column over its components. One value for all stays one."""
        return per_column if len(per_column) == 1 else np.repeat(per_column, self.width, axis=0)

    def fault(self, status: str, message: str, unit: int | None = None) -> Fault:
        without = "" if unit is None else f"without {self.design.name_unit(unit)}, "
        return Fault(status, f"{self.title}: {without}{message}")

    def faults(self, found: Sequence[tuple[int, str, str, int | None]]) -> Faults:
        """From Rust's (element, status, message, unit)."""
        return {
            element: self.fault(status, message, unit) for element, status, message, unit in found
        }

    def names(self, elements: Sequence[int]) -> list[str]:
        """The labels of these elements, as text."""
        return self.labels.of_elements(self.batch, self.components, elements)

    def derived(self, title: str) -> "Subject":
        return self._replace(title=title, bounds=UNBOUNDED, statistic=None)

    def announce(self, faults: Faults, notes: Sequence[str] = ()) -> None:
        announce(faults, self.batch, self.components, notes, self.labels)


@dataclass(eq=False)
class Findings:
    """A verb completes these in place. Once a result holds them, nothing changes them."""

    subject: Subject
    estimate: Floats
    faults: Faults
    census: Census
    # The kernel's warnings and by-products.
    notes: list[str]
    extras: dict[str, Floats]

    def refuse(self, faults: Faults) -> None:
        """Takes these elements' numbers away. An element keeps the first fault it was given."""
        self.estimate[list(faults)] = np.nan
        self.faults = faults | self.faults

    def mark_constant(self, faults: Faults) -> None:
        """A constant component keeps its numbers, which the other components may be needed with."""
        if self.subject.width == 1:
            self.refuse(faults)
        else:
            self.faults = faults | self.faults


@dataclass(eq=False)
class Replicates(Findings):
    # A row for each element, with NaN where a replicate failed.
    values: Floats

    def refuse(self, faults: Faults) -> None:
        super().refuse(faults)
        self.values[list(faults)] = np.nan


def shaped(values: NDArray[Any], shape: Shape) -> Shaped:
    return values.reshape(shape) if shape else values.item()


def frozen(values: Shaped) -> Shaped:
    """A view that cannot change the result that it comes from."""
    if isinstance(values, np.ndarray):
        values = values.view()
        values.flags.writeable = False
    return values


def statuses(faults: Faults, count: int) -> NDArray[np.str_]:
    status = np.full(count, "ok", dtype="U16")
    status[list(faults)] = [fault.status for fault in faults.values()]
    return status
