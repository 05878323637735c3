"""How far a model's predicted probabilities or numbers are from the truth."""

import functools
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from jelrs._input.arrays import as_float_array
from jelrs._input.classes import Classes, listed, positive_label
from jelrs._input.labels import Axes

from ._base import Arguments, Statistic, Tags
from ._parameters import optional_label
from ._predictions import refuse_both_columns, require_class_order

_LOSS = Tags(("y_true", "y_pred"), weights_refusal=None, bounds=(0.0, math.inf))


@dataclass(frozen=True)
class _ProbabilityLoss(Statistic):
    positive: Any = None

    # The labels, once the data have shown that there are more than two.
    _classes: ClassVar[tuple[Any, ...]] = ()
    # The largest loss with two classes. With more it is twice that.
    _worst = math.inf

    def __post_init__(self) -> None:
        self._set("positive", optional_label(self.positive))

    @functools.cached_property
    def _tags(self) -> Tags:
        tags = _LOSS._replace(encoded=("y_true",), bounds=(0.0, self._worst))
        if not self._classes:
            return tags
        return tags._replace(matrices=("y_pred",), bounds=(0.0, 2 * self._worst))

    def _encode(self, given: dict[str, Any], axis: int) -> tuple[Statistic, dict[str, Any]]:
        classes = Classes.of(given["y_true"], "y_true")
        chances = rows = as_float_array(given["y_pred"], "y_pred")
        if chances.ndim > 1:
            rows = np.moveaxis(chances, normalize_axis_index(axis, chances.ndim, "`axis`"), 0)
        labels = classes.labels
        if len(labels) <= 2:
            refuse_both_columns(rows, "y_pred")
            flags = classes.flags(positive_label(labels, self.positive, self._title))
            return self, {"y_true": flags, "y_pred": chances}
        if rows.shape[1:] != (len(labels),):
            raise ValueError(
                f"{self._title} takes `(y_true, y_pred)`, the labels first. `y_true` has "
                f"{len(labels):,} classes ({listed(labels)}), so `y_pred` needs a column of "
                f"probabilities for each, but has the shape {chances.shape}"
            )
        if self.positive is not None:
            raise ValueError(
                f"`positive` is for two classes, and `y_true` has {len(labels)}. For one class "
                f"against the rest, pass `y_true == {self.positive!r}` and that class's column"
            )
        return self._knowing(_classes=labels), {"y_true": classes.codes, "y_pred": chances}

    def _components(self, arguments: Arguments) -> Axes:
        require_class_order(self._classes, arguments.columns.get("y_pred"), "y_pred")
        return ()


@dataclass(frozen=True)
class BrierScore(_ProbabilityLoss):
    """The Brier score: the mean squared error of predicted probabilities.

    The data are `(y_true, y_pred)`, paired. The labels may be booleans, numbers or text. With two
    classes, `y_pred` is the positive one's probability, and a matrix is a batch of models. With
    more, it has a column for each class, by sorted label. The estimate is a scalar.

    Parameters
    ----------
    positive : label or None, default None
        The class whose probability `y_pred` is. None is True or 1, and is refused unless the labels
        are 0 and 1, or -1 and 1. With over two classes it must be None.

    See Also
    --------
    LogLoss : Harder on confident mistakes.

    Notes
    -----
    It equals scikit-learn's `brier_score_loss`. With two classes it is the mean of (y - p)^2, from
    0 to 1. With more, that is summed over the classes, and lies from 0 to 2.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> risk = rng.beta(2, 2, size=200)
    >>> outcome = np.where(rng.random(200) < risk, "ill", "well")
    >>> fit = jelrs.jel((outcome, risk), stats.BrierScore(positive="ill"))
    >>> round(fit.estimate, 3)
    0.216
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.194, 0.242]
    """

    _worst = 1.0


@dataclass(frozen=True)
class LogLoss(_ProbabilityLoss):
    """The log loss, or cross-entropy: the mean of -log(the true class's probability).

    The data are `(y_true, y_pred)`, paired. The labels may be booleans, numbers or text. With two
    classes, `y_pred` is the positive one's probability, and a matrix is a batch of models. With
    more, it has a column for each class, by sorted label. The estimate is a scalar.

    Parameters
    ----------
    positive : label or None, default None
        The class whose probability `y_pred` is. None is True or 1, and is refused unless the labels
        are 0 and 1, or -1 and 1. With over two classes it must be None.

    See Also
    --------
    BrierScore : A bounded loss, on which one mistake weighs less.

    Notes
    -----
    It equals scikit-learn's `log_loss` of 64-bit floats. A probability of 0 or 1 is moved inwards
    by 2^-52, so a certain mistake costs 36.04. A few of those can outweigh all the other rows.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> chances = rng.dirichlet([1, 1, 1], size=200)
    >>> species = [rng.choice(["ash", "elm", "oak"], p=row) for row in chances]
    >>> fit = jelrs.jel((species, chances), stats.LogLoss())
    >>> round(fit.estimate, 3)
    0.832
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.757, 0.927]
    """


@dataclass(frozen=True)
class MAE(Statistic):
    """The mean absolute error of predictions.

    The data are `(y_true, y_pred)`, paired columns. The estimate is a scalar. A matrix of
    predictions is a batch of models.

    See Also
    --------
    RMSE : In the same units, but harder on large errors.

    Notes
    -----
    It is the mean of |y_true - y_pred|, as scikit-learn's `mean_absolute_error`.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_pred = rng.normal(size=200)
    >>> y_true = y_pred + rng.normal(scale=0.5, size=200)
    >>> fit = jelrs.jel((y_true, y_pred), stats.MAE())
    >>> round(fit.estimate, 3)
    0.408
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.368, 0.459]
    """

    _tags = _LOSS


@dataclass(frozen=True)
class MSE(Statistic):
    """The mean squared error of predictions.

    The data are `(y_true, y_pred)`, paired columns. The estimate is a scalar. A matrix of
    predictions is a batch of models.

    See Also
    --------
    RMSE : Its square root.
    R2 : The same, relative to the variance of `y_true`.

    Notes
    -----
    It is the mean of (y_true - y_pred)^2, as scikit-learn's `mean_squared_error`. Its spread rests
    on the errors' 4th moment, so long-tailed errors need large samples.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_pred = rng.normal(size=200)
    >>> y_true = y_pred + rng.normal(scale=0.5, size=200)
    >>> fit = jelrs.jel((y_true, y_pred), stats.MSE())
    >>> round(fit.estimate, 3)
    0.265
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.212, 0.361]
    """

    _tags = _LOSS


@dataclass(frozen=True)
class RMSE(Statistic):
    """The root of the mean squared error of predictions.

    The data are `(y_true, y_pred)`, paired columns. The estimate is a scalar. A matrix of
    predictions is a batch of models.

    See Also
    --------
    MSE : Its square.
    MAE : In the same units, and less moved by a few large errors.

    Notes
    -----
    It equals scikit-learn's `root_mean_squared_error`. Its spread rests on the errors' 4th moment,
    so long-tailed errors need large samples.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_pred = rng.normal(size=200)
    >>> y_true = y_pred + rng.normal(scale=0.5, size=200)
    >>> fit = jelrs.jel((y_true, y_pred), stats.RMSE())
    >>> round(fit.estimate, 3)
    0.515
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.463, 0.609]
    """

    _tags = _LOSS


@dataclass(frozen=True)
class R2(Statistic):
    """The coefficient of determination of predictions.

    The data are `(y_true, y_pred)`, paired columns. The estimate is a scalar. A matrix of
    predictions is a batch of models.

    See Also
    --------
    MSE : The error alone.
    Pearson : A correlation, which overlooks the predictions' bias and scale.

    Notes
    -----
    It is 1 - MSE / variance(y_true), with ddof=0, as scikit-learn's `r2_score`. It is at most 1,
    and negative for predictions that are worse than the mean. A constant `y_true` is refused. The
    predictions count as fixed, so they should be for rows that the model was not fitted on.

    It takes weights, as scikit-learn takes `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_pred = rng.normal(size=200)
    >>> y_true = y_pred + rng.normal(scale=0.5, size=200)
    >>> fit = jelrs.jel((y_true, y_pred), stats.R2())
    >>> round(fit.estimate, 3)
    0.764
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.697, 0.816]
    """

    _tags = _LOSS._replace(bounds=(-math.inf, 1.0))
