"""Checks of a model's predictions, which several families of metrics share."""

import numpy as np

from jelrs._utils.types import Floats

# Wide enough for probabilities that were computed in single precision.
SUM_TOLERANCE = 1e-5


def refuse_both_columns(values: Floats, name: str) -> None:
    """Refuses the whole of a binary `predict_proba`, which would pass for a batch of two models."""
    if values.shape[1:] != (2,):
        return
    # The first rows nearly always clear a true batch. Missing rows count neither way.
    for part in (values[:64], values):
        with np.errstate(invalid="ignore", over="ignore"):
            gaps = np.abs(np.add(part[:, 0], part[:, 1], dtype=float) - 1)
        if (gaps > SUM_TOLERANCE).any():
            return
    if not np.isnan(gaps).all():
        raise ValueError(
            f"the two columns of `{name}` sum to 1, so they are the probabilities of two classes, "
            f"not two models: pass the positive class's alone, such as `{name}[:, 1]`"
        )
