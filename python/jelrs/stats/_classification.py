"""A classifier's metrics, which depend only on its confusion matrix.

Each is count data, so `jel` gives the score interval, even for a model that makes no error.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from jelrs._utils import validation

from ._confusion import Average, ConfusionMetric


@dataclass(frozen=True)
class _Metric(ConfusionMetric):
    positive: Any = None
    threshold: float | Sequence[float] | None = None


class _OfAllClasses(_Metric):
    @property
    def _average(self) -> Average:
        return "macro"


class _Averaged(ConfusionMetric):
    average: Average

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.one_of(self.average, "average", ("binary", "macro", "weighted", "micro", None))

    @property
    def _average(self) -> Average:
        return self.average


@dataclass(frozen=True)
class _AveragedMetric(_Averaged, _Metric):
    average: Average = "binary"


@dataclass(frozen=True)
class Accuracy(_Metric):
    """The share of rows that are predicted right.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The class that a `threshold` predicts. It may be left out if the labels are booleans, 0 and
        1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    BalancedAccuracy : Gives a rare class the weight of a common one.

    Notes
    -----
    It equals scikit-learn's `accuracy_score`, with `weights` as `sample_weight`. `jel` gives
    Wilson's interval. For two models on the same rows, `test(0)` of their paired `difference` is
    McNemar's test.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "accuracy")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.86, [0.738, 0.93])
    """

    _metric = "accuracy"

    @property
    def _average(self) -> Average:
        return "micro"


@dataclass(frozen=True)
class Precision(_AveragedMetric):
    """The share of predicted positives that are right, or positive predictive value.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold and an average.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.
    average : {"binary", "macro", "weighted", "micro"} or None, default "binary"
        "binary" is for the positive of two classes. The others take each class against the rest:
        their mean, their mean weighted by the true counts, the value of the pooled counts, or with
        None a component for each.

    See Also
    --------
    Recall, F1 : The share of positives that are found, and the harmonic mean of both.
    NegativePredictiveValue : The same for the negatives.

    Notes
    -----
    It equals scikit-learn's `precision_score`, with `weights` as `sample_weight`. If no row is
    predicted positive the estimate is 0, and the interval of `jel` is the whole range.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "precision")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.783, [0.581, 0.903])
    """

    _metric = "precision"


@dataclass(frozen=True)
class Recall(_AveragedMetric):
    """The share of positives that are found, or sensitivity.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold and an average.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.
    average : {"binary", "macro", "weighted", "micro"} or None, default "binary"
        "binary" is for the positive of two classes. The others take each class against the rest:
        their mean, their mean weighted by the true counts, the value of the pooled counts, or with
        None a component for each.

    See Also
    --------
    Specificity : The same for the negatives.
    SensitivitySpecificity : Both, when only some rows have a verified label.

    Notes
    -----
    It equals scikit-learn's `recall_score`, with `weights` as `sample_weight`. If no row is
    positive the estimate is 0, and the interval of `jel` is the whole range.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "recall")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.9, [0.699, 0.972])
    """

    _metric = "recall"


@dataclass(frozen=True)
class F1(_AveragedMetric):
    """The harmonic mean of precision and recall.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold and an average.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.
    average : {"binary", "macro", "weighted", "micro"} or None, default "binary"
        "binary" is for the positive of two classes. The others take each class against the rest:
        their mean, their mean weighted by the true counts, the value of the pooled counts, or with
        None a component for each.

    See Also
    --------
    FBeta : With another balance between the two.
    AveragePrecision : A summary over all thresholds.

    Notes
    -----
    It is 2 tp / (2 tp + fn + fp), and 0 where that is 0 / 0. It equals scikit-learn's `f1_score`,
    with `weights` as `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "f1")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.837, [0.688, 0.923])

    Text labels, with several classes:

    >>> truth = ["cat", "dog", "fox", "dog"] * 10
    >>> guess = ["cat", "dog", "dog", "dog"] * 9 + ["dog", "dog", "fox", "cat"]
    >>> jelrs.jel((truth, guess), jelrs.stats.F1(average=None)).estimate.round(3)
    array([0.9  , 0.776, 0.182])
    """

    _metric = "f_beta"


@dataclass(frozen=True)
class FBeta(_Averaged):
    """A weighted harmonic mean of precision and recall.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold and an average.

    Parameters
    ----------
    beta : float
        How many times as much recall matters as precision. It must not be negative.
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.
    average : {"binary", "macro", "weighted", "micro"} or None, default "binary"
        "binary" is for the positive of two classes. The others take each class against the rest:
        their mean, their mean weighted by the true counts, the value of the pooled counts, or with
        None a component for each.

    See Also
    --------
    F1 : With `beta=1`.

    Notes
    -----
    With b = beta^2 it is (1 + b) tp / ((1 + b) tp + b fn + fp), and 0 where that is 0 / 0. It
    equals scikit-learn's `fbeta_score`, with `weights` as `sample_weight`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), jelrs.stats.FBeta(2))
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.874, [0.708, 0.945])
    """

    beta: float
    _: KW_ONLY
    positive: Any = None
    threshold: float | Sequence[float] | None = None
    average: Average = "binary"

    _metric = "f_beta"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("beta", validation.real(self.beta, "beta", 0, closed="low"))

    @property
    def _beta(self) -> float:
        return self.beta


@dataclass(frozen=True)
class Specificity(_Metric):
    """The share of negatives that are predicted negative.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    Recall : The sensitivity.
    LikelihoodRatios : Both rates, as odds multipliers.

    Notes
    -----
    It is tn / (tn + fp), for two classes. It takes weights. If no row is negative the estimate is
    0, and the interval of `jel` is the whole range.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "specificity")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.833, [0.664, 0.927])
    """

    _metric = "specificity"


@dataclass(frozen=True)
class NegativePredictiveValue(_Metric):
    """The share of predicted negatives that are right.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    Precision : The positive predictive value.

    Notes
    -----
    It is tn / (tn + fn), for two classes. It takes weights. If no row is predicted negative the
    estimate is 0, and the interval of `jel` is the whole range.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "negative_predictive_value")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.926, [0.766, 0.979])
    """

    _metric = "negative_predictive_value"


@dataclass(frozen=True)
class LikelihoodRatios(_Metric):
    """What a positive and a negative prediction multiply the odds of the positive class by.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate has two components, for
    one threshold.

    Parameters
    ----------
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    Recall, Specificity : The two rates.

    Notes
    -----
    The positive ratio is sensitivity / (1 - specificity), and the negative (1 - sensitivity) /
    specificity, for two classes. It equals scikit-learn's `class_likelihood_ratios`, with `weights`
    as `sample_weight`. But a ratio with a zero denominator is infinite, where scikit-learn gives
    NaN. `jel` gives Koopman's interval for each.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "likelihood_ratios")
    >>> fit.estimate.round(3)
    array([5.4 , 0.12])
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [[2.61, 0.033], [12.39, 0.368]]
    """

    _metric = "likelihood_ratios"
    _bounds = (0.0, math.inf)
    _outputs = (("ratio", ("positive", "negative")),)


@dataclass(frozen=True)
class BalancedAccuracy(_OfAllClasses):
    """The mean of the classes' recalls.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The class that a `threshold` predicts. It may be left out if the labels are booleans, 0 and
        1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    Accuracy : Counts every row alike.
    RocAuc : The same as this, for a score with two values.

    Notes
    -----
    It equals scikit-learn's `balanced_accuracy_score`, with `weights` as `sample_weight`. If
    `y_true` holds only one class, the interval of `jel` allows for any recall in the other.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "balanced_accuracy")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.867, [0.744, 0.934])
    """

    _metric = "balanced_accuracy"


@dataclass(frozen=True)
class MatthewsCorrelation(_OfAllClasses):
    """The correlation of the true and the predicted class, or phi coefficient.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The class that a `threshold` predicts. It may be left out if the labels are booleans, 0 and
        1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    CohensKappa : Another measure of agreement beyond chance.

    Notes
    -----
    It equals scikit-learn's `matthews_corrcoef`, with `weights` as `sample_weight`. It takes any
    number of classes, and is 0 if either column holds only one.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "matthews_correlation")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.721, [0.479, 0.86])
    """

    _metric = "matthews_correlation"
    _bounds = (-1.0, 1.0)


@dataclass(frozen=True)
class CohensKappa(_OfAllClasses):
    """The agreement of two labellings beyond chance.

    The data are `(y_true, y_pred)`, paired columns of labels. The estimate is a scalar, for one
    threshold.

    Parameters
    ----------
    positive : label, optional
        The class that a `threshold` predicts. It may be left out if the labels are booleans, 0 and
        1, or -1 and 1.
    threshold : float or list of floats, optional
        Takes `y_pred` as scores, and predicts the positive class where y_pred >= threshold. A list
        gives a component for each.

    See Also
    --------
    MatthewsCorrelation : Another measure of agreement beyond chance.

    Notes
    -----
    It is (agreement - chance) / (1 - chance), with all disagreements alike, for any number of
    classes. It equals scikit-learn's `cohen_kappa_score`, with `weights` as `sample_weight`. If
    both columns hold the same one label the estimate is NaN, and the interval of `jel` is the whole
    range.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> y_true = np.repeat([1, 1, 0, 0], [18, 2, 5, 25])
    >>> y_pred = np.repeat([1, 0, 1, 0], [18, 2, 5, 25])
    >>> fit = jelrs.jel((y_true, y_pred), "cohens_kappa")
    >>> round(fit.estimate, 3), np.round(fit.confidence_interval(), 3).tolist()
    (0.715, [0.473, 0.858])
    """

    _metric = "cohens_kappa"
    _bounds = (-1.0, 1.0)
