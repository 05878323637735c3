"""Least squares, and statistics that are functions of a regression. The response comes first."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from jelrs._design.design import Design
from jelrs._input.arrays import as_float_array
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Arguments, Arrays, Statistic, Tags
from ._matrices import column_count, column_names, swapped

# `y` counts as a matrix, so that a wide one gets the refusal that shows the right order.
_REGRESSION = Tags(("y", "X"), matrices=("y", "X"))


class _OneResponse(Statistic):
    intercept: bool

    def __post_init__(self) -> None:
        self._set("intercept", validation.flag(self.intercept, "intercept"))

    def _components(self, arguments: Arguments) -> Axes:
        arrays = arguments.arrays
        if arguments.may_be_swapped and column_count(arrays["y"]) > 1:
            raise ValueError(swapped(self, f"`y` has {column_count(arrays['y'])} columns"))
        if column_count(arrays["y"]) != 1:
            raise ValueError(
                f"for {self._title}, `y` must be one column, not of shape {arrays['y'].shape}"
            )
        name = "W" if "W" in arrays else "X"
        if not (self.intercept or column_count(arrays[name])):
            raise ValueError(f"`{name}` has no columns, so {self._title} has nothing to fit")
        return ()


@dataclass(frozen=True)
class OLS(_OneResponse):
    """The least-squares coefficients of `(y, X)`, intercept first.

    The jackknife covariance is MacKinnon and White's HC3, and with `groups` the cluster jackknife.
    Where single rows are deleted, the result also has `leverage`, `loo_residuals` and `press`, and
    without `weights`, `studentized_residuals` and their Bonferroni `outlier_pvalues`.
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(weights_refusal=None)

    def _components(self, arguments: Arguments) -> Axes:
        super()._components(arguments)
        return (("term", ["intercept"] * self.intercept + [*column_names("X", arguments)]),)


@dataclass(frozen=True)
class ErrorVariance(_OneResponse):
    """The error variance of the linear regression of `(y, X)`: RSS / (rows - coefficients).

    Squared errors are very skewed, so with heavy tails the intervals cover too little until n is in
    the thousands.
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(bounds=(0.0, math.inf))


@dataclass(frozen=True)
class ImputedMean(_OneResponse):
    """The mean of `y`, with each NaN in it predicted by a linear regression on `X`.

    Every deletion fits and imputes again. The mean of `y` must be linear in `X`, and whether a row
    responds may depend on `X` alone.
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(keeps_nan=("y",), weights_refusal=None)


@dataclass(frozen=True)
class VaryingCoefficientErrorVariance(_OneResponse):
    """The error variance of y = x'beta + w'a(t) + error, on `(y, X, W, t)`.

    `X` is x plus independent noise of the known `measurement_cov`: one variance for all columns, a
    variance for each, or a matrix. Each function in a(t) is fitted as a broken line of `pieces`
    pieces, by default about sqrt(n). `intercept` puts ones in front of `W`, which may then have the
    shape (n, 0).
    """

    measurement_cov: Any = 0.0
    pieces: int | None = None
    intercept: bool = True

    _tags = Tags(
        ("y", "X", "W", "t"),
        matrices=("y", "X", "W"),
        bootstrap_refusal=(
            "repeated rows are overfitted, so the replicates lie well below the estimate"
        ),
        bounds=(0.0, math.inf),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pieces is not None:
            self._set("pieces", validation.integer(self.pieces, "pieces", 1))
        given = as_float_array(self.measurement_cov, "measurement_cov")
        if not _is_covariance(given):
            raise ValueError(
                "`measurement_cov` must be a variance, a list of variances, or a symmetric "
                f"positive semidefinite matrix, not {self.measurement_cov!r:.80}"
            )
        self._set("measurement_cov", _tuples(given.tolist()))

    def _components(self, arguments: Arguments) -> Axes:
        super()._components(arguments)
        arrays = arguments.arrays
        width, shape = column_count(arrays["X"]), np.shape(self.measurement_cov)
        if shape not in ((), (width,), (width, width)):
            raise ValueError(f"`measurement_cov` has shape {shape}, but `X` has {width} columns")
        if width + 2 > len(arrays["X"]):
            raise ValueError(f"too few rows: `X` has {width} columns and {len(arrays['X'])} rows")
        return ()

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        given = np.asarray(self.measurement_cov)
        matrix = given if given.ndim == 2 else given * np.eye(column_count(arrays["X"]))
        return self._with_parameters(measurement_cov=matrix.ravel().tolist())


def _is_covariance(given: Floats) -> bool:
    if not np.isfinite(given).all() or given.shape not in [given.shape[:1] * k for k in (1, 2)]:
        return False
    variances = np.diag(given) if given.ndim == 2 else given
    if (variances < 0).any():
        return False
    if given.ndim < 2:
        return True
    # As correlations, so that a column in large units cannot hide a fault in another.
    varies, deviations = variances > 0, np.sqrt(variances[variances > 0])
    with np.errstate(over="ignore"):
        correlations = given[np.ix_(varies, varies)] / deviations / deviations[:, None]
    return bool(
        not (given[~varies].any() or given[:, ~varies].any())
        and np.isfinite(correlations).all()
        and np.allclose(correlations, correlations.T, rtol=0, atol=1e-10)
        and (np.linalg.eigvalsh(correlations) >= -1e-10).all()
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
