"""Tests of many columns at once, with the false discovery rate under control."""

import concurrent.futures
from typing import Any, Literal

import numpy as np

from jelrs._evaluators.base import Evaluator
from jelrs._evaluators.variation import constant_samples
from jelrs._inference.calibration import Calibration, resample_ratios
from jelrs._inference.floors import Floored
from jelrs._inference.multiple_testing import adjusted_pvalues, pooled_pvalues
from jelrs._input.arrays import as_float_array
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, shaped
from jelrs._utils.progress import Watch
from jelrs._utils.types import Alternative, Flags, Floats, Indices, NanPolicy
from jelrs.results import JelResult, ScreenResult
from jelrs.results._tables import heading

from .jel import run_jel
from .shared import StatisticLike, check_keywords, make_evaluator

_FEWEST_DRAWS = 100
_FEWEST_POOLED = 200_000


def screen(
    data: Any,
    statistic: StatisticLike,
    value: Any,
    *,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    adjust: Literal["bh", "by", "holm"] = "bh",
    rng: Any = None,
    axis: int = 0,
    paired: bool | None = None,
    vectorized: bool | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
    executor: concurrent.futures.Executor | None = None,
    progress: bool | None = None,
) -> ScreenResult:
    """Test every column against `value`, and adjust for their number.

    Far in the tail, chi-square p-values are too small when a class is small. So each
    column's likelihood ratio is referred to resampled ratios, pooled over the columns. It
    costs about 100 calls of `jel`.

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
    value : float or array_like
        The parameter's value under the null hypothesis: one number, or one for each element
        of the estimate.
    confidence_level : float, default 0.95
        The level of the result's `low` and `high`. It does not change the tests.
    alternative : {"two-sided", "less", "greater"}, default "two-sided"
        "less" or "greater" is for a parameter that is less or greater than `value`.
    adjust : {"bh", "by", "holm"}, default "bh"
        "bh" (Benjamini and Hochberg) and "by" (Benjamini and Yekutieli) control the false
        discovery rate, the second under any dependence between the columns. "holm" controls
        the chance of any false discovery.
    rng : int, numpy.random.Generator or None, default None
        The seed of the shuffles or resamples: whatever `np.random.default_rng` takes.
    axis : int, default 0
        The axis along which the observations run.
    paired : bool or None, default None
        For a callable of several arrays, which requires it: whether they are columns of the
        same rows.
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

    Returns
    -------
    result : ScreenResult
        Each column's `estimate`, `low`, `high`, `pvalue`, `qvalue` and `status`.

    Raises
    ------
    ValueError
        If the call as a whole has no answer, as with fewer than 6 rows, or if the statistic
        is one of a time series.

    Warns
    -----
    JelWarning
        If some columns have no answer. They get NaN and a `status`, and change no other
        column's p-value or q-value.

    See Also
    --------
    jel : Intervals and unadjusted tests, also with weights, clusters, strata or blocks.
    high_dimensional_mean_test : One test of all the columns' means.

    Notes
    -----
    The null ratios come from shuffles where `value` is what shuffling gives (an AUC of 1/2,
    a VUS of 1/6, a zero difference or correlation), and otherwise from resampling the
    pseudo-values. Each of the m columns draws max(100, 200,000 / m), and with B in all,

        p = (1 + the number at least as extreme as the column's own) / (1 + B)

    The p-values are thus right on average over the columns, which is what the false
    discovery rate needs. A shuffle tests that two laws are equal, so a difference in spread
    alone can also give small p-values.

    There are no weights, groups, strata or blocks, since shuffling rows would break them.

    References
    ----------
    Storey and Tibshirani (2003), for pooling the resamples.

    Examples
    --------
    Of 200 markers, the first 3 are higher in the cases.

    >>> import numpy as np
    >>> import jelrs
    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal(size=(20, 200)), rng.normal(size=(30, 200))
    >>> cases[:, :3] += 2
    >>> result = jelrs.screen((cases, controls), "auc", 0.5, rng=0)
    >>> np.flatnonzero(result.qvalue <= 0.01).tolist()
    [0, 1, 2]
    >>> result.estimate[:3].round(3)
    array([0.887, 0.928, 0.942])
    """
    level, seed = validation.confidence_level(confidence_level), validation.seed(rng)
    validation.one_of(adjust, "adjust", ("bh", "by", "holm"))
    keywords = check_keywords(axis, paired, vectorized, nan_policy, workers, executor, progress)
    with Watch(keywords.progress, "screen"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, None)
        info = evaluator.info
        if blocks is not None:
            raise ValueError(f"`screen` resamples single rows, so it cannot take {info.title}")
        # A shuffle needs no variance, so it can test a column that is constant in one sample.
        is_shuffled = evaluator.shuffles(as_float_array(value, "value"))
        fit = run_jel(evaluator, None, Calibration(), check=not is_shuffled)
        tested = fit._hypotheses(value, alternative)
        if tested.shape != info.shape:
            raise ValueError(
                f"`value` must be one number or have the shape {info.shape}, not {tested.shape}"
            )
        pvalue, source = _pvalues(evaluator, fit, tested.values, alternative, seed)
        if len(tied := _tied(evaluator, fit)):
            pvalue[tied] = fit._inference.tests(tied, tested.values[tied], alternative).pvalue
        ends = np.reshape(fit.confidence_interval(level), (2, -1))
        ends[:, list(constant_samples(fit._estimates))] = np.nan
        low, high = (shaped(end, info.shape) for end in ends)
    method = f"screen by jackknife empirical likelihood, against {source}"
    null = (
        f"null value {tested.values[0]:g}"
        if np.ptp(tested.values) == 0
        else "a null value for each column"
    )
    lines = [
        *heading(info, fit._estimates.sizes, method),
        f"{null}, alternative: {alternative}; {adjust} adjustment",
    ]
    p, q, values = (
        shaped(array, info.shape)
        for array in (pvalue, adjusted_pvalues(pvalue, adjust), tested.values)
    )
    return ScreenResult(fit.estimate, low, high, p, q, fit.status, values, level, info, lines)


def _pvalues(
    evaluator: Evaluator, fit: JelResult, values: Floats, alternative: Alternative, seed: int
) -> tuple[Floats, str]:
    likelihood, elements, width = (
        fit._likelihood,
        np.arange(len(values)),
        evaluator.info.n_components,
    )
    # Shuffles give the plain ratio of a biased statistic too, but resamples are centred.
    signed, _ = likelihood.signed_ratios(
        elements, values, "plain" if evaluator.shuffles(values) else "centred"
    )
    separated = fit._separated
    signed[separated] = np.copysign(np.inf, likelihood.estimate[separated] - values[separated])
    signed[fit._unanswered] = signed[_tied(evaluator, fit)] = np.nan
    is_tested = ~np.isnan(signed)
    if not is_tested.any():
        return signed, "nothing"

    # Only the columns with an answer are given draws, so a failed column changes no other's result.
    count = max(_FEWEST_DRAWS, -(-_FEWEST_POOLED // int(is_tested.sum())))
    firsts = count * _count_before(is_tested.reshape(-1, width).max(axis=1))
    if (shuffled := evaluator.shuffled_ratios(values, seed, firsts, count)) is not None:
        return pooled_pvalues(shuffled[is_tested], signed, alternative), "shuffles"
    is_tested[separated] = False
    resampled = allocate((len(values), count), "the resampled ratios")
    resample_ratios(
        likelihood, seed, count * _count_before(is_tested), resampled, evaluator.dispatcher
    )
    pvalue = pooled_pvalues(resampled[is_tested], signed, alternative)
    if isinstance(fit._inference, Floored):
        pvalue = fit._inference.floors.lift(pvalue, elements, values, alternative)
    if len(separated):
        # A separated AUC is no evidence against values near 0 or 1, so it gets its exact test.
        pvalue[separated] = np.ravel(
            fit.test(values.reshape(evaluator.info.shape), alternative).pvalue
        )[separated]
    return pvalue, "resamples"


def _tied(evaluator: Evaluator, fit: JelResult) -> Indices:
    """The smooth quantiles that have no likelihood to resample, and keep the test of `jel`."""
    tied = fit._estimates.tied
    return np.setdiff1d(tied, fit._unanswered) if evaluator.tags.plain_terms else tied[:0]


def _count_before(is_counted: Flags) -> Any:
    return np.cumsum(is_counted) - is_counted
