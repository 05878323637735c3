"""Ranking metrics of a classifier's scores, in scikit-learn's layout."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from jelrs._design.design import Design
from jelrs._estimates.counts import Counted
from jelrs._input.classes import Classes, listed, positive_label
from jelrs._input.factorize import as_labels
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.arrays import as_table

from ._base import Arguments, Arrays, Statistic, Tags
from ._counts import confusion, has_both_classes, of_flags, rows_of_weight
from ._parameters import optional_label
from ._predictions import refuse_both_columns, require_class_order

_PROBES = 128
_ORDER = "The order is `(y_true, y_score)`"


@dataclass(frozen=True)
class _Ranking(Statistic):
    positive: Any = None
    average: Literal["macro", "weighted"] | None = "macro"

    # `_encode` finds these: the sorted labels, and the kernel's classes as a message names them.
    _labels: ClassVar[tuple[Any, ...]] = ()
    _class_names: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        self._set("positive", optional_label(self.positive))
        validation.one_of(self.average, "average", ("macro", "weighted", None))

    @property
    def _ranks_each_class(self) -> bool:
        return len(self._class_names) > 2

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(
            ("y_true", "y_score"),
            matrices=("y_score",) * self._ranks_each_class,
            accepts_infinity=("y_score",),
            encoded=("y_true",),
            weights_refusal=None,
            bounds=(0.0, 1.0),
        )

    def _encode(self, given: dict[str, Any], axis: int) -> tuple[Statistic, dict[str, Any]]:
        self._refuse_scores_first(*given.values())
        classes = Classes.of(given["y_true"], "y_true")
        labels = classes.labels
        if len(labels) < 2:
            found = f"only {listed(labels)}" if labels else "none"
            raise ValueError(f"{self._title} needs two classes in `y_true`, which has {found}")
        names = tuple(f"the class {label!r:.30}" for label in labels)
        if len(labels) > 2 and self.positive is None:
            codes = classes.codes
        else:
            positive = labels[1] if self.positive is None else self.positive
            place = labels.index(positive_label(labels, positive, self._title))
            rest = names[1 - place] if len(labels) == 2 else "the other classes"
            codes, names = classes.flags(positive), (rest, names[place])
        return self._knowing(_labels=labels, _class_names=names), given | {"y_true": codes}

    def _refuse_scores_first(self, y_true: Any, y_score: Any) -> None:
        """Goes by a few entries, since numbering all the scores as labels would be slow."""
        if isinstance(y_true, list | tuple):
            y_true = y_true[:: 1 + len(y_true) // _PROBES]
        elif getattr(getattr(y_true, "dtype", None), "kind", "f") not in "fiu":
            return
        array = as_labels(y_true, "y_true")
        if array.dtype.kind not in "fiu":
            return
        probes = array.flat[:: 1 + array.size // _PROBES].astype(float)
        values = set(probes[np.isfinite(probes)].tolist())
        needs_two = self.positive is None and len(getattr(y_score, "shape", ())) == 1
        is_fractional = len(values) > 2 and not all(map(float.is_integer, values))
        if is_fractional or (needs_two and len(values) > _PROBES // 4):
            raise ValueError(
                f"for {self._title}, `y_true` must hold class labels, but looks like scores. "
                f"{_ORDER}"
            )

    def _components(self, arguments: Arguments) -> Axes:
        (codes, scores), labels = arguments.arrays.values(), self._labels
        if len(labels) == 2:
            if codes.ndim == 1:
                refuse_both_columns(scores, "y_score")
            return ()
        if not self._ranks_each_class:
            if scores.shape[1:] == (len(labels),):
                raise ValueError(
                    f"`y_score` has a column for each of the {len(labels)} classes: leave out "
                    "`positive`, or pass that class's column alone"
                )
            return ()
        if scores.shape[1:] != (len(labels),):
            raise ValueError(
                f"`y_true` has {len(labels):,} classes ({listed(labels)}), so `y_score` needs a "
                f"column for each, by sorted label, but has the shape {scores.shape}. To rank one "
                f"class against the rest, pass `positive=`. {_ORDER}"
            )
        require_class_order(labels, arguments.columns.get("y_score"), "y_score")
        return (("class", labels),) if self.average is None else ()


@dataclass(frozen=True)
class RocAuc(_Ranking):
    """The area under the ROC curve, from labels and scores.

    The data are `(y_true, y_score)`, paired columns, as for scikit-learn's `roc_auc_score`. With
    two classes the estimate is a scalar, and a matrix of scores is a batch of models. With more,
    `y_score` has a column for each class, by sorted label, and each is ranked against the rest.

    Parameters
    ----------
    positive : label, optional
        The class to which a higher score points. The default is the greater of two labels. Among
        more, it ranks this class alone against the rest.
    average : {"macro", "weighted", None}, default "macro"
        For more than two classes: their plain mean, their mean weighted by their shares of the
        rows, or a vector with a component for each.

    See Also
    --------
    AUC : The same area, from two independent samples of scores.
    AveragePrecision : The area under the precision-recall curve.
    jelrs.difference : With `paired=True`, to compare two models on the same rows.

    Notes
    -----
    The estimate is P(positive > negative) + P(tie) / 2 over all pairs. Only ranks matter, so scores
    may be infinite. It takes weights, which are scikit-learn's `sample_weight`.

    The rows are one sample, so a cluster may hold both classes. `strata=y_true` fixes the classes'
    sizes. A class that is found in only one unit is refused.

    For a perfect ranking of independent, unweighted rows, `jel` gives the bound of `AUC`, with the
    status "separated". Otherwise its 95% interval reaches at least (estimate - 1/2) / k towards
    1/2, for k rows in the smaller class.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_true = rng.random(200) < 0.3
    >>> y_score = rng.normal(y_true)
    >>> fit = jelrs.jel((y_true, y_score), stats.RocAuc())
    >>> round(fit.estimate, 3)
    0.796
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.73, 0.854]
    """

    @functools.cached_property
    def _tags(self) -> Tags:
        # A shuffle moves single scores, and not the rows of a matrix.
        if self._ranks_each_class:
            return super()._tags
        return super()._tags._replace(shuffled_value=0.5, counts="for jel")

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        """A score with two values is a prediction, and its area the balanced accuracy."""
        truth, scores = arrays.values()
        first = np.sort(scores[:16], axis=0)
        if ((first[1:] > first[:-1]).sum(axis=0) > 1).all():
            return None
        truth, scores = as_table(truth), as_table(scores)
        counts = ~np.isnan(truth) & ~np.isnan(scores) & rows_of_weight(design)
        known = np.where(counts, scores, np.nan)
        low, high = np.fmin.reduce(known), np.fmax.reduce(known)
        has_both = (low < high) & has_both_classes(truth, counts)
        # A 2 marks a column as no count data.
        flags = np.select(
            [np.isnan(scores), ~has_both, scores == high, scores == low], [np.nan, 2, 1, 0], 2
        )
        flags = np.where(np.isnan(truth), np.nan, flags)
        return of_flags(confusion("balanced_accuracy", "macro"), [truth, flags], design)


@dataclass(frozen=True)
class AveragePrecision(_Ranking):
    """The area under the precision-recall curve, as a sum of steps.

    The data are `(y_true, y_score)`, paired columns, as for scikit-learn's
    `average_precision_score`. With two classes the estimate is a scalar, and a matrix of scores is
    a batch of models. With more, `y_score` has a column for each class, by sorted label, and each
    is ranked against the rest.

    Parameters
    ----------
    positive : label, optional
        The class to which a higher score points. The default is the greater of two labels. Among
        more, it ranks this class alone against the rest.
    average : {"macro", "weighted", None}, default "macro"
        For more than two classes: their plain mean, their mean weighted by their shares of the
        rows, or a vector with a component for each.

    See Also
    --------
    RocAuc : The area under the ROC curve, which does not depend on the prevalence.
    jelrs.difference : With `paired=True`, to compare two models on the same rows.

    Notes
    -----
    The estimate is the mean, over the positives, of the share of positives among the rows that
    score at least as high. Only ranks matter, so scores may be infinite. It takes weights, which
    are scikit-learn's `sample_weight`.

    The rows are one sample, so a cluster may hold both classes. `strata=y_true` fixes the classes'
    sizes, and so the prevalence. A class that is found in only one unit is refused.

    If all m positives come first among independent, unweighted rows, `jel` gives the status
    "separated" and the interval from 1 - (q / m) log(1 + m / q) to 1, with q = log(2 / alpha). That
    is the value if q negatives were expected above them all. It is a heuristic, not an exact bound.
    Otherwise a 95% interval reaches at least (estimate - prevalence) / k towards the prevalence,
    for k rows in the smaller class.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> y_true = rng.random(200) < 0.3
    >>> y_score = rng.normal(y_true)
    >>> fit = jelrs.jel((y_true, y_score), stats.AveragePrecision())
    >>> round(fit.estimate, 3)
    0.524
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.369, 0.684]
    """
