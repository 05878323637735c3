"""Confidence intervals and tests by jackknife empirical likelihood, jackknife and bootstrap.

Call a verb with data and a statistic, and ask its result for intervals, tests, frames and
plots. The statistic is one from `jelrs.stats`, its snake_case name, or any function.
Several arrays go in a tuple, and a built-in runs on every column of a table.

The verbs:

    jel                         intervals that follow the skewness of the data
    jackknife                   a standard error, a bias and a symmetric t interval
    bootstrap                   resampling, also for statistics that are not smooth
    screen                      many columns, with the false discovery rate under control
    difference                  one result's parameter minus another's
    high_dimensional_mean_test  equal mean vectors, with more columns than rows

For time series:

    Blocks                      delete or draw blocks of consecutive rows
    ARResiduals                 draw the residuals of an autoregression
    optimal_block_length        the block length of Politis and White

What comes back:

    JelResult, JackknifeResult, BootstrapResult, ScreenResult
    ConfidenceInterval, TestResult
    JelWarning                  part of a result is missing

Notes
-----
A *unit* is what is deleted or drawn: a row, a cluster or a block. A *batch* is the columns
that a built-in runs on one by one, and *components* are the entries of a vector statistic.
An estimate has the shape batch + components, and an *element* is one entry of it.

Examples
--------
>>> import numpy as np
>>> import jelrs
>>> income = np.random.default_rng(0).lognormal(size=400)
>>> fit = jelrs.jel(income, "gini")
>>> round(fit.estimate, 3)
0.52
>>> [round(end, 3) for end in fit.confidence_interval(0.95)]
[0.485, 0.597]
>>> round(fit.test(0.5).pvalue, 3)
0.303
"""

from . import stats
from ._api import estimate as _estimate  # noqa: F401  (it makes the statistics callable)
from ._api.block_length import optimal_block_length
from ._api.bootstrap import bootstrap
from ._api.difference import difference
from ._api.high_dimensional import high_dimensional_mean_test
from ._api.jackknife import jackknife
from ._api.jel import jel
from ._api.screen import screen
from ._core import __version__
from ._design.time_series import ARResiduals, Blocks
from ._input.failures import JelWarning
from .results import (
    BootstrapResult,
    ConfidenceInterval,
    JackknifeResult,
    JelResult,
    ScreenResult,
    TestResult,
)

__all__ = [
    "ARResiduals",
    "Blocks",
    "BootstrapResult",
    "ConfidenceInterval",
    "JackknifeResult",
    "JelResult",
    "JelWarning",
    "ScreenResult",
    "TestResult",
    "__version__",
    "bootstrap",
    "difference",
    "high_dimensional_mean_test",
    "jackknife",
    "jel",
    "optimal_block_length",
    "screen",
    "stats",
]
