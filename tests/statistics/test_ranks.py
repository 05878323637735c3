import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jelrs
from jelrs import stats
from oracles.deletion_checks import check_bootstrap, check_deletions, check_threads
from oracles.ranks import PAIR, ROW, copula, kendall, sample, smoothed_copula, spearman, tail_copula
from oracles.support import assert_example, coverage, el_ratio, literal_deletions

CORRELATIONS = [
    (stats.Kendall(), kendall),
    (stats.Spearman(), spearman),
]
# The steps that x and y are rounded to.
TIES = [(0, 0), (0.3, 0), (0, 0.3), (0.2, 0.3), (1.5, 1.5)]


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        ("kendall", (0.5066531881, 0.5, 0.03438327307, (0.4361191395, 0.5770564684))),
        ("spearman", (0.7028999629, 0.7, 0.03359975569, (0.623465385, 0.7905563369))),
    ],
)
def test_worked_examples(statistic, expected):
    fit = jelrs.jel(PAIR, statistic, calibration="chi2")
    assert_example(pickle.loads(pickle.dumps(fit)), *expected)


@pytest.mark.parametrize(
    ("statistic", "function", "value"),
    [
        (*copula([(0.4, 0.6)], 120), 0.35),
        (stats.Copula(0.4, 0.6, 0.2), smoothed_copula([(0.4, 0.6)], [(0.2, 0.2)]), 0.35),
        ("tail_copula", tail_copula(10, 1.5 / np.cbrt(10), 120), 0.3),
    ],
)
def test_a_copula_tests_its_literal_pseudo_values(statistic, function, value):
    fit = pickle.loads(pickle.dumps(jelrs.jel(PAIR, statistic, calibration="chi2")))
    pseudo_values = (
        120 * np.ravel(function(*PAIR)) - 119 * literal_deletions(function, PAIR).ravel()
    )
    assert_allclose(fit.test(value).statistic, el_ratio(pseudo_values - value), rtol=1e-8)


@pytest.mark.parametrize(("statistic", "function"), CORRELATIONS)
@pytest.mark.parametrize("steps", TIES)
def test_correlations_are_literal(statistic, function, steps):
    check_deletions(statistic, function, sample(41, steps))
    check_bootstrap(statistic, function, sample(41, steps))


@pytest.mark.parametrize("steps", [(0, 0), (0.1, 0), (0, 0.3), (0.1, 0.2)])
def test_copulas_are_literal(steps):
    statistic, function = copula(
        [(0.5, 0.5), (0.3, 0.6), (0.96, 0.9), (0.8, 0.96), (0.05, 0.2)], 70
    )
    check_deletions(statistic, function, sample(70, steps))
    check_bootstrap(statistic, function, sample(70, steps))


@pytest.mark.parametrize("steps", TIES[:4])
@pytest.mark.parametrize(("tail", "sign"), [("lower", 1), ("upper", -1)])
def test_tail_copulas_are_literal(steps, tail, sign):
    points, t = np.array([(1, 1), (0.5, 2)]), 12 / 70
    statistic = stats.TailCopula(*points.T, k=12, bandwidth=0.6, tail=tail)
    function = smoothed_copula(t * points, 0.6 * t * points, 1 / t, sign)
    check_deletions(statistic, function, sample(70, steps))
    check_bootstrap(statistic, function, sample(70, steps))


@pytest.mark.parametrize(("statistic", "function"), [*CORRELATIONS, copula([(0.3, 0.6)], 90_000)])
@pytest.mark.parametrize("steps", [(0, 0), (0.01, 0.001)])
def test_large_samples(statistic, function, steps):
    x, y = sample(90_000, steps)
    fit, full = check_threads(statistic, (x, y)), np.array(function(x, y))
    assert_allclose(fit.estimate, full, rtol=1e-12)
    for row in (5, np.argsort(x)[27_000]):
        literal = full + 89_999 * (full - function(np.delete(x, row), np.delete(y, row)))
        assert_allclose(fit.pseudo_values[row], literal, atol=1e-8)
    check_bootstrap(statistic, function, [x, y], count=2)


def test_points_label_the_results():
    assert "(0.4, 0.6)" in str(jelrs.jel(PAIR, stats.Copula([0.4, 0.5], [0.6, 0.5])))
    frame = jelrs.jel(PAIR, stats.Copula(0.5, [0.4, 0.6])).to_frame()
    assert frame.reset_index()["v"].tolist() == [0.4, 0.6]


@pytest.mark.parametrize("statistic", ["kendall", "spearman"])
def test_a_screen_finds_the_dependent_column(statistic):
    x, y = sample(80)
    columns = np.column_stack([x, np.random.default_rng(2).normal(size=(80, 9))])
    found = jelrs.screen((columns, y), statistic, 0, rng=0).qvalue < 0.01
    assert np.flatnonzero(found).tolist() == [0]


def test_a_long_grid_equals_its_points():
    data, u = tuple(sample(90_000)), np.linspace(0.2, 0.8, 13)
    low, _ = jelrs.jel(data, stats.Copula(u, 0.5)).confidence_interval()
    assert_allclose(low[4], jelrs.jel(data, stats.Copula(u[4], 0.5)).confidence_interval().low)


@pytest.mark.parametrize(
    "statistic",
    ["kendall", "spearman", stats.Copula(0.5, 0.5), "tail_copula", stats.CopulaParameter("frank")],
)
def test_only_ranks_matter_and_every_verb_works(statistic):
    x, y = sample(200)
    wild = np.where(x == x.max(), np.inf, np.exp(x) * 1e-150)
    alone = jelrs.jel((x, y), statistic)
    batch = jelrs.jel((np.column_stack([wild, y + 3 * x]), y), statistic)
    assert_array_equal(batch.pseudo_values[:, 0], alone.pseudo_values)
    assert_allclose(np.array(batch.confidence_interval())[:, 0], alone.confidence_interval())
    other = jelrs.jel((y + 3 * x, y), statistic)
    gap = jelrs.difference(other, alone, paired=True)
    assert_allclose(gap.pseudo_values, other.pseudo_values - alone.pseudo_values, atol=1e-11)
    fit = jelrs.bootstrap((x, y), statistic, n_resamples=199, rng=0)
    for ends in (
        fit.confidence_interval(),
        fit.confidence_interval(method="studentized"),
        jelrs.jel((x, y), statistic, blocks=jelrs.Blocks(4)).confidence_interval(),
        jelrs.jel((x, y), statistic, calibration="bootstrap", rng=0).confidence_interval(),
    ):
        assert_allclose(ends, alone.confidence_interval(), atol=1.5 * alone.standard_error)


@pytest.mark.parametrize("statistic", ["kendall", "spearman", stats.Copula(0.5, 0.5)])
def test_constant_columns(statistic):
    with pytest.raises(ValueError, match="`y` is constant"):
        jelrs.jel((ROW, 0 * ROW), statistic)
    with pytest.raises(ValueError, match="without row 6, `x` is constant"):
        jelrs.jel({"x": ROW == 7, "y": ROW}, statistic)


@pytest.mark.parametrize("statistic", ["kendall", "spearman"])
@pytest.mark.parametrize("y", [ROW // 3, -(ROW // 3)])
def test_perfect_dependence(statistic, y):
    with pytest.raises(ValueError, match="perfect dependence"):
        jelrs.jel((ROW // 3, y), statistic)


@pytest.mark.parametrize(
    ("make", "rows", "cause"),
    [
        (stats.Kendall, 3, "at least 4"),
        (lambda: stats.Copula(0.5, 0.5), 9, "at least 10"),
        (stats.TailCopula, 19, "at least 20"),
        (lambda: stats.Copula(0, 0.5), 120, "`u`"),
        (lambda: stats.Copula(0.5, [0.2, 1]), 120, "`v`"),
        (lambda: stats.Copula([0.5, 0.5], 0.2), 120, "repeated point"),
        (lambda: stats.Copula([0.5, 0.6], [0.2]), 120, "same length"),
        (lambda: stats.Copula(0.5, 0.5, bandwidth=0), 120, "`bandwidth`"),
        (lambda: stats.TailCopula(-1), 120, "`x`"),
        (lambda: stats.TailCopula(k=2.5), 120, "`k`"),
        (lambda: stats.TailCopula(0.1), 120, "k is too small"),
        (lambda: stats.TailCopula(k=100), 120, "k is too large for n"),
        (lambda: stats.TailCopula(bandwidth=1.5), 120, "`bandwidth`"),
        (lambda: stats.TailCopula(tail="both"), 120, "`tail`"),
    ],
)
def test_refusals(make, rows, cause):
    with pytest.raises(ValueError, match=cause):
        jelrs.jel(tuple(column[:rows] for column in PAIR), make())


def test_tail_points_are_refused_one_by_one():
    with pytest.raises(ValueError, match="no joint extremes"):
        jelrs.jel((ROW, -ROW), "tail_copula")
    with pytest.warns(jelrs.JelWarning, match="too large"):
        fit = jelrs.jel(PAIR, stats.TailCopula([1, 50]))
    assert fit.status.tolist() == ["ok", "too_few_rows"]


@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife, jelrs.bootstrap])
def test_a_wide_group_of_ties_leaves_only_the_estimate(verb):
    data = ROW, (ROW > 50) + 1 * (ROW > 105)
    for statistic in (stats.Copula(0.5, 0.5), stats.TailCopula(bandwidth=0.5)):
        assert 0 < statistic(data) < 1
        with pytest.raises(ValueError, match=r"`y` has a group of ties.*Kendall"):
            verb(data, statistic)
    x, y = sample(200)
    with pytest.warns(jelrs.JelWarning, match="1 of 2 elements"):
        fit = verb((np.maximum(x, 0), y), stats.Copula([0.3, 0.8], 0.5))
    assert fit.status.tolist() == ["tied", "ok"]
    assert np.isnan([fit.estimate, *fit.confidence_interval()]).tolist() == [[True, False]] * 3


@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife])
def test_strong_tail_dependence_is_covered(verb):
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, 2000, 300))
    y = np.where(rng.random(x.shape) < 0.85, x, other)
    assert coverage(verb((x, y), "tail_copula"), 0.85) > 0.9


@pytest.mark.filterwarnings("ignore:.*no variation:jelrs.JelWarning")
@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife])
@pytest.mark.parametrize("v", [0.05, 0.95])
def test_an_almost_empty_quadrant_is_covered(verb, v):
    fit = verb(tuple(np.random.default_rng(0).random((2, 200, 500))), stats.Copula(0.05, v))
    assert coverage(fit, 0.05 * v) > 0.95 * np.mean(fit.status == "ok") > 0.5


@pytest.mark.parametrize("verb", [jelrs.jel, jelrs.jackknife, partial(jelrs.bootstrap, rng=0)])
def test_an_empty_quadrant_may_hold_three_more_rows(verb):
    fit = verb(sample_with_one_stray(), stats.Copula(0.1, 0.9))
    assert 0.1 - 1 / 120 < fit.estimate < 0.1
    low = fit.confidence_interval().low
    assert low == pytest.approx(fit.estimate - np.log(20) / 120)
    assert fit.test(low).pvalue == pytest.approx(0.05)


def sample_with_one_stray():
    """Perfect dependence, but for a row on the edge of the upper left quadrant."""
    return ROW, np.where(ROW == 14, 200, ROW)
