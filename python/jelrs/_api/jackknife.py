"""The jackknife."""

import concurrent.futures
from typing import Any

from jelrs._design.time_series import Blocks
from jelrs._evaluators.base import Evaluator
from jelrs._utils import validation
from jelrs._utils.progress import Watch
from jelrs._utils.types import NanPolicy
from jelrs.results import JackknifeResult

from .shared import StatisticLike, check_keywords, delete_units, make_evaluator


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
    keywords = check_keywords(
        axis, paired, vectorized, nan_policy, workers, executor, progress, weights, groups, strata
    )
    with Watch(keywords.progress, "jackknife"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, blocks)
        return run_jackknife(evaluator, blocks, validation.flag(check, "check"))


def run_jackknife(evaluator: Evaluator, blocks: Blocks | None, check: bool) -> JackknifeResult:
    pseudo_values, single_rows = delete_units(
        evaluator.info.design, blocks, evaluator.pseudo_values
    )
    if check:
        evaluator.check(pseudo_values, refuse_totals=False)
    return JackknifeResult._from_estimates(pseudo_values, single_rows)
