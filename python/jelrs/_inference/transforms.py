"""The outputs of a transform that need no pseudo-values: monotone ones, and those of count data."""

from typing import NamedTuple, Self

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._estimates.count_transform import CountTransform, transform_counts
from jelrs._estimates.counts import CountData
from jelrs._estimates.function import Function
from jelrs._utils.types import Flags, Indices

from .methods import Method, NoAnswer, Overridden
from .monotone import Monotone, find_monotone
from .score import score_method


class DirectOutputs(NamedTuple):
    monotone: Monotone | None
    counts: CountData | None
    # Each output's sole input, or -1.
    inputs: Indices
    # The outputs that have no answer by any method.
    is_lost: Flags

    @classmethod
    def find(
        cls,
        f: Function,
        parent: Method,
        source: Estimates,
        unanswered: list[int],
        source_counts: CountData | None,
    ) -> Self:
        counts, inside, mixed = CountTransform(None, f, [])
        if source_counts is not None:
            f.freeze()
            counts, inside, mixed = transform_counts(f, source_counts, parent.intervals(0.999)[0])
        monotone, inputs = find_monotone(inside, parent, source.info.bounds, unanswered, mixed)
        if monotone is not None and source_counts is None:
            f.freeze()
        is_lost = ~np.isfinite(f.value) | np.isin(inputs, unanswered)
        if counts is not None:
            is_lost[counts.elements] = False
        return cls(monotone, counts, inputs, is_lost)

    @property
    def mapped(self) -> Indices:
        """The monotone outputs."""
        return self.inputs[:0] if self.monotone is None else self.monotone.branches.outputs

    @property
    def are_all(self) -> bool:
        """Whether there are some, and every other output is lost."""
        is_direct = np.zeros_like(self.is_lost)
        is_direct[self.mapped] = True
        if self.counts is not None:
            is_direct[self.counts.elements] = True
        return bool(is_direct.any() and (is_direct | self.is_lost).all())

    def method(self, estimates: Estimates) -> Method:
        """Mapping an interval's ends gives the score interval too, and is quicker."""
        if self.monotone is not None and len(self.mapped) == len(self.inputs):
            return self.monotone
        solved = self.counts and self.counts.without(self.mapped)
        method = score_method(solved, estimates) if solved else NoAnswer(len(self.inputs))
        return method if self.monotone is None else Overridden(method, self.mapped, self.monotone)
