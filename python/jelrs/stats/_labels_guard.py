"""Tells `(y_true, y_score)` from the two samples of scores that AUC and the ROC curve take."""

import contextlib
import math

import numpy as np

from jelrs._utils.arrays import as_table
from jelrs._utils.types import Floats

from ._ranks import Spearman

# A *scale* is at most this many distinct whole numbers.
_MOST_POINTS = 11
# Independent samples are this many standard errors from no correlation once in 16,000 times.
_MOST_ERRORS = 4
# A batch is judged by its first columns. Among thousands, some would be correlated by chance.
_COLUMNS = 4


def look_like_labels(first: Floats, second: Floats, *, are_matched: bool) -> bool:
    """Of arrays with equally many rows. Rows that `are_matched` are expected to be correlated."""
    heads = _first_columns(first), _first_columns(second)
    values = [_few_values(head) for head in heads]
    if values == [None, None]:
        return False
    if _are_labels(*values) and (
        max(first.ndim, second.ndim) == 1 or _are_labels(_few_values(first), _few_values(second))
    ):
        return True
    return not are_matched and any(map(_is_scale, values)) and _are_correlated(*heads)


def _first_columns(array: Floats) -> Floats:
    while array.ndim > 2:
        array = array[..., 0]
    return as_table(array)[:, :_COLUMNS]


def _few_values(array: Floats) -> set[float] | None:
    """The distinct values, or None if they are too many for a scale."""
    # The first rows settle it for nearly all scores, and save a pass over them.
    if len({value for value in array.flat[:16].tolist() if value == value}) > _MOST_POINTS:
        return None
    for part in (array.flat[:1024], array)[: 1 + (array.size > 1024)]:
        values = np.unique(part)
        if len(values := values[~np.isnan(values)]) > _MOST_POINTS:
            return None
    return set(values.tolist())


def _is_scale(values: set[float] | None) -> bool:
    return values is not None and len(values) <= _MOST_POINTS and all(map(float.is_integer, values))


def _are_labels(first: set[float] | None, second: set[float] | None) -> bool:
    """Whether one has just two values, which are not just two of the ratings that both share."""
    if 2 not in (len(first or ()), len(second or ())):
        return False
    if first is None or second is None or not _is_scale(both := first | second):
        return True
    are_ratings = max(len(first), len(second)) > 2 or (len(both) > 2 and max(both) >= 3)
    return not are_ratings or (len(first) == 2 and max(both) > max(first))


def _are_correlated(first: Floats, second: Floats) -> bool:
    for x, y in zip(*np.broadcast_arrays(first.T, second.T), strict=True):
        if not (is_complete := ~(np.isnan(x) | np.isnan(y))).all():
            x, y = x[is_complete], y[is_complete]
        # Ratings that were written out from a table of counts are in order.
        if len(x) > _MOST_ERRORS**2 and not (_is_sorted(x) and _is_sorted(y)):
            # A constant column has no correlation.
            with contextlib.suppress(ValueError):
                if abs(Spearman()(x, y)) * math.sqrt(len(x)) > _MOST_ERRORS:
                    return True
    return False


def _is_sorted(values: Floats) -> bool:
    return bool((values[:-1] <= values[1:]).all() or (values[:-1] >= values[1:]).all())
