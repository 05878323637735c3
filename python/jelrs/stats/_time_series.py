"""Statistics of one series in time order. A row keeps its neighbours when others are deleted."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from jelrs._input.labels import Axes
from jelrs._utils import validation

from ._base import Arguments, Statistic, Tags


@dataclass(frozen=True)
class Autocorrelation(Statistic):
    """The autocorrelation of `x` at a lag of at most n / 4, as statsmodels' `acf`.

    A list of lags gives a vector. The verbs use `Blocks()` unless told otherwise, and do not clip
    the intervals to [-1, 1].
    """

    lag: int | Sequence[int] = 1

    _tags = Tags(batches=False, serial=True, points="lag")

    def __post_init__(self) -> None:
        self._set_points("lag", lambda lag: validation.integer(lag, "lag", 1))


@dataclass(frozen=True)
class Autoregression(Statistic):
    """The least-squares coefficients of the centred `x` on its lags, lag 1 first.

    `order` is at most n / 4, and above 1 gives a vector. The verbs use `Blocks()` unless told
    otherwise.
    """

    order: int = 1

    def __post_init__(self) -> None:
        self._set("order", validation.integer(self.order, "order", 1))

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(batches=False, serial=True, autoregressive_order=self.order)

    def _components(self, arguments: Arguments) -> Axes:
        return (("lag", range(1, self.order + 1)),) if self.order > 1 else ()
