"""Resampling schemes for time series, and the choice of a block length."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core, _design, _options, stats
from ._builtin import BuiltinProblem
from ._design import BlockPlan, Design
from ._faults import Fault, allocate, announce
from ._findings import shaped
from ._likelihood import Likelihood
from ._problem import Keywords
from ._types import Indices, Shaped

_KINDS = ("circular", "moving", "nonoverlapping", "stationary")


@dataclass(frozen=True)
class Blocks:
    """Delete or draw blocks of consecutive rows, for a stationary series with short memory.

    Parameters
    ----------
    length
        Rows in a block, at most n / 2. None is ceil(sqrt(n)). "optimal" is the rounded-up
        `optimal_block_length` of the statistic's pseudo-values.
    step
        Rows from one block's start to the next. None is max(1, length // 8) for `jel` and
        `jackknife`, and 1 for `bootstrap`.
    kind
        "circular" blocks wrap round the end and "moving" ones do not. "nonoverlapping" is "moving"
        with the step equal to the length. "stationary" blocks, for `bootstrap` only, have
        geometric lengths with mean `length`.
    correct
        Widen tests and intervals for the dependence that blocks miss and for their small number.
        Standard errors are never corrected.
    """

    length: int | Literal["optimal"] | None = None
    step: int | None = None
    kind: Literal["circular", "moving", "nonoverlapping", "stationary"] = "circular"
    correct: bool = True

    def __post_init__(self) -> None:
        _options.one_of(self.kind, "kind", _KINDS)
        _options.flag(self.correct, "correct")
        if isinstance(self.length, str):
            _options.one_of(self.length, "length", ("optimal",))
        elif self.length is not None:
            object.__setattr__(self, "length", _options.integer(self.length, "length", 1))
        if self.step is not None:
            object.__setattr__(self, "step", _options.integer(self.step, "step", 1))
            if self.kind in ("nonoverlapping", "stationary"):
                raise ValueError(f"{self.kind} blocks take no `step`")
            if isinstance(self.length, int):
                _check_step(self.step, self.length)

    def indices(self, n: int, n_resamples: int, rng: Any = None) -> Indices:
        """The rows that `bootstrap` draws from a series of n rows, one resample in each row."""

        def unknown() -> Likelihood:
            raise ValueError(
                'an "optimal" length depends on the data: pass a result\'s `block_length`'
            )

        n, count = _options.integer(n, "n", 2), _options.integer(n_resamples, "n_resamples", 1)
        design = self._cut(_design.plain(("x",), (n,), (None,)), unknown, drawing=True)
        rows = allocate((count, n), "the indices", np.intp)
        design.native().draw_rows(_options.seed(rng), 0, rows, None)
        return rows

    def _cut(self, rows: Design, single_rows: Callable[[], Likelihood], *, drawing: bool) -> Design:
        """`rows` in these blocks. `single_rows` gives the pseudo-values of deleting one row."""
        if self.kind == "stationary" and not drawing:
            raise ValueError('"stationary" blocks are for `bootstrap` only: use "circular"')
        shortest = min(rows.sizes)
        if self.length == "optimal":
            length = _optimal(single_rows(), self.kind)
        else:
            length = self.length or math.isqrt(shortest - 1) + 1
        if 2 * length > shortest:
            raise ValueError(
                f"too few blocks: the block `length` is {length}, and may be at most half of the "
                f"series' {shortest} rows"
            )
        default_step = length if self.kind == "nonoverlapping" else 1 if drawing else length // 8
        step = self.step or max(1, default_step)
        _check_step(step, length)
        return rows.in_blocks(BlockPlan(length, step, self.kind, bool(self.correct)))


@dataclass(frozen=True)
class ARResiduals:
    """Bootstrap one series by fitting an autoregression and drawing its residuals.

    This assumes that `order` is right and the innovations are independent; `Blocks` does not.
    None takes the order of an `Autoregression` statistic.
    """

    order: int | None = None

    def __post_init__(self) -> None:
        if self.order is not None:
            object.__setattr__(self, "order", _options.integer(self.order, "order", 1))


class BlockLengths(NamedTuple):
    stationary: Shaped
    circular: Shaped


def optimal_block_length(x: Any) -> BlockLengths:
    """The block lengths that best estimate the standard error of the mean of `x`, unrounded.

    This is the rule of Politis and White, with Patton's correction. A 2-D `x` gives one pair of
    lengths for each column.
    """
    problem = BuiltinProblem.pose(stats.Mean(), x, Keywords())
    series, batch = problem.arrays["x"], problem.subject.batch
    if not np.isfinite(series).all():
        row = np.argwhere(~np.isfinite(series))[0, 0]
        raise ValueError(f"`x` must be finite, but is NaN or infinite at row {row}")
    columns = np.ascontiguousarray(series.reshape(len(series), -1).T)
    lengths = _core.optimal_block_lengths(columns, 0, len(series), None)
    constant = Fault("constant", "a constant series has no optimal block length")
    announce(dict.fromkeys(np.flatnonzero(np.isnan(lengths[0])).tolist(), constant), batch, ())
    return BlockLengths(shaped(lengths[0], batch), shaped(lengths[1], batch))


def _optimal(single_rows: Likelihood, kind: str) -> int:
    subject, longest = single_rows.subject, 1.0
    for rows in single_rows.series():
        for start, stop in subject.design.series():
            lengths = _core.optimal_block_lengths(rows, start, stop, subject.workers)
            longest = np.nanmax(lengths[int(kind != "stationary")], initial=longest)
    return math.ceil(longest)


def _check_step(step: int, length: int) -> None:
    if step > length:
        raise ValueError(
            f"a `step` of {step} skips rows: it may be at most the block length, {length}"
        )
