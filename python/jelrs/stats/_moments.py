"""Means and central moments."""

import math
from dataclasses import dataclass

from ._base import DegreesOfFreedom, Statistic


@dataclass(frozen=True)
class Mean(Statistic):
    """The mean of `x`. Its pseudo-values are the data, so `jel` is Owen's empirical likelihood."""

    _takes_weights = True


@dataclass(frozen=True)
class MeanDifference(Statistic):
    """The mean of `x` minus the mean of `y`, two independent samples."""

    _arguments = ("x", "y")
    _independent = True
    _shuffle_null = 0.0
    _takes_weights = True


@dataclass(frozen=True)
class Variance(DegreesOfFreedom):
    """The variance of `x`, with divisor n - ddof.

    With weights it is the weighted mean over distinct pairs of (x_i - x_j)^2 / 2 for `ddof=1`, and
    over rows of (x_i - mean)^2 for `ddof=0`. Long-tailed data need large samples.
    """

    _bounds = (0.0, math.inf)


@dataclass(frozen=True)
class Std(DegreesOfFreedom):
    """The square root of `Variance(ddof)`."""

    _bounds = (0.0, math.inf)


@dataclass(frozen=True)
class Skewness(Statistic):
    """m3 / m2^1.5, as `scipy.stats.skew`.

    Its spread rests on the 6th moment, which a long-tailed sample understates. For such data the
    intervals are too short, even at n = 2,000.
    """


@dataclass(frozen=True)
class Kurtosis(Statistic):
    """m4 / m2^2 - 3, as `scipy.stats.kurtosis`.

    Its spread rests on the 8th moment, which a long-tailed sample understates. For such data the
    intervals are too short, even at n = 2,000.
    """
