"""Finds the built-in that a name or a NumPy function stands for."""

import functools
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from jelrs import stats
from jelrs.stats import Statistic

_NUMPY = (
    (np.mean, stats.Mean()),
    (np.var, stats.Variance(0)),
    (np.std, stats.Std(0)),
    (np.median, stats.Median()),
)
# What other libraries call them, where the spelling gives no clue.
_OTHER_NAMES = {
    "mean": "average avg",
    "variance": "var",
    "std": "sd stdev standard_deviation",
    "covariance": "cov",
    "pearson": "cor corr correlation corrcoef",
    "quantile": "percentile",
    "coefficient_of_variation": "cv",
    "roc_auc": "auroc",
    "recall": "sensitivity",
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
    "ols": "regression linear_regression lm",
}
_MOST_SUGGESTED = 3


@functools.cache
def by_name() -> dict[str, type[Statistic]]:
    """Every built-in, under its snake_case name."""
    classes: list[Any] = [cls for cls in vars(stats).values() if isinstance(cls, type)]
    word_start = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
    public = [cls for cls in classes if issubclass(cls, Statistic) and cls is not Statistic]
    return {word_start.sub("_", cls.__name__).lower(): cls for cls in public}


def builtin(statistic: Any) -> Statistic | None:
    """None for the user's own function."""
    if isinstance(statistic, Statistic):
        return statistic
    if isinstance(statistic, str):
        return _named(statistic)
    if isinstance(statistic, type) and issubclass(statistic, Statistic):
        return statistic()
    if not callable(statistic):
        raise TypeError(
            '`statistic` must be a name such as "mean", a statistic from `jelrs.stats` or a '
            f"function, not {type(statistic).__name__}. Several arrays go in one tuple"
        )
    return next((taken_as for function, taken_as in _NUMPY if function is statistic), None)


@functools.cache
def _named(name: str) -> Statistic:
    known = by_name() | {"risk_ratio": stats.MeanRatio}
    if name not in known:
        hint = f"The names are: {', '.join(known)}"
        if close := _nearest(name.lower(), known):
            hint = f"Did you mean {' or '.join(map(repr, close))}? All are listed in `jelrs.stats`"
        raise ValueError(f"unknown statistic {name!r:.60}. {hint}")
    try:
        return known[name]()
    except TypeError:
        raise ValueError(
            f"{name!r} needs parameters: pass `stats.{known[name].__name__}(...)`"
        ) from None


def _nearest(name: str, known: Collection[str]) -> list[str]:
    """By another name for the same thing, by spelling, and by a word in common."""
    import difflib

    words = set(re.split(r"[\W_]+", name))
    meant = [own for own, others in _OTHER_NAMES.items() if name in others.split()]
    spelled = difflib.get_close_matches(name, known, _MOST_SUGGESTED, 0.7)
    sharing = sorted((own for own in known if set(own.split("_")) <= words), key=len, reverse=True)
    sharing += [own for own in known if words <= set(own.split("_"))]
    return list(dict.fromkeys(meant + spelled + sharing))[:_MOST_SUGGESTED]
