"""Checks of a model's predictions, which several families of metrics share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jelrs._input.alignment import require_order
from jelrs._input.classes import listed
from jelrs._utils.types import Floats

# Wide enough for probabilities that were computed in single precision.
SUM_TOLERANCE = 1e-5


def refuse_both_columns(values: Floats, name: str) -> None:
    """With two classes, refuses the whole of `predict_proba`, which would pass for a batch."""
    if values.ndim != 2 or values.shape[1] < 2:
        return
    # The first rows nearly always clear a true batch. Missing rows count neither way.
    for part in (values[:64], values):
        with np.errstate(invalid="ignore", over="ignore"):
            gaps = np.abs(part.sum(axis=1, dtype=float) - 1)
        if (gaps > SUM_TOLERANCE).any():
            return
    if np.isnan(gaps).all():
        return
    if (count := values.shape[1]) == 2:
        raise ValueError(
            f"the two columns of `{name}` sum to 1, so they are the probabilities of two classes, "
            f"not two models: pass the positive class's alone, such as `{name}[:, 1]`"
        )
    raise ValueError(
        f"the {count} columns of `{name}` sum to 1, so they are the probabilities of {count} "
        "classes, but `y_true` has at most two labels: it needs one label in each row, and a row "
        "of every class"
    )


def require_class_order(labels: Sequence[Any], columns: Sequence[Any] | None, name: str) -> None:
    try:
        require_order(labels, columns)
    except ValueError as refusal:
        raise ValueError(
            f"the columns of `{name}` are read by sorted label ({listed(labels)}), so put them in "
            f"that order: {refusal}"
        ) from None
