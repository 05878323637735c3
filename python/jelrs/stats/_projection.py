"""Partial least squares and principal components. Every refit centres and scales for itself."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .. import _options
from .._findings import UNBOUNDED, Findings
from .._naming import Axes
from .._types import Shape
from ._base import Arrays, Statistic
from ._regression import column_count, column_names, swapped

_DIRECTIONS = ("weights", "loadings")


class _Projection(Statistic):
    n_components: int
    output: str
    scale: bool
    align: str

    _outputs: ClassVar[tuple[str, ...]]
    _matrices = ("y", "X")

    def __post_init__(self) -> None:
        self._set("n_components", _options.integer(self.n_components, "n_components", 1))
        self._set("scale", _options.flag(self.scale, "scale"))
        _options.one_of(self.output, "output", self._outputs)
        _options.one_of(self.align, "align", ("sign", "rotation"))

    def _shape(self, arrays: Arrays) -> Shape:
        rows, width = len(arrays["X"]), column_count(arrays["X"])
        if self.n_components > min(width, rows - 2):
            raise ValueError(
                f"`n_components` must be at most the {width} columns of `X` and its {rows} rows "
                f"minus 2, not {self.n_components}"
            )
        return (self.n_components * (width if self.output in _DIRECTIONS else 1),)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        groups: Sequence[Any] = range(1, self.n_components + 1)
        if self.output == "variances":
            return (("component", groups),)
        terms = column_names("X", arrays, columns)
        if self.output == "coefficients":
            groups = column_names("y", arrays, columns)
            if len(groups) == 1:
                return (("term", terms),)
        return (("term", [f"{group}: {term}" for group in groups for term in terms]),)

    def _joint_caveat(self, findings: Findings) -> None:
        if self.output in _DIRECTIONS:
            raise ValueError(
                f"{self._title} has no joint test or region: the entries of its {self.output} "
                "constrain each other, so every possible value lies outside the pseudo-values' hull"
            )

    def _members(self, findings: Findings, verb: str) -> Mapping[str, Callable[[], Any]]:
        return {name: values.view for name, values in findings.extras.items()}


@dataclass(frozen=True)
class PLS(_Projection):
    """Partial least squares of `(y, X)`, where `y` has one column or several.

    `output` is the slopes in the original units, response after response, or the weights or
    loadings, component after component. `scale` standardizes `X`, never `y`. Each refit's weights
    or loadings are aligned to the full fit's by their signs, or by a rotation, which measures only
    the uncertainty of the space that they span.

    The results of `jackknife` and `jel` have `press`: the sum of squared errors in predicting each
    deleted row or group, with 0 to `n_components` components.
    """

    n_components: int
    output: Literal["coefficients", "weights", "loadings"] = "coefficients"
    scale: bool = False
    align: Literal["sign", "rotation"] = "sign"

    _arguments = ("y", "X")
    _outputs = ("coefficients", *_DIRECTIONS)

    def _check_order(self, arrays: Arrays) -> None:
        if column_count(arrays["y"]) > column_count(arrays["X"]) > 0:
            refusal = swapped(self, "`y` has more columns than `X`")
            raise ValueError(f'{refusal}. If they are not, pass `{{"y": ..., "X": ...}}`')

    def _shape(self, arrays: Arrays) -> Shape:
        shape, responses = super()._shape(arrays), column_count(arrays["y"])
        if responses == 0:
            raise ValueError("`y` has no columns")
        return shape if self.output in _DIRECTIONS else (responses * column_count(arrays["X"]),)


@dataclass(frozen=True)
class PCA(_Projection):
    """The principal components of `X`: their loadings, one after another, or their variances.

    `scale` uses the correlation matrix. Each refit's loadings are aligned to the full fit's by
    their signs or, for components that nearly tie and swap places, by a rotation.

    The results of `jackknife` and `jel` have `press`: the sum of squared errors in predicting each
    entry of a deleted row from its other entries, with 0 to `n_components` components.
    """

    n_components: int
    output: Literal["loadings", "variances"] = "loadings"
    scale: bool = False
    align: Literal["sign", "rotation"] = "sign"

    _arguments = ("X",)
    _outputs = ("loadings", "variances")

    @property
    def _bounds(self) -> tuple[float, float]:
        return (0.0, math.inf) if self.output == "variances" else UNBOUNDED
