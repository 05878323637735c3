"""`jel`, `jackknife` and `bootstrap`."""

import concurrent.futures
import functools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

from . import _options, _progress
from ._blocks import ARResiduals, Blocks
from ._builtin import BuiltinProblem
from ._correction import Correction
from ._design import Design
from ._likelihood import Likelihood
from ._problem import Keywords, Problem
from ._settings import Settings
from ._types import NanPolicy
from .callables import CallableProblem
from .results import BootstrapResult, JackknifeResult, JelResult
from .stats import Statistic
from .stats._lookup import builtin

StatisticLike: TypeAlias = str | Statistic | Callable[..., Any]

_Rows = TypeVar("_Rows", bound=Likelihood)

_FEWEST_UNITS_PER_STRATUM = 5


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
    settings = Settings.of(calibration, adjusted, n_resamples, rng)
    keywords = Keywords.checked(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    with _progress.Watch(keywords.progress, "jel"):
        problem, blocks = pose("jel", data, statistic, keywords, blocks)
        return conclude_jel(problem, blocks, settings, _options.flag(check, "check"))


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

    It costs what `jel` does, which takes the same parameters and suits skewed statistics better.

    Examples
    --------
    >>> round(jackknife([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "mean").standard_error, 3)
    1.193
    """
    keywords = Keywords.checked(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    with _progress.Watch(keywords.progress, "jackknife"):
        problem, blocks = pose("jackknife", data, statistic, keywords, blocks)
        return _jackknife(problem, blocks, _options.flag(check, "check"))


def bootstrap(
    data: Any,
    statistic: StatisticLike,
    *,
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

    It costs `n_resamples` passes over the data, and also suits statistics that are not smooth. For
    a smooth one, `jel(..., calibration="bootstrap")` is faster and covers better.

    Parameters
    ----------
    n_resamples
        The number of replicates.
    rng
        Whatever `np.random.default_rng` takes. A seed gives the same replicates for any number of
        threads, and for a column alone or in a batch.
    scheme
        A `jelrs.ARResiduals`, to draw a series' residuals in place of its rows.

    The other parameters are those of `jel`.

    Examples
    --------
    >>> fit = bootstrap([1, 2, 3, 5, 8, 13, 4, 6, 2, 9], "mean", rng=0)
    >>> [round(end) for end in fit.confidence_interval(method="percentile")]
    [3, 8]
    """
    count = _options.integer(n_resamples, "n_resamples", 2)
    keywords = Keywords.checked(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    order = None if scheme is None else _residual_order(scheme, statistic, keywords, blocks)
    with _progress.Watch(keywords.progress, "bootstrap"):
        keywords = keywords._replace(strata_need_weights=False)
        problem, blocks = pose("bootstrap", data, statistic, keywords, blocks, order)
        return _bootstrap(problem.detached(), blocks, count, rng, order)


def _bootstrap(
    problem: Problem, blocks: Blocks | None, count: int, rng: Any, order: int | None
) -> BootstrapResult:
    design = rows = problem.subject.design
    _check_strata(design)
    single_rows = functools.cache(lambda: problem.tabulate(rows))
    if blocks is not None:
        design = blocks._cut(rows, single_rows, drawing=True)
    is_corrected = order is not None or (blocks is not None and blocks.correct)
    correction = Correction.of(design, single_rows()) if is_corrected else None
    seed = _options.seed(rng)
    replicates = problem.replicate(design, seed, count, order)
    if is_corrected:
        replicates.refuse(single_rows().faults)
    return BootstrapResult._conclude(replicates, problem, seed, correction, order)


def conclude_jel(
    problem: Problem, blocks: Blocks | None, settings: Settings, check: bool
) -> JelResult:
    rows, known = problem.subject.design, problem.subject.statistic
    settings.check_design(rows, blocks is not None)
    if known is not None and known._tests_equation(rows, blocks is not None):
        own = problem.detached().here()
        equation, at_estimate = _cut(rows, blocks, own.equation)
        later = functools.partial(_jackknife, own, blocks)
        return JelResult._conclude(equation, at_estimate, settings, problem.runner, later)
    table, single_rows = _cut(rows, blocks, problem.tabulate)
    if check:
        problem.check(table, refuse_totals=True)
    return JelResult._conclude(table, single_rows, settings, problem.runner)


def pose(
    verb: str,
    data: Any,
    statistic: StatisticLike,
    keywords: Keywords,
    blocks: Blocks | None,
    residual_order: int | None = None,
) -> tuple[Problem, Blocks | None]:
    """The problem on single rows or clusters, and the blocks to cut it into."""
    known = builtin(statistic)
    if blocks is None and known is not None and known._serial and residual_order is None:
        blocks = Blocks()
    if blocks is not None and not isinstance(blocks, Blocks):
        raise TypeError(f"`blocks` must be a `jelrs.Blocks`, such as `Blocks(10)`, not {blocks!r}")
    is_series = blocks is not None or residual_order is not None
    if is_series and (keywords.groups is not None or keywords.strata is not None):
        raise ValueError(
            "a time series (`blocks`, `scheme` or a serial statistic) takes no `groups` or `strata`"
        )
    if is_series and keywords.nan_policy == "omit":
        raise ValueError(
            '`nan_policy="omit"` cannot be used with `blocks` or on a time series: dropping a '
            "missing value (NaN) would join rows that are not neighbours"
        )
    problem: Problem
    if known is not None:
        problem = BuiltinProblem.pose(known, data, keywords)
        known._check_verb(verb, problem.subject.design, is_series)
    else:
        assert callable(statistic)
        problem = CallableProblem.pose(statistic, data, keywords)
    if residual_order is not None and problem.array_count > 1:
        raise ValueError("`ARResiduals` resamples one series: for several arrays use `blocks`")
    return problem, blocks


def _jackknife(problem: Problem, blocks: Blocks | None, check: bool = False) -> JackknifeResult:
    table, single_rows = _cut(problem.subject.design, blocks, problem.tabulate)
    if check:
        problem.check(table, refuse_totals=False)
    return JackknifeResult._conclude(table, single_rows)


def _cut(
    rows: Design, blocks: Blocks | None, delete: Callable[[Design], _Rows]
) -> tuple[_Rows, _Rows | None]:
    """`delete` on the units, and on single rows too if the block correction needs that."""
    if blocks is None:
        return delete(rows), None
    single_rows = functools.cache(lambda: delete(rows))
    in_blocks = delete(blocks._cut(rows, single_rows, drawing=False))
    return in_blocks, single_rows() if blocks.correct else None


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
    order = scheme.order or (None if known is None else known._autoregressive_order)
    if order is None:
        raise ValueError(
            "`ARResiduals` needs an `order` unless the statistic is an `Autoregression`"
        )
    return order


def _check_strata(design: Design) -> None:
    # Without weights to rescale, a stratum of n units shows only (n - 1) / n of its variance.
    average = design.n_units / len(design.pools.sizes)
    if design.stratified and not design.pools.reweighted and average < _FEWEST_UNITS_PER_STRATUM:
        raise ValueError(
            f"the `strata` average {average:.3g} units. A statistic that takes no weights needs "
            f"{_FEWEST_UNITS_PER_STRATUM}, or the bootstrap understates its variance"
        )
