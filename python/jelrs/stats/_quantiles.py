"""The smoothed CDF, quantiles and their differences.

The plain jackknife is inconsistent for a quantile, so these smooth by default. A bandwidth is fixed
from the whole sample, and kept when rows are deleted or drawn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .. import _options
from .._design import Design
from .._findings import Findings
from .._types import Floats, Indices, Shape
from ._base import Arrays, Statistic
from ._smoothed import Smoothed, probability_range


@dataclass(frozen=True)
class SmoothCDF(Smoothed):
    """The distribution function of `x` at a point, or at each of a list: mean K((at - x) / h).

    `bandwidth` is h, in the units of the data. A value equal to `at` then counts one half, which
    suits rounded measurements. For P(X <= at) of counts, pass `bandwidth=0`.
    """

    at: float | Sequence[float]
    bandwidth: float | None = None
    kernel: Literal["epanechnikov", "biweight", "triweight", "gaussian"] = "biweight"

    _points_field = "at"
    _curve = ("x", "cumulative probability")
    _is_grid = True
    _takes_weights = True
    _bounds = (0.0, 1.0)

    def __post_init__(self) -> None:
        self._set_points("at", lambda at: _options.real(at, "at"))
        self._set_bandwidth(may_be_zero=True)
        _options.one_of(
            self.kernel, "kernel", ("epanechnikov", "biweight", "triweight", "gaussian")
        )


@dataclass(frozen=True)
class Quantile(Smoothed):
    """The quantile `q` of `x`, or each of a list, as `np.quantile` gives it.

    `jel` tests the smoothed equation F(theta) = q. Its `bandwidth` is in the units of the data, and
    by default about one standard error, or zero where values near the quantile are tied. With zero,
    the interval ends on data values and may be a single point.

    `bootstrap` resamples the plain quantile. `jackknife` and `difference` use `SmoothQuantile(q)`.
    """

    q: float | Sequence[float]
    bandwidth: float | None = None

    _points_field = "q"
    _curve = ("probability", "quantile")

    def __post_init__(self) -> None:
        self._set_points("q", _probability)
        self._set_bandwidth(may_be_zero=True)

    def _tests_equation(self, design: Design, has_blocks: bool) -> bool:
        return True

    def _deleted_as(self) -> Statistic:
        return SmoothQuantile(self.q)

    def _acceleration(self, rows: Indices) -> Floats:
        q = np.ravel(self.q)
        return np.asarray((2 * q - 1) / (6 * np.sqrt(rows[:, None] * q * (1 - q))))


@dataclass(frozen=True)
class Median(Quantile):
    """`Quantile(0.5)`. The verbs take `np.median` as this."""

    q: float = field(default=0.5, init=False, repr=False)


class _SmoothQuantiles(Smoothed):
    _points_field = "q"
    _curve = ("probability", "quantile")

    def _set_bandwidth(self, *, may_be_zero: bool = False) -> None:
        if self.bandwidth == 0:
            raise ValueError(
                "with `bandwidth=0` the jackknife of a quantile is inconsistent: use `jel` with "
                "`Quantile`"
            )
        super()._set_bandwidth()


@dataclass(frozen=True)
class SmoothQuantile(_SmoothQuantiles):
    """A weighted mean of the order statistics of `x` near the quantile `q`, or near each of a list.

    It is smooth enough for all three verbs and `difference`. `bandwidth` is on the logit of q.
    """

    q: float | Sequence[float]
    bandwidth: float | None = None

    _is_grid = True

    def __post_init__(self) -> None:
        self._set_points("q", _probability)
        self._set_bandwidth()

    def _joint_caveat(self, findings: Findings) -> str | None:
        if findings.subject.width == 1:
            return None
        return (
            "the windows of smoothed quantiles overlap, so joint tests and regions reject too "
            "often: use `Quantile`"
        )


@dataclass(frozen=True)
class QuantileDifference(SmoothQuantile):
    """`SmoothQuantile(q)` of `x` minus that of `y`, two independent samples."""

    _arguments = ("x", "y")
    _independent = True
    _shuffle_null = 0.0
    _curve = ("probability", "difference in quantile")


@dataclass(frozen=True)
class QuantileRange(_SmoothQuantiles):
    """For `q=(low, high)`, `SmoothQuantile(high)` minus `SmoothQuantile(low)` of `x`."""

    q: tuple[float, float]
    bandwidth: float | None = None

    _bounds = (0.0, math.inf)

    def __post_init__(self) -> None:
        self._set("q", probability_range(self.q, "q"))
        self._set_bandwidth()

    def _shape(self, arrays: Arrays) -> Shape:
        return ()


@dataclass(frozen=True)
class IQR(QuantileRange):
    """`QuantileRange((0.25, 0.75))`, which is near the plain interquartile range but not equal."""

    q: tuple[float, float] = field(default=(0.25, 0.75), init=False, repr=False)


def _probability(q: object) -> float:
    return _options.real(q, "q", 0, 1)
