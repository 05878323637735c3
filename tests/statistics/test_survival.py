import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.stats import chi2
from statsmodels.duration.survfunc import SurvfuncRight

import jelrs
from jelrs import stats
from oracles.profiles import joint_ratio, least_ratio, units_of
from oracles.support import (
    assert_example,
    assert_same_spread,
    drawn_rows,
    literal_block_deletions,
    literal_deletions,
)
from oracles.survival import kaplan_meier, sample, score

INDEX = np.arange(1, 61)
X = np.c_[np.sin(INDEX), INDEX % 2]
LIFE = np.ceil(10 * np.exp(X @ [0.5, -0.3] + np.sin(INDEX * INDEX)))
LIMIT = 5 + 7 * INDEX % 23
TIME, EVENT = np.minimum(LIFE, LIMIT), LIFE <= LIMIT
EXAMPLE = (TIME, EVENT, X)

MODELS = {
    "aft": stats.AFT(),
    "hazards": stats.TransformationModel(),
    "odds": stats.TransformationModel("odds"),
}
every_model = pytest.mark.parametrize("name", MODELS)


def censored_ratio(time, event, start, at, chance):
    times = np.unique(time[(event == 1) & (start < time) & (time <= at)])
    failed = np.array([event[time == t].sum() for t in times])
    left = np.array([(time >= t).sum() for t in times]) - failed
    shift = optimize.brentq(
        lambda shift: -np.log1p(failed / (left + shift)).sum() - np.log(chance),
        1e-12 - left.min(),
        1e12,
        xtol=1e-13,
    )
    risk, left = left + failed, left[left > 0]
    return 2 * (risk @ np.log1p(shift / risk) - left @ np.log1p(shift / left))


def pseudo_scores(name, data, beta, units, bandwidth, gain=None):
    gain, rows = gain or len(units) - 1, np.arange(len(data[0]))
    rest = [score(name, data, beta, np.delete(rows, unit), bandwidth) for unit in units]
    return (gain + 1) * score(name, data, beta, bandwidth=bandwidth) - gain * np.array(rest)


def test_survival_probability_example():
    fit = jelrs.jel((TIME, EVENT), stats.SurvivalProbability(10))
    assert_example(fit, 0.4188325753, 0.5, 1.442742105, [0.2925142147, 0.551020283])
    assert_allclose(fit.standard_error, 0.06788924049, rtol=1e-9)
    both = jelrs.jel((TIME, EVENT), stats.SurvivalProbability([5, 10]))
    assert_allclose(both.joint_test([0.7, 0.5]).statistic, 1.493290303, rtol=1e-9)
    assert_allclose(np.array(both.confidence_interval())[:, 1], fit.confidence_interval())
    assert both.joint_test(both.estimate).statistic == pytest.approx(0, abs=1e-20)
    assert both.joint_test([0.0, 0.0]).statistic == both.joint_test([0.4, 0.5]).statistic == np.inf


@pytest.mark.parametrize(("n", "ties"), [(30, True), (30, False), (3000, False)])
def test_the_censored_ratio_is_the_literal_one(n, ties):
    time, event, _ = sample(n, n, ties)
    fit = jelrs.jel((time, event), stats.SurvivalProbability([3, 8]))
    curve = SurvfuncRight(time, event)
    assert_allclose(
        fit.estimate, curve.surv_prob[np.searchsorted(curve.surv_times, [3.0, 8], "right") - 1]
    )
    for chance in [1e-6, 0.2, 0.45, 0.9, 1 - 1e-6]:
        expected = [censored_ratio(time, event, 0, at, chance) for at in (3, 8)]
        assert_allclose(fit.test(chance).statistic, expected, rtol=1e-8)
    expected = censored_ratio(time, event, 0, 3, 0.7) + censored_ratio(time, event, 3, 8, 0.5)
    assert_allclose(fit.joint_test([0.7, 0.35]).statistic, expected, rtol=1e-9)
    for end in fit.confidence_interval(0.9):
        assert_allclose(fit.test(end).pvalue, 0.1, rtol=1e-9)
    for point in fit.confidence_region()[::40]:
        assert_allclose(fit.joint_test(point).pvalue, 0.05, rtol=1e-6)


def test_the_censored_weights_have_the_tested_survival():
    time, event, _ = sample(1)
    weights = jelrs.jel((time, event), stats.SurvivalProbability(6)).test(0.4).weights
    assert_allclose([weights.sum(), weights[(time <= 6) & (event == 1)].sum()], [1, 0.6])


def test_survival_probabilities_of_one_and_zero():
    time, event = np.arange(1.0, 11), np.r_[0, 0, np.ones(8)]
    early = jelrs.jel((time, event), stats.SurvivalProbability(2))
    assert_allclose(early.confidence_interval(), [np.exp(-chi2.ppf(0.95, 1) / 18), 1])
    assert_allclose(early.test([0.8, 1, 1.1]).statistic, [-18 * np.log(0.8), 0, np.inf])
    late = jelrs.jel((time, event), stats.SurvivalProbability(10))
    low, high = late.confidence_interval()
    assert (late.estimate, low, late.test(0).statistic) == (0, 0, 0)
    assert_allclose(censored_ratio(time, event, 0, 10, high), chi2.ppf(0.95, 1))


@pytest.mark.parametrize("seed", range(6))
def test_kaplan_meier_deletions_and_resamples(seed):
    time, event, _ = sample(seed, ties=seed % 2)
    # A curve that ends with a lone failure, or a lone censored row.
    time[:2], event[:2] = [1000, 999], [seed < 4, 0]
    data, at = (time, event), [2, 5.5, 1000]
    statistic = stats.SurvivalProbability(at)

    def literal(time, event):
        return kaplan_meier(time, event, at)

    for groups in [None, np.arange(40) ** 2 % 17]:
        found = jelrs.jackknife(data, statistic, groups=groups).leave_one_out
        assert_allclose(found, literal_deletions(literal, data, groups=groups), atol=1e-14)
    found = jelrs.jel(data, statistic, blocks=jelrs.Blocks(5, 2, correct=False)).leave_one_out
    assert_allclose(found, literal_block_deletions(literal, data, 5, 2), atol=1e-14)
    replicates = jelrs.bootstrap(data, statistic, n_resamples=20, rng=seed).bootstrap_distribution
    expected = [literal(time[rows], event[rows]) for rows in drawn_rows([40], 20, seed)[0]]
    assert_allclose(replicates, expected, atol=1e-14)


def test_survival_probabilities_batch():
    times, events = (
        np.column_stack(both) for both in zip(sample(0)[:2], sample(1)[:2], strict=True)
    )
    statistic = stats.SurvivalProbability(5)
    alone = [jelrs.jel(sample(seed)[:2], statistic).confidence_interval() for seed in (0, 1)]
    assert_array_equal(
        jelrs.jel((times, events), statistic).confidence_interval(), np.transpose(alone)
    )


def test_aft_example():
    fit = jelrs.jel(EXAMPLE, "aft", calibration="chi2")
    assert_allclose(fit.bandwidth, 0.1259750946, rtol=1e-9)
    assert_allclose(fit.estimate, [0.498602233, 0.1069465992], rtol=2e-9)
    assert_allclose(fit.joint_test([0.5, -0.3]).statistic, 5.066256865, rtol=1e-9)
    ends = [[0.2175252863, -0.242682499], [0.7662153246, 0.4038102207]]
    assert_allclose(fit.confidence_interval(), ends, rtol=1e-8)
    assert_allclose(fit.standard_error, [0.1454710227, 0.2194690522], rtol=1e-9)
    stepped = jelrs.jel(EXAMPLE, stats.AFT(smooth=False), calibration="chi2")
    assert_allclose(stepped.joint_test([0.5, -0.3]).statistic, 5.010189606, rtol=1e-9)
    assert_array_equal(stepped.confidence_interval(), fit.confidence_interval())


@pytest.mark.parametrize(
    ("link", "estimate", "statistic", "interval", "errors"),
    [
        (
            "hazards",
            [-0.8670362204, -0.06024258785],
            2.902545249,
            [-1.534242022, -0.4180972943],
            [0.2718605298, 0.3307605999],
        ),
        (
            "odds",
            [-1.312534573, -0.02567988011],
            1.617417208,
            [-2.268710992, -0.5747726423],
            [0.4064044238, 0.502339314],
        ),
    ],
)
def test_transformation_examples(link, estimate, statistic, interval, errors):
    fit = jelrs.jel(EXAMPLE, stats.TransformationModel(link), calibration="chi2")
    assert_allclose(fit.estimate, estimate, rtol=1e-9)
    assert_allclose(fit.joint_test([-1, 0.5]).statistic, statistic, rtol=1e-9)
    assert_allclose(np.array(fit.confidence_interval())[:, 0], interval, rtol=2e-9)
    assert_allclose(fit.standard_error, errors, rtol=1e-9)


@every_model
@pytest.mark.parametrize("design", ["rows", "untied rows", "clusters", "blocks"])
def test_regressions_equal_their_literal_deletions(name, design):
    data = sample(3, ties=design != "untied rows")
    groups = np.arange(40) ** 2 % 29 if design == "clusters" else None
    blocks = jelrs.Blocks(4, 2, correct=False) if design == "blocks" else None
    units = units_of(40, groups, blocks and (4, 2))
    fit = jelrs.jel(data, MODELS[name], groups=groups, blocks=blocks, calibration="chi2")
    bandwidth, beta, scale = getattr(fit, "bandwidth", None), fit.estimate, 0.5 if blocks else 1

    def rows(beta):
        return pseudo_scores(name, data, np.array(beta), units, bandwidth, blocks and 9)

    assert_allclose(score(name, data, beta, bandwidth=bandwidth), 0, atol=1e-13)
    derivative = optimize.approx_fprime(beta, lambda b: score(name, data, b, bandwidth=bandwidth))
    assert_same_spread(fit.pseudo_values, beta - np.linalg.solve(derivative, rows(beta).T).T, 1e-6)
    value = beta + fit.standard_error
    assert_allclose(fit.joint_test(value).statistic, scale * joint_ratio(rows(value)), rtol=1e-9)
    least, _ = least_ratio(lambda other: rows([value[0], *other]), beta[1:])
    assert_allclose(fit.test(value).statistic[0], scale * least, rtol=1e-7)
    for end in fit.confidence_interval():
        assert_allclose(fit.test(end).pvalue, 0.05, rtol=1e-6)


def test_the_step_counts_tied_residuals():
    data = sample(4)
    fit = jelrs.jel(data, stats.AFT(smooth=False), calibration="chi2")
    beta = np.array([0, np.log(2)])
    rows = pseudo_scores("aft", data, beta, units_of(40), None)
    assert_allclose(fit.joint_test(beta).statistic, joint_ratio(rows), rtol=1e-9)


@every_model
def test_bootstrap_replicates_are_roots_on_their_resamples(name):
    data = sample(5)
    fit = jelrs.bootstrap(data, MODELS[name], n_resamples=20, rng=1)
    for rows, beta in zip(drawn_rows([40], 20, 1)[0], fit.bootstrap_distribution, strict=True):
        resample = [array[rows] for array in data]
        found = score(name, resample, beta, bandwidth=getattr(fit, "bandwidth", None))
        assert_allclose(found, 0, atol=1e-12)
    low, high = jelrs.bootstrap(EXAMPLE, MODELS[name], n_resamples=99, rng=1).confidence_interval(
        method="studentized"
    )
    assert ((low < MODELS[name](*EXAMPLE)) & (MODELS[name](*EXAMPLE) < high)).all()


@every_model
@pytest.mark.parametrize("factors", [[1e-6, 1e6], [1e150, 1e-150]])
def test_regressions_ignore_units_and_origins(name, factors):
    plain = jelrs.jel(EXAMPLE, MODELS[name])
    moved = jelrs.jel((TIME * factors[1], EVENT, (X + np.array([0, 1e9])) * factors), MODELS[name])
    assert_allclose(moved.estimate * factors, plain.estimate, rtol=1e-9, atol=1e-7)
    ends = np.array(moved.confidence_interval()) * factors
    assert_allclose(ends, plain.confidence_interval(), rtol=1e-6)


@every_model
def test_threads_and_pickles_change_no_bit(name):
    data = sample(6, 20_000 if name == "aft" else 500, ties=False, p=3)
    one, three = (jelrs.jel(data, MODELS[name], workers=workers) for workers in (1, 3))
    assert_array_equal(
        one.confidence_interval(), pickle.loads(pickle.dumps(three)).confidence_interval()
    )
    assert_array_equal(one.pseudo_values, three.pseudo_values)


@every_model
def test_one_predictor_distant_values_and_regions(name):
    alone = jelrs.jel((TIME, EVENT, X[:, 0]), MODELS[name], calibration="chi2")
    assert_allclose(alone.joint_test(alone.confidence_interval().low).pvalue, 0.05, rtol=1e-7)
    fit = jelrs.jel(EXAMPLE, MODELS[name])
    assert (fit.test(np.array([-1e300, -50, 50, np.inf])[:, None]).pvalue < 1e-4).all()
    for point in fit.confidence_region()[::50]:
        assert_allclose(fit.joint_test(point).pvalue, 0.05, rtol=1e-6)


def test_an_outlying_predictor_overflows_nothing():
    time, event, x = sample(7, ties=False)
    x[np.argsort(time + 1e9 * (1 - event))[:2], 0] = [-2e4, -1e4]
    beta = MODELS["hazards"](time, event, x)
    with np.errstate(over="ignore"):
        assert_allclose(score("hazards", (time, event, x), beta), 0, atol=1e-9)


def test_frames_name_the_coefficients():
    fit = jelrs.jel((TIME, EVENT, pd.DataFrame(X, columns=["dose", "sex"])), "aft")
    assert "dose" in repr(fit)


def changed(array, place, value):
    array = np.array(array, float)
    array[place] = value
    return array


@pytest.mark.parametrize("statistic", [stats.SurvivalProbability(10), *MODELS.values()])
@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        (TIME[1:], EVENT, "rows|length"),
        (changed(TIME, 3, np.nan), EVENT, "missing"),
        (changed(TIME, 3, np.inf), EVENT, "infinite"),
        (TIME, EVENT + 1, "`event` must be 1"),
    ],
)
def test_bad_times_and_events_are_refused(statistic, time, event, message):
    data = (time, event, X) if statistic in MODELS.values() else (time, event)
    with pytest.raises(ValueError, match=message):
        jelrs.jel(data, statistic)


@every_model
@pytest.mark.parametrize(
    ("event", "x", "message"),
    [
        (EVENT, np.c_[X, np.ones(60)], "column 2 of `X` is constant"),
        (EVENT, np.c_[X, X @ [0.1, 3] + 7], "collinear"),
        (INDEX < 4, X, "too few events"),
        (EVENT, X[:, :0], "no columns"),
    ],
)
def test_bad_predictors_are_refused(name, event, x, message):
    with pytest.raises(ValueError, match=message):
        jelrs.jel((TIME, event, x), MODELS[name])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.SurvivalProbability(100)(TIME, EVENT), "no follow-up"),
        (lambda: stats.SurvivalProbability([5, 3]), "increasing"),
        (lambda: stats.SurvivalProbability([5, 5]), "repeated"),
        (
            lambda: jelrs.jel((TIME, EVENT), stats.SurvivalProbability(5), adjusted=True).test(0.5),
            "adjusted",
        ),
        (lambda: stats.TransformationModel("probit"), "`link`"),
        (lambda: stats.AFT()(changed(TIME, 0, 0), EVENT, X), "positive"),
        (lambda: stats.AFT()(TIME, EVENT * X[:, 1], X), "column 1 of `X` is constant among"),
        (lambda: stats.AFT()(TIME, EVENT, np.c_[X, X[:, 0] * EVENT]), "collinear among"),
        (lambda: stats.AFT()(np.exp(X @ [1, 2]), EVENT, X), "fit exactly"),
        (
            lambda: stats.AFT()(np.r_[[1] * 200, 2, 200], np.ones(202), np.arange(202) // 200),
            "not unique",
        ),
        (lambda: MODELS["hazards"](TIME, EVENT, np.c_[X, TIME]), "no finite root"),
        (lambda: MODELS["odds"](TIME, EVENT, np.c_[X[:, 0], TIME + X[:, 0]]), "no finite root"),
        (lambda: MODELS["hazards"](TIME, EVENT * X[:, 1], X), "no finite root"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_bootstrap_calibration_before_the_first_event():
    data, statistic = (np.linspace(1, 2, 30), np.ones(30)), stats.SurvivalProbability(0.5)
    fit = jelrs.jel(data, statistic, calibration="bootstrap", rng=0)
    assert fit.confidence_interval() == pytest.approx(
        jelrs.jel(data, statistic).confidence_interval()
    )
    assert fit.test(0.99).pvalue > 0.4
