"""Risk measures. `x` holds losses, so large is bad, and a distortion g acts on P(X > x)."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jelrs._design.design import Design
from jelrs._input.arrays import as_float_array
from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Arrays, Statistic, Tags


class _RiskMeasure(Statistic):
    relative: bool

    def _check_parameters(self, field: str, *bounds: Any) -> None:
        self._set(field, validation.real(getattr(self, field), field, *bounds))
        self._set("relative", validation.flag(self.relative, "relative"))


@dataclass(frozen=True)
class ProportionalHazardsTransform(_RiskMeasure):
    """The distortion g(s) = s^r, for 0 < r <= 1. `relative=True` divides by the mean.

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a.
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("r", 0, 1, "high")


@dataclass(frozen=True)
class RightTailDeviation(_RiskMeasure):
    """The distortion g(s) = s^r - s, for 0 < r < 1. `relative=True` divides by the mean.

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a.
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("r", 0, 1)


@dataclass(frozen=True)
class WangTransform(_RiskMeasure):
    """The distortion g(s) = Phi(Phi^-1(s) + shift). `relative=True` divides by the mean.

    With a large shift it rests on the few largest losses, and needs thousands of rows.
    """

    shift: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("shift")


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
        self._check_parameters("level", 0, 1)

    @functools.cached_property
    def _tags(self) -> Tags:
        if self._holds_quantile:
            return Tags()
        held = copy.copy(self)
        held._set("_holds_quantile", True)
        return Tags(deleted_as=held)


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

    def __post_init__(self) -> None:
        if not callable(self.distortion):
            raise TypeError(f"`distortion` must be a function, not {self.distortion!r}")
        self._set("relative", validation.flag(self.relative, "relative"))

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        # Deleting single rows needs only two sample sizes. With the distortion's values for those,
        # Rust never calls Python, and can use all its threads.
        count, tables = len(arrays["x"]), []
        if design.has_single_rows and count > 1 and not np.isnan(arrays["x"].min()):
            for size in (count, count - 1):
                shares = np.arange(size + 1.0)
                tables.append(self._checked(np.divide(shares, size, out=shares)))
        return self._with_parameters(function=self._checked, tables=tables)

    def _checked(self, shares: Floats) -> Floats:
        """The distortion of shares that rise evenly from 0 to 1."""
        values = as_float_array(self.distortion(shares), "distortion")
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
