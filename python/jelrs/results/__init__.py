"""What the verbs return."""

from ._base import ConfidenceInterval
from ._bootstrap import BootstrapResult
from ._jackknife import JackknifeResult
from ._jel import JelResult
from ._screen import ScreenResult
from ._test import TestResult

__all__ = [
    "BootstrapResult",
    "ConfidenceInterval",
    "JackknifeResult",
    "JelResult",
    "ScreenResult",
    "TestResult",
]
