"""The result of `jackknife`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._inference.null_distributions import ChiSquare, NullDistribution, ScaledF
from jelrs._utils import validation
from jelrs._utils.arrays import pick
from jelrs._utils.types import Alternative, Floats

from ._base import ConfidenceInterval
from ._deletion import DeletionResult, settle
from ._test import TestResult


@dataclass(frozen=True, eq=False, repr=False)
class JackknifeResult(DeletionResult):
    """The jackknife of a statistic. Its interval is estimate +- t * standard error."""

    _verb = "jackknife"
    _method = "jackknife"

    @classmethod
    def _from_estimates(cls, pseudo_values: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return cls(pseudo_values, settle(pseudo_values, single_rows, {}), single_rows)

    def _derive(self, pseudo_values: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return self._from_estimates(pseudo_values, single_rows)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        return self._interval(
            self._wald_ends(self._null(), validation.confidence_level(confidence_level))
        )

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        tested = self._hypotheses(value, alternative)
        return self._wald_test(
            self._null(), tested, pick(self._degrees_of_freedom(), tested.elements)
        )

    def _degrees_of_freedom(self) -> Floats:
        info, sizes = self._pseudo_values.info, self._pseudo_values.sizes
        if info.design.blocks is not None:
            return (
                np.array([np.inf])
                if self._correction is None
                else info.per_element(self._correction.nu)
            )
        counted = info.per_element(sizes.degrees_of_freedom(info.design)).astype(float)
        if info.design.stratified or len(info.design.strata.sizes) == 1:
            return counted
        # Welch's count includes units of zero weight, which carry no information.
        welch: Floats = np.clip(self._spread[2], 1, np.maximum(counted, 1))
        return welch

    def _null(self) -> NullDistribution:
        if self._correction is not None:
            return self._correction.null_distribution(self._pseudo_values.info, 1.0)
        if self._pseudo_values.info.design.blocks is not None:
            return ChiSquare(1)
        return ScaledF(1, self._degrees_of_freedom())
