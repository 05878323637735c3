"""The exact bound for an AUC of 0 or 1.

Two samples hold k = min(m, n) independent pairs, so an AUC of theta puts all of them in the right
order with probability at most theta^k.
"""

from dataclasses import dataclass

import numpy as np

from jelrs._input.failures import Failures
from jelrs._utils.types import Alternative, Floats, Indices

from .methods import Method, Tests


@dataclass(eq=False)
class SeparationBound(Method):
    auc: Floats
    pairs: Indices

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        bound = ((1 - level) / 2) ** (1 / self.pairs)
        ones = np.ones_like(bound)
        return np.where(self.auc > 0.5, [bound, ones], [0 * ones, 1 - bound]), {}

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        """The statistic is -2 log of the bound."""
        auc, pairs = self.auc[elements], self.pairs[elements]
        chance = np.where(auc > 0.5, values, 1 - values)
        with np.errstate(divide="ignore"):
            logs = np.log(np.clip(chance, 0, 1))
        statistic = np.where(chance > 1, np.inf, -2 * pairs * logs + 0.0)
        bound = np.exp(-statistic / 2)
        if alternative == "two-sided":
            pvalue = np.minimum(1, 2 * bound)
        else:
            points_away = (auc > values) if alternative == "greater" else (auc < values)
            pvalue = np.where(points_away, bound, 1.0)
        return Tests(statistic, pvalue, np.isinf(statistic), {})
