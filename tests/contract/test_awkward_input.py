"""Awkward data get an answer where one is due, and a refusal that names the cause where one is due.

Either will do where the manual promises neither, as for data that are nearly constant.
"""

import functools

import numpy as np
import pytest

import jelrs
import specimens
from oracles.catalogue import entry_of
from study.truths import LAWS

pytestmark = pytest.mark.filterwarnings("ignore::jelrs.JelWarning")

STATISTICS = specimens.statistics()
VERBS = {
    "jel": jelrs.jel,
    "jackknife": jelrs.jackknife,
    "bootstrap": functools.partial(jelrs.bootstrap, n_resamples=49, rng=0),
}


def with_entry(value):
    def spoil(values):
        values = values.copy()
        values.flat[3] = value
        return values

    return spoil


AWKWARD = {
    "constant": lambda values: np.full_like(values, 0.1),
    "zero": np.zeros_like,
    "two values": lambda values: 1.0 + (values > 1),
    "constant but for one": lambda values: with_entry(2)(np.ones_like(values)),
    "outlier": with_entry(1e12),
    "negative": lambda values: -values,
    "tiny": lambda values: 1e-150 * values,
    "huge": lambda values: 1e150 * values,
    "denormal": lambda values: 1e-315 * values,
    "near overflow": lambda values: 1e307 * np.minimum(values, 17),
    "offset": lambda values: 1e9 + values,
    "nan": with_entry(np.nan),
    "all nan": lambda values: np.nan * values,
    "infinite": with_entry(np.inf),
}


# When these spoil all the measurements together, an answer is due.
HARMLESS = {"outlier", "negative", "tiny", "huge", "offset", "nan"}
# Whichever argument these spoil, a refusal is due.
FATAL = {"all nan", "infinite"}
# When these spoil all the measurements together, a refusal is due.
DEGENERATE = {"constant", "zero"}
# When these spoil an argument of codes, such as `event`, a refusal is due.
INVALID_CODES = {"constant", "negative", "outlier", "huge", "offset"}

# These take any values that can be ordered.
RANKS_ONLY = {
    "auc",
    "roc_auc",
    "average_precision",
    "roc",
    "vus",
    "partial_auc",
    "kendall",
    "spearman",
    "copula",
    "tail_copula",
    "copula_parameter",
}
# Under `jel`, these take nothing but zeros as count data.
OF_FLAGS = {"mean", "mean_difference", "mean_ratio", "pearson"}
# Where a statistic departs from the rules above. None allows an answer or a refusal.
ANSWER, REFUSAL = "an answer", "a refusal"
BEYOND_THE_POINT = dict.fromkeys(["negative", "tiny", "huge", "offset"], REFUSAL)
# They must stay in [0, 1], and the labels vary even if they do not.
PROBABILITIES = dict.fromkeys(["outlier", "negative", "huge", "offset"], REFUSAL)
PROBABILITIES |= dict.fromkeys(DEGENERATE, ANSWER)
EXCEPTIONS = {
    # The specimen's `at` or `cutoff` is 1, which the spoiled data no longer straddle.
    "smooth_cdf": BEYOND_THE_POINT | {"huge": None},
    "survival_probability": BEYOND_THE_POINT,
    "sensitivity_specificity": BEYOND_THE_POINT | {"outlier": None},
    # Constant scores have the prevalence as their precision.
    "average_precision": dict.fromkeys(DEGENERATE, ANSWER),
    # The outlier puts the estimate within rounding of 1.
    "gini": {"negative": REFUSAL, "outlier": None},
    "pearson": {"outlier": None},
    # An outlier in `X` alone determines a coefficient.
    "ols": {"outlier": REFUSAL},
    "error_variance": {"outlier": REFUSAL},
    "imputed_mean": {"outlier": REFUSAL},
    "varying_coefficient_error_variance": {"outlier": REFUSAL},
    # The search starts at (1, 1), and may not reach the root.
    "estimating_equations": {"outlier": None, "tiny": None},
    "aft": {"negative": REFUSAL, "outlier": None},
    "transformation_model": {"outlier": None},
    # A series may have no gaps.
    "autocorrelation": {"nan": REFUSAL},
    "autoregression": {"nan": REFUSAL},
    "brier_score": PROBABILITIES,
    "log_loss": PROBABILITIES,
}


def due(name, kind, spoiled, measured):
    """What this kind of spoiling of these arguments must get, or None if either will do."""
    if not measured:
        # Whole numbers of any size are labels, and one label alone has a score interval.
        return REFUSAL if kind in FATAL else ANSWER if kind == "nan" else None
    if "y_true" in spoiled and name in RANKS_ONLY:
        # Any two values are labels, and a third is a class without scores.
        return REFUSAL if kind in FATAL | DEGENERATE | {"outlier"} else None
    if kind == "infinite" and name in RANKS_ONLY:
        return ANSWER
    if kind in FATAL or (kind in INVALID_CODES and set(spoiled) - set(measured)):
        return REFUSAL
    if spoiled != measured:
        return None
    usual = ANSWER if kind in HARMLESS else REFUSAL if kind in DEGENERATE else None
    return EXCEPTIONS.get(name, {}).get(kind, usual)


def awkward_data(name):
    """Each case's description, its data and what is due."""
    draw = functools.partial(
        specimens.data, STATISTICS[name], LAWS["hard"], rng=np.random.default_rng(0)
    )
    fewest = 1 if entry_of(STATISTICS[name]).is_count_data else 2
    for n in range(8):
        yield f"n = {n}", draw(n), REFUSAL if n < fewest else None
    clean = draw(40)
    yield "clean", clean, ANSWER
    codes = specimens.CODES + STATISTICS[name]._tags.encoded
    measured = tuple(argument for argument in clean if argument not in codes)
    for kind, spoil in AWKWARD.items():
        for spoiled in dict.fromkeys([*((name,) for name in clean), measured or tuple(clean)]):
            data = clean | {argument: spoil(clean[argument]) for argument in spoiled}
            yield f"{kind} {spoiled}", data, due(name, kind, spoiled, measured)


def assert_sound(fit):
    is_answered = np.isin(fit.status, ["ok", "separated"])
    # Count data have an interval even where the estimate is 0 / 0, and no deletion changes it.
    is_finite = is_answered & ("score" not in fit._method)
    assert np.isfinite(fit.estimate)[is_finite].all()
    low, high = fit.confidence_interval()
    # A profiled interval may have no end, and a warning explains an element that the method loses.
    assert (np.less_equal(low, high) | ~is_answered | (np.isnan(low) & bool(np.ndim(low)))).all()
    # A resample may have a zero denominator, and its infinite ratio is a value.
    has_infinite = np.isinf(getattr(fit, "bootstrap_distribution", [0])).any(axis=0)
    assert (np.isfinite(fit.standard_error) | has_infinite)[is_finite].all()
    for value in (estimate := np.nan_to_num(fit.estimate), estimate / 2, 1e300):
        test = fit.test(value)
        is_tested = np.isin(test.status, ["ok", "separated", "outside_hull"])
        assert (np.greater_equal(test.pvalue, 0) & np.less_equal(test.pvalue, 1))[is_tested].all()
        assert (
            not isinstance(fit, jelrs.JelResult)
            or np.greater_equal(test.statistic, 0)[is_tested].all()
        )
    assert repr(fit)


def assert_names_a_cause(refusal):
    assert type(refusal) is ValueError
    assert len(str(refusal).split()) > 3
    # These words would mark an accident in NumPy, not a refusal of ours.
    assert not any(word in str(refusal) for word in ("broadcast", "reshape", "zero-size"))


def outcome(verb, data, statistic, nan_policy):
    """An answer, a refusal, or None if only some components have an answer."""
    try:
        with np.errstate(all="ignore"):
            fit = VERBS[verb](data, statistic, nan_policy=nan_policy)
            assert_sound(fit)
    except ValueError as refusal:
        assert_names_a_cause(refusal)
        return REFUSAL
    return (
        ANSWER
        if np.all(fit.status == "ok") and not np.isnan(fit.confidence_interval()).any()
        else None
    )


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", STATISTICS)
def test_awkward_input(name, verb):
    statistic = STATISTICS[name]
    entry = entry_of(statistic)
    for case, data, expected in awkward_data(name):
        if verb == "bootstrap" and entry.bootstrap_refusal:
            expected = REFUSAL
        if verb == "jel" and case.startswith("zero") and name in OF_FLAGS and expected:
            expected = ANSWER
        policy = "omit" if "nan" in case and not entry.serial else "raise"
        try:
            found = outcome(verb, data, statistic, policy)
            assert expected in (found, None)
        except BaseException as failure:
            failure.add_note(case)
            raise
