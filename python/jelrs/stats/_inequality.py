"""Spread, inequality and other statistics of one variable."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jelrs._design.design import Design
from jelrs._design.strata import Strata
from jelrs._utils import validation

from ._base import Arrays, Statistic, Tags


@dataclass(frozen=True)
class MeanAbsoluteDeviation(Statistic):
    """The mean of |x - mean(x)|. A deletion recomputes the mean.

    It has a kink where the law has an atom exactly at its mean, as Poisson(2) does. The intervals
    are then too short, even in large samples.
    """

    _tags = Tags(bounds=(0.0, math.inf))


@dataclass(frozen=True)
class GiniMeanDifference(Statistic):
    """The mean of |x_i - x_j| over distinct pairs. With weights, a pair counts w_i w_j."""

    _tags = Tags(weights_refusal=None, bounds=(0.0, math.inf))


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

    _tags = Tags(weights_refusal=None, bounds=(0.0, 1.0))


@dataclass(frozen=True)
class ProbabilityWeightedMoment(Statistic):
    """E[X F(X)^order], estimated without bias as E[largest of order + 1 draws] / (order + 1).

    Order 0 is the mean, and a list of orders gives a vector. It needs order + 3 rows.
    """

    order: int | Sequence[int] = 1

    _tags = Tags(points="order")

    def __post_init__(self) -> None:
        self._set_points("order", lambda order: validation.integer(order, "order", 0))


@dataclass(frozen=True)
class RankedSetMean(Statistic):
    """The mean from a ranked set sample `(x, rank)`: the average of each rank's mean.

    Each row is the one measured unit of its own set, and `rank` the place, from 1 to `set_size`,
    that it was judged to hold there. `set_size` defaults to the largest rank. The design may be
    unbalanced and the ranking imperfect. The bootstrap resamples within each rank.
    """

    set_size: int | None = None

    _tags = Tags(("x", "rank"))

    def __post_init__(self) -> None:
        if self.set_size is not None:
            self._set("set_size", validation.integer(self.set_size, "set_size", 1))

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        largest = int(np.fmax.reduce(arrays["rank"], initial=1))
        return self._with_parameters(set_size=self.set_size or largest)

    def _design(self, design: Design, arrays: Arrays) -> Design:
        """The ranks are strata, unless the user's keywords give other units."""
        rank = arrays["rank"]
        if rank.ndim > 1:
            raise ValueError(f"`rank` must be one column, not of shape {rank.shape}")
        # A row without a rank is refused or omitted later, so any stratum will do for it.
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
        return dataclasses.replace(design, strata=Strata(sizes.tolist(), codes))
