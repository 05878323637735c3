"""Spread, inequality and other statistics of one variable."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _options
from .._design import Design
from .._faults import warn
from .._naming import Axes
from .._pools import Pools
from .._types import Floats, Shape
from ._base import Arrays, Statistic

# A resample of n rows shows only (n - 1) / n of their variance.
_FEWEST_TO_RESAMPLE = 5


@dataclass(frozen=True)
class MeanAbsoluteDeviation(Statistic):
    """The mean of |x - mean(x)|. A deletion recomputes the mean.

    It has a kink where the law has an atom exactly at its mean, as Poisson(2) does. The intervals
    are then too short, even in large samples.
    """

    _bounds = (0.0, math.inf)


@dataclass(frozen=True)
class GiniMeanDifference(Statistic):
    """The mean of |x_i - x_j| over distinct pairs. With weights, a pair counts w_i w_j."""

    _bounds = (0.0, math.inf)
    _takes_weights = True


@dataclass(frozen=True)
class Gini(Statistic):
    """The Gini index of non-negative `x`: `GiniMeanDifference` over twice the mean.

    The Lorenz-curve formula found in many packages is (n - 1) / n times this. Long-tailed data need
    large samples. To compare two indices, use `jelrs.difference`.

    Examples
    --------
    >>> round(Gini()([1, 2, 3, 6]), 3)
    0.444
    """

    _bounds = (0.0, 1.0)
    _takes_weights = True


@dataclass(frozen=True)
class ProbabilityWeightedMoment(Statistic):
    """E[X F(X)^order], estimated without bias as E[largest of order + 1 draws] / (order + 1).

    Order 0 is the mean, and a list of orders gives a vector. It needs order + 3 rows.
    """

    order: int | Sequence[int] = 1

    def __post_init__(self) -> None:
        self._set_points("order", lambda order: _options.integer(order, "order", 0))

    def _shape(self, arrays: Arrays) -> Shape:
        return np.shape(self.order)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return self._points_axis("order")


@dataclass(frozen=True)
class RankedSetMean(Statistic):
    """The mean from a ranked set sample `(x, rank)`: the average of each rank's mean.

    Each row is the one measured unit of its own set, and `rank` the place, from 1 to `set_size`,
    that it was judged to hold there. `set_size` defaults to the largest rank. The design may be
    unbalanced and the ranking imperfect. The bootstrap resamples within each rank.
    """

    set_size: int | None = None

    _arguments = ("x", "rank")

    def __post_init__(self) -> None:
        if self.set_size is not None:
            self._set("set_size", _options.integer(self.set_size, "set_size", 1))

    def _bind(self, arrays: Arrays) -> "RankedSetMean":
        return dataclasses.replace(self, set_size=self._size(arrays["rank"]))

    def _size(self, rank: Floats) -> int:
        return self.set_size or int(np.fmax.reduce(rank, initial=1))

    def _design(self, design: Design, arrays: Arrays) -> Design:
        rank = arrays["rank"]
        if rank.ndim > 1:
            raise ValueError(f"`rank` must be one column, not of shape {rank.shape}")
        # A row without a rank is refused or omitted later, so any pool will do for it.
        rank = np.nan_to_num(rank, nan=1.0, posinf=-1.0) if np.isnan(rank.sum()) else rank
        with np.errstate(invalid="ignore"):
            codes = rank.astype(np.uint32)
        highest = self.set_size or len(rank)
        if codes.min() < 1 or codes.max() > highest or (codes != rank).any():
            row = np.argmax((codes != rank) | (rank < 1) | (rank > highest))
            hint = ": ranks start at 1" if (rank == 0).any() else ""
            raise ValueError(
                f"`rank` must hold whole numbers from 1 to {self.set_size or 'the set size'}, each "
                f"at least twice, but row {row} is {arrays['rank'][row]:g}{hint}"
            )
        codes -= np.uint32(1)
        sizes = np.bincount(codes, minlength=min(self.set_size or 1, len(rank)))
        if sizes.min() < 2:
            raise ValueError(
                f"{self._title}: rank {np.argmax(sizes < 2) + 1} has fewer than 2 rows"
            )
        if design.clusters is not None or design.stratified:
            return design
        return design._replace(pools=Pools(sizes.tolist(), codes))

    def _check_verb(self, verb: str, design: Design, has_blocks: bool) -> None:
        average = design.n_units / len(design.pools.sizes)
        is_by_rank = design.clusters is None and not design.stratified and not has_blocks
        if verb == "bootstrap" and is_by_rank and average < _FEWEST_TO_RESAMPLE:
            warn(
                f"the ranks average {average:.3g} rows, so the bootstrap understates the variance: "
                "use `jel` or `jackknife`"
            )
