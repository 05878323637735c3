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
    """Partial least squares regression.

    The data are `(y, X)`, paired columns with the response first. `y` has one column or several,
    and `X` has p. The estimate is a flat vector, which `output` chooses.

    Without `blocks`, the results of `jackknife` and `jel` also have `press`: the sum of squared
    errors in predicting each deleted row or group, with 0 to `n_components` components.

    Parameters
    ----------
    n_components : int
        The number of components, from 1 to min(p, n - 2).
    output : {"coefficients", "weights", "loadings"}, default "coefficients"
        The p slopes in the original units, response after response and with no intercept. Or the p
        weights or loadings, component after component.
    scale : bool, default False
        Whether to standardize the columns of `X`. `y` is never scaled.
    align : {"sign", "rotation"}, default "sign"
        How each refit's weights or loadings are aligned to the full fit's: by their signs, or by a
        rotation, which measures only the uncertainty of the space that they span.

    See Also
    --------
    OLS : Least squares, which this equals when `n_components` is p.
    PCA : Components that ignore the response.

    Notes
    -----
    Each weight vector is the direction in which `X` covaries most with what is left of `y`, with
    its largest entry positive. Every refit centres and scales for itself. With one response the
    estimates equal those of scikit-learn's `PLSRegression`, given the same `scale`. Its default is
    True, and ours is False.

    The target is the population's fit with this many components, not the least-squares one. Weights
    and loadings have no joint test or region, because their entries constrain each other. It takes
    no sampling weights.

    A tuple whose `y` has more columns than `X` looks like `(X, y)`, and is refused. A dict is taken
    at its word.

    References
    ----------
    Martens and Martens (2000), Food Quality and Preference, for the jackknife.
    Dayal and MacGregor (1997), Journal of Chemometrics, for the recursion.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 1)) + rng.normal(size=(100, 3))
    >>> y = X @ [1, 0.5, 0.5] + rng.normal(size=100)
    >>> fit = jelrs.jel((y, X), stats.PLS(2))
    >>> fit.estimate.round(3).tolist()
    [1.017, 0.583, 0.343]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.857, 0.39, 0.21], [1.199, 0.805, 0.483])
    >>> fit.press.round(1).tolist()
    [654.5, 130.9, 123.6]
    """

    n_components: int
    output: Literal["coefficients", "weights", "loadings"] = "coefficients"
    scale: bool = False
    align: Literal["sign", "rotation"] = "sign"

    _tags = Tags(("y", "X"), matrices=("y", "X"), predictors=("X",))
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
    """Principal components: their loadings or their variances.

    The data are one matrix, `X`, with a row for each observation and p columns. The estimate is a
    flat vector, which `output` chooses.

    Without `blocks`, the results of `jackknife` and `jel` also have `press`: the sum of squared
    errors in predicting each entry of a deleted row from its other entries, with 0 to
    `n_components` components. It is infinite at p components.

    Parameters
    ----------
    n_components : int
        The number of components, from 1 to min(p, n - 2).
    output : {"loadings", "variances"}, default "loadings"
        The unit eigenvectors one after another, so that `reshape(n_components, p)` has one in each
        row. Or their eigenvalues, largest first.
    scale : bool, default False
        Whether to use the correlation matrix in place of the covariance matrix.
    align : {"sign", "rotation"}, default "sign"
        How each refit's loadings are aligned to the full fit's: by their signs or, for components
        that nearly tie and swap places, by a rotation. That measures only the uncertainty of the
        space that they span.

    See Also
    --------
    PLS : Components chosen to predict a response.

    Notes
    -----
    The covariance matrix has the divisor n - 1, and the largest entry of each loading vector is
    positive. Unscaled, the estimates equal those of scikit-learn's `PCA`. Every refit centres and
    scales for itself. It takes no weights.

    Eigenvalues that are equal or nearly so in the population are not smooth in the data, and
    neither are their loadings: distrust those intervals. Loadings have no joint test or region,
    because their entries constrain each other, and their intervals are not clipped to [-1, 1].

    References
    ----------
    Bunch, Nielsen and Sorensen (1978), Numerische Mathematik, for the rank-one update.
    Bro, Kjeldahl, Smilde and Kiers (2008), Analytical and Bioanalytical Chemistry, for `press`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 4)) * [3, 2, 1, 1]
    >>> fit = jelrs.jel(X, stats.PCA(2, output="variances"))
    >>> fit.estimate.round(3).tolist()
    [8.57, 3.601]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([7.167, 3.008], [10.618, 4.488])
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
