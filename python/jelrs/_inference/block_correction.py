"""Widens tests and intervals for the dependence that blocks miss, and for their small number."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jelrs import _core
from jelrs._estimates.base import EstimateInfo
from jelrs._utils.arrays import shaped
from jelrs._utils.types import Flags, Floats, Indices, Shaped

from .null_distributions import Hotelling, NullDistribution

_LARGEST_RHO = 0.97
# A series is short if it is worth fewer independent rows. Its own rho is then often far too low.
_FEWEST_EFFECTIVE_ROWS = 10
# The same for resampled residuals, whose degrees of freedom already make up for some of that.
_FEWEST_FOR_RESIDUALS = 6
_MOST_STRETCH = 5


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
        It is lowered for a short series, as `Blocks` describes.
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
    def of(
        cls, info: EstimateInfo, series: Iterable[Floats], *, stretches: bool = True
    ) -> "BlockCorrection":
        """For the design's blocks or, if it has none, for resampled residuals.

        `series` has the pseudo-values of deleting single rows, some elements at a time.
        `stretches` is whether to allow for a series that is short for its dependence.
        """
        design, n = info.design, min(info.design.sizes)
        # At 1 - 2 / n the series is worth one row.
        largest = max(_LARGEST_RHO, 1 - 2 / n) if stretches else _LARGEST_RHO
        rho = np.minimum(_rho(info, series), largest)
        if design.blocks is None:
            kappa = _stretch(info, rho, _FEWEST_FOR_RESIDUALS) ** -2
            return cls(rho, kappa, np.maximum(2, _effective_rows(rho, n) / 2))
        length, step, kind, _ = design.blocks
        if kind == "stationary":
            stay = 1 - 1 / length
            captured, lost, nu = _window(rho * stay, n), _window(np.array(stay), n), n / length - 1
        else:
            captured, lost = _window(rho, length), np.array(length)
            nu = (n / length - 1) * 3 / (2 + (step / length) ** 2)
        _require_blocks(nu, 1)
        kappa = captured / _window(rho, n) - lost / n
        if stretches:
            kappa /= _stretch(info, rho, _FEWEST_EFFECTIVE_ROWS) ** 2
        return cls(rho, kappa, np.full_like(rho, nu))

    def describe(self) -> str:
        if len(self.rho) > 1:
            return "corrected for each column's dependence"
        return ", ".join(f"{name} = {values[0]:.3g}" for name, values in self._asdict().items())

    def is_short(self, info: EstimateInfo) -> Flags:
        return _stretch(info, self.rho, _FEWEST_EFFECTIVE_ROWS) > 1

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
            found = np.maximum(found, _less_bias(r, stop - start))
        return found

    by_row = np.concatenate([largest(rows) for rows in series])
    by_column: Floats = by_row.reshape(info.n_columns, -1).max(axis=1)
    return by_column


def _window(rho: Floats, width: int) -> Floats:
    """1 + 2 * the sum over 0 < k < width of (1 - k / width) * rho^k."""
    return (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**width) / (width * (1 - rho) ** 2)


def _effective_rows(rho: Floats, n: int) -> Floats:
    return n * (1 - rho) / (1 + rho)


def _less_bias(autocorrelation: Floats, n: int) -> Floats:
    return autocorrelation + (1 + 4 * autocorrelation) / n


def _stretch(info: EstimateInfo, rho: Floats, enough: int) -> Floats:
    """What a symmetric interval's length is multiplied by, where `enough` rows would need none."""
    n, own = min(info.design.sizes), info.autocorrelations
    # The pseudo-values of a variance hide much of the dependence that the data show.
    if own is not None:
        rho = np.maximum(rho, _less_bias(own if len(own) == len(rho) else own.max(), n))
    return enough / np.clip(_effective_rows(rho, n), enough / _MOST_STRETCH, enough)


def _require_blocks(nu: float, dimension: int) -> None:
    if nu <= dimension:
        raise ValueError(
            f"too few blocks: their variance has {nu:.3g} degrees of freedom, and needs more than "
            f"{dimension}. Use a shorter block `length`"
        )
