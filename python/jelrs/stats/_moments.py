"""Means, central moments, covariance and correlation."""

import functools
import math
from dataclasses import dataclass

from jelrs._utils import validation

from ._base import Statistic, Tags


@dataclass(frozen=True)
class _SecondMoment(Statistic):
    ddof: int = 1

    def __post_init__(self) -> None:
        self._set("ddof", validation.integer(self.ddof, "ddof", 0))

    @property
    def _weights_refusal(self) -> str | None:
        return None if self.ddof <= 1 else "with weights, `ddof` must be 0 or 1"


@dataclass(frozen=True)
class Mean(Statistic):
    """The mean of `x`. Its pseudo-values are the data, so `jel` is Owen's empirical likelihood."""

    _tags = Tags(weights_refusal=None)


@dataclass(frozen=True)
class MeanDifference(Statistic):
    """The mean of `x` minus the mean of `y`, two independent samples."""

    _tags = Tags(("x", "y"), independent=True, weights_refusal=None, shuffled_value=0.0)


@dataclass(frozen=True)
class Variance(_SecondMoment):
    """The variance of `x`, with divisor n - ddof.

    With weights it is the weighted mean over distinct pairs of (x_i - x_j)^2 / 2 for `ddof=1`, and
    over rows of (x_i - mean)^2 for `ddof=0`. Long-tailed data need large samples.
    """

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(weights_refusal=self._weights_refusal, bounds=(0.0, math.inf))


@dataclass(frozen=True)
class Std(_SecondMoment):
    """The square root of `Variance(ddof)`."""

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(weights_refusal=self._weights_refusal, bounds=(0.0, math.inf))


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


@dataclass(frozen=True)
class Covariance(_SecondMoment):
    """The covariance of `(x, y)`, with divisor n - ddof and weights as for `Variance`.

    Its spread rests on fourth moments, so long-tailed data need large samples.
    """

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(("x", "y"), weights_refusal=self._weights_refusal, shuffled_value=0.0)


@dataclass(frozen=True)
class Pearson(Statistic):
    """Pearson's correlation of `(x, y)`, with no Fisher transformation.

    Its spread rests on fourth moments, so long-tailed data need large samples.
    """

    _tags = Tags(("x", "y"), weights_refusal=None, bounds=(-1.0, 1.0), shuffled_value=0.0)
