"""How units divide into strata. Independent samples, and independent series, are strata too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jelrs._utils.types import Codes


class Strata(NamedTuple):
    """Mirrors `Strata` in the Rust core."""

    # The number of units in each stratum.
    sizes: Sequence[int]
    # Each unit's stratum, or None if each stratum's units are consecutive.
    of_unit: Codes | None = None
    # For each stratum, whether a deletion raises the other units' weights. Empty if it never does.
    reweighted: Sequence[bool] = ()
    # If the units are blocks, the share of all rows that one holds.
    block_share: float | None = None

    def codes(self) -> Codes:
        if self.of_unit is not None:
            return self.of_unit
        return np.repeat(np.arange(len(self.sizes), dtype=np.uint32), self.sizes)

    def join(self, other: "Strata", block_share: float | None) -> "Strata":
        """These strata followed by the other's."""
        of_unit = None
        if self.of_unit is not None or other.of_unit is not None:
            of_unit = np.concatenate([self.codes(), other.codes() + np.uint32(len(self.sizes))])
        flags = [
            flag for side in (self, other) for flag in side.reweighted or [False] * len(side.sizes)
        ]
        return Strata(
            [*self.sizes, *other.sizes], of_unit, flags if any(flags) else (), block_share
        )
