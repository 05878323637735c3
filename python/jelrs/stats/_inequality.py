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
    """The mean absolute deviation from the mean.

    The data are one sample, `x`. The estimate is a scalar.

    See Also
    --------
    GiniMeanDifference : A spread that needs no centre.
    Std : The standard deviation.

    Notes
    -----
    The estimate is the mean of |x - mean(x)|. A deletion recomputes the mean. It needs at least 3
    rows, and takes no weights.

    It has a kink where the law has an atom exactly at its mean, as Poisson(2) does. The intervals
    are then too short, even in large samples.

    References
    ----------
    Zhao, Meng and Yang (2015), Computational Statistics & Data Analysis.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(size=200), stats.MeanAbsoluteDeviation())
    >>> round(fit.estimate, 3)
    0.781
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.705, 0.865]
    """

    _tags = Tags(bounds=(0.0, math.inf))


@dataclass(frozen=True)
class GiniMeanDifference(Statistic):
    """Gini's mean difference: the mean distance between two rows.

    The data are one sample, `x`. The estimate is a scalar.

    See Also
    --------
    Gini : This over twice the mean.
    MeanAbsoluteDeviation : The mean distance from the mean.

    Notes
    -----
    The estimate is the mean of |x_i - x_j| over distinct pairs. It costs one sort, and needs at
    least 3 rows. Intervals are clipped at 0.

    It takes weights. A pair then counts w_i w_j, and a row forms no pair with itself.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.normal(size=200), stats.GiniMeanDifference())
    >>> round(fit.estimate, 3)
    1.098
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.006, 1.213]
    """

    _tags = Tags(weights_refusal=None, bounds=(0.0, math.inf))


@dataclass(frozen=True)
class Gini(Statistic):
    """The Gini index of inequality.

    The data are one sample, `x`, of non-negative values with at least two positive. The estimate is
    a scalar.

    See Also
    --------
    GiniMeanDifference : The numerator.
    jelrs.difference : To compare two indices.

    Notes
    -----
    The estimate is `GiniMeanDifference` over twice the mean:

        (the mean of |x_i - x_j| over distinct pairs) / (2 mean(x))

    The Lorenz-curve formula found in many packages is (n - 1) / n times this. Intervals are clipped
    to [0, 1]. Long-tailed data need large samples: with a few hundred lognormal or Pareto incomes,
    the interval is too short.

    It takes weights. A pair then counts w_i w_j. Very uneven weights can take the index above 1,
    which is refused. Deletions and bootstrap replicates may exceed 1.

    References
    ----------
    Wang and Zhao (2016), Canadian Journal of Statistics, for the difference of two indices. They
    profile an estimating equation, whereas this uses the ratio's own pseudo-values.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> round(stats.Gini()([1, 2, 3, 6]), 3)
    0.444
    >>> income = np.random.default_rng(0).exponential(size=400)
    >>> fit = jelrs.jel(income, stats.Gini())
    >>> round(fit.estimate, 3)
    0.487
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.459, 0.521]
    """

    _tags = Tags(weights_refusal=None, bounds=(0.0, 1.0))


@dataclass(frozen=True)
class ProbabilityWeightedMoment(Statistic):
    """The probability weighted moment E[X F(X)^order].

    The data are one sample, `x`. The estimate is a scalar, or a vector for a list of orders.

    Parameters
    ----------
    order : int or sequence of int, default 1
        The power of F, or distinct powers, each at least 0. Order 0 is the mean.

    See Also
    --------
    DistortionRisk : Other weighted sums of the order statistics.

    Notes
    -----
    It is estimated without bias as E[largest of order + 1 draws] / (order + 1), which also defines
    it for tied data. With r the order, C the binomial coefficient and x(1) <= ... <= x(n), that is

        the mean over j of x(j) C(j - 1, r) / C(n - 1, r)

    It needs order + 3 rows, and takes no weights.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> fit = jelrs.jel(rng.gumbel(size=200), stats.ProbabilityWeightedMoment([0, 1, 2]))
    >>> fit.estimate.round(3).tolist()
    [0.455, 0.595, 0.545]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.277, 0.478, 0.452], [0.665, 0.755, 0.682])
    """

    order: int | Sequence[int] = 1

    _tags = Tags(points="order")

    def __post_init__(self) -> None:
        self._set_points("order", lambda order: validation.integer(order, "order", 0))


@dataclass(frozen=True)
class RankedSetMean(Statistic):
    """The population mean, from a ranked set sample.

    The data are `(x, rank)`, paired columns. Each row is the one measured unit of its own set, and
    `rank` is the place, from 1 to `set_size`, that it was judged to hold there. In a batch, all
    columns share one `rank`. The estimate is a scalar.

    Parameters
    ----------
    set_size : int, optional
        The number of units in a set. The default is the largest rank.

    See Also
    --------
    Mean : For a simple random sample. Here it has too wide an interval, and is biased if the design
        is unbalanced.

    Notes
    -----
    The estimate is the average of each rank's mean. The design may be unbalanced and the ranking
    imperfect, but every rank needs at least 2 rows. It takes no weights.

    The ranks are treated as independent samples, so the bootstrap resamples within each rank. If
    they average fewer than 10 rows, its intervals are widened as under `strata`. `groups`, `blocks`
    or the bootstrap's `strata` replace that design with their own.

    References
    ----------
    Zhang, Liu and Zhang (2016), Statistics & Probability Letters.

    Examples
    --------
    Sixty sets of three units are ranked, and one unit of each is measured.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> sets = np.sort(rng.normal(10, size=(60, 3)), axis=1)
    >>> rank = 1 + np.arange(60) % 3
    >>> x = sets[np.arange(60), rank - 1]
    >>> fit = jelrs.jel((x, rank), stats.RankedSetMean())
    >>> round(fit.estimate, 3)
    10.09
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [9.896, 10.293]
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
