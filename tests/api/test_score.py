"""The score interval of count data: its values, its designs, and its derived results."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws

import jelrs
from jelrs import bootstrap, difference, jackknife, jel, stats
from oracles import counts
from oracles.score import Z, constrained_statistic, events, rows_of, two_arm_statistic, wilson


def agrees_with_its_test(fit, level=0.95):
    """At each end that is not a limit of the range, the p-value is 1 - level."""
    ends = np.array(fit.confidence_interval(level))
    is_inner = np.isfinite(ends) & (ends != fit.estimate) & (np.abs(ends) != 1)
    assert_allclose(fit.test(np.where(is_inner, ends, 0.5)).pvalue[is_inner], 1 - level, rtol=1e-5)


@pytest.mark.parametrize("statistic", ["proportion", "mean", np.mean])
@pytest.mark.parametrize(("k", "n"), [(0, 50), (20, 20), (1, 1), (0, 2), (7, 19), (1, 100_000)])
def test_a_proportion_is_wilsons(k, n, statistic):
    fit = jel(events(k, n), statistic)
    assert fit.estimate == k / n
    assert_allclose(fit.confidence_interval(), wilson(k, n), rtol=1e-12, atol=1e-16)
    assert fit.test(0.3).statistic == pytest.approx((k - 0.3 * n) ** 2 / (n * 0.21))
    assert fit.test(0.3, "less").pvalue == pytest.approx(
        laws.norm.cdf((k - 0.3 * n) / np.sqrt(n * 0.21))
    )
    assert "score" in repr(fit)
    assert (fit.test([-0.1, 1.1]).pvalue == 0).all()


@pytest.mark.parametrize(("n", "mean", "least"), [(10, 0.954, 0.842), (200, 0.951, 0.920)])
def test_the_exact_coverage_of_a_proportion(n, mean, least):
    low, high = jel(np.arange(n)[:, None] < np.arange(n + 1)).confidence_interval()
    p = np.arange(1, 1000)[:, None] / 1000
    coverage = np.sum(laws.binom.pmf(np.arange(n + 1), n, p) * ((low <= p) & (p <= high)), axis=1)
    assert [coverage.mean(), coverage.min()] == pytest.approx([mean, least], abs=1e-3)


@pytest.mark.parametrize("name", ["mean_difference", "mean_ratio", "odds_ratio"])
@pytest.mark.parametrize("n", [(10, 10), (20, 1000)])
def test_two_arms_have_the_published_score_intervals(name, n):
    for k in itertools.product(*([0, 1, 4, size - 1, size] for size in n)):
        fit = jel(tuple(map(events, k, n)), name)
        for end in fit.confidence_interval():
            if end != fit.estimate and not np.isnan(fit.estimate):
                assert two_arm_statistic(name, end, k, n) == pytest.approx(Z**2, rel=1e-5), k
        if not np.isnan(fit.estimate):
            agrees_with_its_test(fit)
        if 0 < sum(k) < sum(n):
            expected = laws.chi2_contingency([k, np.subtract(n, k)], correction=False).pvalue
            assert fit.test(name != "mean_difference").pvalue == pytest.approx(expected, rel=1e-5)


def test_the_worked_examples():
    fit = jel((events(0, 20), events(30, 200)), "mean_difference")
    assert fit.confidence_interval() == pytest.approx((-0.20606, 0.01335), abs=1e-5)
    assert fit.test(0).pvalue == pytest.approx(0.0624, abs=1e-4)
    arms = events(20, 100), events(4, 100)
    assert jel(arms, "risk_ratio").confidence_interval() == pytest.approx((1.8759, 13.6422), 1e-4)
    assert jel(arms, "odds_ratio").confidence_interval() == pytest.approx((2.0536, 17.4237), 1e-4)
    rows = rows_of([[30, 0], [2, 18]])
    assert jel(rows, "f1").confidence_interval() == pytest.approx((0.823, 0.986), abs=5e-4)
    for name in ("matthews_correlation", "pearson"):
        assert jel(rows, name).confidence_interval() == pytest.approx((0.739, 0.977), abs=5e-4)


@pytest.mark.parametrize("name", ["mean_ratio", "odds_ratio"])
def test_ratios_with_an_arm_without_events(name):
    fit = jel((events(5, 50), events(0, 50)), name)
    assert fit.estimate == fit.confidence_interval().high == np.inf
    assert 1 < fit.confidence_interval().low < 2
    assert fit.status == "ok"
    assert np.isnan(fit.standard_error)
    assert jelrs._api.lookup.builtin(name)(events(5, 50), events(0, 50)) == np.inf
    nothing = jel((events(0, 50), events(0, 50)), name)
    assert np.isnan(nothing.estimate)
    assert nothing.confidence_interval() == (0, np.inf)
    assert nothing.test(1).pvalue == 1


@pytest.mark.parametrize(
    "table",
    [
        [[0, 1], [2, 1]],
        [[0, 2], [3, 1]],
        [[0, 3], [5, 2]],
        [[1, 1], [3, 1]],
        [[0, 2], [30, 0]],
        [[1, 30], [30, 2]],
        [[200, 2], [0, 1]],
        [[0, 4, 1], [2, 0, 3], [5, 1, 1]],
    ],
)
def test_kappa_against_a_general_optimiser(table):
    fit = jel(rows_of(table), "cohens_kappa")
    for end in fit.confidence_interval():
        assert constrained_statistic(counts.kappa, table, end) == pytest.approx(Z**2, rel=2e-3)
    agrees_with_its_test(fit)
    lows = [fit.confidence_interval(level).low for level in np.linspace(0.5, 0.999, 30)]
    assert np.all(np.diff(lows) <= 0)


@pytest.mark.parametrize(("b", "c"), [(1, 3), (2, 5), (1, 5), (9, 16)])
def test_kappa_reaches_minus_one_if_an_empty_diagonal_may_be_symmetric(b, c):
    fit = jel(rows_of([[0, b], [c, 0]]), "cohens_kappa")
    assert fit.confidence_interval().low == -1
    assert fit.test(-1).statistic == pytest.approx((b - c) ** 2 / (b + c), rel=0.01)


@pytest.mark.parametrize(
    ("statistic", "formula"),
    [
        (stats.F1(average="macro"), lambda m: counts.f_beta(m).mean()),
        (stats.BalancedAccuracy(), lambda m: counts.recall(m).mean()),
        (stats.MatthewsCorrelation(), counts.matthews),
    ],
)
def test_several_classes_against_a_general_optimiser(statistic, formula):
    table = [[20, 2, 0], [1, 9, 0], [0, 1, 3]]
    for end in jel(rows_of(table), statistic).confidence_interval():
        assert constrained_statistic(formula, table, end) == pytest.approx(Z**2, rel=2e-3)


def test_too_many_classes_for_every_cell():
    truth = np.arange(3000) % 300
    low, high = jel((truth, truth), stats.F1(average="macro")).confidence_interval()
    assert high == 1
    assert low == pytest.approx(wilson(3000, 3000)[0], abs=1e-3)
    assert_allclose(jel((truth, truth), "accuracy").confidence_interval(), wilson(3000, 3000))


def test_every_row_verified():
    score, disease = np.r_[np.linspace(0.6, 1, 20), np.linspace(0, 0.7, 40)], events(20, 60)
    fit = jel((score, disease), stats.SensitivitySpecificity(0.5))
    assert_allclose(np.transpose(fit.confidence_interval()), [wilson(20, 20), wilson(28, 40)])


def test_a_score_with_two_values_is_count_data():
    truth, predicted = rows_of([[30, 0], [0, 20]])
    expected = jel((truth, predicted), "balanced_accuracy").confidence_interval()
    assert jel((truth, 3.5 * predicted - 1), "roc_auc").confidence_interval() == expected


@pytest.mark.parametrize(
    "keywords",
    [{"calibration": "corrected"}, {"adjusted": True}, {"blocks": jelrs.Blocks(2)}],
)
def test_an_explicit_choice_keeps_the_pseudo_values(keywords):
    x = np.random.default_rng(0).random(60) < 0.3
    expected = np.divide(jel(2 * x, **keywords).confidence_interval(), 2)
    assert_allclose(jel(x, **keywords).confidence_interval(), expected)
    with pytest.raises(ValueError, match="no variation"):
        jel(np.zeros(60), **keywords)


def test_the_other_members_are_the_jackknifes():
    x = np.random.default_rng(0).random((60, 3)) < 0.3
    fit, doubled = jel(x), jel(2 * x)
    x[:] = False
    assert_allclose(2 * fit.pseudo_values, doubled.pseudo_values)
    assert_allclose(4 * fit.covariance, doubled.covariance)
    assert fit.joint_test(0.25).pvalue == pytest.approx(doubled.joint_test(0.5).pvalue)
    assert_allclose(np.sum(fit.test(0.25).weights * fit.pseudo_values, axis=0), 0.25)


def test_a_batch_may_mix_flags_and_other_data():
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.random(40), events(3, 40), np.zeros(40), events(39, 40)])
    table[30, 3] = 2
    with pytest.warns(jelrs.JelWarning, match="1 of 4"):
        fit = jel(table)
    assert fit.status.tolist() == ["ok", "ok", "no_variation", "ok"]
    for derive in (
        lambda fit: fit,
        lambda fit: fit.transform(np.sqrt),
        lambda fit: difference(fit, fit, paired=False),
    ):
        with pytest.warns(jelrs.JelWarning):
            together = np.array(derive(jel(table)).confidence_interval())
        for column in (0, 1, 3):
            assert_allclose(
                together[:, column], derive(jel(table[:, column])).confidence_interval()
            )
    assert_allclose(jel(table[:, 1:3]).confidence_interval().high, wilson(np.array([3, 0]), 40)[1])


def test_values_outside_a_subpopulation_do_not_count():
    x, inside = np.r_[9.0, events(0, 50), -1.0], np.r_[0, np.ones(50), 0]
    assert_allclose(jel(x, weights=inside).confidence_interval(), wilson(0, 50), atol=1e-15)


# Designs.


def test_copies_in_clusters_add_nothing():
    for k in (0, 6, 15):
        x = events(k, 30)
        fit = jel(np.repeat(x, 7), groups=np.repeat(np.arange(30), 7))
        size = 30 if k == 0 else 210 * 29 / 209
        expected = wilson(k / 30 * size, size, laws.t.ppf(0.975, 29))
        assert_allclose(fit.confidence_interval(), expected, atol=1e-15)


def test_the_design_effect_from_its_definition():
    rng = np.random.default_rng(1)
    truth, predicted = counts.labels(2)(rng, 240, False)
    w, design = (
        rng.lognormal(size=240),
        {"groups": np.arange(240) // 6, "strata": np.arange(240) // 60},
    )
    size = w.sum() ** 2 / (w @ w)
    (_, fp), (fn, tp) = table = counts.table(truth, predicted, w * size / w.sum())
    scores = np.array([0, -tp, -tp, fn + fp])[(2 * truth + predicted).astype(int)]
    variance = jackknife(scores, "mean", weights=w, **design).standard_error ** 2
    effect = variance / (np.average(scores**2, weights=w) / (size - 1))
    effect = max(effect, min(1, 10 * np.sum((w * scores) ** 4) / np.sum((w * scores) ** 2) ** 2))
    test = jel((truth, predicted), "f1", weights=w, **design).test(0.5)
    expected = constrained_statistic(lambda m: counts.f_beta(m)[1], table, 0.5) / effect
    assert test.statistic == pytest.approx(expected, rel=1e-4)
    assert test.pvalue == pytest.approx(laws.f.sf(test.statistic, 1, 36))


def test_strata_cannot_make_a_few_events_exact():
    x = events(5, 100)
    expected = wilson(5, 100, laws.t.ppf(0.975, 98))
    assert_allclose(jel(x, strata=x).confidence_interval(), expected)


# Derived results.


def test_a_difference_of_proportions_is_the_risk_difference():
    arms = events(0, 50), events(20, 1000)
    fit, direct = difference(*map(jel, arms), paired=False), jel(arms, "mean_difference")
    assert_allclose(fit.confidence_interval(), direct.confidence_interval(), rtol=1e-8)
    assert fit.test(0).pvalue == pytest.approx(direct.test(0).pvalue)
    assert fit.n == (50, 1000)


@pytest.mark.parametrize(("b", "c"), [(0, 0), (0, 6), (9, 3)])
def test_two_accuracies_give_mcnemars_test(b, c):
    truth = np.arange(50) % 3
    right = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [b, c, 45 - b - c, 5], axis=1)
    first, second = (jel((truth, np.where(own, truth, truth - 1)), "accuracy") for own in right)
    fit = difference(first, second, paired=True)
    assert fit.test(0).statistic == pytest.approx((b - c) ** 2 / max(b + c, 1), abs=1e-8)
    agrees_with_its_test(fit)
    if b == c:
        assert fit.confidence_interval() == pytest.approx((-0.07135, 0.07135), abs=1e-5)


def test_two_models_share_their_true_labels():
    table = np.array([[[20, 0], [3, 1]], [[1, 0], [2, 9]]])
    truth, first, second = np.unravel_index(np.repeat(np.arange(8), table.ravel()), table.shape)
    paired = difference(jel((truth, first), "f1"), jel((truth, second), "f1"), paired=True)
    batch = jel((truth, np.column_stack([first, second])), "f1").transform(lambda f: f[0] - f[1])
    assert_allclose(batch.confidence_interval(), paired.confidence_interval(), rtol=1e-6)

    def gap(m):
        return counts.f_beta(m.sum(2))[1] - counts.f_beta(m.sum(1))[1]

    for end in paired.confidence_interval():
        assert constrained_statistic(gap, table, end) == pytest.approx(Z**2, rel=2e-3)


def test_subpopulations_of_one_design():
    x, first = np.r_[events(0, 50), events(20, 400)], events(50, 450)
    expected = jel((x[first], x[~first]), "mean_difference").confidence_interval()
    sides = jel(x, weights=first), jel(x, weights=1000 * ~first)
    assert_allclose(difference(*sides, paired=True).confidence_interval(), expected, rtol=0.01)
    part = difference(jel(x, weights=first), jel(x), paired=True)
    assert part.confidence_interval().low == pytest.approx(expected.low * 400 / 450, rel=0.01)
    assert part.confidence_interval().high > expected.high * 400 / 450


def test_omitted_rows_in_a_paired_difference():
    x = np.r_[events(0, 50), events(20, 400)]
    first, second = np.where([events(50, 450), ~events(50, 450)], x, np.nan)
    fit = difference(*(jel(own, nan_policy="omit") for own in (first, second)), paired=True)
    expected = jel((x[:50], x[50:]), "mean_difference").confidence_interval()
    assert_allclose(fit.confidence_interval(), expected, rtol=1e-8)


@pytest.mark.parametrize("table", [[[30, 5], [2, 18]], [[30, 0], [2, 18]], [[30, 3], [0, 18]]])
def test_a_transform_of_several_rates(table):
    rates = jel(rows_of(table), stats.Recall(average=None))
    balanced = jel(rows_of(table), "balanced_accuracy").confidence_interval()
    assert_allclose(rates.transform(np.mean).confidence_interval(), balanced, rtol=1e-6)
    ratios = rates.transform(lambda r: [r[1] / (1 - r[0]), (1 - r[1]) / r[0]])
    direct = jel(rows_of(table), "likelihood_ratios")
    assert_allclose(ratios.confidence_interval(), direct.confidence_interval(), rtol=1e-5)
    assert_allclose(ratios.test(2).pvalue, direct.test(2).pvalue, rtol=1e-4)
    assert "score" in repr(ratios)


@pytest.mark.parametrize("f", [np.log, np.sqrt, lambda p: np.log(p / (1 - p)), lambda p: 1 / p])
@pytest.mark.parametrize("statistic", ["mean", "proportion"])
def test_a_monotone_transform_at_the_limits(f, statistic):
    fit = jel(np.arange(30)[:, None] < [0, 4, 30], statistic)
    with np.errstate(divide="ignore"):
        expected = np.sort(f(np.array(fit.confidence_interval())), axis=0)
    assert_allclose(fit.transform(f).confidence_interval(), expected)
    assert_allclose(fit.transform(f).test(f(0.1)).pvalue, fit.test(0.1).pvalue)


def test_a_difference_of_logs_is_the_log_of_the_risk_ratio():
    for k in (0, 3):
        arms = events(12, 40), events(k, 50)
        fit = difference(*(jel(arm).transform(np.log) for arm in arms), paired=False)
        expected = jel(arms, "risk_ratio").transform(np.log).confidence_interval()
        assert_allclose(fit.confidence_interval(), expected, rtol=1e-6)
        agrees_with_its_test(fit)


def test_a_product_allows_for_a_factor_that_zero_hides():
    x = np.column_stack([events(0, 30), events(10, 30)])
    high = jel(x).transform(np.prod).confidence_interval().high
    assert high > wilson(0, 30)[1] / 3 * 1.1


def test_a_pole_within_reach_gives_the_whole_line():
    fit = jel(rows_of([[20, 10], [9, 21]]), stats.Recall(average=None))
    inverse = fit.transform(lambda r: 1 / (r[1] - r[0]))
    assert inverse.confidence_interval() == (-np.inf, np.inf)
    assert (inverse.test([-50, 2, 500]).pvalue > 0.05).all()
    edge = fit.transform(lambda r: np.log(r[1] - r[0])).confidence_interval()
    upper = fit.transform(lambda r: r[1] - r[0]).confidence_interval().high
    assert edge == pytest.approx((-np.inf, np.log(upper)), rel=1e-5)


@pytest.mark.parametrize("f", [np.abs, np.square])
def test_a_transform_reaches_its_own_extreme(f):
    rates = jel(rows_of([[20, 10], [6, 24]]), stats.Recall(average=None))
    gap, size = rates.transform(np.diff), rates.transform(lambda r: f(r[1] - r[0]))
    low, high = size.confidence_interval()
    assert -1e-5 < low <= 0
    assert high == pytest.approx(f(gap.confidence_interval().high[0]), rel=1e-6)
    assert size.test(0).pvalue == pytest.approx(gap.test(0).pvalue[0], rel=0.02)


def test_results_can_be_pickled():
    fit = jel(rows_of([[30, 0], [2, 18]]), stats.Recall(average=None))
    for result in (fit, difference(fit, fit, paired=True), fit.transform(lambda r: r.prod())):
        copy = pickle.loads(pickle.dumps(result))
        assert_array_equal(copy.confidence_interval(), result.confidence_interval())
        assert_array_equal(copy.standard_error, result.standard_error)


# Results that are not count data.


@pytest.mark.parametrize("paired", [False, True])
def test_a_constant_count_result_is_not_exact_beside_another_kind(paired):
    other = jel(np.random.default_rng(0).random(30))
    with pytest.raises(ValueError, match="no variation"):
        difference(jel(np.zeros(30)), other, paired=paired)
    assert difference(jel(events(9, 30)), other, paired=paired).status == "ok"


@pytest.mark.parametrize("verb", [jel, jackknife])
def test_identical_results(verb):
    x = np.random.default_rng(0).exponential(size=30)
    with pytest.warns(jelrs.JelWarning, match="identical"):
        fit = difference(verb(x, "gini"), verb(3 * x, "gini"), paired=True)
    assert (fit.estimate, fit.status, fit.test(0).pvalue) == (0, "identical", 1)
    assert np.isnan([*fit.confidence_interval(), fit.test(0.1).pvalue]).all()
    assert "identical" in repr(fit)
    with pytest.raises(ValueError, match="no variation"):
        difference(verb(x + 1, "mean"), verb(x, "mean"), paired=True)


def test_the_other_verbs_keep_their_own_intervals():
    assert jackknife(events(1, 30), "proportion").confidence_interval().low == 0
    fit = bootstrap((events(9, 30), events(1, 30)), "odds_ratio", rng=0)
    assert fit.confidence_interval().high == np.inf
    assert fit.n_failed == 0


def test_empty_cells_that_help_only_together():
    table = [[0, 30], [0, 0]]
    high = jel(rows_of(table), "cohens_kappa").confidence_interval().high
    assert constrained_statistic(counts.kappa, table, high) == pytest.approx(Z**2, rel=2e-3)


def test_a_transform_with_a_kink():
    rates = jel(rows_of([[24, 6], [6, 24]]), stats.Recall(average=None))
    # Both rates must rise, so the upper end is that of their pooled rows.
    expected = wilson(24, 30)[0], wilson(48, 60)[1]
    assert rates.transform(np.min).confidence_interval() == pytest.approx(expected, abs=1e-3)


def test_a_minimum_allows_for_the_input_that_it_ignores():
    rates = jel(rows_of([[144, 36], [6, 14]]), stats.Recall(average=None))
    assert rates.transform(np.min).confidence_interval().high == pytest.approx(0.8322, abs=1e-3)


def test_a_flat_transform_is_refused():
    with pytest.raises(ValueError, match="no variation"):
        jel(events(10, 30)).transform(lambda p: max(p, 0.5))
