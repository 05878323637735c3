"""The user's own function as a statistic. Only this part calls back into Python."""

from ._problem import CallableProblem

__all__ = ["CallableProblem"]
