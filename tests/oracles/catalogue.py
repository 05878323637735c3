"""Every statistic beside its literal definition, for the tests that all of them must pass."""

from functools import partial

import numpy as np
from scipy import stats as laws

from jelrs import stats
from oracles import (
    counts,
    diagnostics,
    equations,
    inequality,
    projection,
    ranking,
    ranks,
    regression,
    risk,
    samplers,
    survival,
    time_series,
    verification,
)
from oracles.effect_sizes import EFFECT_SIZES
from oracles.entry import Entry, of_rows
from oracles.losses import LOSSES
from oracles.moments import covariance
from oracles.quantiles import default_smooth_quantile, smooth_cdf, smooth_quantile
from oracles.u_statistic import distance, u_statistic

COLUMN, PAIR = samplers.columns(1), samplers.columns(2)
TWO_SAMPLES = samplers.samples(2)

MOMENTS = {
    "mean": Entry(
        stats.Mean(), np.mean, COLUMN, power=1, weighted=lambda x, w: np.average(x, weights=w)
    ),
    "mean_difference": Entry(
        stats.MeanDifference(),
        lambda x, y: x.mean() - y.mean(),
        TWO_SAMPLES,
        power=1,
        independent=True,
        weighted=lambda x, y, w: np.average(x, weights=w[0]) - np.average(y, weights=w[1]),
    ),
    "variance": Entry(
        stats.Variance(),
        lambda x: x.var(ddof=1),
        COLUMN,
        power=2,
        weighted=lambda x, w: covariance(x, x, w),
    ),
    "variance_0": Entry(
        stats.Variance(0), np.var, COLUMN, power=2, weighted=lambda x, w: covariance(x, x, w, 0)
    ),
    "variance_3": Entry(stats.Variance(3), lambda x: x.var(ddof=3), COLUMN, power=2),
    "std": Entry(
        stats.Std(),
        lambda x: x.std(ddof=1),
        COLUMN,
        power=1,
        weighted=lambda x, w: covariance(x, x, w) ** 0.5,
    ),
    "skewness": Entry(
        stats.Skewness(), lambda x: np.mean(((x - x.mean()) / x.std()) ** 3), COLUMN, power=0
    ),
    "kurtosis": Entry(
        stats.Kurtosis(), lambda x: np.mean(((x - x.mean()) / x.std()) ** 4) - 3, COLUMN, power=0
    ),
    "covariance": Entry(
        stats.Covariance(), lambda x, y: np.cov(x, y)[0, 1], PAIR, power=2, weighted=covariance
    ),
    "pearson": Entry(
        stats.Pearson(),
        lambda x, y: laws.pearsonr(x, y).statistic,
        PAIR,
        power=0,
        weighted=lambda x, y, w: (
            covariance(x, y, w) / (covariance(x, x, w) * covariance(y, y, w)) ** 0.5
        ),
    ),
}


def of_scores(statistic, literal, count=2, **options):
    return Entry(statistic, literal, samplers.samples(count), power=0, independent=True, **options)


ROC_CURVES = {
    "auc": of_scores(stats.AUC(), diagnostics.auc, weighted=diagnostics.auc),
    "vus": of_scores(stats.VUS(), diagnostics.vus, 3),
    "roc": of_scores(
        stats.ROC([0.4, 0.6], 0.9), lambda x, y: [diagnostics.roc(x, y, t, 0.9) for t in (0.4, 0.6)]
    ),
    "roc_linear": of_scores(
        stats.ROC(0.4, 0.4, "linear"), lambda x, y: diagnostics.roc(x, y, 0.4, 0.4, "linear")
    ),
    "partial_auc": of_scores(
        stats.PartialAUC((0.15, 0.6)), lambda x, y: diagnostics.partial_auc(x, y, 0.15, 0.6)
    ),
    "mean_sensitivity": of_scores(
        stats.PartialAUC((0.5, 1), True), lambda x, y: 2 * diagnostics.partial_auc(x, y, 0.5, 1)
    ),
}

DIAGNOSTICS = ROC_CURVES | {
    "sensitivity_specificity": Entry(
        stats.SensitivitySpecificity(0.25),
        lambda *data: verification.solve("dr", *data)[6:],
        samplers.partly_verified,
        power=None,
        deleted=of_rows(partial(verification.newton_step, "dr")),
        batches=False,
        min_rows=90,
        many_rows=10_000,
    ),
}


def lightly_tied(rng, n, ties):
    """Ties come in pairs, since more would make the default smooth quantiles plain."""
    (x,) = COLUMN(rng, n, False)
    return [rng.permutation(x[np.arange(n) // 2]) if ties else x]


def default_iqr(whole):
    low, high = (default_smooth_quantile(q, whole) for q in (0.25, 0.75))
    return lambda x: high(x) - low(x)


def plain_quantile(statistic, q):
    """It is resampled as it is, but its deletions are those of the smooth quantile."""
    deleted = of_rows(partial(default_smooth_quantile, q))
    return Entry(
        statistic, partial(np.quantile, q=q), lightly_tied, power=1, deleted=deleted, min_rows=26
    )


SMOOTH_QUANTILES = {
    "smooth_quantile": Entry(
        stats.SmoothQuantile([0.45, 0.55], 2.5),
        lambda x: [smooth_quantile(x, q, 2.5) for q in (0.45, 0.55)],
        COLUMN,
        power=1,
    ),
    "quantile_range": Entry(
        stats.QuantileRange((0.42, 0.58), 2),
        lambda x: smooth_quantile(x, 0.58, 2) - smooth_quantile(x, 0.42, 2),
        COLUMN,
        power=1,
    ),
    "quantile_difference": Entry(
        stats.QuantileDifference(0.5, 1.5),
        lambda x, y: smooth_quantile(x, 0.5, 1.5) - smooth_quantile(y, 0.5, 1.5),
        TWO_SAMPLES,
        power=1,
        independent=True,
    ),
}

QUANTILES = SMOOTH_QUANTILES | {
    "iqr": Entry(
        stats.IQR(),
        lambda x: default_iqr(x)(x),
        lightly_tied,
        power=1,
        resampled=of_rows(default_iqr),
        min_rows=48,
    ),
    "quantile": plain_quantile(stats.Quantile(0.4), 0.4),
    "median": plain_quantile(stats.Median(), 0.5),
    "smooth_cdf": Entry(
        stats.SmoothCDF([1.1, 2.5], 0.8), smooth_cdf, COLUMN, power=None, weighted=smooth_cdf
    ),
}

INEQUALITY = {
    "mean_absolute_deviation": Entry(
        stats.MeanAbsoluteDeviation(), inequality.absolute_deviation, COLUMN, power=1
    ),
    "gini_mean_difference": Entry(
        stats.GiniMeanDifference(),
        inequality.gini_mean_difference,
        COLUMN,
        power=1,
        weighted=inequality.gini_mean_difference,
    ),
    "gini": Entry(stats.Gini(), inequality.gini, COLUMN, power=0, weighted=inequality.gini),
    "probability_weighted_moment": Entry(
        stats.ProbabilityWeightedMoment([3, 0, 1]), inequality.weighted_moments, COLUMN, power=1
    ),
    "ranked_set_mean": Entry(
        stats.RankedSetMean(),
        inequality.ranked_set_mean,
        samplers.ranked_sets,
        power=None,
        own_strata=lambda x, rank: rank,
        min_rows=40,
    ),
}

RISK = {
    f"{measure.__name__}({getattr(parameter, '__name__', parameter)})": Entry(
        measure(parameter), risk.distorted(g), COLUMN, power=1
    )
    for measure, parameter, g in risk.MEASURES
} | {
    "expected_shortfall": Entry(
        stats.ExpectedShortfall(0.6),
        risk.distorted(risk.shortfall(0.6)),
        COLUMN,
        power=1,
        deleted=of_rows(partial(risk.held_shortfall, level=0.6)),
        min_rows=32,
    ),
}

RANKS = {
    "kendall": Entry(stats.Kendall(), ranks.kendall, PAIR, power=0),
    "spearman": Entry(stats.Spearman(), ranks.spearman, PAIR, power=0),
    "copula": Entry(
        stats.Copula([0.4, 0.6], [0.4, 0.6], 0.2),
        ranks.smoothed_copula([(0.4, 0.4), (0.6, 0.6)], [(0.2, 0.2)] * 2),
        samplers.normal_pair,
        power=0,
        min_rows=70,
    ),
    "tail_copula": Entry(
        stats.TailCopula(k=15, bandwidth=0.6),
        lambda x, y: ranks.tail_copula(15, 0.6, len(x))(x, y),
        samplers.normal_pair,
        power=0,
        resampled=of_rows(lambda x, y: ranks.tail_copula(15, 0.6, len(x))),
        min_rows=70,
    ),
    "copula_parameter": Entry(
        stats.CopulaParameter("frank"),
        partial(ranks.copula_parameter, "frank"),
        samplers.normal_pair,
        power=0,
        min_rows=30,
        many_rows=5000,
    ),
}


def linear_model(statistic, literal, sampler=samplers.regression, **options):
    return Entry(
        statistic, literal, sampler, batches=False, min_rows=40, many_rows=10_000, **options
    )


def with_knots(y, x, w, t):
    return regression.varying_error_variance(t, 4, regression.NOISE)


REGRESSION = {
    "ols": linear_model(stats.OLS(), regression.ols, power=None, weighted=regression.ols),
    "error_variance": linear_model(stats.ErrorVariance(), regression.error_variance, power=2),
    "imputed_mean": linear_model(
        stats.ImputedMean(),
        regression.imputed_mean,
        samplers.nonresponse,
        power=1,
        weighted=regression.imputed_mean,
    ),
    "varying_coefficient_error_variance": linear_model(
        stats.VaryingCoefficientErrorVariance(regression.NOISE, 4),
        lambda *data: with_knots(*data)(*data),
        samplers.varying_coefficients,
        power=None,
        deleted=of_rows(with_knots),
        bootstrap_refusal="overfitted",
    ),
}


def aligned(statistic, sampler, power):
    """Each refit is aligned to the fit of the whole sample."""

    def refit(*data):
        return projection.aligned_refit(statistic, data)

    return linear_model(
        statistic, lambda *data: refit(*data)(*data), sampler, power=power, resampled=of_rows(refit)
    )


PROJECTION = {
    "pls": aligned(stats.PLS(2), samplers.regression, 0),
    "pls_weights": aligned(stats.PLS(2, "weights"), samplers.regression, 0),
    "pca": aligned(stats.PCA(2), samplers.predictors, 0),
    "pca_variances": aligned(stats.PCA(2, "variances"), samplers.predictors, 2),
}


def survival_model(statistic, name, many_rows):
    """A deletion is one Newton step, and a resample is solved in full."""
    return Entry(
        statistic,
        partial(survival.coefficients, name),
        samplers.censored_regression,
        power=None,
        deleted=partial(survival.newton_step, name),
        resampled=of_rows(partial(survival.refit, name)),
        batches=False,
        min_rows=50,
        many_rows=many_rows,
        tolerance=1e-8,
    )


SURVIVAL = {
    "survival_probability": Entry(
        stats.SurvivalProbability([4, 8]),
        partial(survival.kaplan_meier, at=[4, 8]),
        samplers.censored,
        power=None,
        min_rows=40,
    ),
    "aft": survival_model(stats.AFT(), "aft", 2000),
    "hazards": survival_model(stats.TransformationModel(), "hazards", 300),
    "odds": survival_model(stats.TransformationModel("odds"), "odds", 300),
}


def solved(statistic, literal):
    """The user's function runs in the calling thread, and is differentiated numerically."""
    return Entry(
        statistic,
        literal,
        COLUMN,
        power=None,
        batches=False,
        many_rows=50,
        rtol=1e-9,
        tolerance=1e-7,
    )


EQUATIONS = {
    "estimating_equations": solved(
        stats.EstimatingEquations(equations.variation, [1, 0.6]),
        lambda x: [np.log(x.mean()), x.std() / x.mean()],
    ),
    "maximum_likelihood": solved(
        stats.MaximumLikelihood(equations.normal, [1, 1]), lambda x: [x.mean(), x.std()]
    ),
}


def serial(statistic, of_some_rows):
    """A row keeps its neighbours from the whole series."""
    return Entry(
        statistic,
        lambda x: of_some_rows(x, np.arange(len(x))),
        samplers.series,
        power=0,
        resampled=lambda x: partial(of_some_rows, x),
        serial=True,
        batches=False,
        min_rows=80,
    )


TIME_SERIES = {
    "autocorrelation": serial(stats.Autocorrelation([1, 3]), time_series.autocorrelation),
    "autoregression": serial(stats.Autoregression(2), time_series.autoregression),
}

U_STATISTICS = {
    "u_statistic": Entry(
        stats.UStatistic(distance, 2),
        u_statistic(distance, 2),
        COLUMN,
        power=1,
        batches=False,
        many_rows=300,
    ),
    "u_statistic_of_two": Entry(
        stats.UStatistic(distance, (1, 1)),
        u_statistic(distance, 1, 1),
        TWO_SAMPLES,
        power=1,
        independent=True,
        batches=False,
        many_rows=200,
    ),
}

ALL = (
    MOMENTS
    | EFFECT_SIZES
    | LOSSES
    | DIAGNOSTICS
    | ranking.ENTRIES
    | QUANTILES
    | INEQUALITY
    | RISK
    | RANKS
    | REGRESSION
    | PROJECTION
    | SURVIVAL
    | EQUATIONS
    | TIME_SERIES
    | U_STATISTICS
    | counts.ENTRIES
)


def where(condition):
    return {name: entry for name, entry in ALL.items() if condition(entry)}


def entry_of(statistic):
    """An entry of the same class, for what does not depend on the parameters."""
    return next(entry for entry in ALL.values() if type(entry.statistic) is type(statistic))
