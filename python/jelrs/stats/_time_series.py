"""Statistics of one series in time order. A row keeps its neighbours when others are deleted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _options
from .._naming import Axes
from .._types import Shape
from ._base import Arrays, Statistic


class _Serial(Statistic):
    _batches = False
    _serial = True


@dataclass(frozen=True)
class Autocorrelation(_Serial):
    """The autocorrelation of `x` at a lag of at most n / 4, as statsmodels' `acf`.

    A list of lags gives a vector. The verbs use `Blocks()` unless told otherwise, and do not clip
    the intervals to [-1, 1].
    """

    lag: int | Sequence[int] = 1

    def __post_init__(self) -> None:
        self._set_points("lag", lambda lag: _options.integer(lag, "lag", 1))

    def _shape(self, arrays: Arrays) -> Shape:
        return np.shape(self.lag)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return self._points_axis("lag")


@dataclass(frozen=True)
class Autoregression(_Serial):
    """The least-squares coefficients of the centred `x` on its lags, lag 1 first.

    `order` is at most n / 4, and above 1 gives a vector. The verbs use `Blocks()` unless told
    otherwise.
    """

    order: int = 1

    def __post_init__(self) -> None:
        self._set("order", _options.integer(self.order, "order", 1))

    @property
    def _autoregressive_order(self) -> int:
        return self.order

    def _shape(self, arrays: Arrays) -> Shape:
        return (self.order,) if self.order > 1 else ()

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return (("lag", range(1, self.order + 1)),) if self.order > 1 else ()
