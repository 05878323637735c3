"""Diagnostic accuracy. A higher score points to disease; the direction is never guessed."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jelrs._design.design import Design
from jelrs._estimates.base import Estimates
from jelrs._estimates.counts import Counted
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.arrays import as_table
from jelrs._utils.types import Floats

from ._base import Arguments, Arrays, Sides, Statistic, Tags
from ._counts import confusion, has_both_classes, of_flags
from ._labels_guard import look_like_labels
from ._parameters import optional_bandwidth, probability_range

_SCORES = ("cases", "controls")
_ACCURACY = Tags(_SCORES, independent=True, accepts_infinity=_SCORES, bounds=(0.0, 1.0))


class _CasesAndControls(Statistic):
    def _components(self, arguments: Arguments) -> Axes:
        cases, controls = arguments.arrays.values()
        may_be_labels = arguments.may_be_swapped and len(cases) == len(controls)
        if may_be_labels and look_like_labels(cases, controls, are_matched=arguments.are_matched):
            raise ValueError(
                f"{self._title} takes the scores of `(cases, controls)`, but these look like "
                '`(y_true, y_score)`: use "roc_auc", or pass `(y_score[y_true == 1], '
                "y_score[y_true == 0])`. If they are two samples of scores, pass "
                '`{"cases": ..., "controls": ...}`'
            )
        return super()._components(arguments)


def _thin_tails(
    estimates: Estimates, high: Sequence[float], low: Sequence[float], fewest: int
) -> Sides | None:
    """The ends that too few controls bound. The arguments have a rate for each component.

    With few controls under the rate `high`, the threshold may lie above them all, and the
    sensitivity be as low as 0. Few controls over the rate `low` are the mirror image.
    """
    sizes, design, needed = estimates.sizes, estimates.info.design, fewest * (1 - 1e-9)
    if sizes.fewest_rows(design, 1) * min(min(high), 1 - max(low)) >= needed:
        return None
    controls = sizes.rows(design)[:, 1:]
    return controls * np.array(high) < needed, controls * (1 - np.array(low)) < needed


@dataclass(frozen=True)
class AUC(_CasesAndControls):
    """The area under the ROC curve.

    The data are `(cases, controls)`, two independent samples of scores, not labels and scores. A
    higher score points to disease, and the direction is never guessed. The estimate is a scalar.

    See Also
    --------
    RocAuc : The same area, from `(y_true, y_score)`.
    PartialAUC : The area over a range of false positive rates.
    ROC : The curve itself.
    VUS : For three ordered classes.
    jelrs.difference : With `paired=True`, to compare two markers on the same subjects.

    Notes
    -----
    The estimate is P(case > control) + P(tie) / 2 over all pairs. Only ranks matter, so scores may
    be infinite. The jackknife variance equals DeLong's. An AUC near 1 undercovers in small samples.

    For perfectly separated samples `jel` gives an exact bound, with the status "separated". With k
    rows in the smaller sample, an AUC of 1 has the interval from (alpha / 2)^(1/k) to 1. The bound
    needs independent, unweighted rows.

    It takes weights, as a tuple with one array for each sample.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal(1, size=80), rng.normal(size=120)
    >>> fit = jelrs.jel((cases, controls), stats.AUC())
    >>> round(fit.estimate, 3)
    0.8
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.732, 0.857]
    """

    _tags = _ACCURACY._replace(weights_refusal=None, shuffled_value=0.5, chance=0.5)


@dataclass(frozen=True)
class ROC(_CasesAndControls):
    """The sensitivity at a false positive rate, or at each of a list.

    The data are `(cases, controls)`, two independent samples of scores. A higher score points to
    disease. The estimate is a scalar, or a vector for a list. Results also have the `bandwidth`
    that was used at each rate.

    Parameters
    ----------
    fpr : float or sequence of float
        The false positive rate t, or distinct rates, strictly between 0 and 1.
    bandwidth : float, optional
        h, which is positive. For n controls, the default on the logit scale is 3 (n t
        (1 - t))^(-1/3). On the linear scale it is t (1 - t) times that, and h is at most min(t,
        1 - t).
    scale : {"logit", "linear"}, default "logit"
        Whether `bandwidth` is on the logit of the rate, or on the rate itself.

    See Also
    --------
    AUC, PartialAUC : Areas under the curve.
    SensitivitySpecificity : Both rates at a fixed cutoff of the score.

    Notes
    -----
    The curve is smoothed over the controls' ranks, since the plain jackknife is inconsistent. With
    p the share of controls above a case, and K the integrated biweight kernel, the estimate is the
    mean over the cases of

        K((logit t - logit p) / h),    or on the linear scale K((t - p) / h)

    For tied scores the target is the ROC polygon. Scores may be infinite. It takes no weights.

    With fewer than 2 controls expected above a rate's threshold, the lower end is 0, and with fewer
    than 2 below it the upper end is 1. `jackknife` and `bootstrap` need 6. Less than one control is
    refused. A grid's intervals hold point by point, not as a band. Its joint test warns when rates
    are closer than their bandwidth.

    References
    ----------
    Gong, Peng and Qi (2010), Journal of Multivariate Analysis 101. The logit scale and the
    bandwidths are this package's.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal(1, size=120), rng.normal(size=200)
    >>> fit = jelrs.jel((cases, controls), stats.ROC([0.1, 0.5]))
    >>> fit.estimate.round(3).tolist()
    [0.468, 0.895]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.35, 0.827], [0.574, 0.951])
    """

    fpr: float | Sequence[float]
    bandwidth: float | None = None
    scale: Literal["logit", "linear"] = "logit"

    _tags = _ACCURACY._replace(
        points="fpr", curve=("false positive rate", "sensitivity"), is_grid=True
    )

    def __post_init__(self) -> None:
        rates = self._set_points("fpr", lambda fpr: validation.real(fpr, "fpr", 0, 1))
        validation.one_of(self.scale, "scale", ("logit", "linear"))
        self._set("bandwidth", optional_bandwidth(self.bandwidth))
        room = min(*rates, 1 - max(rates))
        if self.scale == "linear" and (self.bandwidth or 0) > room * (1 + 1e-12):
            raise ValueError(
                f"a linear `bandwidth` may be at most min(fpr, 1 - fpr), which is {room:g}"
            )

    def _open_ends(
        self, estimates: Estimates, by_likelihood: bool, pseudo_values: Callable[[], Floats]
    ) -> Sides | None:
        rates = self.fpr if isinstance(self.fpr, Sequence) else (self.fpr,)
        return _thin_tails(estimates, rates, rates, 2 if by_likelihood else 6)

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> str | None:
        order = np.argsort(np.ravel(self.fpr))
        rates = np.ravel(self.fpr)[order]
        gaps = np.diff(rates if self.scale == "linear" else np.log(rates / (1 - rates)))
        widths = extras["bandwidth"][:, order]
        if not (gaps < np.maximum(widths[:, 1:], widths[:, :-1])).any():
            return None
        return (
            "neighbouring `fpr` points are closer than their bandwidth, so joint tests and regions "
            "reject too often: use fewer points, further apart"
        )


@dataclass(frozen=True)
class PartialAUC(_CasesAndControls):
    """The area under the empirical ROC curve between two false positive rates.

    The data are `(cases, controls)`, two independent samples of scores. A higher score points to
    disease. The estimate is a scalar.

    Parameters
    ----------
    fpr : tuple of float
        The rates `(low, high)`, with 0 <= low < high <= 1.
    normalize : bool, default False
        Whether to divide by high - low, which gives the mean sensitivity over the range. That is
        not McClish's rescaling, which scikit-learn's `max_fpr` returns.

    See Also
    --------
    AUC : The whole area, which `fpr=(0, 1)` equals.
    ROC : The sensitivity at one rate.

    Notes
    -----
    The area is that under the ROC polygon, with no smoothing. It lies between 0 and high - low, or
    1 if normalized. Scores may be infinite. It takes no weights.

    A narrow range at either end rests on few controls. With n controls, the interval starts at 0 if
    n high < 3, and ends at the largest area if n (1 - low) < 3. `jackknife` and `bootstrap` need 10
    in place of 3.

    References
    ----------
    Adimari and Chiogna (2012), Statistica Sinica 22.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> cases, controls = rng.normal(1, size=120), rng.normal(size=200)
    >>> fit = jelrs.jel((cases, controls), stats.PartialAUC((0, 0.2), normalize=True))
    >>> round(fit.estimate, 3)
    0.42
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.304, 0.517]
    """

    fpr: tuple[float, float]
    normalize: bool = False

    def __post_init__(self) -> None:
        self._set("fpr", probability_range(self.fpr, "fpr", closed="low high"))
        self._set("normalize", validation.flag(self.normalize, "normalize"))

    @functools.cached_property
    def _tags(self) -> Tags:
        largest = 1.0 if self.normalize else self.fpr[1] - self.fpr[0]
        return _ACCURACY._replace(bounds=(0.0, largest))

    def _open_ends(
        self, estimates: Estimates, by_likelihood: bool, pseudo_values: Callable[[], Floats]
    ) -> Sides | None:
        return _thin_tails(estimates, self.fpr[1:], self.fpr[:1], 3 if by_likelihood else 10)


@dataclass(frozen=True)
class VUS(Statistic):
    """The volume under the ROC surface of three ordered classes.

    The data are `(low, middle, high)`, three independent samples in order of rising expected score.
    `AUC`, in contrast, takes the higher sample first. The estimate is a scalar.

    See Also
    --------
    AUC : For two classes.
    jelrs.difference : With `paired=True`, to compare two markers on the same subjects.

    Notes
    -----
    The estimate is P(low < middle < high) over all triples, and chance is 1/6. Ties are shared out:
    a triple that is otherwise in order counts 1/2 with one tie, and 1/6 with two.

    Only ranks matter, so scores may be infinite. Perfectly separated samples have no interval. It
    takes no weights.

    References
    ----------
    An and Zhao (2017), Annals of the Institute of Statistical Mathematics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> healthy, mild, severe = (rng.normal(mean, size=60) for mean in (0, 1, 2))
    >>> fit = jelrs.jel((healthy, mild, severe), stats.VUS())
    >>> round(fit.estimate, 3)
    0.513
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.419, 0.596]
    """

    _tags = Tags(
        ("low", "middle", "high"),
        independent=True,
        accepts_infinity=("low", "middle", "high"),
        bounds=(0.0, 1.0),
        shuffled_value=1 / 6,
    )


@dataclass(frozen=True)
class SensitivitySpecificity(Statistic):
    """Both rates of the test score >= `cutoff`, when disease is verified for only some rows.

    The data are `(score, disease)` or `(score, disease, X)`, paired columns. `disease` is 1, 0, or
    NaN where it was not verified, and `X` holds covariates. The estimate is the vector
    (sensitivity, specificity).

    Parameters
    ----------
    cutoff : float
        The least score that counts as a positive test.
    method : {"dr", "ipw", "msi", "fi"}, default "dr"
        "dr" (doubly robust) needs a right logistic model of either disease or verification. "ipw"
        (inverse probability weighting) needs that of verification. "msi" (mean score) and "fi"
        (full imputation) need that of disease.
    known_probability : bool, default False
        Whether a last array, `probability`, gives each row's design probability of verification, in
        place of a model. For "dr" and "ipw" only.

    See Also
    --------
    ROC : The sensitivity at a given false positive rate, when every row is verified.

    Notes
    -----
    Verification may depend on `score` and `X` but, given those, not on disease. Logistic models on
    (1, score, X) give the chance rho of disease and pi of verification. With v = 1 for a verified
    row and otherwise 0, a row counts as diseased by

        dr:   v disease / pi + (1 - v / pi) rho        ipw:  v disease / pi
        msi:  v disease + (1 - v) rho                  fi:   rho

    The sensitivity is the share of these counts that tests positive. The specificity is found
    likewise, from 1 - disease and 1 - rho. If every row is verified, no model is fitted.

    A deletion is one Newton step from the full solution, and `bootstrap` refits in full. Separation
    or collinearity in a model is refused. It takes no weights.

    If a verified row has pi < 0.1, chance may leave few verified errors of the test. Each side of
    a 95% interval then reaches at least 4.9 times the effect of one more verified row.

    References
    ----------
    Alonzo and Pepe (2005), Applied Statistics 54.
    Wang and Qin (2016), Statistical Methods in Medical Research 25.

    Examples
    --------
    Rows with high scores are verified more often.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> disease = rng.random(400) < 0.4
    >>> score = rng.normal(1.5 * disease)
    >>> is_verified = rng.random(400) < 1 / (1 + np.exp(-score))
    >>> seen = np.where(is_verified, disease, np.nan)
    >>> fit = jelrs.jel((score, seen), stats.SensitivitySpecificity(0.75))
    >>> fit.estimate.round(3).tolist()
    [0.811, 0.769]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([0.612, 0.708], [0.9, 0.822])
    """

    cutoff: float
    method: Literal["dr", "ipw", "msi", "fi"] = "dr"
    known_probability: bool = False

    def __post_init__(self) -> None:
        self._set("cutoff", validation.real(self.cutoff, "cutoff"))
        self._set("known_probability", validation.flag(self.known_probability, "known_probability"))
        validation.one_of(self.method, "method", ("dr", "ipw", "msi", "fi"))
        if self.known_probability and self.method in ("msi", "fi"):
            raise ValueError(
                f'the method {self.method!r} has no use for `known_probability`: use "dr" or "ipw"'
            )

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags(
            ("score", "disease", "X") + ("probability",) * self.known_probability,
            optional=("X",),
            matrices=("X",),
            predictors=("X",),
            keeps_nan=("disease",),
            counts="for jel",
            bounds=(0.0, 1.0),
        )

    def _components(self, arguments: Arguments) -> Axes:
        return (("rate", ("sensitivity", "specificity")),)

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        """With every row verified, no model is fitted."""
        tables = {name: as_table(array) for name, array in arrays.items()}
        disease, score = tables.pop("disease"), tables["score"]
        chances = tables.get("probability", np.ones(1))
        # The kernel names the cause of these.
        if (
            any(np.isinf(own).any() for own in tables.values())
            or ((chances <= 0) | (chances > 1)).any()
        ):
            return None
        is_omitted = np.isnan(score)
        for name in tables.keys() - {"score"}:
            gaps = np.isnan(tables[name])
            is_omitted = is_omitted | (gaps.any(axis=1, keepdims=True) if name == "X" else gaps)
        # A 2 marks a column as no count data.
        truth = np.where(is_omitted, np.nan, np.where(np.isnan(disease), 2, disease))
        is_positive = np.where(has_both_classes(truth, ~is_omitted), score >= self.cutoff, 2.0)
        formula = confusion("sensitivity_specificity", outputs=2)
        counted = of_flags(formula, [truth, is_positive], design)
        return counted and counted._replace(stands_for_data=False)
