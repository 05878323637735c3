"""The share of a label, and the odds ratio of two samples."""

import math
from dataclasses import dataclass
from typing import Any

from jelrs._input.classes import Classes, positive_label, sort_labels

from ._base import Statistic, Tags
from ._counts import PROPORTION, OfLabels, kernel
from ._parameters import optional_label


@dataclass(frozen=True)
class _OfEvents(OfLabels):
    positive: Any = None

    def __post_init__(self) -> None:
        self._set("positive", optional_label(self.positive))

    def _encode(self, given: dict[str, Any], axis: int) -> tuple[Statistic, dict[str, Any]]:
        samples = {name: Classes.of(values, name) for name, values in given.items()}
        labels = {label for sample in samples.values() for label in sample.labels}
        labels_in_order = sort_labels(list(labels), "`x` and `y`")
        positive = positive_label(labels_in_order, self.positive, self._title)
        return self, {name: sample.flags(positive) for name, sample in samples.items()}


@dataclass(frozen=True)
class Proportion(_OfEvents):
    """The share of rows that have the positive label.

    The data are one sample of labels, `x`: booleans, numbers or text. The estimate is a scalar.

    Parameters
    ----------
    positive : label, optional
        The label to count. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.

    See Also
    --------
    MeanDifference, MeanRatio, OddsRatio : Compare two proportions.

    Notes
    -----
    `jel` gives Wilson's interval, which needs no events. Under weights, clusters or strata it is
    widened by the design effect. `jackknife` and `bootstrap` refuse a sample of one label.

    References
    ----------
    Wilson (1927), JASA 22.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> np.round(jelrs.jel([False] * 50, "proportion").confidence_interval(), 4).tolist()
    [0.0, 0.0713]
    >>> answers = ["yes", "no", "unsure", "yes"] * 10
    >>> fit = jelrs.jel(answers, stats.Proportion("yes"))
    >>> fit.estimate, np.round(fit.confidence_interval(), 3).tolist()
    (0.5, [0.352, 0.648])
    """

    _tags = Tags(encoded=("x",), weights_refusal=None, bounds=(0.0, 1.0), counts="always")
    _formula = PROPORTION


@dataclass(frozen=True)
class OddsRatio(_OfEvents):
    """The odds of an event in `x` over the odds in `y`.

    The data are `(x, y)`, two independent samples of outcomes. The estimate is a scalar.

    Parameters
    ----------
    positive : label, optional
        The label of an event. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.

    See Also
    --------
    MeanRatio : The risk ratio.
    MeanDifference : The risk difference.

    Notes
    -----
    `jel` gives Cornfield's interval without a continuity correction, and `test(1)` is Pearson's
    chi-square test. With an empty cell the estimate and one end are 0 or infinite. If neither
    sample has an event, or both have nothing else, the estimate is NaN and the interval is the
    whole range.

    It takes weights, as a tuple with one array for each sample.

    References
    ----------
    Cornfield (1956), Third Berkeley Symposium.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> treated, controls = np.arange(100) < 20, np.arange(100) < 4
    >>> fit = jelrs.jel((treated, controls), "odds_ratio")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (6.0, [2.054, 17.424])
    """

    _tags = Tags(
        ("x", "y"),
        independent=True,
        encoded=("x", "y"),
        weights_refusal=None,
        bounds=(0.0, math.inf),
        counts="always",
    )
    _formula = kernel("OddsRatio", 2, 2)
