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

    Pass it as `blocks` to `jel`, `jackknife` or `bootstrap`. The n rows must be in time order
    and equally spaced.

    Parameters
    ----------
    length : int, "optimal" or None, default None
        Rows in a block, at most n / 2. None is ceil(sqrt(n)). "optimal" is the rounded-up
        `optimal_block_length` of the statistic's pseudo-values, the largest over all columns.
    step : int or None, default None
        Rows from one block's start to the next, at most `length`. None is max(1, length // 8)
        for `jel` and `jackknife`, and 1 for `bootstrap`. "nonoverlapping" and "stationary"
        blocks take none.
    kind : {"circular", "moving", "nonoverlapping", "stationary"}, default "circular"
        "circular" blocks wrap round the end and "moving" ones do not. "nonoverlapping" is
        "moving" with the step equal to the length. "stationary" blocks, for `bootstrap` only,
        have geometric lengths with mean `length`.
    correct : bool, default True
        Widen tests and intervals for the dependence that blocks miss and for their small
        number. Standard errors are never corrected, and neither are the bootstrap's
        percentile and basic intervals.

    See Also
    --------
    ARResiduals : Draw the residuals of an autoregression.
    optimal_block_length : The rule behind "optimal".

    Notes
    -----
    With l the length, s the step and T(-j) the estimate without block j of Q, the
    pseudo-values are

        V_j = (n T - (n - l) T(-j)) / l

    `jel` scales their -2 log R by n / (Q l), `jackknife` reports Künsch's variance, and
    `bootstrap` joins drawn blocks. The correction, which is this package's own, rests on
    three numbers that a result's `blocks` reports:

        rho     the lag 1 autocorrelation of the single-row pseudo-values, less its bias,
                kept between 0 and max(0.97, 1 - 2 / n)
        kappa   the share of the variance that the blocks capture in an AR(1) with that rho
        nu      (n / l - 1) * 3 / (2 + (s / l)^2), or n / l - 1 for stationary blocks

    A statistic W on d dimensions becomes (nu - d / 2) log(1 + kappa W / nu), and is referred
    to chi-square(d). This knows only lag 1, so a short series with slowly fading dependence
    still undercovers.

    A series is worth m = n (1 - rho) / (1 + rho) independent rows. For a built-in of one
    series, the data's own autocorrelation counts too. If m is below 10, kappa is divided by
    min(10 / m, 5)^2, and each end from `jel` is at least as far out as that from `jackknife`.
    `calibration="chi2"` does neither, and keeps rho below 0.97.

    Kitamura's and Künsch's own methods are `Blocks(kind="moving", correct=False)`.

    A function that reads neighbouring rows sees a false join wherever blocks meet. Pass it
    lagged columns, or use `stats.Autocorrelation` or `stats.Autoregression`.

    References
    ----------
    Künsch (1989) and Kitamura (1997), Annals of Statistics.

    Politis and Romano (1992, 1994).

    Zhang, Peng and Qi (2012), for the jackknife-blockwise likelihood.

    Examples
    --------
    Ignoring the dependence gives too short an interval.

    >>> import numpy as np
    >>> import jelrs
    >>> noise = np.random.default_rng(0).normal(size=402)
    >>> series = np.convolve(noise, [1, 0.8, 0.6], "valid")
    >>> [round(end, 3) for end in jelrs.jel(series).confidence_interval()]
    [-0.227, 0.049]
    >>> fit = jelrs.jel(series, blocks=jelrs.Blocks())
    >>> [round(end, 3) for end in fit.confidence_interval()]
    [-0.321, 0.175]

    The stationary bootstrap, with a length chosen from the data:

    >>> blocks = jelrs.Blocks("optimal", kind="stationary")
    >>> jelrs.bootstrap(series, "mean", n_resamples=999, rng=0, blocks=blocks).block_length
    7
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
        """The rows that `bootstrap` draws from a series of n rows, one resample in each row.

        Parameters
        ----------
        n : int
            The number of rows in the series.
        n_resamples : int
            The number of resamples.
        rng : int, numpy.random.Generator or None, default None
            Whatever `np.random.default_rng` takes. A seed gives the rows that `bootstrap`
            draws with that seed.

        Returns
        -------
        rows : ndarray of int, shape (n_resamples, n)
            Positions in the series.

        Raises
        ------
        ValueError
            If the length exceeds n / 2, or is "optimal". That depends on the data, so make
            the blocks with a result's `block_length`.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> blocks = jelrs.Blocks(3)
        >>> blocks.indices(9, 2, rng=0)
        array([[7, 8, 0, 7, 8, 0, 2, 3, 4],
               [0, 1, 2, 3, 4, 5, 2, 3, 4]])

        They reproduce the replicates of `bootstrap`.

        >>> series = np.random.default_rng(0).normal(size=60)
        >>> fit = jelrs.bootstrap(series, "mean", n_resamples=99, rng=0, blocks=blocks)
        >>> means = series[blocks.indices(60, 99, rng=0)].mean(axis=1)
        >>> np.allclose(means, fit.bootstrap_distribution)
        True
        """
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

    Pass it as `scheme` to `bootstrap`. This assumes that `order` is right and the
    innovations are independent; `Blocks` does not.

    Parameters
    ----------
    order : int or None, default None
        The number of lags. None takes the order of an `Autoregression` statistic, and is
        refused for any other.

    See Also
    --------
    Blocks : For several series, for the other verbs, or without a model.

    Notes
    -----
    The coefficients b_k are fitted to z = x - mean(x), and a fit that is not stationary is
    refused. A resample keeps the first `order` values of z, continues with

        z_t = b_1 z_(t-1) + ... + b_order z_(t-order) + a centred residual, drawn at random

    and adds the mean back. The default interval is "normal", corrected as in `Blocks` with
    nu = max(2, m / 2) and kappa = 1, which is divided by min(6 / m, 5)^2 if m is below 6. "bca"
    and "studentized" intervals are refused.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap, sections 8.5 and 8.6.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> series = np.random.default_rng(0).normal(size=200)
    >>> for t in range(1, 200):
    ...     series[t] += 0.5 * series[t - 1]
    >>> fit = jelrs.bootstrap(series, "mean", rng=0, scheme=jelrs.ARResiduals(1))
    >>> [round(end, 3) for end in fit.confidence_interval()]
    [-0.285, 0.344]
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
