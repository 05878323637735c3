"""A two-sample test of mean vectors that may be far longer than the samples."""

import functools
import math
from typing import Any

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._inference.null_distributions import ChiSquare
from jelrs._input.alignment import require_order, require_same_columns
from jelrs._input.arrays import as_float_array
from jelrs._input.frames import column_labels, entry_labels
from jelrs._input.labels import Labels
from jelrs._utils.types import Floats
from jelrs.results import TestResult

# Three pairs of rows.
_FEWEST_ROWS = 6


def high_dimensional_mean_test(x: Any, y: Any, direction: Any = None) -> TestResult:
    """Test that two independent samples have the same mean vector, however many columns they have.

    This is the jackknife empirical likelihood of two equations: the squared distance between
    the means is zero, and so is their difference along `direction`. The covariances may
    differ. It costs two passes over the data.

    Parameters
    ----------
    x, y : array_like
        The samples, with a row for each observation and the same columns. Each needs 6 rows.
        The order of the rows must be unrelated to their values: shuffle sorted data.
    direction : array_like or None, default None
        A weight for each column, chosen without looking at the data. None is all ones. A
        difference at right angles to it is seen with less power.

    Returns
    -------
    result : TestResult
        One `statistic`, `df`, `pvalue` and `status`, and the `weights` of the pairs of rows.

    Raises
    ------
    ValueError
        If the columns differ, a sample has fewer than 6 rows, a value is missing or
        infinite, or `direction` is zero or has the wrong length. Also if the sums along
        `direction` are constant within both samples, as for shares that sum to 1.

    See Also
    --------
    JelResult.joint_test : For at least 5 rows for each dimension.
    screen : Find the columns that differ.

    Notes
    -----
    A unit is a pair of rows: row i of a sample's first half, x_i, and row i of its second
    half, x'_i. The last row of an odd sample is unused. With c the `direction`, the kernel
    of a unit from each sample has the two entries

        dot(x_i - y_j, x'_i - y'_j)
        dot(c, x_i - y_j + x'_i - y'_j)

    The statistic is -2 log R for "both have mean zero" on the two-sample pseudo-values. It
    is referred to chi-square with 2 degrees of freedom, or 1 if the two are collinear.

    A common shift or scale changes nothing, but rescaling single columns does. With a few
    dozen rows, and more so with skewed columns, the test rejects somewhat too often.

    References
    ----------
    Wang, Peng and Qi (2013), Statistica Sinica. The construction was not checked against the
    paper's text, and its linear-time form was derived for this package.

    Examples
    --------
    A shift of 0.03 in each of 1,000 columns shows in 90 rows.

    >>> import numpy as np
    >>> import jelrs
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.normal(size=(40, 1000)), rng.normal(0.03, size=(50, 1000))
    >>> test = jelrs.high_dimensional_mean_test(x, y)
    >>> round(test.statistic, 2), test.df, round(test.pvalue, 4)
    (10.56, 2, 0.0051)
    """
    first, second = _sample(x, "x"), _sample(y, "y")
    width = first.shape[1]
    if second.shape[1] != width:
        raise ValueError(
            f"the samples must have the same columns, but `x` has {width} and `y` has "
            f"{second.shape[1]}"
        )
    of_x, of_y = column_labels(x), column_labels(y)
    require_same_columns(of_x, of_y)
    require_order(of_x or of_y or (), entry_labels(direction))
    pseudo_values = np.empty((2, len(first) // 2 + len(second) // 2))
    along = _direction(direction, width)
    try:
        _core.high_dimensional_pseudo_values(first, second, along, pseudo_values)
    except ValueError as refusal:
        tables = tuple((name, own) for name, own in (("x", of_x), ("y", of_y)) if own)
        refusal.args = (Labels(tables=tables).name_columns(str(refusal)),)
        raise
    ratio, rank, weights = _core.joint_ratio(pseudo_values, [0.0, 0.0], False, None)
    is_inside = math.isfinite(ratio)
    heading = [
        "equal mean vectors: high-dimensional jackknife empirical likelihood",
        f"x: n = {len(first)}; y: n = {len(second)}; {width} columns",
    ]
    return TestResult(
        *ChiSquare(rank).joint_test(ratio),
        rank,
        (Status.OK if is_inside else Status.OUTSIDE_HULL).value,
        0.0,
        "two-sided",
        heading.copy,
        functools.partial(
            np.asarray, weights if is_inside else np.full(pseudo_values.shape[1], np.nan)
        ),
        True,
    )


def _sample(values: Any, name: str) -> Floats:
    sample = as_float_array(values, name)
    if sample.ndim not in (1, 2) or sample.size == 0:
        raise ValueError(
            f"`{name}` must be a matrix of rows by columns, not of shape {sample.shape}"
        )
    if len(sample) < _FEWEST_ROWS:
        raise ValueError(
            f"too few rows: `{name}` needs at least {_FEWEST_ROWS} rows, and has {len(sample)}"
        )
    return sample.reshape(len(sample), -1)


def _direction(values: Any, width: int) -> Floats:
    if values is None:
        return np.ones(width)
    direction = as_float_array(values, "direction")
    if direction.shape != (width,):
        raise ValueError(
            f"`direction` must have one entry for each of the {width} columns, but has shape "
            f"{direction.shape}"
        )
    if not (np.isfinite(direction).all() and direction.any()):
        raise ValueError("`direction` must be finite and not all zero")
    return direction
