"""Right-censored data: `event` is 1 where the failure was seen at `time`, and otherwise 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jelrs._input.labels import Axes, numbered
from jelrs._utils import validation

from ._base import Arguments, Statistic, Tags
from ._matrices import column_count


@dataclass(frozen=True)
class SurvivalProbability(Statistic):
    """Kaplan and Meier's estimate of P(lifetime > `at`), on `(time, event)`.

    `jel` uses the exact censored-data likelihood ratio, but pseudo-values under `groups` or
    `blocks`. An increasing list of times gives a vector.
    """

    at: float | Sequence[float]

    _tags = Tags(
        ("time", "event"),
        bounds=(0.0, 1.0),
        points="at",
        curve=("time", "survival probability"),
        equation="for single rows",
    )

    def __post_init__(self) -> None:
        times = self._set_points("at", lambda time: validation.real(time, "at"))
        if list(times) != sorted(times):
            raise ValueError(f"`at` must be strictly increasing, not {times!r:.80}")


class _CensoredRegression(Statistic):
    _tags = Tags(("time", "event", "X"), matrices=("X",), batches=False, equation="always")

    def _components(self, arguments: Arguments) -> Axes:
        if (count := column_count(arguments.arrays["X"])) == 0:
            raise ValueError("`X` has no columns: without predictors, use `SurvivalProbability`")
        names = arguments.columns.get("X")
        return numbered("component", (count,)) if names is None else (("term", names),)


@dataclass(frozen=True)
class AFT(_CensoredRegression):
    """The slopes of log(lifetime) on `X`, by Gehan's rank estimator, on `(time, event, X)`.

    A positive coefficient lengthens life. `X` has no intercept. The step in Gehan's function is
    replaced by a narrow ramp, whose half width is the result's `bandwidth`. With `smooth=False`,
    `joint_test` uses the step itself. The cost is O(n log n).
    """

    smooth: bool = True

    def __post_init__(self) -> None:
        self._set("smooth", validation.flag(self.smooth, "smooth"))


@dataclass(frozen=True)
class TransformationModel(_CensoredRegression):
    """Log hazard ratios, or log odds ratios of having failed, on `(time, event, X)`.

    A positive coefficient shortens life. `X` has no intercept, and only the order of the times
    matters. "odds" needs censoring that is independent of `X`. The cost is O(n * events).
    """

    link: Literal["hazards", "odds"] = "hazards"

    def __post_init__(self) -> None:
        validation.one_of(self.link, "link", ("hazards", "odds"))
