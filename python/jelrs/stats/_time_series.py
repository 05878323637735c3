"""Statistics of one series in time order. A row keeps its neighbours when others are deleted."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from jelrs._input.labels import Axes
from jelrs._utils import validation

from ._base import Arguments, Statistic, Tags


@dataclass(frozen=True)
class Autocorrelation(Statistic):
    """The autocorrelation at a lag, or at each of a list, as statsmodels' `acf` gives it.

    The data are one series, `x`: a 1-D array in time order, equally spaced and with no missing
    values. The estimate is a scalar, or a vector for a list.

    Parameters
    ----------
    lag : int or sequence of int, default 1
        The lag, or distinct lags, from 1 to n / 4.

    See Also
    --------
    Autoregression : The coefficients of the series on its lags.
    jelrs.Blocks : The blocks that are deleted or drawn.

    Notes
    -----
    With z the centred series, the estimate is sum(z_t z_(t + lag)) / sum(z_t^2). The series must be
    stationary, with short memory.

    The verbs use `Blocks()` unless told otherwise, and do not clip the intervals to [-1, 1]. A row
    keeps its neighbours from the original series when others are deleted or drawn, and the mean is
    estimated again. It takes no weights, `groups` or `strata`.

    References
    ----------
    Künsch (1989), Annals of Statistics.

    Examples
    --------
    This moving average has the autocorrelation 0.4 at lag 1, and 0 at lag 2.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> noise = rng.normal(size=501)
    >>> fit = jelrs.jel(noise[1:] + 0.5 * noise[:-1], stats.Autocorrelation([1, 2]))
    >>> fit.estimate.round(3).tolist()
    [0.386, -0.031]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.315, -0.14], [0.468, 0.088])
    """

    lag: int | Sequence[int] = 1

    _tags = Tags(batches=False, serial=True, points="lag")

    def __post_init__(self) -> None:
        self._set_points("lag", lambda lag: validation.integer(lag, "lag", 1))


@dataclass(frozen=True)
class Autoregression(Statistic):
    """The least-squares coefficients of a centred series on its lags.

    The data are one series, `x`: a 1-D array in time order, equally spaced and with no missing
    values. The estimate is a scalar for order 1, and otherwise a vector with lag 1 first.

    Parameters
    ----------
    order : int, default 1
        The number of lags, from 1 to n / 4.

    See Also
    --------
    Autocorrelation : The correlation at single lags.
    jelrs.Blocks : The blocks that are deleted or drawn.
    jelrs.ARResiduals : A bootstrap that rebuilds the series from this model.

    Notes
    -----
    With z the centred series, it regresses z_t on z_(t - 1), ..., z_(t - order), with no intercept.
    The series must be stationary, with short memory.

    The verbs use `Blocks()` unless told otherwise. A row keeps its neighbours from the original
    series when others are deleted or drawn, and the mean is estimated again. It takes no weights,
    `groups` or `strata`.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap, chapter 8.
    Künsch (1989), Annals of Statistics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=500)
    >>> for t in range(1, 500):
    ...     x[t] += 0.6 * x[t - 1]
    >>> fit = jelrs.jel(x, stats.Autoregression(1))
    >>> round(fit.estimate, 3)
    0.577
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.499, 0.677]
    """

    order: int = 1

    def __post_init__(self) -> None:
        self._set("order", validation.integer(self.order, "order", 1))

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(batches=False, serial=True, autoregressive_order=self.order)

    def _components(self, arguments: Arguments) -> Axes:
        return (("lag", range(1, self.order + 1)),) if self.order > 1 else ()
