"""Right-censored data: `event` is 1 where the failure was seen at `time`, and otherwise 0."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .. import _options
from .._design import Design
from .._findings import Findings
from .._naming import Axes
from .._types import Shape
from ._base import Arrays, Statistic


@dataclass(frozen=True)
class SurvivalProbability(Statistic):
    """Kaplan and Meier's estimate of P(lifetime > `at`), on `(time, event)`.

    `jel` uses the exact censored-data likelihood ratio, but pseudo-values under `groups` or
    `blocks`. An increasing list of times gives a vector.
    """

    at: float | Sequence[float]

    _curve = ("time", "survival probability")

    def __post_init__(self) -> None:
        times = self._set_points("at", lambda time: _options.real(time, "at"))
        if list(times) != sorted(times):
            raise ValueError(f"`at` must be strictly increasing, not {times!r:.80}")

    @property
    def _arguments(self) -> tuple[str, ...]:
        return ("time", "event")

    @property
    def _bounds(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def _shape(self, arrays: Arrays) -> Shape:
        return np.shape(self.at)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return self._points_axis("at")

    def _tests_equation(self, design: Design, has_blocks: bool) -> bool:
        return design.clusters is None and not has_blocks


class _CensoredRegression(Statistic):
    _batches = False

    @property
    def _arguments(self) -> tuple[str, ...]:
        return ("time", "event", "X")

    @property
    def _matrices(self) -> tuple[str, ...]:
        return ("X",)

    def _shape(self, arrays: Arrays) -> Shape:
        if arrays["X"].size == 0:
            raise ValueError("`X` has no columns: without predictors, use `SurvivalProbability`")
        return arrays["X"].shape[1:] or (1,)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return (("term", columns["X"]),) if "X" in columns else ()

    def _tests_equation(self, design: Design, has_blocks: bool) -> bool:
        return True


@dataclass(frozen=True)
class AFT(_CensoredRegression):
    """The slopes of log(lifetime) on `X`, by Gehan's rank estimator, on `(time, event, X)`.

    A positive coefficient lengthens life. `X` has no intercept. The step in Gehan's function is
    replaced by a narrow ramp, whose half width is the result's `bandwidth`. With `smooth=False`,
    `joint_test` uses the step itself. The cost is O(n log n).
    """

    smooth: bool = True

    def __post_init__(self) -> None:
        self._set("smooth", _options.flag(self.smooth, "smooth"))

    def _members(self, findings: Findings, verb: str) -> Mapping[str, Callable[[], Any]]:
        return {"bandwidth": findings.extras["bandwidth"].item}


@dataclass(frozen=True)
class TransformationModel(_CensoredRegression):
    """Log hazard ratios, or log odds ratios of having failed, on `(time, event, X)`.

    A positive coefficient shortens life. `X` has no intercept, and only the order of the times
    matters. "odds" needs censoring that is independent of `X`. The cost is O(n * events).
    """

    link: Literal["hazards", "odds"] = "hazards"

    def __post_init__(self) -> None:
        _options.one_of(self.link, "link", ("hazards", "odds"))
