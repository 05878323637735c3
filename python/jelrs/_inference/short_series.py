"""`jel` on a series that is short for its dependence."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._input.failures import Failures, JelWarning, unless_refused
from jelrs._utils.types import Alternative, Floats, Indices

from .block_correction import BlockCorrection
from .methods import Method, Tests, Widening
from .null_distributions import NullDistribution


@dataclass(eq=False)
class AtLeastWald(Widening):
    """Each end is at least as far out as `jackknife`'s.

    The likelihood cannot leave the range of the blocks, which a short series may never bring near
    the parameter.
    """

    estimate: Floats
    # NaN for an element that needs no floor.
    standard_errors: Floats
    # Of the squared t statistic. Its `statistic` has the same law as that of `base`.
    null: NullDistribution

    def __post_init__(self) -> None:
        self.is_exact = self.base.is_exact

    def intervals(self, level: float) -> tuple[Floats, Failures]:
        (low, high), failures = self.base.intervals(level)
        reach = np.sqrt(self.null.critical_values(level)) * self.standard_errors
        ends = np.fmin(low, self.estimate - reach), np.fmax(high, self.estimate + reach)
        return np.array(ends), failures

    def tests(self, elements: Indices, values: Floats, alternative: Alternative) -> Tests:
        found = self.base.tests(elements, values, alternative)
        with np.errstate(all="ignore"):
            t = (self.estimate[elements] - values) / self.standard_errors[elements]
            statistic = self.null.statistic(t * t, elements)
            pvalue = self.null.pvalues(t * np.abs(t), elements, alternative)
        is_floor = statistic < found.statistic
        return Tests(
            np.where(is_floor, statistic, found.statistic),
            np.where(is_floor, pvalue, found.pvalue),
            found.is_outside & ~is_floor,
            found.failures,
        )


def with_floor(
    method: Method,
    likelihood: Likelihood,
    correction: BlockCorrection,
    jackknife: Callable[[], PseudoValues] | None,
) -> Method:
    """`method`, floored where a series is short. An equation needs its `jackknife` for that."""
    info = likelihood.info
    if not (is_short := info.per_element(correction.is_short(info))).any():
        return method
    if isinstance(likelihood, PseudoValues):
        errors = likelihood.spread()[0]
    else:
        assert jackknife is not None
        errors = None
        with unless_refused(), warnings.catch_warnings(action="ignore", category=JelWarning):
            errors = jackknife().spread()[0]
        if errors is None:
            # A tied quantile has an interval, but no jackknife.
            return method
    null = correction.null_distribution(info, 1.0)
    return AtLeastWald(method, likelihood.estimate, np.where(is_short, errors, np.nan), null)
