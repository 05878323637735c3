"""The built-in statistics. One without required parameters also answers to its snake_case name."""

from ._base import Statistic
from ._dependence import Covariance, Pearson
from ._diagnostics import AUC
from ._moments import Kurtosis, Mean, MeanDifference, Skewness, Std, Variance
from ._time_series import Autocorrelation, Autoregression

__all__ = [
    "AUC",
    "Autocorrelation",
    "Autoregression",
    "Covariance",
    "Kurtosis",
    "Mean",
    "MeanDifference",
    "Pearson",
    "Skewness",
    "Statistic",
    "Std",
    "Variance",
]
