"""Dependence between two columns of the same rows."""

from dataclasses import dataclass

from ._base import DegreesOfFreedom, Statistic


@dataclass(frozen=True)
class Covariance(DegreesOfFreedom):
    """The covariance of `(x, y)`, with divisor n - ddof and weights as for `Variance`.

    Its spread rests on fourth moments, so long-tailed data need large samples.
    """

    _arguments = ("x", "y")
    _shuffle_null = 0.0


@dataclass(frozen=True)
class Pearson(Statistic):
    """Pearson's correlation of `(x, y)`, with no Fisher transformation.

    Its spread rests on fourth moments, so long-tailed data need large samples.
    """

    _arguments = ("x", "y")
    _shuffle_null = 0.0
    _bounds = (-1.0, 1.0)
    _takes_weights = True
