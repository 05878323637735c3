"""The exact bound for an AUC of 0 or 1.

Two samples hold k = min(m, n) independent pairs, so an AUC of theta puts all of them in the right
order with probability at most theta^k.
"""

import numpy as np

from jelrs._utils.types import Alternative, Floats, Indices


def interval(auc: Floats, pairs: Indices, level: float) -> Floats:
    bound = ((1 - level) / 2) ** (1 / pairs)
    return np.where(auc > 0.5, [bound, np.ones_like(bound)], [np.zeros_like(bound), 1 - bound])


def test(
    auc: Floats, pairs: Indices, values: Floats, alternative: Alternative
) -> tuple[Floats, Floats]:
    """-2 log of the bound, and the p-value."""
    chance = np.where(auc > 0.5, values, 1 - values)
    with np.errstate(divide="ignore"):
        statistic = np.where(chance > 1, np.inf, -2 * pairs * np.log(np.clip(chance, 0, 1)) + 0.0)
    bound = np.exp(-statistic / 2)
    if alternative == "two-sided":
        return statistic, np.minimum(1, 2 * bound)
    points_away = (auc > values) if alternative == "greater" else (auc < values)
    return statistic, np.where(points_away, bound, 1.0)
