"""Jackknife empirical likelihood."""

import concurrent.futures
import functools
from typing import Any, Literal

from jelrs._design.time_series import Blocks
from jelrs._evaluators.base import Evaluator
from jelrs._inference.calibration import Calibration
from jelrs._utils import validation
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import JelResult

from .jackknife import run_jackknife
from .shared import StatisticLike, check_keywords, delete_units, make_evaluator


def jel(
    data: Any,
    statistic: StatisticLike = "mean",
    *,
    calibration: Literal["chi2", "f", "bartlett", "bootstrap"] | None = None,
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

    A built-in costs about one sort of the data, and a callable one call for each unit. With fewer
    than 6 units use `jackknife`. For a function that is not smooth, use `bootstrap`.

    Parameters
    ----------
    data
        One array-like, a tuple of them, or a dict keyed by the statistic's argument names. A
        built-in runs on every column of an array with more dimensions than it needs.
    statistic
        A statistic from `jelrs.stats`, its snake_case name, or a function of the data.
    calibration
        The law that the ratio is referred to. None is "chi2", but "f" for joint methods and under
        `groups` or `strata`. "bootstrap" is the most accurate in small samples.
    adjusted
        Append one row that keeps the ratio finite everywhere. For "chi2" and "f" only.
    check
        Refuse a callable that the jackknife cannot handle, such as a quantile or a total.
    n_resamples, rng
        Of the "bootstrap" calibration. `rng` is whatever `np.random.default_rng` takes.
    axis
        The axis along which the observations run.
    paired
        For a callable of several arrays: whether they are columns of the same rows. For
        independent samples with `groups`: whether a label means the same cluster in all of them.
    vectorized
        Whether a callable takes many resamples at once, with `axis=-1`. None is True if it has an
        `axis` parameter and the data are 1-D.
    nan_policy
        "raise" refuses missing values, "omit" drops their rows column by column, and "pass" leaves
        them to a callable.
    workers
        Threads for the work in Rust, where None uses every core. For a callable, a number above 1
        also sends the calls to that many of joblib's processes.
    executor
        A `concurrent.futures.Executor`, such as Dask's `client.get_executor()`, over which columns,
        deletions or replicates are shared out. The result has the same bits as a local one.
    progress
        None shows a bar in a terminal or notebook once a call has run for 2 s. True shows it at
        once and anywhere, and False never.
    weights, groups, strata
        For each row its sampling weight, cluster and stratum; for independent samples, a tuple
        with one array for each. `groups=10` puts row i in group i mod 10.
    blocks
        A `jelrs.Blocks`, for a time series.

    Examples
    --------
    >>> fit = jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9])
    >>> [round(end, 3) for end in fit.confidence_interval(0.95)]
    [3.416, 7.856]
    """
    chosen = Calibration.from_keywords(calibration, adjusted, n_resamples, rng)
    keywords = check_keywords(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    with Watch(keywords.progress, "jel"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks)
        return run_jel(evaluator, blocks, chosen, validation.flag(check, "check"))


def run_jel(
    evaluator: Evaluator, blocks: Blocks | None, calibration: Calibration, check: bool
) -> JelResult:
    rows, when, jackknife = evaluator.info.design, evaluator.tags.equation, None
    calibration.check_design(rows, blocks is not None)
    if when == "always" or (when == "for single rows" and blocks is None and rows.has_single_rows):
        kept = evaluator.detached().local()
        likelihood, single_rows = delete_units(rows, blocks, kept.equation)
        jackknife = functools.partial(run_jackknife, kept, blocks, check=False)
    else:
        pseudo_values, single_rows = delete_units(rows, blocks, evaluator.pseudo_values)
        if check:
            evaluator.check(pseudo_values, refuse_totals=True)
        likelihood = pseudo_values
    return JelResult._from_estimates(
        likelihood, single_rows, calibration, evaluator.dispatcher, evaluator.statistic, jackknife
    )
