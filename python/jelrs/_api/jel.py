"""Jackknife empirical likelihood."""

import concurrent.futures
import functools
import math
from typing import Any, Literal

from jelrs._design.sample_sizes import WHOLE
from jelrs._design.time_series import Blocks
from jelrs._estimates.base import Estimates
from jelrs._estimates.counts import CountData
from jelrs._estimates.curvature import Curvature
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._evaluators.base import Evaluator
from jelrs._evaluators.builtin import BuiltinEvaluator
from jelrs._inference.calibration import Calibration
from jelrs._inference.score import score_method
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import JelResult

from .jackknife import run_jackknife
from .shared import StatisticLike, check_keywords, delete_units, make_evaluator, open_ends
from .ties import plain_quantiles


def jel(
    data: Any,
    statistic: StatisticLike = "mean",
    *,
    calibration: Literal["corrected", "chi2", "f", "bartlett", "bootstrap"] | None = None,
    adjusted: bool = False,
    check: bool = True,
    n_resamples: int = 1999,
    rng: Any = None,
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
) -> JelResult:
    """Jackknife empirical likelihood: intervals that follow the skewness of the data.

    A built-in costs about one sort of the data, and a callable one call for each unit (a
    row, a cluster or a block). With fewer than 6 units use `jackknife`. For a function that
    is not smooth, use `bootstrap`.

    Parameters
    ----------
    data : array_like, tuple or dict
        One array-like or data frame, a tuple of them, or a dict keyed by the statistic's
        argument names. A built-in runs on every column of an array with more dimensions
        than it needs, which is called a batch.
    statistic : str, Statistic or callable, default "mean"
        A statistic from `jelrs.stats`, its snake_case name if it needs no parameters, or a
        function of the data that returns a number, an array or a dict. A function gets the
        rows in the container that was passed, so a list stays a list. One with an `axis`
        parameter gets arrays, and runs on every column of a table.
    calibration : {"corrected", "chi2", "f", "bartlett", "bootstrap"} or None, default None
        How the ratio becomes intervals and p-values: see the Notes. None is "corrected",
        or the score interval on count data. "chi2" is the published method. "bootstrap" is
        refused under `strata`, and `blocks` take only "corrected" or "chi2".
    adjusted : bool, default False
        Append one row that keeps the ratio finite everywhere. For "chi2" and "f" only, and
        not with `blocks`. Alone it means "chi2", but "f" for joint methods and under
        `groups` or `strata`.
    check : bool, default True
        Refuse a constant sample, and a callable that is random, depends on the rows' order or
        has a quantile inside. False also skips the calls that find out what a callable reads.
    n_resamples : int, default 1999
        The number of resamples of the "bootstrap" calibration.
    rng : int, numpy.random.Generator or None, default None
        The seed of the "bootstrap" calibration: whatever `np.random.default_rng` takes.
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
    result : JelResult
        The `estimate`, with `confidence_interval`, `test`, `joint_test` and more.

    Raises
    ------
    ValueError
        If the call as a whole has no answer, as with fewer than 6 units, constant data or
        a missing value. The message names the cause.

    Warns
    -----
    JelWarning
        If only some elements have no answer, which then get NaN and a `status`.

    See Also
    --------
    jackknife : The same pseudo-values, with a symmetric t interval.
    bootstrap : For statistics that are not smooth.
    screen : Tests of many columns, adjusted for their number.
    difference : Compare two results.

    Notes
    -----
    With N units, T the estimate and T(-i) the estimate without unit i, the pseudo-values are

        V_i = T + (N - 1) (T - T(-i))

    They are treated as a sample whose mean is the parameter. The likelihood ratio of a value
    theta is a maximum over weights w_i >= 0 that sum to 1:

        R(theta) = max prod(N w_i)  subject to  sum(w_i V_i) = theta

    An interval holds the values at which -2 log R is below a critical value. Quantiles,
    estimating equations and survival models test rows that depend on the parameter in place
    of V.

    The "corrected" calibration centres V on the estimate, and refers the root of -2 log R to
    Student's law. It widens each side for the skewness and kurtosis of V, keeps each end at
    least 2/3 as far out as Student's, and bends the interval by the curvature of a callable,
    a transform, or unequal weights and clusters. Joint methods are centred and use "f".
    `Quantile` and `SurvivalProbability` of plain rows keep "chi2", which covers already.
    The manual's page on calibration has the formulas. The others, on d dimensions, are:

        "chi2"       chi-square(d)
        "f"          d nu / (nu - d + 1) times F(d, nu - d + 1), where nu is the units
                     minus the strata, or minus 1
        "bartlett"   chi-square(1) times 1 + a / N, where a = m4 / (2 m2^2) - m3^2 / (3 m2^3)
                     from the central moments of V; for d = 1 only
        "bootstrap"  -2 log R on resamples of V, without recomputing the statistic. It is
                     centred and bent as "corrected" is

    A proportion, an odds ratio or a metric of a confusion matrix depends only on how many rows
    fall in each of a few cells, and so does a mean of 0/1 data. By default these get the score
    interval, which is Wilson's for a proportion. It needs no events, and no least number of rows.

    `adjusted=True` appends -max(1, log(N) / 2) * mean(V - theta) to the rows V - theta.
    -2 log R then has a ceiling, and a level whose critical value lies above it is refused.

    References
    ----------
    Owen (1988), for the empirical likelihood of a mean.

    Jing, Yuan and Zhou (2009), JASA, for its use on pseudo-values.

    Chen, Variyath and Abraham (2008), for the adjustment.

    Lang (2008), Statistics in Medicine, for the score interval.

    Examples
    --------
    The interval of a mean reaches further on the side of the long tail.

    >>> import numpy as np
    >>> import jelrs
    >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
    >>> fit = jelrs.jel(x)
    >>> round(fit.estimate, 3)
    5.3
    >>> [round(end, 3) for end in fit.confidence_interval(0.95)]
    [3.208, 8.769]

    Several arrays go in a tuple.

    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal(1, size=40), rng.normal(size=60)
    >>> auc = jelrs.jel((cases, controls), "auc")
    >>> [round(end, 3) for end in auc.confidence_interval()]
    [0.597, 0.804]

    A built-in runs on every column of a table.

    >>> table = rng.exponential(size=(100, 3))
    >>> jelrs.jel(table, "gini").estimate.round(3)
    array([0.502, 0.468, 0.487])

    Any smooth function will do, here on clusters of 4 rows.

    >>> clusters = np.arange(100) // 4
    >>> spread = jelrs.jel(table[:, 0], lambda x: x.std() / x.mean(), groups=clusters)
    >>> [round(end, 3) for end in spread.confidence_interval()]
    [0.817, 1.08]
    """
    chosen = Calibration.from_keywords(calibration, adjusted, n_resamples, rng)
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
    with Watch(keywords.progress, "jel"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks)
        return run_jel(evaluator, blocks, chosen, keywords.check)


def run_jel(
    evaluator: Evaluator, blocks: Blocks | None, calibration: Calibration, check: bool
) -> JelResult:
    rows, when, jackknife, recheck = evaluator.info.design, evaluator.tags.equation, None, None
    calibration.check_design(rows, blocks is not None)
    counts = evaluator.count_data() if calibration.scores_counts and blocks is None else None
    if counts is not None and len(counts.elements) == math.prod(evaluator.info.shape):
        return _on_counts(evaluator, counts, calibration)
    if when == "always" or (when == "for single rows" and blocks is None and rows.has_single_rows):
        kept = evaluator.detached().local()
        likelihood, single_rows = delete_units(
            calibration.for_equation(rows), blocks, kept.equation
        )
        jackknife = functools.partial(run_jackknife, kept, blocks, check=False, allow_ties=True)
        recheck = kept.recheck(likelihood) if check else None
    else:
        pseudo_values, single_rows = delete_units(rows, blocks, evaluator.pseudo_values)
        if check:
            evaluator.check(pseudo_values, refuse_totals=True)
        is_curved = blocks is None and not calibration.is_published
        if is_curved and (own := evaluator.curvature(pseudo_values)) is not None:
            pseudo_values.curvature = Curvature(own)
        open_ends(evaluator, pseudo_values, by_likelihood=True)
        likelihood = pseudo_values
    result = JelResult._from_estimates(
        likelihood,
        single_rows,
        calibration,
        evaluator.dispatcher,
        evaluator.statistic,
        jackknife,
        counts,
    )._rechecking(recheck)
    if evaluator.tags.plain_terms and len(tied := likelihood.tied):
        assert isinstance(evaluator, BuiltinEvaluator)
        return result._overridden(tied, plain_quantiles(evaluator, likelihood, tied, calibration))
    return result


def _on_counts(evaluator: Evaluator, counts: CountData, calibration: Calibration) -> JelResult:
    estimates = Estimates.blank(evaluator.info, WHOLE)
    estimates.extras |= evaluator.by_products
    method = score_method(counts, estimates, is_whole=True)
    deletions = functools.partial(_checked_deletions, evaluator.local().detached())
    statistic = evaluator.statistic
    return JelResult._without_deletions(
        estimates, method, calibration, deletions, counts, statistic
    )


def _checked_deletions(evaluator: Evaluator) -> PseudoValues:
    pseudo_values = evaluator.pseudo_values(evaluator.info.design)
    evaluator.check_variation(pseudo_values)
    return pseudo_values
