"""Least squares, and statistics that are functions of a regression. The response comes first."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _gate, _options
from .._design import Design
from .._findings import Findings
from .._naming import Axes
from .._types import Floats, Shape
from ._base import Arrays, Statistic


def column_count(matrix: Floats) -> int:
    return math.prod(matrix.shape[1:])


def column_names(name: str, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Sequence[Any]:
    """A frame's own, or else x0, x1 and so on."""
    return columns.get(name) or [f"{name.lower()}{j}" for j in range(column_count(arrays[name]))]


def swapped(statistic: Statistic, sign: str) -> ValueError:
    """The refusal of scikit-learn's order."""
    return ValueError(
        f"{statistic._title} takes `({', '.join(statistic._arguments)})`, with the response first, "
        f"but {sign}: these look like `(X, y)`"
    )


class _OneResponse(Statistic):
    intercept: bool

    def __post_init__(self) -> None:
        self._set("intercept", _options.flag(self.intercept, "intercept"))

    @property
    def _arguments(self) -> tuple[str, ...]:
        return ("y", "X")

    @property
    def _matrices(self) -> tuple[str, ...]:
        # `y` too, so that a wide one gets the refusal that shows the right order.
        return ("y", "X", "W")

    def _check_order(self, arrays: Arrays) -> None:
        if column_count(arrays["y"]) > 1:
            raise swapped(self, f"`y` has {column_count(arrays['y'])} columns")

    def _shape(self, arrays: Arrays) -> Shape:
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

    _takes_weights = True

    def _shape(self, arrays: Arrays) -> Shape:
        super()._shape(arrays)
        return (column_count(arrays["X"]) + self.intercept,)

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return (("term", ["intercept"] * self.intercept + [*column_names("X", arrays, columns)]),)

    def _members(self, findings: Findings, verb: str) -> Mapping[str, Callable[[], Any]]:
        extras, present = findings.extras, findings.census.present

        def by_row(values: Floats) -> Floats:
            if present is None:
                return values
            rows = np.full(present.shape[1], np.nan)
            rows[present[0]] = values
            return rows

        def press() -> float:
            errors, weights = extras["loo_residuals"], findings.subject.design.weights
            if weights is not None:
                weights = weights if present is None else weights[present[0]]
                errors = errors * np.sqrt(weights / weights[weights > 0].mean())
            with np.errstate(over="ignore"):
                return float(np.sum(errors * errors))

        def outlier_pvalues() -> Floats:
            from scipy import special

            ratios = np.abs(extras["studentized_residuals"])
            count, df = len(ratios), len(ratios) - len(findings.estimate) - 1
            # The law is costly, and all but the largest residuals have the p-value 1.
            large, pvalues = ratios > -special.stdtrit(df, 0.5 / count), np.ones(count)
            pvalues[large] = np.minimum(1, 2 * count * special.stdtr(df, -ratios[large]))
            return by_row(pvalues)

        members: dict[str, Callable[[], Any]] = {
            name: functools.partial(by_row, values) for name, values in extras.items()
        }
        if "loo_residuals" in extras:
            members["press"] = press
        if "studentized_residuals" in extras:
            members["outlier_pvalues"] = outlier_pvalues
        return members


@dataclass(frozen=True)
class ErrorVariance(_OneResponse):
    """The error variance of the linear regression of `(y, X)`: RSS / (rows - coefficients).

    Squared errors are very skewed, so with heavy tails the intervals cover too little until n is in
    the thousands.
    """

    intercept: bool = True

    _bounds = (0.0, math.inf)


@dataclass(frozen=True)
class ImputedMean(_OneResponse):
    """The mean of `y`, with each NaN in it predicted by a linear regression on `X`.

    Every deletion fits and imputes again. The mean of `y` must be linear in `X`, and whether a row
    responds may depend on `X` alone.
    """

    intercept: bool = True

    _keeps_nan = ("y",)
    _takes_weights = True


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

    _arguments = ("y", "X", "W", "t")
    _bounds = (0.0, math.inf)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pieces is not None:
            self._set("pieces", _options.integer(self.pieces, "pieces", 1))
        given = _gate.floats(self.measurement_cov, "measurement_cov")
        if not _is_covariance(given):
            raise ValueError(
                "`measurement_cov` must be a variance, a list of variances, or a symmetric "
                f"positive semidefinite matrix, not {self.measurement_cov!r:.80}"
            )
        self._set("measurement_cov", _tuples(given.tolist()))

    def _shape(self, arrays: Arrays) -> Shape:
        width, shape = column_count(arrays["X"]), np.shape(self.measurement_cov)
        if shape not in ((), (width,), (width, width)):
            raise ValueError(f"`measurement_cov` has shape {shape}, but `X` has {width} columns")
        if width + 2 > len(arrays["X"]):
            raise ValueError(f"too few rows: `X` has {width} columns and {len(arrays['X'])} rows")
        return super()._shape(arrays)

    def _bind(self, arrays: Arrays) -> object:
        given = np.asarray(self.measurement_cov)
        matrix = given if given.ndim == 2 else given * np.eye(column_count(arrays["X"]))
        return SimpleNamespace(
            _kernel=self._kernel,
            measurement_cov=matrix.ravel().tolist(),
            pieces=self.pieces,
            intercept=self.intercept,
        )

    def _check_verb(self, verb: str, design: Design, has_blocks: bool) -> None:
        if verb == "bootstrap":
            raise ValueError(
                f"{self._title} has no `bootstrap`: repeated rows are overfitted, so the "
                "replicates lie well below the estimate. Use `jel` or `jackknife`"
            )


def _is_covariance(given: Floats) -> bool:
    if not np.isfinite(given).all() or given.shape not in [given.shape[:1] * k for k in (1, 2)]:
        return False
    variances = np.diag(given) if given.ndim == 2 else given
    if (variances < 0).any():
        return False
    if given.ndim < 2:
        return True
    # As correlations, so that no column's units hide another's fault.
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
