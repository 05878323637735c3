"""The empirical likelihood solvers and their calibrations, through the mean."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats as laws
from statsmodels.emplike.descriptive import DescStat

from jelrs import JelWarning, jackknife, jel
from oracles.support import el_ratio

B = np.array([1, 2, 3, 5, 8, 13, 4, 6, 2, 9.0])
Z = np.array([2, 1, 4, 3, 9, 7, 8, 5, 6, 3.0])
CUT = laws.chi2.ppf(0.95, 1)


def test_worked_example():
    fit = jel(B, calibration="chi2")
    assert_allclose(fit.confidence_interval(), (3.41555, 7.85575), atol=5e-6)
    assert fit.test(4).statistic == pytest.approx(1.632, abs=5e-4)
    assert fit.standard_error == pytest.approx(1.19304, abs=5e-6)
    assert jel(np.c_[B, Z], calibration="chi2").joint_test([4, 4]).statistic == pytest.approx(
        1.816, abs=5e-4
    )


@pytest.mark.parametrize("value", [1, 13, 20, -np.inf])
def test_outside_the_open_hull(value):
    test = jel(B, calibration="chi2").test(value)
    assert (test.statistic, test.pvalue, test.status) == (np.inf, 0, "outside_hull")
    assert np.isnan(test.weights).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_statsmodels(seed):
    x = np.random.default_rng(seed).exponential(size=(80, 3))
    fit, theirs = jel(x[:, 0], calibration="chi2"), DescStat(x[:, 0])
    assert_allclose(fit.confidence_interval(), theirs.ci_mean(), rtol=1e-7)
    assert_allclose(
        [fit.test(1.1).statistic, fit.test(1.1).pvalue], theirs.test_mean(1.1)[:2], rtol=1e-7
    )
    joint = jel(x, calibration="chi2").joint_test([1, 1.1, 0.9])
    expected = DescStat(x).mv_test_mean(np.array([1, 1.1, 0.9]))
    assert_allclose([joint.statistic, joint.pvalue], expected[:2], rtol=1e-7)


@pytest.mark.parametrize("n", [6, 31, 1000, 70_000])
@pytest.mark.parametrize("law", ["normal", "cauchy", "binary", "outlier"])
def test_ratio_and_ends_equal_a_nested_solver(n, law):
    rng = np.random.default_rng(n)
    x = {
        "normal": rng.normal(size=n),
        "cauchy": rng.standard_cauchy(n),
        "binary": (np.arange(n) % 5 == 0) * 1.0,
        "outlier": np.append(rng.normal(size=n - 1), 1e12),
    }[law]
    fit = jel(x, calibration="chi2")
    for level in (0.01, 0.95, 0.999999):
        for end in fit.confidence_interval(level):
            assert el_ratio(x - end) == pytest.approx(laws.chi2.ppf(level, 1), rel=1e-8)
    values = np.quantile(x, [0.01, 0.3]) + 1e-9
    assert_allclose(fit.test(values).statistic, [el_ratio(x - v) for v in values], rtol=1e-9)


def test_a_tiny_ratio_keeps_its_digits():
    x = np.tile([0.0, 1.0], 50_000)
    assert jel(x).test(0.5 + 2**-30).statistic == pytest.approx(4e5 * 2.0**-60, rel=1e-6)
    assert jel(x).test(0.5).statistic == 0


@pytest.mark.parametrize("adjusted", [False, True])
def test_weights_are_the_maximiser(adjusted):
    for data, value in [(B, 4.0), (np.c_[B, Z], np.array([4.0, 5.0]))]:
        fit = jel(data, adjusted=adjusted, calibration="chi2")
        test = fit.joint_test(value) if data.ndim > 1 else fit.test(value)
        g = data - value
        g = np.concatenate([g, [-np.log(10) / 2 * g.mean(axis=0)]]) if adjusted else g
        assert test.weights.sum() == pytest.approx(1)
        assert_allclose(test.weights @ g, 0, atol=1e-9)
        assert -2 * np.log(len(g) * test.weights).sum() == pytest.approx(test.statistic)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"calibration": "f"},
        {"calibration": "bartlett"},
        {"adjusted": True},
        {"calibration": "f", "adjusted": True},
    ],
)
def test_a_test_agrees_with_the_interval(options):
    fit = jel(np.random.default_rng(1).lognormal(size=(40, 3)), **options)
    low, high = fit.confidence_interval(0.9)
    assert_allclose(fit.test([low, high]).pvalue, 0.1, rtol=1e-8)
    assert_allclose(fit.test(low, "greater").pvalue, 0.05, rtol=1e-8)
    assert_allclose(fit.test(low, "less").pvalue, 0.95, rtol=1e-8)
    assert_allclose(fit.test(high, "less").pvalue, 0.05, rtol=1e-8)


def test_calibrations_use_their_laws():
    ratio = el_ratio(B - 4)
    m2, m3, m4 = laws.moment(B, [2, 3, 4])
    factor = 1 + (m4 / (2 * m2**2) - m3**2 / (3 * m2**3)) / 10
    assert jel(B, calibration="f").test(4).pvalue == pytest.approx(laws.f.sf(ratio, 1, 9))
    assert jel(B, calibration="bartlett").test(4).pvalue == pytest.approx(
        laws.chi2.sf(ratio / factor, 1)
    )
    joint = jel(np.c_[B, Z]).joint_test([4, 4])
    assert joint.pvalue == pytest.approx(laws.f.sf(joint.statistic * 8 / 18, 2, 8))
    with pytest.raises(ValueError, match="one dimension"):
        jel(np.c_[B, Z], calibration="bartlett").joint_test([4, 4])


def test_adjusted_is_finite_everywhere_and_has_a_ceiling():
    fit, a = jel(B, adjusted=True), np.log(10) / 2
    for value in (4, 20, -1e6):
        assert fit.test(value).statistic == pytest.approx(
            el_ratio(np.append(B - value, -a * (B.mean() - value)))
        )
    assert fit.test(np.inf).statistic == pytest.approx(fit.test(1e300).statistic)
    with pytest.raises(ValueError, match="too few units"):
        fit.confidence_interval(0.9999)
    with pytest.raises(ValueError, match="adjusted"):
        jel(B, adjusted=True, calibration="bartlett")


def test_jackknife_of_a_mean_is_the_t_test():
    fit, theirs = jackknife(B, "mean"), laws.ttest_1samp(B, 4, alternative="greater")
    test = fit.test(4, "greater")
    assert_allclose([test.statistic, test.pvalue, test.df], [theirs.statistic, theirs.pvalue, 9])
    assert_allclose(fit.confidence_interval(), laws.ttest_1samp(B, 0).confidence_interval())
    welch = laws.ttest_ind(B, 3 * Z[:7], equal_var=False)
    test = jackknife((B, 3 * Z[:7]), "mean_difference").test(0)
    assert_allclose(
        [test.statistic, test.pvalue, test.df], [welch.statistic, welch.pvalue, welch.df]
    )


def test_collinear_columns_lower_the_rank():
    fit = jel(np.c_[B, 2 * B])
    assert fit.joint_test([4, 8]).df == 1
    assert fit.joint_test([4, 8]).statistic == pytest.approx(el_ratio(B - 4))
    assert fit.joint_test([4, 8.001]).status == "outside_hull"
    shares = np.random.default_rng(0).dirichlet([2, 3, 4], 60)
    whole, part = jel(shares).joint_test([0.2, 0.3, 0.5]), jel(shares[:, :2]).joint_test([0.2, 0.3])
    assert_allclose([whole.statistic, whole.pvalue, whole.df], [part.statistic, part.pvalue, 2])
    with pytest.raises(ValueError, match="collinear"):
        fit.confidence_region()


@pytest.mark.parametrize(
    "mixing", [np.diag([1e-150, 1, 1e150]), [[1, 1, 1], [0, 1e-6, 0], [0, 0, 1e-4]]]
)
def test_joint_ratio_ignores_linear_maps(mixing):
    x, value = np.random.default_rng(2).exponential(size=(200, 3)), np.array([0.8, 1.2, 1.0])
    mixed = jel(x @ mixing).joint_test(value @ mixing)
    assert mixed.df == 3
    assert mixed.statistic == pytest.approx(jel(x).joint_test(value).statistic, rel=1e-7)


def test_joint_ratio_is_finite_exactly_inside_the_hull():
    from scipy.spatial import Delaunay

    rng = np.random.default_rng(3)
    x, values = rng.normal(size=(20, 3)), rng.normal(size=(300, 3))
    fit = jel(x)
    is_finite = [np.isfinite(fit.joint_test(value).statistic) for value in values]
    assert_array_equal(is_finite, Delaunay(x).find_simplex(values) >= 0)


@pytest.mark.parametrize("options", [{}, {"calibration": "chi2"}, {"adjusted": True}])
def test_a_region_is_where_the_joint_test_is_at_its_level(options):
    x = np.random.default_rng(4).lognormal(size=(60, 3)) * [1, 5, 1e6]
    points = jel(x, **options).confidence_region(0.9, components=(2, 0))
    pair = jel(x[:, [2, 0]], **options)
    assert_allclose([pair.joint_test(point).pvalue for point in points[::13]], 0.1, rtol=1e-6)
    following = np.roll(points, -1, axis=0)
    assert (points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]).sum() > 0


def test_too_few_units_are_refused():
    with pytest.raises(ValueError, match=r"6 units.*jackknife"):
        jel(B[:5])
    with pytest.raises(ValueError, match=r"high_dimensional_mean_test.*screen"):
        jel(np.c_[B, Z, B * Z]).joint_test(0)


def test_a_constant_column_spoils_only_itself():
    with pytest.raises(ValueError, match="no variation"):
        jel(np.full(10, 0.1))
    with pytest.warns(JelWarning, match="no variation") as caught:
        fit = jel(np.c_[B, np.ones(10), np.ones(10)])
    assert [warning.filename for warning in caught] == [__file__]
    assert_array_equal(fit.status, ["ok", "no_variation", "no_variation"])
    assert_array_equal(
        fit.confidence_interval().low, [jel(B).confidence_interval().low, np.nan, np.nan]
    )
    assert_array_equal(fit.test(4).pvalue, [jel(B).test(4).pvalue, np.nan, np.nan])
