"""A statistic's bootstrap replicates."""

from dataclasses import dataclass

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._design.strata import Strata
from jelrs._input.failures import MOST_FAILED, Failures
from jelrs._utils.arrays import cross_products
from jelrs._utils.types import Floats, Indices

from .base import Estimates


@dataclass(eq=False)
class Replicates(Estimates):
    # A row for each element, with NaN where a replicate failed.
    values: Floats

    @property
    def count(self) -> int:
        return len(self.values[0])

    def refuse(self, failures: Failures) -> None:
        super().refuse(failures)
        self.values[list(failures)] = np.nan

    def spread(self) -> Floats:
        """A row of standard errors and a row of biases."""
        found = _core.spread(self.values, self.estimate, Strata([self.count]), self.info.workers)
        return np.array([found[0] * self._root_counts(), 0.0 - found[1]])

    def covariances(self, out: Floats) -> None:
        """Fills each square matrix of `out` from its share of the elements."""
        rows = np.empty_like(self.values)
        _core.residuals(self.values, self.estimate, Strata([self.count]), rows, self.info.workers)
        cross_products(rows * self._root_counts()[:, None], out)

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

    def _root_counts(self) -> Floats:
        """The deviation of B values is sqrt(B) times the jackknife standard error of their mean."""
        counts: Floats = np.sum(~np.isnan(self.values), axis=1, dtype=float)
        return np.sqrt(counts)
