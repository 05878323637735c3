"""Widens tests and intervals for the dependence that blocks miss, and for their small number."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jelrs import _core
from jelrs._design.design import Design
from jelrs._estimates.base import EstimateInfo
from jelrs._utils.arrays import shaped
from jelrs._utils.types import Floats, Indices, Shaped

from .null_distributions import Hotelling, NullDistribution

_LARGEST_RHO = 0.97
_FEWEST_EFFECTIVE_ROWS = 10


class BlockReport(NamedTuple):
    """The blocks of a result. The last three attributes are None with `correct=False`.

    Attributes
    ----------
    length, step, kind
        As in `Blocks`, with the defaults filled in.
    rho : float or ndarray
        The lag 1 autocorrelation of the pseudo-values, less its bias.
    kappa : float or ndarray
        The share of the variance that the blocks capture in an AR(1) with that coefficient.
    nu : float or ndarray
        The degrees of freedom of the block variance.
    """

    length: int
    step: int
    kind: str
    rho: Shaped
    kappa: Shaped
    nu: Shaped


class BlockCorrection(NamedTuple):
    """The numbers that `BlockReport` describes, each with an entry for every column."""

    rho: Floats
    kappa: Floats
    nu: Floats

    @classmethod
    def of(cls, info: EstimateInfo, series: Iterable[Floats]) -> "BlockCorrection":
        """For the design's blocks or, if it has none, for resampled residuals.

        `series` has the pseudo-values of deleting single rows, some elements at a time.
        """
        design = info.design
        rho, n = _rho(info, series), min(design.sizes)
        if design.blocks is None:
            return cls(rho, np.ones_like(rho), np.maximum(2, _effective_rows(rho, n) / 2))
        length, step, kind, _ = design.blocks
        if kind == "stationary":
            stay = 1 - 1 / length
            captured, lost, nu = _window(rho * stay, n), _window(np.array(stay), n), n / length - 1
        else:
            captured, lost = _window(rho, length), np.array(length)
            nu = (n / length - 1) * 3 / (2 + (step / length) ** 2)
        _require_blocks(nu, 1)
        return cls(rho, captured / _window(rho, n) - lost / n, np.full_like(rho, nu))

    def describe(self) -> str:
        if len(self.rho) > 1:
            return "corrected for each column's dependence"
        return ", ".join(f"{name} = {values[0]:.3g}" for name, values in self._asdict().items())

    def notes(self, design: Design) -> list[str]:
        effective = _effective_rows(self.rho.max(), min(design.sizes))
        if effective >= _FEWEST_EFFECTIVE_ROWS:
            return []
        return [
            f"the series is worth about {effective:.1f} independent rows: it is too short for its "
            "dependence, or not stationary, and the interval may be too short"
        ]

    def null_distribution(self, info: EstimateInfo, scale: float) -> NullDistribution:
        """For each element alone."""
        return Hotelling(scale, info.per_element(self.kappa), info.per_element(self.nu), 1)

    def joint_null_distribution(
        self, columns: Indices, scale: float, dimension: int
    ) -> NullDistribution:
        worst = [int(np.argmax(self.rho[columns]))]
        _require_blocks(self.nu[columns][worst[0]], dimension)
        return Hotelling(scale, self.kappa[columns][worst], self.nu[columns][worst], dimension)


def block_report(info: EstimateInfo, correction: BlockCorrection | None) -> BlockReport | None:
    if info.design.blocks is None:
        return None
    numbers = (
        [shaped(array.copy(), info.batch) for array in correction] if correction else [None] * 3
    )
    return BlockReport(*info.design.blocks[:3], *numbers)


def _rho(info: EstimateInfo, series: Iterable[Floats]) -> Floats:
    """Each column's largest lag 1 autocorrelation, corrected for its bias."""

    def largest(rows: Floats) -> Floats:
        found = np.zeros(len(rows))
        for start, stop in info.design.sample_ranges():
            r = _core.first_autocorrelations(rows[:, start:stop], info.workers)
            found = np.maximum(found, r + (1 + 4 * r) / (stop - start))
        return found

    by_row = np.concatenate([largest(rows) for rows in series])
    by_column: Floats = by_row.reshape(info.n_columns, -1).max(axis=1)
    return np.minimum(by_column, _LARGEST_RHO)


def _window(rho: Floats, width: int) -> Floats:
    """1 + 2 * the sum over 0 < k < width of (1 - k / width) * rho^k."""
    return (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**width) / (width * (1 - rho) ** 2)


def _effective_rows(rho: Shaped, n: int) -> Shaped:
    return n * (1 - rho) / (1 + rho)


def _require_blocks(nu: float, dimension: int) -> None:
    if nu <= dimension:
        raise ValueError(
            f"too few blocks: their variance has {nu:.3g} degrees of freedom, and needs more than "
            f"{dimension}. Use a shorter block `length`"
        )
