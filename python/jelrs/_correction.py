"""What blocks miss of a series' dependence, and how few they are."""

import math
from typing import NamedTuple

import numpy as np

from . import _core
from ._calibration import Reference, SquaredNormal, pick
from ._design import Design
from ._findings import Subject, shaped
from ._likelihood import Likelihood
from ._types import Floats, Indices, Shaped

_LARGEST_RHO = 0.97
_FEWEST_EFFECTIVE_ROWS = 10


class BlockReport(NamedTuple):
    """The blocks of a result. The last three are None with `correct=False`."""

    length: int
    step: int
    kind: str
    # The lag 1 autocorrelation of the pseudo-values, less its bias.
    rho: Shaped
    # The share of the variance that the blocks capture in an AR(1) with that coefficient.
    kappa: Shaped
    # The degrees of freedom of the block variance.
    nu: Shaped


class Correction(NamedTuple):
    """Each array has an entry for every column."""

    rho: Floats
    kappa: Floats
    nu: Floats

    @classmethod
    def of(cls, design: Design, single_rows: Likelihood) -> "Correction":
        """For the design's blocks or, if it has none, for resampled residuals."""
        rho, n = _rho(single_rows), min(design.sizes)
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

    def reference(self, subject: Subject, scale: float) -> Reference:
        """For each element alone."""
        return Hotelling(scale, subject.per_element(self.kappa), subject.per_element(self.nu), 1)

    def joint_reference(self, columns: Indices, scale: float, dimension: int) -> Reference:
        worst = [int(np.argmax(self.rho[columns]))]
        _require_blocks(self.nu[columns][worst[0]], dimension)
        return Hotelling(scale, self.kappa[columns][worst], self.nu[columns][worst], dimension)


class Hotelling(SquaredNormal):
    """Carries Hotelling's law for `scale` times the ratio over to the chi-square scale."""

    def __init__(self, scale: float, kappa: Floats, nu: Floats, dimension: int) -> None:
        super().__init__(dimension)
        self.name = "corrected chi-square"
        self.slope, self.height = scale * kappa / nu, nu - dimension / 2

    def statistic(self, ratios: Floats, elements: Indices) -> Floats:
        return np.asarray(
            pick(self.height, elements) * np.log1p(pick(self.slope, elements) * ratios)
        )

    def cuts(self, level: float) -> Floats:
        return np.expm1(super().cuts(level) / self.height) / self.slope


def report(subject: Subject, correction: Correction | None) -> BlockReport | None:
    if subject.design.blocks is None:
        return None
    numbers = (
        [shaped(array.copy(), subject.batch) for array in correction] if correction else [None] * 3
    )
    return BlockReport(*subject.design.blocks[:3], *numbers)


def _rho(single_rows: Likelihood) -> Floats:
    subject = single_rows.subject

    def largest(rows: Floats) -> Floats:
        found = np.zeros(len(rows))
        for start, stop in subject.design.series():
            r = _core.first_autocorrelations(rows, start, stop, subject.workers)
            found = np.maximum(found, r + (1 + 4 * r) / (stop - start))
        return found

    by_row = np.concatenate([largest(rows) for rows in single_rows.series()])
    by_column: Floats = by_row.reshape(math.prod(subject.batch), -1).max(axis=1)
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
