"""Widens the bootstrap's levels under clusters and strata, whose units are often few."""

from typing import NamedTuple

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._utils.types import Floats

from .null_distributions import ScaledF

# Beyond either, BCa covered less than the normal interval in simulation.
_FEWEST_DEGREES = 9
_MOST_INFLATION = 1.3
# Ranks of this many rows on average are drawn like any independent samples.
_ENOUGH_PER_RANK = 10


class WidenedStudent(ScaledF):
    """The square of Student's t, times `inflation`."""

    def __init__(self, nu: Floats, inflation: Floats) -> None:
        super().__init__(1, nu)
        self.scale = self.scale * inflation


class FewUnits(NamedTuple):
    """Each array has an entry for every element, or one for all."""

    # The degrees of freedom of the replicates' variance.
    nu: Floats
    # The estimate's variance over that of the replicates.
    inflation: Floats
    # The chance of the most extreme resample. The replicates cannot resolve a smaller tail.
    finest: Floats

    @classmethod
    def of(cls, estimates: Estimates) -> "FewUnits | None":
        """None for independent rows and for time series."""
        info, positive = estimates.info, estimates.sizes.positive_weight
        design, strata = info.design, info.design.strata
        # Strata that the user did not pass are the ranks of a ranked set sample.
        has_small_ranks = strata.of_unit is not None and design.n_units < _ENOUGH_PER_RANK * len(
            strata.sizes
        )
        if design.clusters is None and not (design.stratified or has_small_ranks):
            return None
        counts = np.array([strata.sizes], float)
        if positive is not None:
            codes = strata.codes()
            counts = np.array([np.bincount(codes, row, len(strata.sizes)) for row in positive])
        free = np.maximum(counts - 1, 0)
        # A stratum's share of the variance grows with its units. A sample's shrinks with them.
        shares = counts if strata.of_unit is not None else (counts > 0) / np.maximum(counts, 1)
        each, total = shares / np.maximum(counts, 1), shares.sum(axis=1)
        with np.errstate(all="ignore"):
            nu, inflation = free.sum(axis=1), total / (each * free).sum(axis=1)
            if strata.of_unit is None:
                nu = total**2 / (shares**2 / np.maximum(free, 1)).sum(axis=1)
        # Rao and Wu's weights leave no shortfall.
        if strata.reweighted:
            inflation = np.ones_like(nu)
        draws = free if strata.reweighted else counts
        finest = np.exp(-(draws * np.log(np.maximum(counts, 1))).sum(axis=1))
        return cls(*map(info.per_element, (nu, inflation, finest)))

    @property
    def has_short_tails(self) -> bool:
        """Whether, in every column, the replicates end too soon for a widened level."""
        return not ((self.nu >= _FEWEST_DEGREES) & (self.inflation <= _MOST_INFLATION)).any()

    def null_distribution(self) -> WidenedStudent:
        return WidenedStudent(self.nu, self.inflation)
