"""Bootstrap intervals from the quantiles of a distribution, and the tests that invert them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from jelrs._utils.arrays import count_below, pick
from jelrs._utils.memory import scipy_special
from jelrs._utils.types import Floats, Indices

from .null_distributions import NullDistribution


class Distribution:
    """A row of values for each element, without its NaNs, joined linearly as by `np.quantile`.

    A quantile between a finite value and an infinite one is infinite.
    """

    def __init__(self, values: Floats) -> None:
        self.rising = np.sort(values, axis=1)
        self.rows = np.arange(len(values))
        self.counts = values.shape[1] - np.count_nonzero(np.isnan(values), axis=1)

    def quantiles(self, shares: Floats) -> Floats:
        """The last axis of `shares` runs over the elements."""
        last = np.maximum(self.counts - 1, 0)
        place = np.nan_to_num(shares) * last
        below = place.astype(np.intp)
        low, high = (
            self.rising[self.rows, below],
            self.rising[self.rows, np.minimum(below + 1, last)],
        )
        with np.errstate(invalid="ignore"):
            stays = (low == high) | (place == below) | (low == -np.inf)
            between = np.where(stays, low, low + (place - below) * (high - low))
        return np.where(np.isnan(shares), np.nan, between)

    def shares(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        """The largest share whose quantile is at most each value, and the least at least it."""
        at_most = count_below(self.rising, elements, np.nextafter(values, np.inf))
        at_most = np.where(values == np.inf, self.counts[elements], at_most)
        return self._share(elements, values, at_most), self._share(
            elements, values, count_below(self.rising, elements, values)
        )

    def _share(self, elements: Indices, values: Floats, passed: Indices) -> Floats:
        last = np.maximum(self.counts[elements] - 1, 1)
        below = np.clip(passed - 1, 0, last - 1)
        low, high = self.rising[elements, below], self.rising[elements, below + 1]
        with np.errstate(all="ignore"):
            part = np.where(high == np.inf, 0.0, (values - low) / (high - low))
        part = np.where(low == -np.inf, 1.0, np.nan_to_num(part, nan=1.0))
        return np.where(passed == 0, 0.0, np.where(passed > last, 1.0, (below + part) / last))


class Pivot(ABC):
    @abstractmethod
    def ends(self, tails: Floats) -> Floats:
        """The ends that have these shares of confidence below them, a row of elements for each."""

    @abstractmethod
    def tails(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        """The shares of confidence at or below each value, and at or above it."""


@dataclass
class Percentile(Pivot):
    replicates: Distribution

    def ends(self, tails: Floats) -> Floats:
        return self.replicates.quantiles(tails)

    def tails(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        largest, least = self.replicates.shares(elements, values)
        return largest, 1 - least


@dataclass
class Reflected(Pivot):
    """For the basic and studentized intervals: `errors` is the law of (T - theta) / `scale`."""

    errors: Distribution
    estimate: Floats
    scale: Floats

    def ends(self, tails: Floats) -> Floats:
        return self.estimate - self.scale * self.errors.quantiles(1 - tails)

    def tails(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            error = (self.estimate[elements] - values) / self.scale[elements]
        largest, least = self.errors.shares(elements, error)
        return 1 - least, largest


class BiasCorrected(Pivot):
    """Efron's BCa. `ties` is how near to the estimate a replicate counts one half."""

    def __init__(
        self, replicates: Distribution, estimate: Floats, ties: Floats, acceleration: Floats
    ) -> None:
        special = scipy_special()
        self.replicates, self.acceleration = replicates, acceleration
        edges = (estimate - ties, np.nextafter(estimate + ties, np.inf))
        twice_below = sum(count_below(replicates.rising, replicates.rows, edge) for edge in edges)
        self.bias = special.ndtri(twice_below / np.maximum(2 * replicates.counts, 1))

    def leave_uncorrected(self, elements: Indices) -> None:
        """For replicates that take a few values, whose imbalance is not a bias."""
        self.acceleration = self.acceleration.copy()
        self.bias[elements] = self.acceleration[elements] = 0

    def ends(self, tails: Floats) -> Floats:
        special = scipy_special()
        with np.errstate(invalid="ignore"):
            z = self.bias + _bend(self.bias + special.ndtri(tails), self.acceleration)
        return self.replicates.quantiles(special.ndtr(z))

    def tails(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        special = scipy_special()
        bias, acceleration = self.bias[elements], self.acceleration[elements]
        with np.errstate(invalid="ignore"):
            largest, least = (
                _bend(special.ndtri(share) - bias, -acceleration) - bias
                for share in self.replicates.shares(elements, values)
            )
        return special.ndtr(largest), special.ndtr(-least)


@dataclass
class Widened(Pivot):
    """Another pivot, read at the normal score whose square is the critical value of `null`.

    An end is infinite if its tail is then below `finest`, the least that the replicates resolve.
    """

    pivot: Pivot
    null: NullDistribution
    finest: Floats

    def ends(self, tails: Floats) -> Floats:
        special = scipy_special()
        critical = [self.null.critical_values(abs(1 - 2 * tail)) for tail in tails.ravel().tolist()]
        scores = np.copysign(np.sqrt(critical), tails - 0.5)
        is_beyond = special.ndtr(-np.abs(scores)) < self.finest
        ends = self.pivot.ends(special.ndtr(scores))
        return np.where(is_beyond, np.copysign(np.inf, scores), ends)

    def tails(self, elements: Indices, values: Floats) -> tuple[Floats, Floats]:
        special = scipy_special()
        shares = np.maximum(self.pivot.tails(elements, values), pick(self.finest, elements))
        below, above = (
            self.null.pvalues(score * np.abs(score), elements, "less")
            for score in special.ndtri(shares)
        )
        return below, above


def quantile_acceleration(q: Floats, rows: Indices) -> Floats:
    """BCa's acceleration for the sample quantiles `q` of columns with these numbers of rows."""
    return np.ravel((2 * q - 1) / (6 * np.sqrt(rows[:, None] * q * (1 - q))))


def _bend(z: Floats, acceleration: Floats) -> Floats:
    """z / (1 - a z), which stays infinite past its pole. The opposite a undoes it."""
    room = 1 - acceleration * z
    with np.errstate(divide="ignore"):
        return np.where(np.isfinite(z) & (room > 0), z / room, np.sign(z) * np.inf)
