"""The bootstrap."""

import concurrent.futures
import functools
from typing import Any

from jelrs._design.design import Design
from jelrs._design.time_series import ARResiduals, Blocks
from jelrs._evaluators.base import Evaluator, Keywords
from jelrs._inference.block_correction import BlockCorrection
from jelrs._utils import validation
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import BootstrapResult

from .lookup import builtin
from .shared import (
    StatisticLike,
    check_keywords,
    make_evaluator,
    open_ends,
    split_into_blocks,
)

# Without weights to rescale, resamples of n units show only (n - 1) / n of their variance.
_FEWEST_UNITS_PER_STRATUM = 5


def bootstrap(
    data: Any,
    statistic: StatisticLike,
    *,
    check: bool = True,
    n_resamples: int = 9999,
    rng: Any = None,
    scheme: ARResiduals | None = None,
    axis: int = 0,
    paired: bool | None = None,
    vectorized: bool | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
    executor: concurrent.futures.Executor | None = None,
    progress: bool | None = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    blocks: Blocks | None = None,
) -> BootstrapResult:
    """The bootstrap, with BCa, percentile, basic, normal and studentized intervals.

    It costs `n_resamples` passes over the data, and also suits statistics that are not
    smooth. For a smooth one, `jel(..., calibration="bootstrap")` is faster and covers better.

    Parameters
    ----------
    data : array_like, tuple or dict
        One array-like or data frame, a tuple of them, or a dict keyed by the statistic's
        argument names. A built-in runs on every column of an array with more dimensions
        than it needs, which is called a batch.
    statistic : str, Statistic or callable
        A statistic from `jelrs.stats`, its snake_case name if it needs no parameters, or a
        function of the data that returns a number, an array or a dict. A function gets the
        rows in the container that was passed, so a list stays a list. One with an `axis`
        parameter gets arrays, and runs on every column of a table.
    check : bool, default True
        Refuse a constant sample, and a callable that is random or depends on the rows' order.
        False also skips the few calls that find out what a callable reads.
    n_resamples : int, default 9999
        The number of replicates.
    rng : int, numpy.random.Generator or None, default None
        Whatever `np.random.default_rng` takes. A seed gives the same replicates for any
        number of threads, and for a column alone or in a batch (with one exception, in the
        Notes).
    scheme : ARResiduals or None, default None
        Draw the residuals of one series in place of its rows. It cannot be combined with
        `weights`, `groups`, `strata`, `blocks` or `nan_policy="omit"`.
    axis : int, default 0
        The axis along which the observations run.
    paired : bool or None, default None
        For a callable of several arrays, which requires it: whether they are columns of the
        same rows. For independent samples with `groups`: whether a label means the same
        cluster in all of them.
    vectorized : bool or None, default None
        Whether a callable takes many resamples at once, with `axis=-1`. None is True if it
        has an `axis` parameter.
    nan_policy : {"raise", "omit", "pass"}, default "raise"
        "raise" refuses missing values, "omit" drops their rows column by column, and "pass"
        leaves them to a callable.
    workers : int or None, default None
        Threads for the work in Rust. None takes RAYON_NUM_THREADS, then OMP_NUM_THREADS,
        then every core, and -1 is the number of cores. For a callable, a number above 1
        also sends the calls to that many of joblib's processes.
    executor : concurrent.futures.Executor or None, default None
        An executor, such as Dask's `client.get_executor()`, over which columns, deletions
        or replicates are shared out. The result has the same bits as a local one.
    progress : bool or None, default None
        None shows a bar in a terminal or notebook once a call has run for 2 s. True shows
        it at once and anywhere, and False never.
    weights : array_like, tuple, dict or None, default None
        Each row's sampling weight, on any scale. These are not counts. A zero weight puts a
        row outside the subpopulation. For independent samples, a tuple with one array for
        each, or a dict by their names, as for `groups` and `strata`. Only some built-ins take
        weights, and a callable with a `weights` or `sample_weight` parameter.
    groups : array_like, int, tuple, dict or None, default None
        Each row's cluster, which then becomes the unit. For independent samples, a tuple
        with one array for each. `groups=10` puts row i in group i mod 10.
    strata : array_like, tuple, dict or None, default None
        Each row's stratum. For independent samples, a tuple with one array for each. Every
        stratum needs 2 units, and for a statistic without weights they must average 5.
    blocks : Blocks or None, default None
        Blocks of consecutive rows, for a time series. They cannot be combined with
        `groups`, `strata` or `nan_policy="omit"`. None is single rows, but `Blocks()` for
        `Autocorrelation` and `Autoregression`.

    Returns
    -------
    result : BootstrapResult
        The `estimate` and its `bootstrap_distribution`. The level and the kind of interval
        are chosen in its `confidence_interval`, so one result serves them all.

    Raises
    ------
    ValueError
        If the call as a whole has no answer, as when a sample is constant, or over 1% of the
        replicates fail. The message names the cause.

    Warns
    -----
    JelWarning
        If only some elements have no answer, which then get NaN and a `status`.

    See Also
    --------
    jel : Faster for a smooth statistic.
    jackknife : A standard error without random draws.
    BootstrapResult.confidence_interval : The five kinds of interval.

    Notes
    -----
    Units (rows, clusters or blocks) are drawn with replacement within each independent
    sample or stratum. The columns of a batch share the drawn rows. From a stratum of n_h
    units, a statistic that takes weights draws n_h - 1 and scales their weights by
    n_h / (n_h - 1). Any other draws n_h. For a callable that depends on the scale of its
    weights, as a total does, a sample without `strata` is one stratum. Under `groups` or
    `strata`, intervals are widened for the number of units.

    A replicate fails if the statistic is NaN on it, or if a callable raises ValueError or
    ArithmeticError. It is then left out and counted in `n_failed`. Any other exception
    reaches the caller. An infinite replicate is a value.

    A single `Quantile` of one column of 5,000 rows or more is drawn straight from the law of
    its order statistics. Its replicates have the same law as in a batch, but are not the
    same numbers.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap.

    Rao and Wu (1988), for strata.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> x = np.random.default_rng(0).exponential(size=60)
    >>> fit = jelrs.bootstrap(x, "std", rng=0)
    >>> round(fit.estimate, 3), round(fit.standard_error, 3)
    (1.088, 0.193)
    >>> [round(end, 3) for end in fit.confidence_interval()]
    [0.818, 1.667]

    The function need not be smooth.

    >>> def median_deviation(x):
    ...     return np.median(np.abs(x - np.median(x)))
    >>> fit = jelrs.bootstrap(x, median_deviation, n_resamples=999, rng=0)
    >>> [round(end, 3) for end in fit.confidence_interval(method="percentile")]
    [0.31, 0.718]
    """
    count = validation.integer(n_resamples, "n_resamples", 2)
    keywords = check_keywords(
        axis,
        paired,
        vectorized,
        nan_policy,
        workers,
        executor,
        progress,
        weights,
        groups,
        strata,
        check,
    )
    order = None if scheme is None else _residual_order(scheme, statistic, keywords, blocks)
    with Watch(keywords.progress, "bootstrap"):
        keywords = keywords._replace(draws=True)
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks, order is not None)
        evaluator.find_counts()
        if refusal := evaluator.tags.bootstrap_refusal:
            raise ValueError(
                f"{evaluator.info.title} has no `bootstrap`: {refusal}. Use `jel` or `jackknife`"
            )
        if order is not None and not evaluator.is_one_series:
            raise ValueError(
                "`ARResiduals` resamples one series: for several arrays or columns use `blocks`"
            )
        if blocks is None and order is None:
            evaluator = evaluator.for_draws()
        return _bootstrap(evaluator.detached(), blocks, count, rng, order, keywords.check)


def _bootstrap(
    evaluator: Evaluator,
    blocks: Blocks | None,
    count: int,
    rng: Any,
    order: int | None,
    check: bool,
) -> BootstrapResult:
    design = rows = evaluator.info.design
    single_rows = functools.cache(lambda: evaluator.pseudo_values(rows))
    if blocks is not None:
        design = split_into_blocks(rows, blocks, single_rows, drawing=True)
    _check_strata(design)
    is_corrected = order is not None or (blocks is not None and blocks.correct)
    correction = None
    if is_corrected:
        correction = BlockCorrection.of(evaluator.info.under(design), single_rows().series())
    seed = validation.seed(rng)
    replicates = evaluator.replicates(design, seed, count, order)
    if is_corrected:
        replicates.refuse(single_rows().failures)
    if check:
        evaluator.check_replicates(replicates, seed)
    open_ends(evaluator, replicates, by_likelihood=False)
    recheck = evaluator.recheck(replicates) if check else None
    return BootstrapResult._from_estimates(replicates, evaluator, recheck, seed, correction, order)


def _residual_order(
    scheme: object, statistic: StatisticLike, keywords: Keywords, blocks: object
) -> int:
    if not isinstance(scheme, ARResiduals):
        raise TypeError(
            f"`scheme` must be a `jelrs.ARResiduals`, not {scheme!r}. Blocks go in `blocks`"
        )
    if blocks is not None or keywords.weights is not None:
        raise ValueError(
            "`scheme=ARResiduals()` draws residuals, so it takes no `blocks` or `weights`"
        )
    known = builtin(statistic)
    order = scheme.order or (None if known is None else known._tags.autoregressive_order)
    if order is None:
        raise ValueError(
            "`ARResiduals` needs an `order` unless the statistic is an `Autoregression`"
        )
    return order


def _check_strata(design: Design) -> None:
    average = design.n_units / len(design.strata.sizes)
    if design.stratified and not design.strata.reweighted and average < _FEWEST_UNITS_PER_STRATUM:
        raise ValueError(
            f"the `strata` average {average:.3g} units. A statistic that takes no weights needs "
            f"{_FEWEST_UNITS_PER_STRATUM}, or the bootstrap understates its variance"
        )
