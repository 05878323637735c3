"""Ratios of means, and means or their differences beside a standard deviation."""

from dataclasses import dataclass

from jelrs._design.design import Design
from jelrs._estimates.counts import Counted
from jelrs._utils import validation

from ._base import Arrays, Statistic, Tags
from ._counts import RISK_RATIO, of_flags
from ._moments import _SecondMoment


@dataclass(frozen=True)
class Ratio(Statistic):
    """The ratio of two means over the same rows, such as clicks per visit.

    The data are `(numerator, denominator)`, paired columns. The estimate is a scalar.

    See Also
    --------
    MeanRatio : For two independent samples.

    Notes
    -----
    The estimate is sum(numerator) / sum(denominator), which is not the mean of the rows' own
    ratios. A row's denominator may be zero, but a sum of zero is refused. `jel` allows for the
    noise in the denominator, which lengthens the interval on one side.

    It takes weights, and is then sum(w numerator) / sum(w denominator).

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> visits = rng.poisson(4, size=300)
    >>> clicks = rng.binomial(visits, rng.beta(2, 6, size=300))
    >>> fit = jelrs.jel((clicks, visits), stats.Ratio())
    >>> round(fit.estimate, 3)
    0.237
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.209, 0.269]
    """

    _tags = Tags(("numerator", "denominator"), weights_refusal=None)


@dataclass(frozen=True)
class MeanRatio(Statistic):
    """The mean of `x` over the mean of `y`. For 0/1 data it is the risk ratio.

    The data are `(x, y)`, two independent samples. The estimate is a scalar. It also answers to the
    name "risk_ratio".

    See Also
    --------
    Ratio : For columns of the same rows.
    MeanDifference : The difference of the two means.

    Notes
    -----
    The samples may differ in size and in variance. A mean of zero in `y` is refused. `jel` allows
    for the noise in that mean, which lengthens the interval on one side.

    If every value is 0 or 1, `jel` gives Koopman's score interval, which needs no events. With none
    in `y` the estimate is infinite, and with none at all it is NaN.

    It takes weights, as a tuple with one array for each sample.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.exponential(2, size=60), rng.exponential(1, size=80)
    >>> fit = jelrs.jel((x, y), stats.MeanRatio())
    >>> round(fit.estimate, 3)
    1.901
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.352, 2.804]
    """

    _tags = Tags(
        ("x", "y"), independent=True, weights_refusal=None, shuffled_value=1.0, counts="always"
    )

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        return of_flags(RISK_RATIO, arrays.values(), design)


@dataclass(frozen=True)
class CohensD(Statistic):
    """Cohen's d: the mean of `x` minus that of `y`, over their pooled standard deviation.

    The data are `(x, y)`, two independent samples. The estimate is a scalar.

    See Also
    --------
    MeanDifference : The same difference, in the data's units.
    SharpeRatio : For paired measurements, use it on x - y.

    Notes
    -----
    The pooled variance is the average of the two variances (ddof=1), weighted by n - 1. The
    interval assumes neither normal data nor equal variances. The estimate has no small-sample
    correction, and `bias_corrected` gives the jackknife's.

    It takes weights, as a tuple with one array for each sample. Each n is then Kish's sample size,
    sum(w)^2 / sum(w^2).

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> treated, controls = rng.normal(0.5, size=60), rng.normal(size=80)
    >>> fit = jelrs.jel((treated, controls), stats.CohensD())
    >>> round(fit.estimate, 3)
    0.526
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.174, 0.849]
    """

    _tags = Tags(("x", "y"), independent=True, weights_refusal=None, shuffled_value=0.0)


@dataclass(frozen=True)
class SharpeRatio(Statistic):
    """The mean excess return over the standard deviation of the returns.

    The data are one sample of returns, `x`. The estimate is a scalar.

    Parameters
    ----------
    risk_free : float, default 0
        The risk-free return for one row's period, in the units of `x`. If it changes over time,
        subtract it from `x` instead.
    periods : float, default 1
        The rows in a year, such as 12 or 252, to annualize the ratio. It must be positive.

    See Also
    --------
    CoefficientOfVariation : The standard deviation over the mean.
    jelrs.Blocks : For returns that depend on their neighbours.

    Notes
    -----
    The estimate is sqrt(periods) (mean(x) - risk_free) / std(x), with ddof=1. The square root is
    the annual ratio only if the returns are uncorrelated. Constant returns are refused.

    It takes weights, with the weighted forms of `Mean` and `Std`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> monthly = np.random.default_rng(0).normal(0.01, 0.04, size=240)
    >>> fit = jelrs.jel(monthly, stats.SharpeRatio(risk_free=0.002, periods=12))
    >>> round(fit.estimate, 3)
    0.608
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.139, 1.044]
    """

    risk_free: float = 0.0
    periods: float = 1.0

    _tags = Tags(weights_refusal=None)

    def __post_init__(self) -> None:
        self._set("risk_free", validation.real(self.risk_free, "risk_free"))
        self._set("periods", validation.real(self.periods, "periods", 0))


@dataclass(frozen=True)
class CoefficientOfVariation(_SecondMoment):
    """The standard deviation over the mean, as `scipy.stats.variation`.

    The data are one sample, `x`. The estimate is a scalar, with the sign of the mean.

    Parameters
    ----------
    ddof : int, default 0
        The variance's divisor is n - ddof. It must not be negative. With weights, only 0 and 1 are
        allowed.

    See Also
    --------
    Std : The numerator.
    Gini : A relative spread that needs only second moments.

    Notes
    -----
    A mean of zero is refused. Its spread rests on the 4th moment, so long-tailed data need large
    samples.

    It takes weights, with the weighted forms of `Mean` and `Std`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> x = np.random.default_rng(0).gamma(4, size=200)
    >>> fit = jelrs.jel(x, stats.CoefficientOfVariation())
    >>> round(fit.estimate, 3)
    0.505
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.458, 0.629]
    """

    ddof: int = 0

    _any_ddof = Tags()
