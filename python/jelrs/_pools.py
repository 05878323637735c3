"""How units divide into independent sets: samples, strata or series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._types import Codes


class Pools(NamedTuple):
    """Mirrors `Pools` in the Rust core."""

    sizes: Sequence[int]
    of_unit: Codes | None = None
    reweighted: Sequence[bool] = ()
    block_share: float | None = None

    def codes(self) -> Codes:
        if self.of_unit is not None:
            return self.of_unit
        return np.repeat(np.arange(len(self.sizes), dtype=np.uint32), self.sizes)

    def join(self, other: "Pools", block_share: float | None) -> "Pools":
        """These pools followed by the other's."""
        of_unit = None
        if self.of_unit is not None or other.of_unit is not None:
            of_unit = np.concatenate([self.codes(), other.codes() + np.uint32(len(self.sizes))])
        flags = [
            flag for side in (self, other) for flag in side.reweighted or [False] * len(side.sizes)
        ]
        return Pools([*self.sizes, *other.sizes], of_unit, flags if any(flags) else (), block_share)
