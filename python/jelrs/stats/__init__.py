"""The built-in statistics. One without required parameters also answers to its snake_case name."""

from ._base import Statistic
from ._diagnostics import AUC, ROC, VUS, PartialAUC, SensitivitySpecificity
from ._equations import EstimatingEquations, MaximumLikelihood
from ._inequality import (
    Gini,
    GiniMeanDifference,
    MeanAbsoluteDeviation,
    ProbabilityWeightedMoment,
    RankedSetMean,
)
from ._moments import Covariance, Kurtosis, Mean, MeanDifference, Pearson, Skewness, Std, Variance
from ._projection import PCA, PLS
from ._quantiles import (
    IQR,
    Median,
    Quantile,
    QuantileDifference,
    QuantileRange,
    SmoothCDF,
    SmoothQuantile,
)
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
    "IQR",
    "OLS",
    "PCA",
    "PLS",
    "ROC",
    "VUS",
    "Autocorrelation",
    "Autoregression",
    "Copula",
    "CopulaParameter",
    "Covariance",
    "DistortionRisk",
    "ErrorVariance",
    "EstimatingEquations",
    "ExpectedShortfall",
    "Gini",
    "GiniMeanDifference",
    "ImputedMean",
    "Kendall",
    "Kurtosis",
    "MaximumLikelihood",
    "Mean",
    "MeanAbsoluteDeviation",
    "MeanDifference",
    "Median",
    "PartialAUC",
    "Pearson",
    "ProbabilityWeightedMoment",
    "ProportionalHazardsTransform",
    "Quantile",
    "QuantileDifference",
    "QuantileRange",
    "RankedSetMean",
    "RightTailDeviation",
    "SensitivitySpecificity",
    "Skewness",
    "SmoothCDF",
    "SmoothQuantile",
    "Spearman",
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
