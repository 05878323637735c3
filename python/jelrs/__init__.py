"""Confidence intervals and tests by jackknife empirical likelihood, jackknife and bootstrap."""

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
