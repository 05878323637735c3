"""The steps that the verbs share: check the keywords, make the evaluator, split into blocks."""

import concurrent.futures
import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from jelrs._design.design import Design
from jelrs._design.time_series import Blocks
from jelrs._estimates.base import Estimates
from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._evaluators.base import Evaluator, Keywords
from jelrs._evaluators.builtin import BuiltinEvaluator
from jelrs._evaluators.function.reading import function_evaluator
from jelrs._inference.block_length import optimal_length
from jelrs._inference.floors import open_floors
from jelrs._utils import validation
from jelrs._utils.types import Floats, NanPolicy
from jelrs.stats import Statistic

from .lookup import builtin

StatisticLike: TypeAlias = str | Statistic | Callable[..., Any]

_Likelihood = TypeVar("_Likelihood", bound=Likelihood)


def check_keywords(
    axis: Any,
    paired: Any,
    vectorized: Any,
    nan_policy: NanPolicy,
    workers: Any,
    executor: Any,
    progress: Any,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    check: Any = True,
) -> Keywords:
    """The weights, groups and strata are checked later, against the data."""
    if executor is not None and not isinstance(executor, concurrent.futures.Executor):
        raise TypeError(
            "`executor` must be a `concurrent.futures.Executor`, such as Dask's "
            f"`client.get_executor()`, not {type(executor).__name__}"
        )
    return Keywords(
        axis if type(axis) is int else validation.integer(axis, "axis", -64),
        paired if paired is None else validation.flag(paired, "paired"),
        vectorized if vectorized is None else validation.flag(vectorized, "vectorized"),
        validation.one_of(nan_policy, "nan_policy", ("raise", "omit", "pass")),
        validation.threads(workers),
        executor,
        progress if progress is None else validation.flag(progress, "progress"),
        weights,
        groups,
        strata,
        check=validation.flag(check, "check"),
    )


def make_evaluator(
    data: Any,
    statistic: StatisticLike,
    keywords: Keywords,
    blocks: Blocks | None,
    draws_residuals: bool = False,
) -> tuple[Evaluator, Blocks | None]:
    """The evaluator, on single rows or clusters, and the blocks to split its rows into."""
    known = builtin(statistic)
    if blocks is None and known is not None and known._tags.serial and not draws_residuals:
        blocks = Blocks()
    if blocks is not None and not isinstance(blocks, Blocks):
        raise TypeError(f"`blocks` must be a `jelrs.Blocks`, such as `Blocks(10)`, not {blocks!r}")
    if blocks is not None or draws_residuals:
        _check_time_series(keywords)
        keywords = keywords._replace(is_time_series=True)
    if known is not None:
        known._check_inference()
        evaluator = BuiltinEvaluator.from_data(known, data, keywords)
        is_corrected = draws_residuals or (blocks is not None and blocks.correct)
        return evaluator.as_series() if is_corrected else evaluator, blocks
    assert callable(statistic)
    return function_evaluator(statistic, data, keywords), blocks


def open_ends(evaluator: Evaluator, estimates: Estimates, *, by_likelihood: bool) -> None:
    """Gives floors to the ends that the data cannot bound under `jel`, or under the others."""
    if evaluator.statistic is None:
        return

    def pseudo_values() -> Floats:
        deletions = estimates
        if not isinstance(deletions, PseudoValues):
            deletions = evaluator.pseudo_values(evaluator.info.design)
        return deletions.dense().values

    if sides := evaluator.statistic._open_ends(estimates, by_likelihood, pseudo_values):
        estimates.extras["floors"] = open_floors(estimates, *sides)


def delete_units(
    rows: Design, blocks: Blocks | None, delete: Callable[[Design], _Likelihood]
) -> tuple[_Likelihood, _Likelihood | None]:
    """`delete` on the units, and on single rows too if the block correction needs that."""
    if blocks is None:
        return delete(rows), None
    single_rows = functools.cache(lambda: delete(rows))
    in_blocks = delete(split_into_blocks(rows, blocks, single_rows, drawing=False))
    return in_blocks, single_rows() if blocks.correct else None


def split_into_blocks(
    rows: Design, blocks: Blocks, single_rows: Callable[[], Likelihood], *, drawing: bool
) -> Design:
    """`single_rows` gives the pseudo-values from which an "optimal" length is chosen."""
    length = blocks.length
    if length == "optimal":
        length = optimal_length(single_rows(), blocks.kind)
    return blocks._split(rows, length, drawing=drawing)


def _check_time_series(keywords: Keywords) -> None:
    if keywords.groups is not None or keywords.strata is not None:
        raise ValueError(
            "a time series (`blocks`, `scheme` or a serial statistic) takes no `groups` or `strata`"
        )
    if keywords.nan_policy == "omit":
        raise ValueError(
            '`nan_policy="omit"` cannot be used with `blocks` or on a time series: dropping a '
            "missing value (NaN) would join rows that are not neighbours"
        )
