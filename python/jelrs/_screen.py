"""Tests of many columns at once, with the false discovery rate under control."""

import concurrent.futures
from typing import Any, Literal

import numpy as np

from . import _options, _progress
from ._faults import allocate
from ._findings import shaped
from ._problem import Keywords, Problem
from ._settings import Settings, resample_ratios
from ._types import Alternative, Flags, Floats, NanPolicy
from ._verbs import StatisticLike, conclude_jel, pose
from .results import JelResult, ScreenResult
from .results._tables import heading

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
    level, seed = _options.level(confidence_level), _options.seed(rng)
    _options.one_of(adjust, "adjust", ("bh", "by", "holm"))
    keywords = Keywords.checked(axis, paired, vectorized, nan_policy, workers, executor, progress)
    with _progress.Watch(keywords.progress, "screen"):
        problem, blocks = pose("jel", data, statistic, keywords, None)
        subject = problem.subject
        if blocks is not None:
            raise ValueError(f"`screen` resamples single rows, so it cannot take {subject.title}")
        fit = conclude_jel(problem, None, Settings(), check=True)
        tested = fit._hypotheses(value, alternative)
        if tested.shape != subject.shape:
            raise ValueError(
                f"`value` must be one number or have the shape {subject.shape}, not {tested.shape}"
            )
        pvalue, source = _pvalues(problem, fit, tested.values, alternative, seed)
        low, high = fit.confidence_interval(level)
    method = f"screen by jackknife empirical likelihood, against {source}"
    null = (
        f"null value {tested.values[0]:g}"
        if np.ptp(tested.values) == 0
        else "a null value for each column"
    )
    lines = [
        *heading(subject, fit._findings.census, method),
        f"{null}, alternative: {alternative}; {adjust} adjustment",
    ]
    p, q, values = (
        shaped(array, subject.shape) for array in (pvalue, _adjusted(pvalue, adjust), tested.values)
    )
    return ScreenResult(fit.estimate, low, high, p, q, fit.status, values, level, subject, lines)


def _pvalues(
    problem: Problem, fit: JelResult, values: Floats, alternative: Alternative, seed: int
) -> tuple[Floats, str]:
    likelihood, elements, width = fit._findings, np.arange(len(values)), problem.subject.width
    signed, _ = likelihood.signed_ratios(elements, values, False)
    separated = fit._separated
    signed[separated] = np.copysign(np.inf, likelihood.estimate[separated] - values[separated])
    signed[fit._unanswered] = np.nan
    is_tested = ~np.isnan(signed)
    if not is_tested.any():
        return signed, "nothing"

    # Draws are numbered through the good columns alone, so that a bad one changes no other.
    count = max(_FEWEST_DRAWS, -(-_FEWEST_POOLED // int(is_tested.sum())))
    firsts = count * _ranks(is_tested.reshape(-1, width).max(axis=1))
    if (shuffled := problem.shuffle(values, seed, firsts, count)) is not None:
        return _tail_shares(shuffled[is_tested], signed, alternative), "shuffles"
    is_tested[separated] = False
    resampled = allocate((len(values), count), "the resampled ratios")
    resample_ratios(likelihood, seed, count * _ranks(is_tested), resampled, problem.runner)
    pvalue = _tail_shares(resampled[is_tested], signed, alternative)
    if len(separated):
        # A separation is no evidence against values near it, as its exact bound knows.
        pvalue[separated] = np.ravel(
            fit.test(values.reshape(problem.subject.shape), alternative).pvalue
        )[separated]
    return pvalue, "resamples"


def _ranks(is_counted: Flags) -> Any:
    return np.cumsum(is_counted) - is_counted


def _tail_shares(pool: Floats, signed: Floats, alternative: Alternative) -> Floats:
    def oriented(ratios: Floats) -> Floats:
        return (
            np.abs(ratios)
            if alternative == "two-sided"
            else ratios
            if alternative == "greater"
            else -ratios
        )

    rising, observed = np.sort(oriented(pool[~np.isnan(pool)])), oriented(signed)
    # Shuffles of tied data repeat the observed ratio, up to rounding.
    at_least = len(rising) - np.searchsorted(rising, observed * (1 - 1e-9 * np.sign(observed)))
    return np.where(np.isnan(signed), np.nan, (1 + at_least) / (1 + len(rising)))


def _adjusted(pvalue: Floats, adjust: str) -> Floats:
    count = np.count_nonzero(~np.isnan(pvalue))
    order, ranks = np.argsort(pvalue)[:count], np.arange(1, count + 1)
    if adjust == "holm":
        rising = np.maximum.accumulate(pvalue[order] * ranks[::-1])
    else:
        price = count * (np.sum(1 / ranks) if adjust == "by" else 1)
        rising = np.minimum.accumulate((pvalue[order] * price / ranks)[::-1])[::-1]
    qvalue = np.full_like(pvalue, np.nan)
    qvalue[order] = np.minimum(rising, 1)
    return qvalue
