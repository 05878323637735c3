"""The result of `jackknife`."""

from typing import Any, Self

import numpy as np

from .. import _options
from .._calibration import Reference, ScaledF, SquaredNormal, pick
from .._table import PseudoValues
from .._types import Alternative, Floats
from ._base import ConfidenceInterval
from ._deletion import DeletionResult
from ._test import TestResult


class JackknifeResult(DeletionResult):
    """The jackknife of a statistic. Its interval is estimate +- t * standard error."""

    _verb = "jackknife"
    _method = "jackknife"

    @classmethod
    def _conclude(cls, table: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return cls._settle(table, single_rows, {})

    def _derive(self, table: PseudoValues, single_rows: PseudoValues | None) -> Self:
        return self._conclude(table, single_rows)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        return self._interval(self._wald_ends(self._reference(), _options.level(confidence_level)))

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        tested = self._hypotheses(value, alternative)
        return self._wald_test(
            self._reference(), tested, pick(self._degrees_of_freedom(), tested.elements)
        )

    def _degrees_of_freedom(self) -> Floats:
        subject, census = self._table.subject, self._table.census
        if subject.design.blocks is not None:
            return (
                np.array([np.inf])
                if self._correction is None
                else subject.per_element(self._correction.nu)
            )
        counted = subject.per_element(census.degrees_of_freedom(subject.design)).astype(float)
        if subject.design.stratified or len(subject.design.pools.sizes) == 1:
            return counted
        # Welch's count includes units of zero weight, which carry no information.
        welch: Floats = np.clip(self._spread[2], 1, np.maximum(counted, 1))
        return welch

    def _reference(self) -> Reference:
        if self._correction is not None:
            return self._correction.reference(self._table.subject, 1.0)
        if self._table.subject.design.blocks is not None:
            return SquaredNormal(1)
        return ScaledF(1, self._degrees_of_freedom())
