"""How many rows and units stand behind each column of a result."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ._design import Design
from ._types import Flags, Indices

Loss: TypeAlias = tuple[int, list[int], bytes, bytes]


class Census(NamedTuple):
    """Each array has a row for every column, or one row for all. None means the whole design."""

    sizes: Indices | None = None
    present: Flags | None = None
    # The units of positive weight.
    live: Flags | None = None

    @classmethod
    def of(cls, design: Design, columns: int, losses: Sequence[Loss]) -> "Census":
        """`losses` has the column, sizes, present and live units of each column that lost rows."""
        has_zeros = design.weights is not None and design.weights.min() == 0
        whole = cls(live=design.native().positive_weight_units()[None]) if has_zeros else WHOLE
        if not losses:
            return whole
        sizes, present, live = whole.filled(design)
        sizes, present, live = (
            sizes.repeat(columns, 0),
            present.repeat(columns, 0),
            live.repeat(columns, 0),
        )
        changed, *found = zip(*losses, strict=True)
        sizes[list(changed)] = found[0]
        for flags, rows in zip((present, live), found[1:], strict=True):
            flags[list(changed)] = np.frombuffer(b"".join(rows), bool).reshape(len(changed), -1)
        return cls(sizes, present, live)

    @classmethod
    def merged(cls, design: Design, sizes: Indices, present: Flags, live: Flags) -> "Census":
        """Of the units that any of several columns has. `sizes` is the most that one has."""
        if design.clusters is None:
            samples = np.split(present, np.cumsum(design.sizes)[:-1], axis=1)
            sizes = np.column_stack([np.count_nonzero(rows, axis=1) for rows in samples])
        return cls(sizes, present, live)

    def filled(self, design: Design) -> tuple[Indices, Flags, Flags]:
        everything = np.ones((1, design.n_units), bool)
        return (
            np.array([design.sizes]) if self.sizes is None else self.sizes,
            everything if self.present is None else self.present,
            everything if self.live is None else self.live,
        )

    def rows(self, design: Design) -> Indices:
        return np.array([design.sizes]) if self.sizes is None else self.sizes

    def units(self, design: Design) -> Indices:
        return _count(self.present, design)

    def live_units(self, design: Design) -> Indices:
        return _count(self.live, design)

    def degrees_of_freedom(self, design: Design) -> Indices:
        """Units minus strata, counting those of positive weight."""
        if not design.stratified:
            return self.live_units(design) - 1
        if self.live is None:
            return self.live_units(design) - len(design.pools.sizes)
        columns, units = np.nonzero(self.live)
        live_strata = np.zeros((len(self.live), len(design.pools.sizes)), bool)
        live_strata[columns, design.pools.codes()[units]] = True
        return self.live_units(design) - _count(live_strata, design)


WHOLE = Census()


def _count(units: Flags | None, design: Design) -> Indices:
    return np.array([design.n_units]) if units is None else np.count_nonzero(units, axis=1)
