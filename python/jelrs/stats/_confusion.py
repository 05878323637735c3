"""Reads `(y_true, y_pred)` for the metrics of a confusion matrix."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from jelrs._input.arrays import as_float_array
from jelrs._input.classes import Classes, listed, positive_label, sort_labels
from jelrs._input.factorize import as_labels, is_pandas_text
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Arguments, Statistic, Tags
from ._counts import OfLabels, confusion
from ._parameters import optional_label
from ._predictions import refuse_both_columns

ARGUMENTS = ("y_true", "y_pred")
Average = Literal["binary", "macro", "weighted", "micro"] | None
# A deletion takes a step for each class.
_MOST_CLASSES = 10_000
_FRACTIONS = {
    "y_true": "`y_true` must hold class labels, but has {}. The order is `(y_true, y_pred)`",
    "y_pred": "`y_pred` must hold class labels, but has {}: for scores or probabilities, pass a "
    "`threshold`, such as `threshold=0.5`",
}


class ConfusionMetric(OfLabels):
    # Its name in Rust.
    _metric: ClassVar[str]
    _bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)
    # The labels of its components, if it has several of its own.
    _outputs: ClassVar[Axes] = ()

    positive: Any
    threshold: float | Sequence[float] | None
    # The labels that occur, once `_encode` has read them.
    _labels: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        self._set("positive", optional_label(self.positive))
        if self.threshold is not None:
            self._set_points("threshold", lambda value: validation.real(value, "threshold"))

    @property
    def _average(self) -> Average:
        """How its classes are combined."""
        return "binary"

    @property
    def _beta(self) -> float:
        return 1.0

    @functools.cached_property
    def _tags(self) -> Tags:
        is_curve = isinstance(self.threshold, tuple) and not self._outputs and self._average
        return Tags(
            ARGUMENTS,
            encoded=ARGUMENTS,
            weights_refusal=None,
            bounds=self._bounds,
            curve=("threshold", type(self).__name__) if is_curve else None,
            is_grid=True,
            counts="always",
        )

    def _encode(self, given: dict[str, Any], axis: int) -> tuple[Statistic, dict[str, Any]]:
        truth, ranks = read_labels(given["y_true"], "y_true"), []
        if self.threshold is None:
            predictions = read_labels(given["y_pred"], "y_pred")
            labels = sort_labels([*{*truth.labels, *predictions.labels}], "`y_true` and `y_pred`")
            truth, predicted = truth.among(labels), predictions.among(labels).codes
        else:
            rising = np.sort(np.ravel(self.threshold))
            ranks = np.searchsorted(rising, np.ravel(self.threshold)).tolist()
            predicted = bin_codes(read_scores(given["y_pred"], axis), rising, "right")
        metric, average = self._metric, self._average
        positive = self._positive_class(truth.labels)
        if average == "micro":
            metric, average = "accuracy", "binary"
        formula = confusion(
            metric,
            average or "each",
            classes=max(2, len(truth.labels)),
            positive=positive,
            outputs=len(truth.labels) if average is None else 2 if self._outputs else 1,
            ranks=ranks,
            beta=self._beta,
        )
        known = self._knowing(_labels=truth.labels, _formula=formula)
        return known, {"y_true": truth.codes, "y_pred": predicted}

    def _components(self, arguments: Arguments) -> Axes:
        classes = (("class", self._labels),) if self._average is None else ()
        return (*self._points_axis("threshold"), *classes, *self._outputs)

    def _positive_class(self, labels: tuple[Any, ...]) -> int:
        """Its place among the labels. Where only one occurs, it may be the other class."""
        if self.threshold is None and self._average != "binary":
            if len(labels) > _MOST_CLASSES and self._average != "micro":
                raise ValueError(
                    f"there are {len(labels):,} classes, and the limit is {_MOST_CLASSES:,}"
                )
            return 0
        if len(labels) > 2:
            can_average = hasattr(self, "average") and self.threshold is None
            hint = '. Pass `average="macro"`, "weighted", "micro" or None' * can_average
            which = self._title if self.threshold is None else "a `threshold`"
            raise ValueError(
                f"{which} needs two classes, but the labels are {listed(labels)}{hint}"
            )
        positive = positive_label(labels, self.positive, self._title)
        return labels.index(positive) if positive in labels else 1


def read_labels(values: Any, name: str) -> Classes:
    # Scores show in the first rows, before a million of them are numbered as classes.
    if not is_pandas_text(values):
        values = as_labels(values, name)
        _refuse_fractions(values.flat[:64].tolist(), name)
    classes = Classes.of(values, name)
    _refuse_fractions(classes.labels, name)
    return classes


def _refuse_fractions(labels: Sequence[Any], name: str) -> None:
    for label in labels:
        if isinstance(label, float) and label == label and not label.is_integer():
            raise ValueError(_FRACTIONS[name].format(f"{label:.6g}"))


def read_scores(values: Any, axis: int) -> Floats:
    scores = as_float_array(values, "y_pred")
    refuse_both_columns(scores.T if axis in (1, -1) else scores, "y_pred")
    return scores


def bin_codes(scores: Floats, edges: Floats, side: Literal["left", "right"]) -> NDArray[Any]:
    """`np.searchsorted` in the rising edges, as bytes if they can be. NaN stays NaN."""
    if len(edges) > 32:
        codes = np.searchsorted(edges, scores, side).astype(np.uint8 if len(edges) < 256 else float)
    else:
        codes, passes = (
            np.zeros_like(scores, np.uint8),
            np.greater if side == "left" else np.greater_equal,
        )
        for edge in edges:
            codes += passes(scores, edge).view(np.uint8)
    missing = np.isnan(scores)
    return np.where(missing, np.nan, codes) if missing.any() else np.asarray(codes)
