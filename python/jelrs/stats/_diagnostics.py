"""Diagnostic accuracy. A higher score points to disease; the direction is never guessed."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats
from ._base import Arrays, Statistic


class _CasesAndControls(Statistic):
    _arguments = ("cases", "controls")
    _independent = True
    _accepts_infinity = ("cases", "controls")
    _bounds = (0.0, 1.0)

    def _check_order(self, arrays: Arrays) -> None:
        cases, controls = arrays.values()
        if len(cases) == len(controls) and _is_binary(cases) != _is_binary(controls):
            raise ValueError(
                f"{self._title} takes the scores of `(cases, controls)`, but these look like "
                "`(y_true, y_score)`: pass `(y_score[y_true == 1], y_score[y_true == 0])`. If they "
                'are two samples of scores, pass `{"cases": ..., "controls": ...}`'
            )


def _is_binary(values: Floats) -> bool:
    # The first rows settle it for nearly all scores, and save a pass over them.
    parts = (values[:1], values[:16], values)
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in parts)


@dataclass(frozen=True)
class AUC(_CasesAndControls):
    """The area under the ROC curve of `(cases, controls)`: P(case > control) + P(tie) / 2.

    The jackknife variance equals DeLong's. For perfectly separated samples `jel` gives an exact
    bound, with the status "separated".
    """

    _takes_weights = True
