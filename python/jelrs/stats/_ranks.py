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
    """Kendall's tau-b, as `scipy.stats.kendalltau` gives it.

    The data are `(x, y)`, paired columns. The estimate is a scalar.

    See Also
    --------
    Spearman : The correlation of the ranks.
    Pearson : The correlation of the values.

    Notes
    -----
    With P and Q the numbers of pairs of rows that are not tied in x and in y, the estimate is

        (concordant pairs - discordant pairs) / sqrt(P Q)

    With ties, the parameter has the same correction. Only ranks matter, so values may be infinite.
    All single-row deletions together cost O(n log n).

    It needs at least 4 rows, and refuses a column that is constant or becomes so in a deletion. A
    correlation of 1 or -1 has no interval. It takes no weights.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 200))
    >>> fit = jelrs.jel((x, x + noise), stats.Kendall())
    >>> round(fit.estimate, 3)
    0.477
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.408, 0.54]
    """

    _tags = _OF_RANKS._replace(bounds=(-1.0, 1.0), shuffled_value=0.0)


@dataclass(frozen=True)
class Spearman(Statistic):
    """Spearman's rho, as `scipy.stats.spearmanr` gives it.

    The data are `(x, y)`, paired columns. The estimate is a scalar.

    See Also
    --------
    Kendall : A correlation from concordant pairs.
    Pearson : The correlation of the values.

    Notes
    -----
    The estimate is the correlation of the midranks, where tied values share their average rank.
    With ties, the parameter has the same correction. Values may be infinite. A deletion recomputes
    the ranks, and all single-row deletions together cost O(n log n).

    It needs at least 4 rows, and refuses a column that is constant or becomes so in a deletion. A
    correlation of 1 or -1 has no interval. It takes no weights.

    References
    ----------
    Wang and Peng (2011), North American Actuarial Journal. Their estimate is for untied data, and
    differs from this one by O(1/n).

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 200))
    >>> fit = jelrs.jel((x, np.exp(x + noise)), stats.Spearman())
    >>> round(fit.estimate, 3)
    0.67
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.582, 0.744]
    """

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
    """The copula at (u, v): P(F(X) <= u, G(Y) <= v), for continuous margins F and G.

    The data are `(x, y)`, paired columns of at least 10 rows. The estimate is a scalar, or a vector
    with a component for each point.

    Parameters
    ----------
    u, v : float or sequence of float
        The point, strictly between 0 and 1. Lists of equal length, or a list and a number, give
        several distinct points.
    bandwidth : float, optional
        Positive, and on the scale of u. It gives h_u, which defaults to sqrt(u (1 - u)) n^(-1/3)
        and is capped at min(u, 1 - u). Likewise for h_v.

    See Also
    --------
    TailCopula : Dependence among the extremes.
    CopulaParameter : The fit of a parametric family.

    Notes
    -----
    The empirical copula is smoothed, since its own jackknife is inconsistent. With R and S the
    midranks, and K the integrated biweight kernel, the estimate is the mean of

        K(min((u - (R - 1/2) / n) / h_u, (v - (S - 1/2) / n) / h_v))

    The bandwidths stay fixed when rows are deleted or drawn. Values may be infinite. It takes no
    weights.

    A point has no interval if a group of ties wider than the window meets it, since a discrete
    margin does not determine the copula. If a quadrant holds less than one row, the 95% interval
    reaches far enough to give it three more.

    References
    ----------
    Peng, Qi and Van Keilegom (2012), Test. The default bandwidth, the centring R - 1/2 and the
    minimum in place of a product of two kernels are this package's.

    Examples
    --------
    Under independence the copula at (0.5, 0.5) would be 0.25.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, noise = rng.normal(size=(2, 300))
    >>> fit = jelrs.jel((x, x + noise), stats.Copula(0.5, 0.5))
    >>> round(fit.estimate, 3)
    0.373
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.348, 0.396]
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
    """The tail copula. At (1, 1) it is the coefficient of tail dependence.

    The data are `(x, y)`, paired columns of at least 20 rows. The estimate is a scalar, or a vector
    with a component for each point.

    Parameters
    ----------
    x, y : float or sequence of float, default 1.0
        The positive point of evaluation, not the data. Lists of equal length, or a list and a
        number, give several distinct points.
    k : int, optional
        How many extreme rows make up the tail. The default is 2 n^(1/3), rounded.
    bandwidth : float, optional
        The relative bandwidth h, with 0 < h <= 1. The default is min(1, 1.5 k^(-1/3)).
    tail : {"upper", "lower"}, default "upper"
        Whether large or small values are the extremes.

    See Also
    --------
    Copula : The smoothed copula C, away from the corners.

    Notes
    -----
    The lower tail copula is the limit of C(t x, t y) / t as t falls to 0. The estimate takes
    t = k / n, and smooths C with the bandwidths h t x and h t y. For the upper tail both columns
    are negated first. t and h stay fixed when rows are deleted or drawn. It takes no weights.

    The interval ignores the bias of a finite t, so try several k. The theory assumes a positive
    limit, so `test(0)` is not a test of tail independence.

    A point is refused if k min(x, y) < 2, if t max(x, y) (1 + h) > 1, or if it has no joint
    extremes. Wide groups of ties and empty quadrants are treated as in `Copula`.

    References
    ----------
    Peng and Qi (2010), Test. The defaults are this package's.

    Examples
    --------
    Two losses share a heavy-tailed shock.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> shock, first, second = rng.pareto(2, size=(3, 2000))
    >>> fit = jelrs.jel((shock + first, shock + second), stats.TailCopula(k=50))
    >>> round(fit.estimate, 3)
    0.521
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.399, 0.647]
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
    """The pseudo-maximum-likelihood estimate of theta in a one-parameter copula.

    The data are `(x, y)`, paired columns of at least 10 rows. The estimate is a scalar.

    Parameters
    ----------
    family : {"gaussian", "clayton", "gumbel", "frank"}
        The ranges are -1 < theta < 1 for "gaussian", theta >= 0 for "clayton", theta >= 1 for
        "gumbel" and any theta for "frank". Independence is at 1 for "gumbel", and otherwise at 0.

    See Also
    --------
    Copula : The copula at a point, with no family assumed.
    Kendall, Spearman : The strength of dependence, with no family assumed.

    Notes
    -----
    With R and S the midranks, the estimate is the root in theta of the mean score at (R / (n + 1),
    S / (n + 1)). `jel` tests this score equation, and its interval assumes that the family is
    right. Gumbel's score has infinite variance at 1, so its `test(1)` is not calibrated.

    "clayton" and "gumbel" refuse data with no positive dependence, and every family refuses perfect
    dependence. Coarse ties bias the fit, so the verbs refuse a column with fewer than 10 distinct
    values, unless it has at least 6 and at least sqrt(n). Values may be infinite. It takes no
    weights.

    References
    ----------
    Wang, Peng and Yang (2013), Scandinavian Actuarial Journal.

    Examples
    --------
    Only ranks matter, so the margins need not be normal.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> z, noise = rng.normal(size=(2, 300))
    >>> x, y = np.exp(z), (0.6 * z + 0.8 * noise) ** 3
    >>> fit = jelrs.jel((x, y), stats.CopulaParameter("gaussian"))
    >>> round(fit.estimate, 3)
    0.651
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.576, 0.718]
    """

    family: Literal["gaussian", "clayton", "gumbel", "frank"]

    def __post_init__(self) -> None:
        validation.one_of(self.family, "family", _RANGES)

    @functools.cached_property
    def _tags(self) -> Tags:
        return _OF_RANKS._replace(bounds=_RANGES[self.family], equation="always")
