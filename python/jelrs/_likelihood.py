"""What `jel` solves: pseudo-values, or an equation whose rows depend on the parameter."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ._faults import Faults
from ._findings import Findings
from ._types import Flags, Floats, Indices

# Rows that are made on demand come about this many numbers at a time.
PART_SIZE = 1 << 20


@dataclass(eq=False)
class Likelihood(Findings, ABC):
    """The methods that return faults leave NaN for those elements."""

    # Elements whose rows are all equal. The verb decides what that means.
    flat: Faults

    @abstractmethod
    def intervals(self, cuts: Floats, adjusted: bool) -> tuple[Floats, Faults]:
        """A row of lower ends and a row of upper ends. `cuts` may have one entry for all."""

    @abstractmethod
    def signed_ratios(
        self, elements: Indices, values: Floats, adjusted: bool
    ) -> tuple[Floats, Faults]:
        """Each element's ratio at its value, negative where the data lie below that."""

    @abstractmethod
    def weights(self, elements: Indices, values: Floats, adjusted: bool, out: Floats) -> None:
        """Fills a row of `out` with the maximising weights of each of those tests."""

    @abstractmethod
    def joint(self, elements: Indices, values: Floats, adjusted: bool) -> tuple[float, int, Floats]:
        """The ratio of these elements together, its degrees of freedom, and its weights."""

    @abstractmethod
    def boundary(self, elements: Indices, cut: float, adjusted: bool, count: int) -> Floats:
        """`count` points at which the ratio of two elements is `cut`."""

    @abstractmethod
    def rows(self, span: slice) -> Floats:
        """For each of these elements, values that vary between units as its pseudo-values do."""

    def spans(self) -> list[slice]:
        """The elements, in runs whose rows take little memory."""
        count, length = len(self.estimate), max(2, PART_SIZE // self.subject.design.n_units)
        return [slice(start, min(start + length, count)) for start in range(0, count, length)]

    def complete_rows(self, elements: Indices) -> tuple[Floats, Flags]:
        """The `rows` of elements that have the same units, without the omitted ones."""
        if (np.diff(elements) == 1).all():
            rows = self.rows(slice(elements[0], elements[-1] + 1))
        else:
            rows = np.vstack([self.rows(slice(element, element + 1)) for element in elements])
        present = ~np.isnan(rows[0])
        return rows if present.all() else np.ascontiguousarray(rows[:, present]), present

    def series(self) -> Iterator[Floats]:
        """The rows whose serial dependence counts, in runs. Rounding error shows as zeros."""
        for span in self.spans():
            is_flat = np.isin(np.arange(span.start, span.stop), list(self.flat))
            yield (
                np.where(is_flat[:, None], 0.0, self.rows(span))
                if is_flat.any()
                else self.rows(span)
            )
