"""Dependence between two columns of the same rows, from their midranks alone."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from jelrs._input.labels import Axes
from jelrs._utils import validation

from ._base import Arguments, Statistic, Tags
from ._parameters import optional_bandwidth

_RANGES = {
    "gaussian": (-1.0, 1.0),
    "clayton": (0.0, math.inf),
    "gumbel": (1.0, math.inf),
    "frank": (-math.inf, math.inf),
}
_OF_RANKS = Tags(("x", "y"), accepts_infinity=("x", "y"))


@dataclass(frozen=True)
class Kendall(Statistic):
    """Kendall's tau-b of `(x, y)`, as `scipy.stats.kendalltau`."""

    _tags = _OF_RANKS._replace(bounds=(-1.0, 1.0), shuffled_value=0.0)


@dataclass(frozen=True)
class Spearman(Statistic):
    """Spearman's rho of `(x, y)`, as `scipy.stats.spearmanr`: the correlation of the midranks."""

    _tags = _OF_RANKS._replace(bounds=(-1.0, 1.0), shuffled_value=0.0)


class _AtPoints(Statistic):
    # The two fields that give the points.
    _coordinates: ClassVar[tuple[str, str]]

    def _set_coordinates(self, highest: float) -> None:
        for name in self._coordinates:
            given = getattr(self, name)
            if np.ndim(given) > 1 or np.size(given) == 0:
                raise ValueError(f"`{name}` must be a number or a flat list of them: {given!r:.80}")
            values = [
                validation.real(value, name, 0, highest) for value in np.ravel(given).tolist()
            ]
            self._set(name, tuple(values) if np.ndim(given) else values[0])
        both = " and ".join(f"`{name}`" for name in self._coordinates)
        if len({np.shape(getattr(self, name)) for name in self._coordinates} - {()}) > 1:
            raise ValueError(f"{both} must be lists of the same length, or one must be a number")
        if len(set(self._points)) < len(self._points):
            raise ValueError(f"{both} give a repeated point")

    @functools.cached_property
    def _points(self) -> list[tuple[float, float]]:
        columns = np.broadcast_arrays(*(getattr(self, name) for name in self._coordinates))
        return list(zip(*(column.ravel().tolist() for column in columns), strict=True))

    def _components(self, arguments: Arguments) -> Axes:
        axes = [axis for name in self._coordinates for axis in self._points_axis(name)]
        if len(axes) < 2:
            return tuple(axes)
        return ((", ".join(self._coordinates), [f"({a:g}, {b:g})" for a, b in self._points]),)


@dataclass(frozen=True)
class Copula(_AtPoints):
    """The copula of `(x, y)` at (u, v): P(F(X) <= u, G(Y) <= v), for continuous margins.

    Lists of equal length, or a list and a number, give one component for each point. The empirical
    copula is smoothed by the biweight kernel, since its own jackknife is inconsistent. `bandwidth`
    is on the scale of u. It defaults to sqrt(u (1 - u)) n^(-1/3), is capped at min(u, 1 - u), and
    stays fixed when rows are deleted.
    """

    u: float | Sequence[float]
    v: float | Sequence[float]
    bandwidth: float | None = None

    _coordinates = ("u", "v")
    _tags = _OF_RANKS._replace(bounds=(0.0, 1.0), is_grid=True)

    def __post_init__(self) -> None:
        self._set_coordinates(1)
        self._set("bandwidth", optional_bandwidth(self.bandwidth))


@dataclass(frozen=True)
class TailCopula(_AtPoints):
    """The tail copula of two columns. At (1, 1) it is the coefficient of tail dependence.

    `x` and `y` are the point of evaluation, or lists as for `Copula`. The estimate is the smoothed
    C(t x, t y) / t for t = k / n, after negating both columns for the upper tail. `k` defaults to
    2 n^(1/3), and the relative `bandwidth` to min(1, 1.5 k^(-1/3)).

    The interval ignores the bias of a finite t, so try several k. Strong dependence needs a larger
    k, and smoothing pulls its estimate down. The theory assumes a positive limit, so `test(0)` is
    not a test of tail independence.
    """

    x: float | Sequence[float] = 1.0
    y: float | Sequence[float] = 1.0
    k: int | None = None
    bandwidth: float | None = None
    tail: Literal["upper", "lower"] = "upper"

    _coordinates = ("x", "y")

    def __post_init__(self) -> None:
        self._set_coordinates(math.inf)
        validation.one_of(self.tail, "tail", ("upper", "lower"))
        if self.k is not None:
            self._set("k", validation.integer(self.k, "k", 1))
        if self.bandwidth is not None:
            self._set("bandwidth", validation.real(self.bandwidth, "bandwidth", 0, 1, "high"))

    @functools.cached_property
    def _tags(self) -> Tags:
        return _OF_RANKS._replace(bounds=(0.0, max(map(min, self._points))), is_grid=True)


@dataclass(frozen=True)
class CopulaParameter(Statistic):
    """The pseudo-maximum-likelihood estimate of theta in a one-parameter copula of `(x, y)`.

    The ranges are -1 < theta < 1 for "gaussian", theta >= 0 for "clayton", theta >= 1 for "gumbel"
    and any theta for "frank". `jel` tests the score equation, and its interval assumes that the
    family is right. Gumbel's score has infinite variance at 1, so its `test(1)` is not calibrated.
    """

    family: Literal["gaussian", "clayton", "gumbel", "frank"]

    def __post_init__(self) -> None:
        validation.one_of(self.family, "family", _RANGES)

    @functools.cached_property
    def _tags(self) -> Tags:
        return _OF_RANKS._replace(bounds=_RANGES[self.family], equation="always")
