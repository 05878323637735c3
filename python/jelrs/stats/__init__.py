"""The built-in statistics. One without required parameters also answers to its snake_case name."""

from ._base import Statistic
from ._dependence import Covariance, Pearson
from ._diagnostics import AUC, ROC, VUS, PartialAUC, SensitivitySpecificity
from ._moments import Kurtosis, Mean, MeanDifference, Skewness, Std, Variance
from ._quantiles import (
    IQR,
    Median,
    Quantile,
    QuantileDifference,
    QuantileRange,
    SmoothCDF,
    SmoothQuantile,
)
from ._time_series import Autocorrelation, Autoregression
from ._regression import *  # noqa: F403
from ._projection import *  # noqa: F403
from ._equations import *  # noqa: F403
from ._survival import *  # noqa: F403
from ._inequality import *  # noqa: F403
from ._risk import *  # noqa: F403
from ._ranks import *  # noqa: F403
from ._u_statistic import *  # noqa: F403

__all__ = [
    "AUC",
    "IQR",
    "ROC",
    "VUS",
    "Autocorrelation",
    "Autoregression",
    "Covariance",
    "Kurtosis",
    "Mean",
    "MeanDifference",
    "Median",
    "PartialAUC",
    "Pearson",
    "Quantile",
    "QuantileDifference",
    "QuantileRange",
    "SensitivitySpecificity",
    "Skewness",
    "SmoothCDF",
    "SmoothQuantile",
    "Statistic",
    "Std",
    "Variance",
]
