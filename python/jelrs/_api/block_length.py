"""The optimal block length for the mean of a series."""

from typing import Any, NamedTuple

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._evaluators.base import Keywords
from jelrs._evaluators.builtin import BuiltinEvaluator
from jelrs._input.failures import Failure, raise_or_warn
from jelrs._utils.arrays import shaped
from jelrs._utils.types import Shaped
from jelrs.stats import Mean


class BlockLengths(NamedTuple):
    """The result of `optimal_block_length`.

    Attributes
    ----------
    stationary : float or ndarray
        The mean length of stationary blocks, for each column.
    circular : float or ndarray
        The length of circular blocks, for each column.
    """

    stationary: Shaped
    circular: Shaped


def optimal_block_length(x: Any) -> BlockLengths:
    """The block lengths that best estimate the standard error of the mean of `x`, unrounded.

    This is the rule of Politis and White, with Patton's correction.

    Parameters
    ----------
    x : array_like
        A series of at least 11 rows, in time order. A 2-D `x` has a series in each column.

    Returns
    -------
    stationary : float or ndarray
        The mean length for `Blocks(kind="stationary")`, with an entry for each column of a
        2-D `x`. It is the first field of a named tuple.
    circular : float or ndarray
        The length for the other kinds of block, likewise.

    Raises
    ------
    ValueError
        If `x` is too short, is not finite, or is one constant series.

    Warns
    -----
    JelWarning
        If a column of a 2-D `x` is constant. Its lengths are NaN.

    See Also
    --------
    Blocks : `Blocks("optimal")` applies the rule to any statistic's pseudo-values.

    Notes
    -----
    With n rows, P_k the autocovariance at lag k, and sums over k = 1, ..., m,

        h_k = min(1, 2 (1 - k / m))
        G   = 2 sum(h_k k P_k)
        S   = P_0 + 2 sum(h_k P_k)

        stationary = (n G^2 / S^2)^(1/3)
        circular   = (1.5 n G^2 / S^2)^(1/3)

    m is twice the first lag of a run of small autocorrelations, up to about sqrt(n). Each
    length is at most ceil(min(3 sqrt(n), n / 3)). The conventions are those of the arch
    package.

    References
    ----------
    Politis and White (2004).

    Patton, Politis and White (2009), Econometric Reviews.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> noise = np.random.default_rng(0).normal(size=402)
    >>> series = np.convolve(noise, [1, 0.8, 0.6], "valid")
    >>> lengths = jelrs.optimal_block_length(series)
    >>> round(lengths.stationary, 2), round(lengths.circular, 2)
    (6.91, 7.91)
    """
    evaluator = BuiltinEvaluator.from_data(Mean(), x, Keywords())
    series, batch = evaluator.arrays["x"], evaluator.info.batch
    if not np.isfinite(series).all():
        row = np.argwhere(~np.isfinite(series))[0, 0]
        raise ValueError(f"`x` must be finite, but is NaN or infinite at row {row}")
    columns = np.ascontiguousarray(series.reshape(len(series), -1).T)
    lengths = _core.optimal_block_lengths(columns, None)
    constant = Failure(Status.CONSTANT, "a constant series has no optimal block length")
    raise_or_warn(dict.fromkeys(np.flatnonzero(np.isnan(lengths[0])).tolist(), constant), batch, ())
    return BlockLengths(shaped(lengths[0], batch), shaped(lengths[1], batch))
