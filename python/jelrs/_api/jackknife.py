"""The jackknife."""

import concurrent.futures
from typing import Any

from jelrs._design.time_series import Blocks
from jelrs._evaluators.base import Evaluator
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import JackknifeResult

from .shared import StatisticLike, check_keywords, delete_units, make_evaluator, open_ends
from .ties import refuse_ties


def jackknife(
    data: Any,
    statistic: StatisticLike,
    *,
    check: bool = True,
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
) -> JackknifeResult:
    """The jackknife: a standard error, a bias, and a symmetric t interval.

    A built-in costs about one sort of the data, and a callable one call for each unit (a
    row, a cluster or a block). `jel` costs the same and suits skewed statistics better.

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
        Refuse a constant sample, and a callable that is random, depends on the rows' order or
        has a quantile inside. False also skips the calls that find out what a callable reads.
        Together they are about 40 more calls.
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
        Each row's stratum. For independent samples, a tuple with one array for each. It
        needs a statistic that takes weights, and 2 units in every stratum.
    blocks : Blocks or None, default None
        Blocks of consecutive rows, for a time series. They cannot be combined with
        `groups`, `strata` or `nan_policy="omit"`. None is single rows, but `Blocks()` for
        `Autocorrelation` and `Autoregression`.

    Returns
    -------
    result : JackknifeResult
        The `estimate`, with `standard_error`, `bias`, `confidence_interval` and more.

    Raises
    ------
    ValueError
        If the call as a whole has no answer, as with constant data or a missing value. The
        message names the cause.

    Warns
    -----
    JelWarning
        If only some elements have no answer, which then get NaN and a `status`.

    See Also
    --------
    jel : The same pseudo-values, with an interval that follows their skewness.
    bootstrap : For statistics that are not smooth.
    difference : Compare two results.

    Notes
    -----
    With n units, T the estimate, T(-i) the estimate without unit i and M the mean of those,

        variance = (n - 1) / n * sum((T(-i) - M)^2)
        bias     = (n - 1) * (M - T)
        interval = T +- t * sqrt(variance)

    Over independent samples the variances and the biases add up, and t has Welch's degrees
    of freedom.

    Under `strata`, deleting one of a stratum's n_h units multiplies the weights of its
    others by n_h / (n_h - 1). The variance is the sum of (n_h - 1) / n_h * (T(-i) - T)^2,
    and t has the units minus the strata as its degrees of freedom. There is no
    finite-population correction. Without `strata`, a callable's weights are raised in the
    same way within each sample, so it may be a total. Under `blocks` the variance is Künsch's.

    The jackknife is inconsistent for a sample quantile, so the built-in `Quantile` and
    `Median` are replaced by `SmoothQuantile`. A quantile whose value many rows share is refused.

    References
    ----------
    Quenouille (1956), for the bias correction.

    Künsch (1989), Annals of Statistics, for blocks.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
    >>> round(jelrs.jackknife(x, "mean").standard_error, 3)
    1.193

    Correcting the bias of NumPy's variance gives the unbiased one.

    >>> fit = jelrs.jackknife(x, np.var)
    >>> round(fit.estimate, 3), round(fit.bias_corrected, 3)
    (12.81, 14.233)

    A function of several arrays needs `paired`.

    >>> y = [2, 3, 3, 7, 9, 18, 4, 9, 3, 10]
    >>> ratio = jelrs.jackknife((y, x), lambda y, x: np.mean(y) / np.mean(x), paired=True)
    >>> [round(end, 3) for end in ratio.confidence_interval()]
    [1.128, 1.438]
    """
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
    with Watch(keywords.progress, "jackknife"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks)
        evaluator.find_counts()
        return run_jackknife(evaluator, blocks, keywords.check)


def run_jackknife(
    evaluator: Evaluator, blocks: Blocks | None, check: bool, *, allow_ties: bool = False
) -> JackknifeResult:
    """A result of `jel` takes only its standard error and deletions from this, and allows ties."""
    pseudo_values, single_rows = delete_units(
        evaluator.info.design, blocks, evaluator.pseudo_values
    )
    if check:
        evaluator.check(pseudo_values, refuse_totals=False)
    if not allow_ties:
        refuse_ties(pseudo_values)
    open_ends(evaluator, pseudo_values, by_likelihood=False)
    return JackknifeResult._from_estimates(pseudo_values, single_rows)
