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
    stationary: Shaped
    circular: Shaped


def optimal_block_length(x: Any) -> BlockLengths:
    """The block lengths that best estimate the standard error of the mean of `x`, unrounded.

    This is the rule of Politis and White, with Patton's correction. A 2-D `x` gives one pair of
    lengths for each column.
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
