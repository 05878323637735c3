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
    """The smoothed distribution function at a point, or at each of a list.

    The data are one sample, `x`. The estimate is a scalar, or a vector for a list. Results also
    have the `bandwidth` that was used.

    Parameters
    ----------
    at : float or sequence of float
        The point, or distinct points, within the range of the data.
    bandwidth : float, optional
        h, in the units of the data. Zero gives the plain share of x <= at. The default is 0.5
        min(sd, IQR / 1.349) n^(-1/3), over the kernel's standard deviation, and is narrowed for
        each point as the Notes say.
    kernel : {"epanechnikov", "biweight", "triweight", "gaussian"}, default "biweight"
        The kernel whose integral is K.

    See Also
    --------
    Quantile : The inverse of the distribution function.
    SurvivalProbability : For right-censored data.

    Notes
    -----
    The estimate is the mean of K((at - x) / h). A value equal to `at` then counts one half, which
    suits rounded measurements. For P(X <= at) of counts, pass `bandwidth=0`.

    With p the share of rows up to `at` and e = 2 sqrt(p (1 - p) / n), the default h is at most the
    distance to the sample quantiles at p - e and p + e. So it cannot reach past the edge of the
    data. At a common value of counts it is zero, and the estimate is the share of x <= at.

    h is fixed from the whole sample, and kept when rows are deleted or drawn. A list's intervals
    hold point by point, not as a band. It takes weights, which the default bandwidth ignores.

    References
    ----------
    Qi (2018), Biostatistics and Biometrics Open Access Journal 7(2).

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(size=200), stats.SmoothCDF([-1, 0, 1]))
    >>> fit.estimate.round(3).tolist()
    [0.162, 0.487, 0.83]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.117, 0.42, 0.773], [0.219, 0.555, 0.874])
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
    """A quantile, or each of a list, as `np.quantile` gives it.

    The data are one sample, `x`. The estimate is a scalar, or a vector for a list. Results also
    have the `bandwidth` that was used.

    Parameters
    ----------
    q : float or sequence of float
        The probability, or distinct probabilities, strictly between 0 and 1.
    bandwidth : float, optional
        h, in the units of the data, for the equation that `jel` tests. By default it is about one
        standard error, or zero where values near the quantile are tied.

    See Also
    --------
    Median : The quantile 0.5.
    SmoothQuantile : An estimate that is smooth enough for the jackknife.

    Notes
    -----
    The plain jackknife is inconsistent for a quantile. So `jel` tests the smoothed equation
    F(theta) = q, where F is `SmoothCDF` with the biweight kernel. With Q the sample quantile, the
    default bandwidth is

        h = (Q(q + d) - Q(q - d)) / 2,    d = sqrt(q (1 - q) / n)

    With h = 0 the interval ends on data values, is conservative, and may be a single point.

    `bootstrap` resamples the plain quantile. `jackknife`, `difference` and the `standard_error` of
    a `jel` result use `SmoothQuantile(q)` with its default bandwidth. On tied data `jackknife` is
    refused, and `difference` combines the two intervals, as `QuantileDifference` does.

    All n rows lie below the true quantile with the chance q^n. Where that exceeds (1 - level) / 2
    the upper end is infinite, as for q = 0.99 with up to 367 rows at 95%, and likewise the lower.
    The published calibrations leave this out. Less than one row expected beyond the quantile is
    refused. It takes no weights.

    References
    ----------
    Chen and Hall (1993), Annals of Statistics 21, for the smoothed equation.
    Owen (1988), Biometrika 75, for h = 0.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.lognormal(size=300), stats.Quantile([0.25, 0.9]))
    >>> fit.estimate.round(3).tolist()
    [0.493, 3.746]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.419, 2.991], [0.545, 4.314])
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
            is_calibrated=True,
            deleted_as=SmoothQuantile(self.q),
            quantiles=tuple(np.ravel(self.q).tolist()),
        )


@dataclass(frozen=True)
class Median(Quantile):
    """The median: `Quantile(0.5)`.

    The data are one sample, `x`. The estimate is a scalar. Results also have the `bandwidth` that
    was used.

    Parameters
    ----------
    bandwidth : float, optional
        In the units of the data, for the equation that `jel` tests. By default it is about one
        standard error, or zero where values near the median are tied.

    See Also
    --------
    Quantile : Any quantile, and the formulas.
    QuantileDifference : The difference of two samples' medians.

    Notes
    -----
    The verbs take `np.median` as this statistic. It takes no weights.

    The plain jackknife is inconsistent for a median. So `jel` tests the smoothed equation
    F(theta) = 1/2, and `jackknife` and `difference` use `SmoothQuantile(0.5)`. `bootstrap`
    resamples the plain median. With a zero bandwidth, the interval of `jel` ends on data values and
    may be a single point.

    References
    ----------
    Chen and Hall (1993), Annals of Statistics 21.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.lognormal(size=200), stats.Median())
    >>> round(fit.estimate, 3)
    1.05
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.865, 1.259]
    """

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
    """A weighted mean of the order statistics near a quantile, or near each of a list.

    The data are one sample, `x`. The estimate is a scalar, or a vector for a list. Results also
    have the `bandwidth` that was used.

    Parameters
    ----------
    q : float or sequence of float
        The probability, or distinct probabilities, strictly between 0 and 1.
    bandwidth : float, optional
        h, which is positive and on the logit of q. The default is 3 (n q (1 - q))^(-1/3).

    See Also
    --------
    Quantile : The plain estimate, which also suits tied data and joint tests.

    Notes
    -----
    It is smooth enough for all three verbs and `difference`. With x(1) <= ... <= x(n), and K the
    integrated biweight kernel, the estimate is

        sum over j of x(j) (W((j - 1) / n) - W(j / n)),    W(p) = K((logit q - logit p) / h)

    h is fixed from the whole sample, and kept when rows are deleted or drawn. It takes no weights.

    The data count as tied when over sqrt(n q (1 - q)) rows share the value at the quantile, or
    twice as many share one within two standard errors of it. The default bandwidth is then 0: the
    estimate and the interval of `jel` are those of `Quantile`, and `jackknife` is refused.

    An end that the data cannot bound is infinite, as for `Quantile`. Less than one row expected
    beyond the quantile is refused. A joint test on a list gets a warning: it rejects too often
    because the windows overlap.

    References
    ----------
    Sheather and Marron (1990), JASA 85. The logit scale and the bandwidth are this package's.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.lognormal(size=300), stats.SmoothQuantile(0.75))
    >>> round(fit.estimate, 3)
    1.987
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.708, 2.308]
    """

    q: float | Sequence[float]
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        self._set_points("q", _probability)
        self._set("bandwidth", _positive_bandwidth(self.bandwidth))

    @functools.cached_property
    def _tags(self) -> Tags:
        plain = ((0, Quantile(self.q)),)
        return Tags(points="q", curve=_QUANTILE_FUNCTION, is_grid=True, plain_terms=plain)

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> str | None:
        if np.size(self.q) == 1:
            return None
        return (
            "the windows of smoothed quantiles overlap, so joint tests and regions reject too "
            "often: use `Quantile`"
        )


@dataclass(frozen=True)
class QuantileDifference(SmoothQuantile):
    """`SmoothQuantile(q)` of `x` minus that of `y`.

    The data are `(x, y)`, two independent samples. The estimate is a scalar, or a vector for a
    list. Results also have `bandwidth`, with the values for both samples.

    Parameters
    ----------
    q : float or sequence of float
        The probability, or distinct probabilities, strictly between 0 and 1.
    bandwidth : float, optional
        Positive, and on the logit of q. By default each sample has its own, 3 (n q (1 - q))^(-1/3)
        for n rows.

    See Also
    --------
    SmoothQuantile : The formula.
    jelrs.difference : With `paired=True`, for two measurements of the same subjects.

    Notes
    -----
    The limits of `SmoothQuantile` apply to each sample. If either is tied at the quantile, the
    estimate is the difference of the plain quantiles, `jel` combines their `Quantile` intervals by
    the method of variance estimates recovery (MOVER), and `jackknife` is refused. It takes no
    weights.

    References
    ----------
    Yang and Zhao (2017), Annals of the Institute of Statistical Mathematics 69. They jackknife a
    smoothed equation, whereas this jackknifes the smoothed estimate.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.lognormal(0.5, size=150), rng.lognormal(size=200)
    >>> fit = jelrs.jel((x, y), stats.QuantileDifference(0.5))
    >>> round(fit.estimate, 3)
    1.019
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.657, 1.381]
    """

    @functools.cached_property
    def _tags(self) -> Tags:
        plain = Quantile(self.q)
        return Tags(
            ("x", "y"),
            independent=True,
            shuffled_value=0.0,
            points="q",
            curve=("probability", "difference in quantile"),
            is_grid=True,
            plain_terms=((0, plain), (1, plain)),
        )


@dataclass(frozen=True)
class QuantileRange(Statistic):
    """The distance between two smoothed quantiles of one sample.

    The data are one sample, `x`. The estimate is a scalar. Results also have `bandwidth`, with a
    value for each end.

    Parameters
    ----------
    q : tuple of float
        The probabilities `(low, high)`, with 0 < low < high < 1.
    bandwidth : float, optional
        Positive, and on the logit of the probability. By default each end p has its own, 3 (n p
        (1 - p))^(-1/3).

    See Also
    --------
    IQR : The range between the quartiles.
    SmoothQuantile : The formula for each end.

    Notes
    -----
    The estimate is `SmoothQuantile(high)` minus `SmoothQuantile(low)`. Intervals do not go below
    zero. On tied data both quantiles are plain, as for `QuantileDifference`. The upper end is
    infinite where the data cannot bound a quantile. It takes no weights.

    References
    ----------
    Yang and Zhao (2018), Computational Statistics & Data Analysis 120. They jackknife a smoothed
    equation, whereas this jackknifes the smoothed estimate.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(size=300), stats.QuantileRange((0.1, 0.9)))
    >>> round(fit.estimate, 3)
    2.557
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [2.388, 2.76]
    """

    q: tuple[float, float]
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        self._set("q", probability_range(self.q, "q"))
        self._set("bandwidth", _positive_bandwidth(self.bandwidth))

    @functools.cached_property
    def _tags(self) -> Tags:
        plain = tuple((0, Quantile(q)) for q in reversed(self.q))
        return Tags(bounds=(0.0, math.inf), plain_terms=plain)


@dataclass(frozen=True)
class IQR(QuantileRange):
    """The smoothed interquartile range: `QuantileRange((0.25, 0.75))`.

    The data are one sample, `x`. The estimate is a scalar. Results also have `bandwidth`, with a
    value for each quartile.

    Parameters
    ----------
    bandwidth : float, optional
        Positive, and on the logit of the probability. The default is 3 (3 n / 16)^(-1/3).

    See Also
    --------
    QuantileRange : The range between any two quantiles.

    Notes
    -----
    The estimate is `SmoothQuantile(0.75)` minus `SmoothQuantile(0.25)`, which is near the plain
    interquartile range but not equal. On tied data it is the plain one, as for
    `QuantileDifference`. With 12 rows or fewer, the 95% interval has no upper end. It takes no
    weights.

    References
    ----------
    Yang and Zhao (2018), Computational Statistics & Data Analysis 120. They jackknife a smoothed
    equation, whereas this jackknifes the smoothed estimate.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(size=300), stats.IQR())
    >>> round(fit.estimate, 3)
    1.4
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.242, 1.56]
    """

    q: tuple[float, float] = field(default=(0.25, 0.75), init=False, repr=False)


def _probability(q: object) -> float:
    return validation.real(q, "q", 0, 1)
