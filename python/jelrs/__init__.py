"""Confidence intervals and tests by jackknife empirical likelihood, jackknife and bootstrap."""

from . import stats
from ._blocks import ARResiduals, Blocks, optimal_block_length
from ._difference import difference
from ._faults import JelWarning
from ._high_dimensional import high_dimensional_mean_test
from ._screen import screen
from ._verbs import bootstrap, jackknife, jel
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
    "bootstrap",
    "difference",
    "high_dimensional_mean_test",
    "jackknife",
    "jel",
    "optimal_block_length",
    "screen",
    "stats",
]
