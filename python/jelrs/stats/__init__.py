"""The built-in statistics.

A statistic holds only its parameters. Pass it with the data to `jelrs.jel`, `jelrs.jackknife` or
`jelrs.bootstrap`, or call it for the estimate alone. One without required parameters also answers
to its snake_case name, such as "mean", "auc" or "gini_mean_difference".

- Moments: `Mean`, `MeanDifference`, `Variance`, `Std`, `Skewness`, `Kurtosis`, `Covariance`,
  `Pearson`.
- Ratios and effect sizes: `Ratio`, `MeanRatio`, `CohensD`, `SharpeRatio`, `CoefficientOfVariation`.
- Proportions: `Proportion`, `OddsRatio`.
- A classifier's metrics: `Accuracy`, `BalancedAccuracy`, `Precision`, `Recall`, `F1`, `FBeta`,
  `Specificity`, `NegativePredictiveValue`, `LikelihoodRatios`, `MatthewsCorrelation`,
  `CohensKappa`, `CalibrationCurve`.
- Losses: `BrierScore`, `LogLoss`, `MAE`, `MSE`, `RMSE`, `R2`.
- Quantiles and CDFs: `Quantile`, `Median`, `SmoothQuantile`, `QuantileDifference`, `QuantileRange`,
  `IQR`, `SmoothCDF`.
- Diagnostic accuracy: `AUC`, `ROC`, `PartialAUC`, `VUS`, `SensitivitySpecificity`.
- Ranking metrics: `RocAuc`, `AveragePrecision`.
- Spread and inequality: `MeanAbsoluteDeviation`, `GiniMeanDifference`, `Gini`,
  `ProbabilityWeightedMoment`, `RankedSetMean`.
- Risk measures: `ExpectedShortfall`, `ProportionalHazardsTransform`, `RightTailDeviation`,
  `WangTransform`, `DistortionRisk`.
- Ranks and copulas: `Kendall`, `Spearman`, `Copula`, `TailCopula`, `CopulaParameter`.
- Regression: `OLS`, `ErrorVariance`, `ImputedMean`, `VaryingCoefficientErrorVariance`.
- Projections: `PLS`, `PCA`.
- Censored data: `SurvivalProbability`, `AFT`, `TransformationModel`.
- Time series: `Autocorrelation`, `Autoregression`.
- Your own function: `UStatistic`, `EstimatingEquations`, `MaximumLikelihood`.

Notes
-----
Each statistic names its arrays. Several go in a tuple in that order, or in a dict under those
names. They are either independent samples or paired columns of the same rows.

The shapes that each statistic states are for one data set. Where it wants a 1-D array and gets more
dimensions, it runs on every column, and the batch's axes come first in the estimate. Statistics
that take a matrix, and those of a time series, do not batch.

Weights are inverse inclusion probabilities, not counts. `jel` and `jackknife` accept `strata` only
for a statistic that takes weights. `jel` needs at least 6 units, except on count data.

The references name the source of each method. Many formulas were derived for this package without
the paper's text, so the numbers may differ from a paper's.

Examples
--------
>>> import numpy as np
>>> import jelrs
>>> from jelrs import stats
>>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
>>> round(stats.Gini()(x), 3)
0.413
>>> fit = jelrs.jel(x, stats.Gini())
>>> np.round(fit.confidence_interval(), 3).tolist()
[0.281, 0.593]
>>> jelrs.jel(x, "gini").estimate == fit.estimate
True
"""

from ._base import Statistic
from ._calibration_curve import CalibrationCurve
from ._classification import (
    F1,
    Accuracy,
    BalancedAccuracy,
    CohensKappa,
    FBeta,
    LikelihoodRatios,
    MatthewsCorrelation,
    NegativePredictiveValue,
    Precision,
    Recall,
    Specificity,
)
from ._diagnostics import AUC, ROC, VUS, PartialAUC, SensitivitySpecificity
from ._effect_sizes import CoefficientOfVariation, CohensD, MeanRatio, Ratio, SharpeRatio
from ._equations import EstimatingEquations, MaximumLikelihood
from ._inequality import (
    Gini,
    GiniMeanDifference,
    MeanAbsoluteDeviation,
    ProbabilityWeightedMoment,
    RankedSetMean,
)
from ._losses import MAE, MSE, R2, RMSE, BrierScore, LogLoss
from ._moments import Covariance, Kurtosis, Mean, MeanDifference, Pearson, Skewness, Std, Variance
from ._projection import PCA, PLS
from ._proportions import OddsRatio, Proportion
from ._quantiles import (
    IQR,
    Median,
    Quantile,
    QuantileDifference,
    QuantileRange,
    SmoothCDF,
    SmoothQuantile,
)
from ._ranking import AveragePrecision, RocAuc
from ._ranks import Copula, CopulaParameter, Kendall, Spearman, TailCopula
from ._regression import OLS, ErrorVariance, ImputedMean, VaryingCoefficientErrorVariance
from ._risk import (
    DistortionRisk,
    ExpectedShortfall,
    ProportionalHazardsTransform,
    RightTailDeviation,
    WangTransform,
)
from ._survival import AFT, SurvivalProbability, TransformationModel
from ._time_series import Autocorrelation, Autoregression
from ._u_statistic import UStatistic

__all__ = [
    "AFT",
    "AUC",
    "F1",
    "IQR",
    "MAE",
    "MSE",
    "OLS",
    "PCA",
    "PLS",
    "R2",
    "RMSE",
    "ROC",
    "VUS",
    "Accuracy",
    "Autocorrelation",
    "Autoregression",
    "AveragePrecision",
    "BalancedAccuracy",
    "BrierScore",
    "CalibrationCurve",
    "CoefficientOfVariation",
    "CohensD",
    "CohensKappa",
    "Copula",
    "CopulaParameter",
    "Covariance",
    "DistortionRisk",
    "ErrorVariance",
    "EstimatingEquations",
    "ExpectedShortfall",
    "FBeta",
    "Gini",
    "GiniMeanDifference",
    "ImputedMean",
    "Kendall",
    "Kurtosis",
    "LikelihoodRatios",
    "LogLoss",
    "MatthewsCorrelation",
    "MaximumLikelihood",
    "Mean",
    "MeanAbsoluteDeviation",
    "MeanDifference",
    "MeanRatio",
    "Median",
    "NegativePredictiveValue",
    "OddsRatio",
    "PartialAUC",
    "Pearson",
    "Precision",
    "ProbabilityWeightedMoment",
    "Proportion",
    "ProportionalHazardsTransform",
    "Quantile",
    "QuantileDifference",
    "QuantileRange",
    "RankedSetMean",
    "Ratio",
    "Recall",
    "RightTailDeviation",
    "RocAuc",
    "SensitivitySpecificity",
    "SharpeRatio",
    "Skewness",
    "SmoothCDF",
    "SmoothQuantile",
    "Spearman",
    "Specificity",
    "Statistic",
    "Std",
    "SurvivalProbability",
    "TailCopula",
    "TransformationModel",
    "UStatistic",
    "Variance",
    "VaryingCoefficientErrorVariance",
    "WangTransform",
]
