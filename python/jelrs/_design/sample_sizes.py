"""How many rows and units stand behind each column of a result."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from jelrs._utils.types import Flags, Indices

from .design import Design

# From Rust: the index of a column that lost rows, and its fields of `SampleSizes`.
Omitted: TypeAlias = tuple[int, list[int], bytes, bytes]


class SampleSizes(NamedTuple):
    """Each array has a row for every column, or one row for all. None means the whole design."""

    # The number of rows in each sample.
    row_counts: Indices | None = None
    # For each unit, whether it was not omitted.
    present: Flags | None = None
    # For each unit, whether it is present and has positive weight.
    positive_weight: Flags | None = None

    @classmethod
    def of(cls, design: Design, columns: int, omitted: Sequence[Omitted]) -> "SampleSizes":
        whole = WHOLE
        if design.weights is not None and design.weights.min() == 0:
            whole = cls(positive_weight=design.native.positive_weight_units()[None])
        if not omitted:
            return whole
        row_counts, present, positive = whole.filled(design)
        row_counts = row_counts.repeat(columns, 0)
        flags = [present.repeat(columns, 0), positive.repeat(columns, 0)]
        changed, counts, *found = zip(*omitted, strict=True)
        row_counts[list(changed)] = counts
        for units, rows in zip(flags, found, strict=True):
            units[list(changed)] = np.frombuffer(b"".join(rows), bool).reshape(len(changed), -1)
        return cls(row_counts, *flags)

    @classmethod
    def merged(
        cls, design: Design, row_counts: Indices, present: Flags, positive_weight: Flags
    ) -> "SampleSizes":
        """Of the units that any of several columns has. `row_counts` is the most that one has."""
        if design.clusters is None:
            samples = np.split(present, np.cumsum(design.sizes)[:-1], axis=1)
            row_counts = np.column_stack([np.count_nonzero(rows, axis=1) for rows in samples])
        return cls(row_counts, present, positive_weight)

    def filled(self, design: Design) -> tuple[Indices, Flags, Flags]:
        """The fields, with an array in place of each None."""
        everything = np.ones((1, design.n_units), bool)
        return (
            self.rows(design),
            everything if self.present is None else self.present,
            everything if self.positive_weight is None else self.positive_weight,
        )

    def rows(self, design: Design) -> Indices:
        return np.array([design.sizes]) if self.row_counts is None else self.row_counts

    def fewest_rows(self, design: Design, sample: int) -> int:
        """That any column has in this sample."""
        if self.row_counts is None:
            return design.sizes[sample]
        return int(self.row_counts[:, sample].min())

    def units(self, design: Design) -> Indices:
        return _count(self.present, design)

    def positive_weight_units(self, design: Design) -> Indices:
        return _count(self.positive_weight, design)

    def degrees_of_freedom(self, design: Design) -> Indices:
        """Units minus strata, counting those of positive weight."""
        if self.positive_weight is None:
            return np.array([design.degrees_of_freedom])
        units = self.positive_weight_units(design)
        if not design.stratified:
            return units - 1
        columns, places = np.nonzero(self.positive_weight)
        strata = np.zeros((len(self.positive_weight), len(design.strata.sizes)), bool)
        strata[columns, design.strata.codes()[places]] = True
        return units - _count(strata, design)


WHOLE = SampleSizes()


def _count(units: Flags | None, design: Design) -> Indices:
    return np.array([design.n_units]) if units is None else np.count_nonzero(units, axis=1)
