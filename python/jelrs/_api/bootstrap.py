"""The bootstrap."""

import concurrent.futures
import functools
from typing import Any

from jelrs._design.design import Design
from jelrs._design.time_series import ARResiduals, Blocks
from jelrs._evaluators.base import Evaluator, Keywords
from jelrs._inference.block_correction import BlockCorrection
from jelrs._input.failures import warn
from jelrs._utils import validation
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import BootstrapResult

from .lookup import builtin
from .shared import StatisticLike, check_keywords, make_evaluator, split_into_blocks

# Without weights to rescale, resamples of n units show only (n - 1) / n of their variance.
_FEWEST_UNITS_PER_STRATUM = 5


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
    count = validation.integer(n_resamples, "n_resamples", 2)
    keywords = check_keywords(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    order = None if scheme is None else _residual_order(scheme, statistic, keywords, blocks)
    with Watch(keywords.progress, "bootstrap"):
        keywords = keywords._replace(strata_need_weights=False)
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks, order is not None)
        if refusal := evaluator.tags.bootstrap_refusal:
            raise ValueError(
                f"{evaluator.info.title} has no `bootstrap`: {refusal}. Use `jel` or `jackknife`"
            )
        if order is not None and not evaluator.is_one_series:
            raise ValueError(
                "`ARResiduals` resamples one series: for several arrays or columns use `blocks`"
            )
        return _bootstrap(evaluator.detached(), blocks, count, rng, order)


def _bootstrap(
    evaluator: Evaluator, blocks: Blocks | None, count: int, rng: Any, order: int | None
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
    return BootstrapResult._from_estimates(replicates, evaluator, seed, correction, order)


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
    strata = design.strata
    average = design.n_units / len(strata.sizes)
    if strata.of_unit is None or strata.reweighted or average >= _FEWEST_UNITS_PER_STRATUM:
        return
    if design.stratified:
        raise ValueError(
            f"the `strata` average {average:.3g} units. A statistic that takes no weights needs "
            f"{_FEWEST_UNITS_PER_STRATUM}, or the bootstrap understates its variance"
        )
    # Strata that the user did not pass are the ranks of a ranked set sample.
    warn(
        f"the ranks average {average:.3g} rows, so the bootstrap understates the variance: "
        "use `jel` or `jackknife`"
    )
