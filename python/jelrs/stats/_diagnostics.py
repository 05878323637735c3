"""Diagnostic accuracy. A higher score points to disease; the direction is never guessed."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Arguments, Statistic, Tags
from ._parameters import optional_bandwidth, probability_range

_SCORES = ("cases", "controls")
_ACCURACY = Tags(_SCORES, independent=True, accepts_infinity=_SCORES, bounds=(0.0, 1.0))


class _CasesAndControls(Statistic):
    def _components(self, arguments: Arguments) -> Axes:
        cases, controls = arguments.arrays.values()
        may_be_labels = arguments.may_be_swapped and len(cases) == len(controls)
        if may_be_labels and _is_binary(cases) != _is_binary(controls):
            raise ValueError(
                f"{self._title} takes the scores of `(cases, controls)`, but these look like "
                "`(y_true, y_score)`: pass `(y_score[y_true == 1], y_score[y_true == 0])`. If they "
                'are two samples of scores, pass `{"cases": ..., "controls": ...}`'
            )
        return super()._components(arguments)


def _is_binary(values: Floats) -> bool:
    # The first rows settle it for nearly all scores, and save a pass over them.
    parts = (values[:1], values[:16], values)
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in parts)


@dataclass(frozen=True)
class AUC(_CasesAndControls):
    """The area under the ROC curve of `(cases, controls)`: P(case > control) + P(tie) / 2.

    The jackknife variance equals DeLong's. For perfectly separated samples `jel` gives an exact
    bound, with the status "separated".
    """

    _tags = _ACCURACY._replace(weights_refusal=None, shuffled_value=0.5)


@dataclass(frozen=True)
class ROC(_CasesAndControls):
    """The sensitivity of `(cases, controls)` at the false positive rate `fpr`, or at a list.

    The curve is smoothed over the controls' ranks, since the plain jackknife is inconsistent.
    `bandwidth` is on the logit of the rate, or with `scale="linear"` on the rate itself. For tied
    scores the target is the ROC polygon. A grid's intervals hold point by point, not as a band.
    """

    fpr: float | Sequence[float]
    bandwidth: float | None = None
    scale: Literal["logit", "linear"] = "logit"

    _tags = _ACCURACY._replace(
        points="fpr", curve=("false positive rate", "sensitivity"), is_grid=True
    )

    def __post_init__(self) -> None:
        rates = self._set_points("fpr", lambda fpr: validation.real(fpr, "fpr", 0, 1))
        validation.one_of(self.scale, "scale", ("logit", "linear"))
        self._set("bandwidth", optional_bandwidth(self.bandwidth))
        room = min(*rates, 1 - max(rates))
        if self.scale == "linear" and (self.bandwidth or 0) > room * (1 + 1e-12):
            raise ValueError(
                f"a linear `bandwidth` may be at most min(fpr, 1 - fpr), which is {room:g}"
            )

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> str | None:
        order = np.argsort(np.ravel(self.fpr))
        rates = np.ravel(self.fpr)[order]
        gaps = np.diff(rates if self.scale == "linear" else np.log(rates / (1 - rates)))
        widths = extras["bandwidth"][:, order]
        if not (gaps < np.maximum(widths[:, 1:], widths[:, :-1])).any():
            return None
        return (
            "neighbouring `fpr` points are closer than their bandwidth, so joint tests and regions "
            "reject too often: use fewer points, further apart"
        )


@dataclass(frozen=True)
class PartialAUC(_CasesAndControls):
    """The area under the empirical ROC curve of `(cases, controls)` for `fpr=(low, high)`.

    `normalize=True` divides by high - low, which gives the mean sensitivity over the range. That is
    not McClish's rescaling, which scikit-learn's `max_fpr` returns.
    """

    fpr: tuple[float, float]
    normalize: bool = False

    def __post_init__(self) -> None:
        self._set("fpr", probability_range(self.fpr, "fpr", closed="low high"))
        self._set("normalize", validation.flag(self.normalize, "normalize"))

    @functools.cached_property
    def _tags(self) -> Tags:
        largest = 1.0 if self.normalize else self.fpr[1] - self.fpr[0]
        return _ACCURACY._replace(bounds=(0.0, largest))


@dataclass(frozen=True)
class VUS(Statistic):
    """The volume under the ROC surface of `(low, middle, high)`: P(low < middle < high).

    The samples come in order of rising expected score. Ties are shared out, and chance is 1/6.
    """

    _tags = Tags(
        ("low", "middle", "high"),
        independent=True,
        accepts_infinity=("low", "middle", "high"),
        bounds=(0.0, 1.0),
        shuffled_value=1 / 6,
    )


@dataclass(frozen=True)
class SensitivitySpecificity(Statistic):
    """Both rates of the test score >= `cutoff`, when disease is verified for only some rows.

    The data are `(score, disease)` or `(score, disease, X)`, with `disease` 1, 0, or NaN where it
    was not verified. Verification may depend on `score` and `X` but, given those, not on disease.

    Parameters
    ----------
    method
        "dr" (doubly robust) needs a right logistic model of either disease or verification. "ipw"
        needs that of verification. "msi" (mean score) and "fi" (full imputation) need that of
        disease.
    known_probability
        Whether a last array, `probability`, gives each row's design probability of verification.
    """

    cutoff: float
    method: Literal["dr", "ipw", "msi", "fi"] = "dr"
    known_probability: bool = False

    def __post_init__(self) -> None:
        self._set("cutoff", validation.real(self.cutoff, "cutoff"))
        self._set("known_probability", validation.flag(self.known_probability, "known_probability"))
        validation.one_of(self.method, "method", ("dr", "ipw", "msi", "fi"))
        if self.known_probability and self.method in ("msi", "fi"):
            raise ValueError(
                f'the method {self.method!r} has no use for `known_probability`: use "dr" or "ipw"'
            )

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(
            ("score", "disease", "X") + ("probability",) * self.known_probability,
            optional=("X",),
            matrices=("X",),
            keeps_nan=("disease",),
            bounds=(0.0, 1.0),
        )

    def _components(self, arguments: Arguments) -> Axes:
        return (("rate", ("sensitivity", "specificity")),)
