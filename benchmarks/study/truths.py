"""The true value of each statistic on `specimens.data`, of its last component if it has several."""

import functools
import math

import numpy as np
from scipy import integrate, stats

import specimens

from . import counts

# The mild law is folded at 0, which changes it by 3 parts in 10 million.
LAWS = {
    "mild": lambda rng, size: np.abs(rng.normal(1, 0.2, size)),
    "hard": lambda rng, size: rng.exponential(size=size),
}
DISTRIBUTIONS = {"mild": stats.norm(1, 0.2), "hard": stats.expon()}
# These cost far more than a sort, so they get fewer and smaller samples.
COSTLY = ("aft", "copula_parameter", "estimating_equations", "maximum_likelihood")
COSTLY += ("transformation_model", "u_statistic")


def over_quantiles(function, start=0, stop=1):
    return integrate.quad(function, start, stop)[0]


def distorted(law, g):
    """The integral of g(P(X > x)) over the positive numbers."""
    return integrate.quad(lambda x: g(law.sf(x)), 0, 200, points=[1, 2, 5])[0]


def weighted_moment(law):
    return over_quantiles(lambda p: p * law.ppf(p))


def mean_difference(law):
    return 4 * weighted_moment(law) - 2 * law.mean()


def roc(law, fpr):
    return law.sf(law.isf(fpr) - 0.3)


def ill_above(law, x):
    """The chance that a row scores above `x` and is ill."""
    return over_quantiles(lambda p: 1 - 1 / (1 + law.ppf(p)), law.cdf(x))


def over_the_ill(law, function):
    """The mean of function(share of rows above, share ill and above), over the ill."""

    def term(p):
        x = law.ppf(p)
        return x / (1 + x) * function(1 - p, ill_above(law, x))

    return integrate.fixed_quad(np.vectorize(term), 0, 1, n=40)[0] / ill_above(law, 0)


def roc_auc(law):
    return 1 - over_the_ill(law, lambda rows, ill: rows - ill) / (1 - ill_above(law, 0))


def volume(law, p):
    middle = law.ppf(p) + 0.3
    return law.cdf(middle) * law.sf(middle - 0.6)


def over_risks(law, function):
    """The mean of a function of the chance that `y_true` is 1."""
    return over_quantiles(lambda p: function(1 - 1 / (1 + abs(law.ppf(p)))))


def mean_absolute_deviation(law):
    return 2 * law.expect(lambda x: x - 1, lb=1)


FORMULAS = {
    "aft": lambda law: -0.2,
    "auc": lambda law: over_quantiles(lambda fpr: roc(law, fpr)),
    "autocorrelation": lambda law: 0,
    "autoregression": lambda law: 0,
    "brier_score": lambda law: over_risks(law, lambda p: p * (1 - p)),
    "coefficient_of_variation": lambda law: law.std() / law.mean(),
    "cohens_d": lambda law: -0.3 / law.std(),
    "average_precision": lambda law: over_the_ill(law, lambda rows, ill: ill / rows),
    "covariance": lambda law: law.var(),
    "distortion_risk": lambda law: distorted(law, specimens.worse_of_two),
    "error_variance": lambda law: law.var(),
    "estimating_equations": lambda law: law.var(),
    "expected_shortfall": lambda law: over_quantiles(law.ppf, 0.8) / 0.2,
    "gini": lambda law: mean_difference(law) / 2 / law.mean(),
    "gini_mean_difference": mean_difference,
    "imputed_mean": lambda law: 3 * law.mean(),
    "iqr": lambda law: law.ppf(0.75) - law.ppf(0.25),
    "kendall": lambda law: 0.5,
    "kurtosis": lambda law: law.stats("k"),
    "log_loss": lambda law: over_risks(law, lambda p: stats.entropy([p, 1 - p])),
    "mae": mean_absolute_deviation,
    "maximum_likelihood": lambda law: law.std(),
    "mean": lambda law: law.mean(),
    "mean_absolute_deviation": mean_absolute_deviation,
    "mean_difference": lambda law: -0.3,
    "mean_ratio": lambda law: 1 / 1.3,
    "median": lambda law: law.median(),
    "mse": lambda law: law.var(),
    "ols": lambda law: 0.5,
    "partial_auc": lambda law: over_quantiles(lambda fpr: roc(law, fpr), 0.1, 0.6),
    # The first eigenvector of [[1, 1], [1, 2]].
    "pca": lambda law: math.sqrt(0.5 + math.sqrt(5) / 10),
    "pearson": lambda law: math.sqrt(0.5),
    "probability_weighted_moment": weighted_moment,
    "proportional_hazards_transform": lambda law: distorted(law, lambda s: s**0.85),
    "quantile": lambda law: law.ppf(0.7),
    "quantile_difference": lambda law: -0.3,
    "quantile_range": lambda law: law.ppf(0.8) - law.ppf(0.2),
    "r2": lambda law: 0.5,
    "ranked_set_mean": lambda law: law.mean(),
    "ratio": lambda law: 2,
    "right_tail_deviation": lambda law: distorted(law, lambda s: s**0.85) - law.mean(),
    "rmse": lambda law: law.std(),
    "roc": lambda law: roc(law, 0.3),
    "sharpe_ratio": lambda law: law.mean() / law.std(),
    "roc_auc": roc_auc,
    "skewness": lambda law: law.stats("s"),
    "smooth_cdf": lambda law: law.cdf(1),
    "smooth_quantile": lambda law: law.ppf(0.7),
    "spearman": lambda law: 6 / math.pi * math.asin(8**-0.5) if law.stats("s") == 0 else 2 / 3,
    "std": lambda law: law.std(),
    "tail_copula": lambda law: 0.5,
    "u_statistic": mean_difference,
    "variance": lambda law: law.var(),
    "varying_coefficient_error_variance": lambda law: law.var(),
    "vus": lambda law: over_quantiles(lambda p: volume(law, p)),
    "wang_transform": lambda law: distorted(law, lambda s: stats.norm.cdf(stats.norm.ppf(s) + 0.5)),
}


def of_table(formula):
    """A metric of `y_true` against whether x exceeds 1."""

    def value(law):
        halves = (0, law.cdf(1)), (law.cdf(1), 1)
        ill = [over_quantiles(lambda p: 1 - 1 / (1 + abs(law.ppf(p))), *half) for half in halves]
        return formula(np.array([np.diff(halves).ravel() - ill, ill]))

    return value


def odds(p):
    return p / (1 - p)


FORMULAS |= {
    "accuracy": of_table(np.trace),
    "balanced_accuracy": of_table(lambda p: np.mean(np.diag(p) / p.sum(1))),
    "calibration_curve": of_table(lambda p: p[1].sum()),
    "cohens_kappa": of_table(counts.kappa),
    "f1": of_table(lambda p: counts.f1(p)[1]),
    "f_beta": of_table(lambda p: 5 * p[1, 1] / (4 * p[1].sum() + p[:, 1].sum())),
    "likelihood_ratios": of_table(lambda p: p[1, 0] / p[1].sum() / (p[0, 0] / p[0].sum())),
    "matthews_correlation": of_table(counts.matthews),
    "negative_predictive_value": of_table(lambda p: p[0, 0] / p[:, 0].sum()),
    "odds_ratio": lambda law: odds(law.sf(1.1)) / odds(law.sf(0.8)),
    "precision": of_table(lambda p: p[1, 1] / p[:, 1].sum()),
    "proportion": lambda law: law.sf(1.1),
    "recall": of_table(lambda p: p[1, 1] / p[1].sum()),
    "specificity": of_table(lambda p: p[0, 0] / p[0].sum()),
}


def simulated(name, kind):
    """The mean estimate of very large samples."""
    statistic, rng = specimens.statistics()[name], np.random.default_rng(0)
    n, count = (2_000, 40) if name in COSTLY else (100_000, 10)
    samples = (specimens.data(statistic, LAWS[kind], n, rng) for _ in range(count))
    return np.mean([np.ravel(statistic(sample))[-1] for sample in samples])


@functools.cache
def true_value(name, kind):
    if name in FORMULAS:
        return float(FORMULAS[name](DISTRIBUTIONS[kind]))
    return simulated(name, kind)
