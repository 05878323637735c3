"""Risk measures. `x` holds losses, so large is bad, and a distortion g acts on P(X > x)."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _gate, _options
from .._design import Design
from .._types import Floats
from ._base import Arrays, Statistic


class _RiskMeasure(Statistic):
    relative: bool

    def _settle(self, field: str, *bounds: Any) -> None:
        self._set(field, _options.real(getattr(self, field), field, *bounds))
        self._set("relative", _options.flag(self.relative, "relative"))

    def _flagged(self, flag: str) -> Self:
        flagged = copy.copy(self)
        flagged._set(flag, True)
        return flagged


@dataclass(frozen=True)
class ProportionalHazardsTransform(_RiskMeasure):
    """The distortion g(s) = s^r, for 0 < r <= 1. `relative=True` divides by the mean.

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a.
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._settle("r", 0, 1, "high")


@dataclass(frozen=True)
class RightTailDeviation(_RiskMeasure):
    """The distortion g(s) = s^r - s, for 0 < r < 1. `relative=True` divides by the mean.

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a.
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._settle("r", 0, 1)


@dataclass(frozen=True)
class WangTransform(_RiskMeasure):
    """The distortion g(s) = Phi(Phi^-1(s) + shift). `relative=True` divides by the mean.

    With a large shift it rests on the few largest losses, and needs thousands of rows.
    """

    shift: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._settle("shift")


@dataclass(frozen=True)
class ExpectedShortfall(_RiskMeasure):
    """The mean of the worst 1 - level of the losses. `relative=True` divides by the mean.

    Deletions hold the quantile at the level fixed, and the bootstrap recomputes it. It rests on the
    rows beyond the level, so a high level needs thousands of rows.
    """

    level: float
    relative: bool = False

    _holds_quantile = False

    def __post_init__(self) -> None:
        self._settle("level", 0, 1)

    def _deleted_as(self) -> Statistic:
        return self if self._holds_quantile else self._flagged("_holds_quantile")


class _Distortion(NamedTuple):
    function: Callable[[Floats], Floats]
    # Its values for each sample size, if those are known. Rust then needs no Python on its threads.
    tables: list[Floats]
    relative: bool

    @property
    def _kernel(self) -> str:
        return "DistortionRisk"


@dataclass(frozen=True)
class DistortionRisk(_RiskMeasure):
    """Your own distortion g, with g(0) = 0. `relative=True` divides by the mean.

    `distortion` maps an array in [0, 1] to one of the same shape, and is called once for each
    sample size. It need not be monotone or end at 1, but it must be continuous: a jump is a
    quantile, for which the jackknife is inconsistent. A spectral measure with weight phi(p) on the
    p-quantile has g(s) = the integral of phi from 1 - s to 1. A g that is steep at 0 rests on the
    few largest losses, and needs thousands of rows.
    """

    distortion: Callable[[Floats], Any]
    relative: bool = False

    _has_single_rows = False

    def __post_init__(self) -> None:
        if not callable(self.distortion):
            raise TypeError(f"`distortion` must be a function, not {self.distortion!r}")
        self._set("relative", _options.flag(self.relative, "relative"))

    def _under(self, design: Design) -> Statistic:
        has_single_rows = design.clusters is None and design.blocks is None
        return self._flagged("_has_single_rows") if has_single_rows else self

    def _bind(self, arrays: Arrays) -> _Distortion:
        count, tables = len(arrays["x"]), []
        if self._has_single_rows and count > 1 and not np.isnan(arrays["x"].min()):
            for size in (count, count - 1):
                shares = np.arange(size + 1.0)
                tables.append(self._checked(np.divide(shares, size, out=shares)))
        return _Distortion(self._checked, tables, self.relative)

    def _checked(self, shares: Floats) -> Floats:
        """The distortion of shares that rise evenly from 0 to 1."""
        values = _gate.floats(self.distortion(shares), "distortion")
        if values.shape != shares.shape:
            raise ValueError(
                f"`distortion` must return an array of its argument's shape, {shares.shape}, "
                f"not {values.shape}"
            )
        if not np.isfinite(values).all():
            place = int(np.argmin(np.isfinite(values)))
            share = place / (len(values) - 1)
            raise ValueError(f"`distortion` must be finite, but is {values[place]} at {share:g}")
        if abs(values[0]) > 1e-12:
            raise ValueError(f"`distortion` must be 0 at 0, not {values[0]:g}")
        return values
