"""What `jel` solves: pseudo-values, or an equation whose rows depend on the parameter."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from jelrs._input.failures import Failures
from jelrs._utils.types import Flags, Floats, Indices

from .base import Estimates

# Rows that are made on demand come about this many numbers at a time.
PART_SIZE = 1 << 20

# How a ratio is found. `Rule` in the Rust core describes each.
Rule: TypeAlias = Literal["plain", "adjusted", "centred", "corrected"]
CENTRING = ("centred", "corrected")


@dataclass(eq=False)
class Likelihood(Estimates, ABC):
    """A "ratio" is -2 log R. A method that returns failures leaves NaN for those elements."""

    # Elements whose rows are all equal. The verb decides what that means.
    degenerate: Failures

    def overrule(self, failures: Failures) -> None:
        super().overrule(failures)
        self.degenerate = {e: found for e, found in self.degenerate.items() if e not in failures}

    @abstractmethod
    def intervals(self, critical: Floats, rule: Rule) -> tuple[Floats, Failures]:
        """A row of lower ends and a row of upper ends. One critical value may serve for all."""

    @abstractmethod
    def signed_ratios(
        self, elements: Indices, values: Floats, rule: Rule
    ) -> tuple[Floats, Failures]:
        """Each element's ratio at its value, negative where the data lie below that."""

    @abstractmethod
    def weights(self, elements: Indices, values: Floats, rule: Rule, out: Floats) -> None:
        """Fills a row of `out` with the maximising weights of each of those tests."""

    @abstractmethod
    def joint(self, elements: Indices, values: Floats, rule: Rule) -> tuple[float, int, Floats]:
        """The ratio of these elements together, its degrees of freedom, and its weights."""

    @abstractmethod
    def boundary(self, elements: Indices, critical: float, rule: Rule, count: int) -> Floats:
        """`count` points at which the ratio of two elements has the critical value."""

    @abstractmethod
    def rows(self, span: slice) -> Floats:
        """For each of these elements, its pseudo-values or influence values, up to a constant."""

    def spans(self) -> list[slice]:
        """The elements, in spans whose rows take little memory."""
        count, length = len(self.estimate), max(2, PART_SIZE // self.info.design.n_units)
        return [slice(start, min(start + length, count)) for start in range(0, count, length)]

    def complete_rows(self, elements: Indices) -> tuple[Floats, Flags]:
        """The `rows` of elements that have the same units, without the omitted units."""
        if (np.diff(elements) == 1).all():
            rows = self.rows(slice(elements[0], elements[-1] + 1))
        else:
            rows = np.vstack([self.rows(slice(element, element + 1)) for element in elements])
        present = ~np.isnan(rows[0])
        return rows if present.all() else np.ascontiguousarray(rows[:, present]), present

    def series(self) -> Iterator[Floats]:
        """The rows whose serial dependence the block correction measures, span by span."""
        for span in self.spans():
            # A degenerate row holds only rounding error, whose dependence means nothing.
            is_degenerate = np.isin(np.arange(span.start, span.stop), list(self.degenerate))
            rows = self.rows(span)
            yield np.where(is_degenerate[:, None], 0.0, rows) if is_degenerate.any() else rows
