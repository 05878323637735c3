"""The user's choice of blocks or residuals for a time series."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from jelrs._utils import validation
from jelrs._utils.arrays import allocate
from jelrs._utils.types import Indices

from .design import BlockPlan, Design, independent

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
        validation.one_of(self.kind, "kind", _KINDS)
        validation.flag(self.correct, "correct")
        if isinstance(self.length, str):
            validation.one_of(self.length, "length", ("optimal",))
        elif self.length is not None:
            object.__setattr__(self, "length", validation.integer(self.length, "length", 1))
        if self.step is not None:
            object.__setattr__(self, "step", validation.integer(self.step, "step", 1))
            if self.kind in ("nonoverlapping", "stationary"):
                raise ValueError(f"{self.kind} blocks take no `step`")
            if isinstance(self.length, int):
                _check_step(self.step, self.length)

    def indices(self, n: int, n_resamples: int, rng: Any = None) -> Indices:
        """The rows that `bootstrap` draws from a series of n rows, one resample in each row."""
        if self.length == "optimal":
            raise ValueError(
                'an "optimal" length depends on the data: pass a result\'s `block_length`'
            )
        n, count = validation.integer(n, "n", 2), validation.integer(n_resamples, "n_resamples", 1)
        design = self._split(independent(("x",), (n,), (None,)), self.length, drawing=True)
        rows = allocate((count, n), "the indices", np.intp)
        design.native.draw_rows(validation.seed(rng), 0, rows, None)
        return rows

    def _split(self, rows: Design, length: int | None, *, drawing: bool) -> Design:
        """`rows` in blocks of `length`, which are to be drawn or else deleted."""
        if self.kind == "stationary" and not drawing:
            raise ValueError('"stationary" blocks are for `bootstrap` only: use "circular"')
        shortest = min(rows.sizes)
        length = length or math.isqrt(shortest - 1) + 1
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
            object.__setattr__(self, "order", validation.integer(self.order, "order", 1))


def _check_step(step: int, length: int) -> None:
    if step > length:
        raise ValueError(
            f"a `step` of {step} skips rows: it may be at most the block length, {length}"
        )
