"""How a statistic bends along its own influence, which decides the long side of its interval."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from jelrs._design.design import Design
from jelrs._utils.types import Floats

# No unit's weight is tilted by more than this share.
_MOST_TILT = 0.9

# Each sample's first unit, and its units' weights, with a row for every column or one for all.
UnitWeights: TypeAlias = tuple[tuple[int, Floats], ...]


class Curvature(NamedTuple):
    """The curvature is the sum of two parts. Rust finds the second, and caps the sum."""

    # Each element's second-order coefficient as a callable, a transform or a ratio. None is zero.
    own: Floats | None = None
    # Given where a large unit pulls the estimate towards itself.
    samples: UnitWeights = ()

    @classmethod
    def of_builtin(cls, design: Design, extras: Mapping[str, Floats]) -> "Curvature":
        if (own := extras.get("curvature")) is not None:
            own = np.where(np.isfinite(own), own, 0.0).ravel()
        return cls(own, _unit_weights(design, extras))

    def part(self, span: slice, n_components: int) -> "Curvature":
        """Of these elements, as a batch."""
        columns = np.r_[span] // n_components
        samples = ((first, w if len(w) == 1 else w[columns]) for first, w in self.samples)
        return Curvature(None if self.own is None else self.own[span], tuple(samples))


FLAT = Curvature()


def _unit_weights(design: Design, extras: Mapping[str, Floats]) -> UnitWeights:
    if design.stratified or design.blocks is not None:
        return ()
    if design.clusters and (weights := design.native.cluster_weights()) is not None:
        weights = weights[None]
        if (remaining := extras.get("cluster_weights")) is not None:
            weights = np.where(np.isnan(remaining), weights, remaining)
        return tuple((0, own) for own in np.hsplit(weights, len(design.sizes)))
    if (weights := design.weights) is None:
        return ()
    return tuple((a, weights[None, a:b]) for a, b in design.sample_ranges())


def deviations(rows: Floats) -> tuple[Floats, Floats]:
    """Each row minus its mean, with 0 for omitted units, and the number of the other units."""
    is_present = ~np.isnan(rows)
    counts = np.maximum(is_present.sum(axis=1, keepdims=True, dtype=float), 1)
    means = np.sum(rows / counts, axis=1, keepdims=True, where=is_present)
    return np.where(is_present, rows - means, 0.0), counts


def direction(rows: Floats) -> Floats:
    """The `deviations`, scaled so that the largest in each row is 1 in size."""
    centred, _ = deviations(rows)
    largest = np.abs(centred).max(axis=1, keepdims=True)
    scaled: Floats = centred / np.where(largest > 0, largest, 1)
    return scaled


def weight_tilts(rows: Floats) -> Floats:
    """Changes of the units' weights that move each row's mean by about its standard error."""
    tilts = direction(rows)
    lengths = np.sqrt(np.maximum(np.sum(tilts**2, axis=1, keepdims=True), 1))
    tilts *= np.minimum(1 / lengths, _MOST_TILT)
    return tilts
