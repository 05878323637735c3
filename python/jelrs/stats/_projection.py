"""Partial least squares and principal components. Every refit centres and scales for itself."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.types import UNBOUNDED, Floats

from ._base import Arguments, Statistic, Tags
from ._matrices import column_count, column_names, swapped

_DIRECTIONS = ("weights", "loadings")


class _Projection(Statistic):
    n_components: int
    output: str
    scale: bool
    align: str

    _outputs: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        self._set("n_components", validation.integer(self.n_components, "n_components", 1))
        self._set("scale", validation.flag(self.scale, "scale"))
        validation.one_of(self.output, "output", self._outputs)
        validation.one_of(self.align, "align", ("sign", "rotation"))

    def _components(self, arguments: Arguments) -> Axes:
        rows, width = len(arguments.arrays["X"]), column_count(arguments.arrays["X"])
        if self.n_components > min(width, rows - 2):
            raise ValueError(
                f"`n_components` must be at most the {width} columns of `X` and its {rows} rows "
                f"minus 2, not {self.n_components}"
            )
        groups: Sequence[Any] = range(1, self.n_components + 1)
        if self.output == "variances":
            return (("component", groups),)
        terms = column_names("X", arguments)
        if self.output == "coefficients":
            groups = column_names("y", arguments)
            if len(groups) == 1:
                return (("term", terms),)
        return (("term", [f"{group}: {term}" for group in groups for term in terms]),)

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> None:
        if self.output in _DIRECTIONS:
            raise ValueError(
                f"{self._title} has no joint test or region: the entries of its {self.output} "
                "constrain each other, so every possible value lies outside the pseudo-values' hull"
            )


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

    _tags = Tags(("y", "X"), matrices=("y", "X"))
    _outputs = ("coefficients", *_DIRECTIONS)

    def _components(self, arguments: Arguments) -> Axes:
        responses, predictors = map(column_count, arguments.arrays.values())
        if arguments.may_be_swapped and responses > predictors > 0:
            refusal = swapped(self, "`y` has more columns than `X`")
            raise ValueError(f'{refusal}. If they are not, pass `{{"y": ..., "X": ...}}`')
        if responses == 0:
            raise ValueError("`y` has no columns")
        return super()._components(arguments)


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

    _outputs = ("loadings", "variances")

    @functools.cached_property
    def _tags(self) -> Tags:
        bounds = (0.0, math.inf) if self.output == "variances" else UNBOUNDED
        return Tags(("X",), matrices=("X",), bounds=bounds)
