"""A two-sample test of mean vectors that may be far longer than the samples."""

import functools
import math
from typing import Any

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._inference.null_distributions import ChiSquare
from jelrs._input.arrays import as_float_array, is_pandas
from jelrs._input.labels import require_order
from jelrs._utils.types import Floats
from jelrs.results import TestResult

# Three pairs of rows.
_FEWEST_ROWS = 6


def high_dimensional_mean_test(x: Any, y: Any, direction: Any = None) -> TestResult:
    """Test that two independent samples have the same mean vector, however many columns they have.

    This is the JEL of two equations: the squared distance between the means is zero, and so is
    their difference along `direction`. The covariances may differ. It costs two passes over the
    data.

    Row i of a sample's first half is paired with row i of its second half, so the order of the rows
    must be unrelated to their values: shuffle sorted data. A common shift or scale changes nothing,
    but rescaling single columns does.

    Parameters
    ----------
    x, y
        The samples, with a row for each observation and the same columns.
    direction
        A weight for each column, chosen without looking at the data. None is all ones.

    Examples
    --------
    >>> x = np.sin(np.arange(1, 1051) ** 2).reshape(21, 50)
    >>> y = np.cos(np.arange(1, 801) ** 2).reshape(16, 50) + 0.1
    >>> round(high_dimensional_mean_test(x, y).statistic, 3)
    18.146
    """
    first, second = _sample(x, "x"), _sample(y, "y")
    width = first.shape[1]
    if second.shape[1] != width:
        raise ValueError(
            f"the samples must have the same columns, but `x` has {width} and `y` has "
            f"{second.shape[1]}"
        )
    if all(is_pandas(sample) and sample.ndim == 2 for sample in (x, y)):
        require_order(x.columns, y.columns)
    pseudo_values = np.empty((2, len(first) // 2 + len(second) // 2))
    _core.high_dimensional_pseudo_values(first, second, _direction(direction, width), pseudo_values)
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
