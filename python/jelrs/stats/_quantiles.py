"""The smoothed CDF, quantiles and their differences.

The plain jackknife is inconsistent for a quantile, so these smooth by default. A bandwidth is fixed
from the whole sample, and kept when rows are deleted or drawn.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Statistic, Tags
from ._parameters import optional_bandwidth, probability_range

_QUANTILE_FUNCTION = ("probability", "quantile")


@dataclass(frozen=True)
class SmoothCDF(Statistic):
    """The distribution function of `x` at a point, or at each of a list: mean K((at - x) / h).

    `bandwidth` is h, in the units of the data. A value equal to `at` then counts one half, which
    suits rounded measurements. For P(X <= at) of counts, pass `bandwidth=0`.
    """

    at: float | Sequence[float]
    bandwidth: float | None = None
    kernel: Literal["epanechnikov", "biweight", "triweight", "gaussian"] = "biweight"

    _tags = Tags(
        weights_refusal=None,
        bounds=(0.0, 1.0),
        points="at",
        curve=("x", "cumulative probability"),
        is_grid=True,
    )

    def __post_init__(self) -> None:
        self._set_points("at", lambda at: validation.real(at, "at"))
        self._set("bandwidth", optional_bandwidth(self.bandwidth, may_be_zero=True))
        validation.one_of(
            self.kernel, "kernel", ("epanechnikov", "biweight", "triweight", "gaussian")
        )


@dataclass(frozen=True)
class Quantile(Statistic):
    """The quantile `q` of `x`, or each of a list, as `np.quantile` gives it.

    `jel` tests the smoothed equation F(theta) = q. Its `bandwidth` is in the units of the data, and
    by default about one standard error, or zero where values near the quantile are tied. With zero,
    the interval ends on data values and may be a single point.

    `bootstrap` resamples the plain quantile. `jackknife` and `difference` use `SmoothQuantile(q)`.
    """

    q: float | Sequence[float]
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        self._set_points("q", _probability)
        self._set("bandwidth", optional_bandwidth(self.bandwidth, may_be_zero=True))

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(
            points="q",
            curve=_QUANTILE_FUNCTION,
            equation="always",
            deleted_as=SmoothQuantile(self.q),
            quantiles=tuple(np.ravel(self.q).tolist()),
        )


@dataclass(frozen=True)
class Median(Quantile):
    """`Quantile(0.5)`. The verbs take `np.median` as this."""

    q: float = field(default=0.5, init=False, repr=False)


def _positive_bandwidth(bandwidth: float | None) -> float | None:
    if bandwidth == 0:
        raise ValueError(
            "with `bandwidth=0` the jackknife of a quantile is inconsistent: use `jel` with "
            "`Quantile`"
        )
    return optional_bandwidth(bandwidth)


@dataclass(frozen=True)
class SmoothQuantile(Statistic):
    """A weighted mean of the order statistics of `x` near the quantile `q`, or near each of a list.

    It is smooth enough for all three verbs and `difference`. `bandwidth` is on the logit of q.
    """

    q: float | Sequence[float]
    bandwidth: float | None = None

    _tags = Tags(points="q", curve=_QUANTILE_FUNCTION, is_grid=True)

    def __post_init__(self) -> None:
        self._set_points("q", _probability)
        self._set("bandwidth", _positive_bandwidth(self.bandwidth))

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> str | None:
        if np.size(self.q) == 1:
            return None
        return (
            "the windows of smoothed quantiles overlap, so joint tests and regions reject too "
            "often: use `Quantile`"
        )


@dataclass(frozen=True)
class QuantileDifference(SmoothQuantile):
    """`SmoothQuantile(q)` of `x` minus that of `y`, two independent samples."""

    _tags = Tags(
        ("x", "y"),
        independent=True,
        shuffled_value=0.0,
        points="q",
        curve=("probability", "difference in quantile"),
        is_grid=True,
    )


@dataclass(frozen=True)
class QuantileRange(Statistic):
    """For `q=(low, high)`, `SmoothQuantile(high)` minus `SmoothQuantile(low)` of `x`."""

    q: tuple[float, float]
    bandwidth: float | None = None

    _tags = Tags(bounds=(0.0, math.inf))

    def __post_init__(self) -> None:
        self._set("q", probability_range(self.q, "q"))
        self._set("bandwidth", _positive_bandwidth(self.bandwidth))


@dataclass(frozen=True)
class IQR(QuantileRange):
    """`QuantileRange((0.25, 0.75))`, which is near the plain interquartile range but not equal."""

    q: tuple[float, float] = field(default=(0.25, 0.75), init=False, repr=False)


def _probability(q: object) -> float:
    return validation.real(q, "q", 0, 1)
