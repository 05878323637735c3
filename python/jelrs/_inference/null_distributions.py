"""The null distributions of a likelihood ratio, or of a squared t statistic.

SciPy is imported where it is used, because it takes several times as long to load as this package.
"""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._utils.arrays import count_below, pick
from jelrs._utils.memory import scipy_special
from jelrs._utils.types import Alternative, Floats, Indices


class NullDistribution(ABC):
    """Its arrays have an entry for every element, or one for all."""

    @abstractmethod
    def critical_values(self, level: float) -> Floats:
        """The largest ratio inside an interval."""

    @abstractmethod
    def tail(self, ratios: Floats, elements: Indices) -> Floats:
        """The chance of a ratio at least as large."""

    def statistic(self, ratios: Floats, elements: Indices) -> Floats:
        """What a test reports for these ratios."""
        return ratios

    def pvalues(self, signed: Floats, elements: Indices, alternative: Alternative) -> Floats:
        """`signed` ratios are negative where the data lie below the tested value."""
        tail = self.tail(np.abs(signed), elements)
        if alternative == "two-sided":
            return tail
        return np.where((signed > 0) == (alternative == "greater"), tail / 2, 1 - tail / 2)

    def joint_test(self, ratio: float) -> tuple[float, float]:
        """The statistic and p-value of one ratio, for a distribution that has one entry."""
        ratios, only = np.array([ratio]), np.zeros(1, np.intp)
        return self.statistic(ratios, only).item(), self.tail(ratios, only).item()


@functools.lru_cache
def _chi_square_quantile(dimension: int, level: float) -> Floats:
    special = scipy_special()
    return np.array([special.chdtri(dimension, 1 - level)])


@functools.lru_cache
def _f_quantile(dimension: int, denominator: float, scale: float, level: float) -> Floats:
    special = scipy_special()
    return np.array([scale * special.fdtri(dimension, denominator, level)])


class ChiSquare(NullDistribution):
    """The reported `statistic` has the chi-square distribution."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension

    def critical_values(self, level: float) -> Floats:
        return _chi_square_quantile(self.dimension, level)

    def tail(self, ratios: Floats, elements: Indices) -> Floats:
        special = scipy_special()
        return np.asarray(special.chdtrc(self.dimension, self.statistic(ratios, elements)))


class ScaledChiSquare(ChiSquare):
    """A multiple of the ratio has the chi-square distribution."""

    def __init__(self, dimension: int, scale: float) -> None:
        super().__init__(dimension)
        self.scale = scale

    def critical_values(self, level: float) -> Floats:
        return super().critical_values(level) / self.scale

    def statistic(self, ratios: Floats, elements: Indices) -> Floats:
        return ratios * self.scale


class Bartlett(ChiSquare):
    """The ratio over its Bartlett factor has the chi-square distribution."""

    def __init__(self, factors: Floats) -> None:
        super().__init__(1)
        self.factors = factors

    def critical_values(self, level: float) -> Floats:
        return super().critical_values(level) * self.factors

    def tail(self, ratios: Floats, elements: Indices) -> Floats:
        return super().tail(ratios / pick(self.factors, elements), elements)


class Hotelling(ChiSquare):
    """`scale * kappa` times the ratio has Hotelling's distribution, reported as chi-square."""

    def __init__(self, scale: float, kappa: Floats, nu: Floats, dimension: int) -> None:
        super().__init__(dimension)
        self.slope, self.height = scale * kappa / nu, nu - dimension / 2

    def statistic(self, ratios: Floats, elements: Indices) -> Floats:
        return np.asarray(
            pick(self.height, elements) * np.log1p(pick(self.slope, elements) * ratios)
        )

    def critical_values(self, level: float) -> Floats:
        return np.expm1(super().critical_values(level) / self.height) / self.slope


class ScaledF(NullDistribution):
    """d nu / (nu - d + 1) times F(d, nu - d + 1), which for d = 1 is the square of Student's t."""

    def __init__(self, dimension: int, nu: NDArray[Any]) -> None:
        self.dimension = dimension
        self.denominator = np.where(nu >= dimension, nu - dimension + 1.0, np.nan)
        self.scale = dimension * nu / self.denominator

    def critical_values(self, level: float) -> Floats:
        if len(self.denominator) == 1:
            return _f_quantile(self.dimension, self.denominator.item(), self.scale.item(), level)
        special = scipy_special()
        distinct, places = np.unique(self.denominator, return_inverse=True)
        return np.asarray(self.scale * special.fdtri(self.dimension, distinct, level)[places])

    def tail(self, ratios: Floats, elements: Indices) -> Floats:
        special = scipy_special()
        scaled = ratios / pick(self.scale, elements)
        return np.asarray(special.fdtrc(self.dimension, pick(self.denominator, elements), scaled))


@functools.lru_cache
def student(nu: int) -> ScaledF:
    """The square of Student's t. Making it anew would be a fifth of the smallest call."""
    return ScaledF(1, np.array([nu]))


class Resampled(NullDistribution):
    """The ratios of resamples. A one-sided test uses their signs, and so allows for skewness."""

    def __init__(self, signed: Floats) -> None:
        self.signed, self.count = signed, signed.shape[1]
        # Where no row has any influence, as before the first event, resamples show nothing.
        if (is_flat := ~signed.any(axis=1)).any():
            special = scipy_special()
            roots = special.ndtri(np.arange(1, self.count + 1) / (self.count + 1))
            signed[is_flat] = roots * np.abs(roots)

    @functools.cached_property
    def _rising(self) -> Floats:
        return np.sort(np.abs(self.signed), axis=1)

    def critical_values(self, level: float) -> Floats:
        rank = max(1, math.ceil(level * (self.count + 1) - 1e-9))
        if rank > self.count:
            raise ValueError(
                f"a `confidence_level` of {level} needs `n_resamples` of at least "
                f"{math.ceil(level / (1 - level) - 1e-9)}, not {self.count}"
            )
        return self._rising[:, rank - 1].copy()

    def tail(self, ratios: Floats, elements: Indices) -> Floats:
        return self._at_least(self._rising, ratios, elements)

    def pvalues(self, signed: Floats, elements: Indices, alternative: Alternative) -> Floats:
        if alternative == "two-sided":
            return self.tail(np.abs(signed), elements)
        side = 1 if alternative == "greater" else -1
        return self._at_least(np.sort(side * self.signed, axis=1), side * signed, elements)

    def _at_least(self, rising: Floats, ratios: Floats, elements: Indices) -> Floats:
        below = count_below(rising, elements, ratios)
        # Outside the hull a value is outside every interval, however many resamples are infinite.
        return np.where(ratios == np.inf, 0.0, (1 + self.count - below) / (self.count + 1))
