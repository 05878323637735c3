"""Right-censored data: `event` is 1 where the failure was seen at `time`, and otherwise 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jelrs._input.labels import Axes, numbered
from jelrs._utils import validation

from ._base import Arguments, Statistic, Tags
from ._matrices import column_count


@dataclass(frozen=True)
class SurvivalProbability(Statistic):
    """Kaplan and Meier's estimate of P(lifetime > `at`).

    The data are `(time, event)`, paired columns. `event` is 1 where the failure was seen at `time`,
    and 0 where the row was censored then. The estimate is a scalar, or a vector for a list of
    times.

    Parameters
    ----------
    at : float or sequence of float
        The time, or strictly increasing times, up to the largest in the data.

    See Also
    --------
    AFT, TransformationModel : The effects of predictors on a censored lifetime.

    Notes
    -----
    The estimate is the product of 1 - failures / (rows at risk) over the failure times up to `at`.
    A row censored at t is still at risk at t. Censoring must be independent of the lifetime. It
    takes no weights.

    `jel` uses the exact censored-data likelihood ratio, which has no `adjusted` form. Under
    `groups` or `blocks` it uses pseudo-values, as `jackknife` and `difference` always do. A list's
    intervals hold point by point, not as a band.

    References
    ----------
    Thomas and Grunkemeier (1975), JASA.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> life, limit = rng.exponential(size=200), rng.exponential(3, size=200)
    >>> time, event = np.minimum(life, limit), life <= limit
    >>> fit = jelrs.jel((time, event), stats.SurvivalProbability([0.5, 1]))
    >>> fit.estimate.round(3).tolist()
    [0.689, 0.4]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.62, 0.328], [0.753, 0.476])
    """

    at: float | Sequence[float]

    _tags = Tags(
        ("time", "event"),
        bounds=(0.0, 1.0),
        points="at",
        curve=("time", "survival probability"),
        equation="for single rows",
        is_calibrated=True,
    )

    def __post_init__(self) -> None:
        times = self._set_points("at", lambda time: validation.real(time, "at"))
        if list(times) != sorted(times):
            raise ValueError(f"`at` must be strictly increasing, not {times!r:.80}")


class _CensoredRegression(Statistic):
    _tags = Tags(
        ("time", "event", "X"), matrices=("X",), predictors=("X",), batches=False, equation="always"
    )

    def _components(self, arguments: Arguments) -> Axes:
        if (count := column_count(arguments.arrays["X"])) == 0:
            raise ValueError("`X` has no columns: without predictors, use `SurvivalProbability`")
        names = arguments.columns.get("X")
        return numbered("component", (count,)) if names is None else (("term", names),)


@dataclass(frozen=True)
class AFT(_CensoredRegression):
    """The slopes of an accelerated failure time model, by Gehan's rank estimator.

    The data are `(time, event, X)`, paired columns. `time` is positive. `event` is 1 where the
    failure was seen then, and 0 where the row was censored. `X` has no intercept. The estimate is a
    vector with a slope for each of its p columns. Results also have `bandwidth`, the half width h
    of the ramp below.

    Parameters
    ----------
    smooth : bool, default True
        With False, `joint_test` uses Gehan's step itself. The estimate and the intervals always use
        the ramp.

    See Also
    --------
    TransformationModel : Hazard or odds ratios, whose signs are the opposite.
    SurvivalProbability : For data without predictors.

    Notes
    -----
    The model is log(lifetime) = x'beta + error, with an error of unknown law, so a positive
    coefficient lengthens life. Censoring must be independent of the lifetime, given `X`. With e the
    residuals of log time, the estimate is the root of the mean over pairs of

        event_i (x_i - x_j) G(e_j - e_i)

    Gehan's step G is replaced by a narrow ramp from -h to h. Here h = 2 s / sqrt(n), where s is the
    residual standard deviation of least squares among the events. The cost is O(n log n).

    `jel` profiles out the other coefficients for an interval. `jackknife` takes one Newton step for
    each deletion, and `bootstrap` refits. With about 50 rows or heavy censoring the intervals
    undercover, and below about 25 rows an end may be infinite.

    It needs p + 2 events, among which no column is constant or collinear. It takes no weights.

    References
    ----------
    Bouadoumou, Zhao and Lu (2015), Communications in Statistics - Simulation and Computation.
    Fygenson and Ritov (1994), Annals of Statistics. The ramp and the profiling are this package's.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2))
    >>> life = np.exp(X @ [0.5, -0.3]) * rng.exponential(size=200)
    >>> limit = rng.exponential(3, size=200)
    >>> fit = jelrs.jel((np.minimum(life, limit), life <= limit, X), stats.AFT())
    >>> fit.estimate.round(3).tolist()
    [0.623, -0.236]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.44, -0.407], [0.794, -0.077])
    """

    smooth: bool = True

    def __post_init__(self) -> None:
        self._set("smooth", validation.flag(self.smooth, "smooth"))


@dataclass(frozen=True)
class TransformationModel(_CensoredRegression):
    """Log hazard ratios, or log odds ratios of having failed, from right-censored data.

    The data are `(time, event, X)`, paired columns. `event` is 1 where the failure was seen at
    `time`, and 0 where the row was censored then. `X` has no intercept. The estimate is a vector
    with a coefficient for each of its p columns.

    Parameters
    ----------
    link : {"hazards", "odds"}, default "hazards"
        Proportional hazards, or proportional odds of having failed by any given time.

    See Also
    --------
    AFT : The slopes of log(lifetime), whose signs are the opposite.
    SurvivalProbability : For data without predictors.

    Notes
    -----
    The model is H(lifetime) = -x'beta + error, with H increasing and unknown. So a positive
    coefficient shortens life, and only the order of the times matters. The estimate is the root of
    a weighted sum, over each failure i and the later rows j, of

        (x_i - x_j) w_j / (w_i + w_j),    w = exp(x'beta)

    "hazards" estimates what Cox regression does, but is a different and somewhat less precise
    estimator. Censoring must be independent of the lifetime, given `X`. "odds" needs censoring that
    is independent of `X` too. The cost is O(n * events).

    `jel` profiles out the other coefficients for an interval. `jackknife` takes one Newton step for
    each deletion, and `bootstrap` refits. With about 50 rows or heavy censoring the intervals
    undercover, "odds" the most.

    It refuses fewer than p + 2 events, constant or collinear columns, and predictors that order
    every pair correctly. It takes no weights.

    References
    ----------
    Yang, Liu and Zhao (2016), Annals of the Institute of Statistical Mathematics, for the model.
    The equations are this package's, so the numbers differ from theirs.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2))
    >>> life = rng.exponential(size=200) / np.exp(X @ [0.5, -0.3])
    >>> limit = rng.exponential(3, size=200)
    >>> time, event = np.minimum(life, limit), life <= limit
    >>> fit = jelrs.jel((time, event, X), stats.TransformationModel("hazards"))
    >>> fit.estimate.round(3).tolist()
    [0.403, -0.417]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.225, -0.642], [0.605, -0.204])
    """

    link: Literal["hazards", "odds"] = "hazards"

    def __post_init__(self) -> None:
        validation.one_of(self.link, "link", ("hazards", "odds"))
