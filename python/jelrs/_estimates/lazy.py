"""Pseudo-values too many to keep, which are made a few elements at a time."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from jelrs._design.sample_sizes import SampleSizes
from jelrs._input.failures import Failures
from jelrs._utils.arrays import allocate, pick
from jelrs._utils.memory import start_blas
from jelrs._utils.types import Floats, Indices

from .base import EstimateInfo
from .curvature import Curvature, UnitWeights
from .likelihood import Rule
from .pseudo_values import DensePseudoValues, PseudoValues, within


@dataclass(eq=False)
class LazyPseudoValues(PseudoValues):
    @abstractmethod
    def _make(self, span: slice) -> DensePseudoValues:
        """These elements afresh, without the failures that the verb has added since."""

    def part(self, span: slice) -> DensePseudoValues:
        part, failures = self._make(span), within(self.failures, span)
        part.refuse({e: found for e, found in failures.items() if np.isnan(self.estimate[span][e])})
        part.failures, part.degenerate = failures, within(self.degenerate, span)
        return part

    def rows(self, span: slice) -> Floats:
        return self.part(span).values

    def dense(self) -> DensePseudoValues:
        values = allocate((len(self.estimate), self.info.design.n_units), "the pseudo-values")
        exact, curvatures = [], np.zeros(len(values))
        for span in self.spans():
            part = self.part(span)
            values[span] = part.values
            if part.curvature.own is not None:
                curvatures[span] = part.curvature.own
            exact += [(element + span.start, unit, value) for element, unit, value in part.exact]
        return DensePseudoValues(
            self.info,
            self.estimate,
            self.failures,
            self.sizes,
            self.degenerate,
            self.origin,
            self.tolerance,
            values,
            exact,
            curvature=self.curvature._replace(own=curvatures if curvatures.any() else None),
        )

    def intervals(self, critical: Floats, rule: Rule) -> tuple[Floats, Failures]:
        ends = [
            self.part(span).intervals(pick(critical, np.r_[span]), rule)[0] for span in self.spans()
        ]
        return np.hstack(ends), {}

    def signed_ratios(
        self, elements: Indices, values: Floats, rule: Rule
    ) -> tuple[Floats, Failures]:
        ratios = np.empty(len(elements))
        for span, tests in self._tests_by_span(elements):
            own = elements[tests] - span.start
            ratios[tests], _ = self.part(span).signed_ratios(own, values[tests], rule)
        return ratios, {}

    def weights(self, elements: Indices, values: Floats, rule: Rule, out: Floats) -> None:
        for span, tests in self._tests_by_span(elements):
            found = out[tests]
            self.part(span).weights(elements[tests] - span.start, values[tests], rule, found)
            out[tests] = found

    def spread(self) -> Floats:
        return np.hstack([self.part(span).spread() for span in self.spans()])

    def covariances(self, out: Floats) -> None:
        width, length = out.shape[1], 4 * self.spans()[0].stop
        runs = [slice(start, min(start + length, width)) for start in range(0, width, length)]

        @functools.lru_cache(2)
        def residuals(first: int, run: int) -> Floats:
            return self.part(slice(first + runs[run].start, first + runs[run].stop)).residuals()

        start_blas()
        for first, square in zip(itertools.count(0, width), out):
            for a, b in itertools.combinations_with_replacement(range(len(runs)), 2):
                square[runs[a], runs[b]] = residuals(first, a) @ residuals(first, b).T
                square[runs[b], runs[a]] = square[runs[a], runs[b]].T

    def _tests_by_span(self, elements: Indices) -> list[tuple[slice, Indices]]:
        found = [
            (s, np.flatnonzero((s.start <= elements) & (elements < s.stop))) for s in self.spans()
        ]
        return [(span, tests) for span, tests in found if len(tests)]


@dataclass(eq=False)
class DerivedPseudoValues(LazyPseudoValues):
    """A function of lazy pseudo-values, applied element by element."""

    function: Callable[..., DensePseudoValues]
    sources: Sequence[PseudoValues]

    @classmethod
    def of(
        cls,
        info: EstimateInfo,
        sizes: SampleSizes,
        samples: UnitWeights,
        function: Callable[..., DensePseudoValues],
        *sources: PseudoValues,
    ) -> Self:
        estimate, origin, tolerance = np.empty((3, len(sources[0].estimate)))
        lazy = cls(info, estimate, {}, sizes, {}, origin, tolerance, function, sources)
        lazy.curvature = Curvature(None, samples)
        for span in lazy.spans():
            part = lazy._make(span)
            estimate[span], origin[span], tolerance[span] = (
                part.estimate,
                part.origin,
                part.tolerance,
            )
            lazy.failures |= {span.start + e: found for e, found in part.failures.items()}
            lazy.degenerate |= {span.start + e: found for e, found in part.degenerate.items()}
        return lazy

    def _make(self, span: slice) -> DensePseudoValues:
        return self.function(*(source.part(span) for source in self.sources))
