"""Least squares, and statistics that are functions of a regression. The response comes first."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from jelrs._design.design import Design
from jelrs._input.alignment import require_order, require_same_columns
from jelrs._input.arrays import as_float_array
from jelrs._input.frames import column_labels, row_labels
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.memory import start_blas
from jelrs._utils.types import Floats

from ._base import Arguments, Arrays, Statistic, Tags
from ._matrices import column_count, column_names, swapped

# `y` counts as a matrix, so that a wide one gets the refusal that shows the right order.
_REGRESSION = Tags(("y", "X"), matrices=("y", "X"), predictors=("X",))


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
    """The least-squares coefficients of a linear regression.

    The data are `(y, X)`, paired columns with the response first. A 1-D `X` is one column. The
    estimate is a vector: the intercept if there is one, and then a slope for each column.

    Parameters
    ----------
    intercept : bool, default True
        Whether to put a column of ones in front of `X`. Pass False if `X` has one already.

    See Also
    --------
    ErrorVariance : The variance of the errors.
    PLS : For many or collinear predictors.
    EstimatingEquations : For instruments and nonlinear models.

    Notes
    -----
    The intervals assume independent units, but neither normal errors nor equal variances. The
    jackknife covariance is MacKinnon and White's HC3, of which statsmodels' HC3 is a simpler
    variant. With `groups` it is the cluster jackknife. It takes weights.

    Without `groups`, `strata` or `blocks`, the results of `jackknife` and `jel` have more members.
    With e the residuals and k coefficients, they are:

        leverage                h
        loo_residuals           e / (1 - h), the error in predicting a row from the others
        press                   the sum of their squares
        studentized_residuals   t = e / (s sqrt(1 - h)), with s from the fit without the row
        outlier_pvalues         min(1, 2 n P(Student(n - k - 1) > |t|)), by Bonferroni

    The outlier test assumes normal errors of equal variance, so the last two are not given with
    `weights`.

    It refuses fewer than k + 2 rows, collinear columns, and a row or cluster that alone determines
    a coefficient. An exact fit has an estimate but no interval.

    References
    ----------
    Miller (1974), Annals of Statistics.
    Allen (1974), Technometrics.
    MacKinnon and White (1985), Journal of Econometrics.
    MacKinnon, Nielsen and Webb (2023), Journal of Applied Econometrics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 2))
    >>> y = 1 + X @ [2, -0.5] + rng.normal(size=100)
    >>> fit = jelrs.jel((y, X), stats.OLS())
    >>> fit.estimate.round(3).tolist()
    [0.837, 1.892, -0.325]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.618, 1.63, -0.622], [1.072, 2.13, -0.058])
    >>> round(fit.press, 1)
    129.1
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(weights_refusal=None)

    def _components(self, arguments: Arguments) -> Axes:
        super()._components(arguments)
        return (("term", ["intercept"] * self.intercept + [*column_names("X", arguments)]),)


@dataclass(frozen=True)
class ErrorVariance(_OneResponse):
    """The error variance of a linear regression.

    The data are `(y, X)`, paired columns with the response first. A 1-D `X` is one column. The
    estimate is a scalar.

    Parameters
    ----------
    intercept : bool, default True
        Whether to put a column of ones in front of `X`. Pass False if `X` has one already.

    See Also
    --------
    OLS : The coefficients.
    VaryingCoefficientErrorVariance : For varying coefficients, or predictors measured with noise.

    Notes
    -----
    The estimate is RSS / (n - k): the residual sum of squares, over the rows minus the
    coefficients. It refuses fewer than k + 2 rows, collinear columns and an exact fit. It takes no
    weights.

    Squared errors are very skewed, so with heavy tails the intervals cover too little until n is in
    the thousands.

    References
    ----------
    Lin, Li, Wang and Zhao (2017), Journal of Nonparametric Statistics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2))
    >>> y = 1 + X @ [2, -0.5] + rng.normal(size=200)
    >>> fit = jelrs.jel((y, X), stats.ErrorVariance())
    >>> round(fit.estimate, 3)
    0.998
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.802, 1.399]
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(bounds=(0.0, math.inf))


@dataclass(frozen=True)
class ImputedMean(_OneResponse):
    """The mean of a response whose missing values are predicted by a linear regression.

    The data are `(y, X)`, paired columns. NaN in `y` marks a missing response, and needs no
    `nan_policy`. A 1-D `X` is one column. The estimate is a scalar.

    Parameters
    ----------
    intercept : bool, default True
        Whether to put a column of ones in front of `X`. Pass False if `X` has one already.

    See Also
    --------
    Mean : With `nan_policy="omit"`, for values that are missing completely at random.

    Notes
    -----
    Each NaN is replaced by its prediction from the regression on the respondents, and the estimate
    is the mean of responses and predictions. Every deletion and resample fits and imputes again. It
    takes weights, which enter both the regression and the mean.

    The mean of `y` must be linear in `X`, and whether a row responds may depend on `X` alone. There
    is no finite-population correction. With k coefficients it needs k + 2 respondents, among whom
    the columns are not collinear.

    References
    ----------
    Zhong and Chen (2014), Journal of Multivariate Analysis.
    Rao and Shao (1992), Biometrika, for imputing again.

    Examples
    --------
    Rows with a large x respond less often, so the respondents' mean is below the true 5.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=300)
    >>> y = 5 + 2 * x + rng.normal(size=300)
    >>> y[rng.random(300) < 1 / (1 + np.exp(1 - x))] = np.nan
    >>> round(float(np.nanmean(y)), 3)
    4.327
    >>> fit = jelrs.jel((y, x), stats.ImputedMean())
    >>> round(fit.estimate, 3)
    4.873
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [4.605, 5.143]
    """

    intercept: bool = True

    _tags = _REGRESSION._replace(keeps_nan=("y",), weights_refusal=None)


@dataclass(frozen=True)
class VaryingCoefficientErrorVariance(_OneResponse):
    """The error variance of y = x'beta + w'a(t) + error, where x is measured with noise.

    The data are `(y, X, W, t)`, paired columns. `X` is x plus independent noise of known
    covariance. The coefficients a(t) of the columns of `W` are unknown smooth functions of the
    scalar `t`. The estimate is a scalar.

    Parameters
    ----------
    measurement_cov : float or array_like, default 0.0
        S, the covariance of the noise in `X`: one variance for all columns, a variance for each, or
        a symmetric positive semidefinite matrix.
    pieces : int, optional
        The pieces of the broken line that is fitted for each function in a(t). For q functions the
        default is ceil(sqrt(n)), but at most n / (5 q) and at least 1.
    intercept : bool, default True
        Whether to put ones in front of `W`. That may then have the shape (n, 0), which gives the
        partially linear model.

    See Also
    --------
    ErrorVariance : For a plain linear model.

    Notes
    -----
    The knots are evenly spaced order statistics of `t`, and stay fixed when rows are deleted. Let u
    and R be the residuals of `y` and of the p columns of `X` on the broken lines' basis, and m be n
    minus its rank. The estimate is

        (u'u - u'R (R'R - m S)^-1 R'u) / (m - p)

    It refuses a constant `t`, m < p + 2, an `X` that is collinear with the varying part, an exact
    fit, and an S that exceeds the variation in the data. It takes no weights. It has no
    `bootstrap`, because repeated rows are overfitted.

    References
    ----------
    Liu and Liang (2017), Statistical Papers, for the model. Broken lines take the place of local
    linear kernels, so the numbers differ from theirs.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> x, w, error, noise = rng.normal(size=(4, 500))
    >>> t = rng.uniform(size=500)
    >>> y = x + w * np.sin(2 * np.pi * t) + error
    >>> statistic = stats.VaryingCoefficientErrorVariance(measurement_cov=0.3**2)
    >>> fit = jelrs.jel((y, x + 0.3 * noise, w, t), statistic)
    >>> round(fit.estimate, 3)
    1.006
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.878, 1.162]
    """

    measurement_cov: Any = 0.0
    pieces: int | None = None
    intercept: bool = True

    # The labels of `measurement_cov`, if it came from pandas.
    _noisy_columns: ClassVar[list[Any] | None] = None

    _tags = Tags(
        ("y", "X", "W", "t"),
        matrices=("y", "X", "W"),
        predictors=("X", "W"),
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
        labels = row_labels(self.measurement_cov)
        self._set("_noisy_columns", None if labels is None else labels.tolist())
        require_same_columns(self._noisy_columns, column_labels(self.measurement_cov))
        self._set("measurement_cov", _tuples(given.tolist()))

    def _components(self, arguments: Arguments) -> Axes:
        super()._components(arguments)
        arrays = arguments.arrays
        width, shape = column_count(arrays["X"]), np.shape(self.measurement_cov)
        if shape not in ((), (width,), (width, width)):
            raise ValueError(f"`measurement_cov` has shape {shape}, but `X` has {width} columns")
        require_order(arguments.columns.get("X", ()), self._noisy_columns)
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
    start_blas()
    return bool(
        not (given[~varies].any() or given[:, ~varies].any())
        and np.isfinite(correlations).all()
        and np.allclose(correlations, correlations.T, rtol=0, atol=1e-10)
        and (np.linalg.eigvalsh(correlations) >= -1e-10).all()
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
