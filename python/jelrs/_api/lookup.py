"""Finds the built-in that a name or a NumPy function stands for."""

import functools
import re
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
        import difflib

        close = difflib.get_close_matches(name.lower(), known, 1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"unknown statistic {name!r}. {hint}The names are: {', '.join(known)}")
    try:
        return known[name]()
    except TypeError:
        raise ValueError(
            f"{name!r} needs parameters: pass `stats.{known[name].__name__}(...)`"
        ) from None
