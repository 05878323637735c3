"""Means, central moments, covariance and correlation."""

import functools
import math
from dataclasses import dataclass

from jelrs._design.design import Design
from jelrs._estimates.counts import Counted
from jelrs._utils import validation

from ._base import Arrays, Statistic, Tags
from ._counts import PROPORTION, RISK_DIFFERENCE, confusion, of_flags


@dataclass(frozen=True)
class _SecondMoment(Statistic):
    ddof: int = 1

    # The tags that do not depend on `ddof`.
    _any_ddof = Tags(bounds=(0.0, math.inf))

    def __post_init__(self) -> None:
        self._set("ddof", validation.integer(self.ddof, "ddof", 0))

    @functools.cached_property
    def _tags(self) -> Tags:
        refusal = None if self.ddof <= 1 else "with weights, `ddof` must be 0 or 1"
        return self._any_ddof._replace(weights_refusal=refusal)


@dataclass(frozen=True)
class Mean(Statistic):
    """The arithmetic mean.

    The data are one sample, `x`. The estimate is a scalar.

    See Also
    --------
    MeanDifference : The difference of two independent samples' means.
    Median : A centre that outliers do not move.
    ImputedMean : The mean when missing values can be predicted.

    Notes
    -----
    Its pseudo-values are the data, so `jel` is Owen's empirical likelihood. The variance must be
    finite. The verbs take `np.mean` as this statistic. If every value is 0 or 1, `jel` treats it as
    a `Proportion`.

    It takes weights, and is then sum(w x) / sum(w).

    References
    ----------
    Owen (1988), Biometrika 75.

    Examples
    --------
    The interval follows the skewness of the data, so it reaches further up than down.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.exponential(size=50), stats.Mean())
    >>> round(fit.estimate, 3)
    1.114
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.838, 1.639]
    """

    _tags = Tags(weights_refusal=None, counts="for jel")

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        return of_flags(PROPORTION, arrays.values(), design)


@dataclass(frozen=True)
class MeanDifference(Statistic):
    """The mean of `x` minus the mean of `y`.

    The data are `(x, y)`, two independent samples. The estimate is a scalar.

    See Also
    --------
    Mean : For paired measurements, use it on x - y.
    QuantileDifference : The difference of two medians, or of other quantiles.

    Notes
    -----
    The samples may differ in size and in variance. Each needs at least 2 rows and a finite
    variance. If every value is 0 or 1, `jel` gives Mee's score interval for the risk difference,
    which needs no events.

    It takes weights, as a tuple with one array for each sample. Each mean is then sum(w
    x) / sum(w).

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.exponential(2, size=60), rng.exponential(1, size=80)
    >>> fit = jelrs.jel((x, y), stats.MeanDifference())
    >>> round(fit.estimate, 3)
    1.017
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.457, 1.891]
    >>> fit.test(0).pvalue < 0.01
    True
    """

    _tags = Tags(
        ("x", "y"), independent=True, weights_refusal=None, shuffled_value=0.0, counts="for jel"
    )

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        return of_flags(RISK_DIFFERENCE, arrays.values(), design)


@dataclass(frozen=True)
class Variance(_SecondMoment):
    """The variance.

    The data are one sample, `x`. The estimate is a scalar.

    Parameters
    ----------
    ddof : int, default 1
        The divisor is n - ddof. It must not be negative. With weights, only 0 and 1 are allowed.

    See Also
    --------
    Std : Its square root.
    GiniMeanDifference : A spread that needs only second moments.

    Notes
    -----
    The estimate is sum((x - mean(x))^2) / (n - ddof). It needs at least 3 rows, and ddof + 2. Its
    spread rests on the 4th moment, so long-tailed data need large samples. The verbs take `np.var`
    as `Variance(ddof=0)`.

    It takes weights. It is then the weighted mean over distinct pairs of (x_i - x_j)^2 / 2 for
    `ddof=1`, and over rows of (x_i - mean)^2 for `ddof=0`.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(scale=2, size=200), stats.Variance())
    >>> round(fit.estimate, 3)
    3.714
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [3.123, 4.495]
    """


@dataclass(frozen=True)
class Std(_SecondMoment):
    """The standard deviation: the square root of `Variance(ddof)`.

    The data are one sample, `x`. The estimate is a scalar.

    Parameters
    ----------
    ddof : int, default 1
        The variance's divisor is n - ddof. It must not be negative. With weights, only 0 and 1 are
        allowed.

    See Also
    --------
    Variance : Its square.
    MeanAbsoluteDeviation, GiniMeanDifference, IQR : Spreads that long tails disturb less.

    Notes
    -----
    The estimate is sqrt(sum((x - mean(x))^2) / (n - ddof)). It needs at least 3 rows, and ddof + 2.
    Its spread rests on the 4th moment, so long-tailed data need large samples. The verbs take
    `np.std` as `Std(ddof=0)`.

    It takes weights, as `Variance` does.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(scale=2, size=200), stats.Std())
    >>> round(fit.estimate, 3)
    1.927
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.773, 2.131]
    """


@dataclass(frozen=True)
class Skewness(Statistic):
    """The skewness, as `scipy.stats.skew` gives it by default.

    The data are one sample, `x`. The estimate is a scalar.

    See Also
    --------
    Kurtosis : The standardized 4th moment.

    Notes
    -----
    The estimate is m3 / m2^1.5, where mk is the mean of (x - mean(x))^k. It needs at least 4 rows,
    and refuses data that are constant or become so without one row. It takes no weights.

    Its spread rests on the 6th moment, which a long-tailed sample understates. For such data the
    intervals are too short, even at n = 2,000.

    References
    ----------
    Zhao, Moss, Yang and Zhang (2018), Statistics and Its Interface.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.beta(2, 5, size=500), stats.Skewness())
    >>> round(fit.estimate, 3)
    0.638
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.448, 0.945]
    """


@dataclass(frozen=True)
class Kurtosis(Statistic):
    """The excess kurtosis, as `scipy.stats.kurtosis` gives it by default.

    The data are one sample, `x`. The estimate is a scalar.

    See Also
    --------
    Skewness : The standardized 3rd moment.

    Notes
    -----
    The estimate is m4 / m2^2 - 3, where mk is the mean of (x - mean(x))^k. A normal law has 0. It
    needs at least 5 rows, and refuses data that are constant or become so without one row. It takes
    no weights.

    Its spread rests on the 8th moment, which a long-tailed sample understates. For such data the
    intervals are too short, even at n = 2,000.

    References
    ----------
    Zhao, Moss, Yang and Zhang (2018), Statistics and Its Interface.

    Examples
    --------
    A uniform law has an excess kurtosis of -1.2.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.uniform(size=500), stats.Kurtosis())
    >>> round(fit.estimate, 3)
    -1.153
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [-1.271, -1.037]
    """


@dataclass(frozen=True)
class Covariance(_SecondMoment):
    """The covariance of two variables.

    The data are `(x, y)`, paired columns. The estimate is a scalar.

    Parameters
    ----------
    ddof : int, default 1
        The divisor is n - ddof. It must not be negative. With weights, only 0 and 1 are allowed.

    See Also
    --------
    Pearson : The covariance over both standard deviations.

    Notes
    -----
    The estimate is sum((x - mean(x)) (y - mean(y))) / (n - ddof). It needs at least 3 rows, and
    ddof + 2. Its spread rests on fourth moments, so long-tailed data need large samples.

    It takes weights, as `Variance` does.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 200))
    >>> fit = jelrs.jel((x, x + noise), stats.Covariance())
    >>> round(fit.estimate, 3)
    0.864
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.681, 1.125]
    """

    _any_ddof = Tags(("x", "y"), shuffled_value=0.0)


@dataclass(frozen=True)
class Pearson(Statistic):
    """Pearson's correlation.

    The data are `(x, y)`, paired columns. The estimate is a scalar.

    See Also
    --------
    Spearman, Kendall : Correlations of ranks, which need no moments.

    Notes
    -----
    The estimate is sum(a b) / sqrt(sum(a^2) sum(b^2)), where a and b are the centred columns. There
    is no Fisher transformation, and intervals are clipped to [-1, 1]. It takes weights.

    Its spread rests on fourth moments, so long-tailed data need large samples. It needs at least 4
    rows, and refuses a column that is constant or becomes so without one row. A correlation of 1 or
    -1 has no interval. But if every value is 0 or 1, `jel` treats it as `MatthewsCorrelation`.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 200))
    >>> fit = jelrs.jel((x, x + noise), stats.Pearson())
    >>> round(fit.estimate, 3)
    0.658
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.583, 0.733]
    """

    _tags = Tags(
        ("x", "y"), weights_refusal=None, bounds=(-1.0, 1.0), shuffled_value=0.0, counts="for jel"
    )

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        return of_flags(confusion("matthews_correlation", "macro"), arrays.values(), design)
