"""Tests of many columns at once, with the false discovery rate under control."""

import concurrent.futures
from typing import Any, Literal

import numpy as np

from jelrs._evaluators.base import Evaluator
from jelrs._inference.calibration import Calibration, resample_ratios
from jelrs._inference.multiple_testing import adjusted_pvalues, pooled_pvalues
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, shaped
from jelrs._utils.progress import Watch
from jelrs._utils.types import Alternative, Flags, Floats, NanPolicy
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

    Far in the tail, chi-square p-values are too small when a class is small. So each column's ratio
    is referred to resampled ratios, pooled over the columns. They come from shuffles where `value`
    is what shuffling gives (an AUC of 1/2, a zero difference or correlation), and otherwise from
    resampling the pseudo-values. It costs about 100 calls of `jel`.

    Parameters
    ----------
    adjust
        "bh" and "by" control the false discovery rate, the second under any dependence between the
        columns. "holm" controls the chance of any false discovery.

    The other parameters are those of `jel` and of its result's methods.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal([2, 0, 0], size=(20, 3)), rng.normal(size=(30, 3))
    >>> (screen((cases, controls), "auc", 0.5, rng=0).qvalue < 0.05).tolist()
    [True, False, False]
    """
    level, seed = validation.confidence_level(confidence_level), validation.seed(rng)
    validation.one_of(adjust, "adjust", ("bh", "by", "holm"))
    keywords = check_keywords(axis, paired, vectorized, nan_policy, workers, executor, progress)
    with Watch(keywords.progress, "screen"):
        evaluator, blocks = make_evaluator(data, statistic, keywords, None)
        info = evaluator.info
        if blocks is not None:
            raise ValueError(f"`screen` resamples single rows, so it cannot take {info.title}")
        fit = run_jel(evaluator, None, Calibration(), check=True)
        tested = fit._hypotheses(value, alternative)
        if tested.shape != info.shape:
            raise ValueError(
                f"`value` must be one number or have the shape {info.shape}, not {tested.shape}"
            )
        pvalue, source = _pvalues(evaluator, fit, tested.values, alternative, seed)
        low, high = fit.confidence_interval(level)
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
        fit._estimates,
        np.arange(len(values)),
        evaluator.info.n_components,
    )
    signed, _ = likelihood.signed_ratios(elements, values, False)
    separated = fit._separated
    signed[separated] = np.copysign(np.inf, likelihood.estimate[separated] - values[separated])
    signed[fit._unanswered] = np.nan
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
    if len(separated):
        # A separated AUC is no evidence against values near 0 or 1, so it gets its exact test.
        pvalue[separated] = np.ravel(
            fit.test(values.reshape(evaluator.info.shape), alternative).pvalue
        )[separated]
    return pvalue, "resamples"


def _count_before(is_counted: Flags) -> Any:
    return np.cumsum(is_counted) - is_counted
