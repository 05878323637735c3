"""A statistic's bootstrap replicates."""

import functools
from dataclasses import dataclass

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._design.strata import Strata
from jelrs._input.failures import MOST_FAILED, Failures
from jelrs._utils.arrays import cross_products
from jelrs._utils.types import Flags, Floats, Indices

from .base import Estimates

# Beside an estimate this large, an infinite replicate is a sum that overflowed.
_NEAR_OVERFLOW = 1e290


@dataclass(eq=False)
class Replicates(Estimates):
    # A row for each element, with NaN where a replicate failed. An infinite one is a value.
    values: Floats

    def __post_init__(self) -> None:
        for element in np.flatnonzero(np.abs(self.estimate) > _NEAR_OVERFLOW):
            self.values[element, np.isinf(self.values[element])] = np.nan

    @property
    def count(self) -> int:
        return len(self.values[0])

    def refuse(self, failures: Failures) -> None:
        super().refuse(failures)
        self.values[list(failures)] = np.nan

    @functools.cached_property
    def has_infinite(self) -> Flags:
        """For each element, whether some replicate is infinite."""
        return np.asarray(np.isinf(self.values).any(axis=1))

    def spread(self) -> Floats:
        """A row of standard errors and a row of biases."""
        values, strata = self._finite_rows(), Strata([self.count])
        found = _core.spread(values, self.estimate, strata, self.info.workers)
        errors, biases = found[0] * _root_counts(values), 0.0 - found[1]
        errors[self.has_infinite] = np.inf
        with np.errstate(invalid="ignore"):
            biases[self.has_infinite] = np.nansum(self.values[self.has_infinite], axis=1)
        return np.array([errors, biases])

    def covariances(self, out: Floats) -> None:
        """Fills each square matrix of `out` from its share of the elements."""
        values, rows = self._finite_rows(), np.empty_like(self.values)
        _core.residuals(values, self.estimate, Strata([self.count]), rows, self.info.workers)
        cross_products(rows * _root_counts(values)[:, None], out)
        matrices, places = np.divmod(np.flatnonzero(self.has_infinite), out.shape[1])
        out[matrices, places, places] = np.inf

    def too_many_failures(self, failed: Indices, what: str) -> Failures:
        """`failed` counts, for each element, the replicates on which `what` failed."""
        return {
            element: self.info.failure(
                Status.MANY_FAILURES,
                f"{failed[element]} of {self.count} {what} failed, which is over "
                f"{MOST_FAILED:.0%}: the statistic is undefined on too many resamples",
            )
            for element in np.flatnonzero(failed > MOST_FAILED * self.count).tolist()
        }

    def _finite_rows(self) -> Floats:
        """The values, with NaN for every element that has an infinite one."""
        if not self.has_infinite.any():
            return self.values
        return np.where(self.has_infinite[:, None], np.nan, self.values)


def _root_counts(values: Floats) -> Floats:
    """The deviation of B values is sqrt(B) times the jackknife standard error of their mean."""
    counts: Floats = np.sum(~np.isnan(values), axis=1, dtype=float)
    return np.sqrt(counts)
