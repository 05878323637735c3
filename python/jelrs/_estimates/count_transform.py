"""The outputs of a transform that are count data, because all that they depend on is."""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jelrs._utils.types import Flags, Floats, Indices

from .counts import Combination, CountData, Expression
from .function import Function, spread_out

# Each step of the solver calls the function twice for each input of an output.
_MOST_INPUTS = 256
_MOST_PAIRS = 4096
# With more inputs than this, first ask whether each output has only one.
_FEW_INPUTS = 64


class Dependence(NamedTuple):
    # For each output, its one input, or -1.
    sole: Indices
    # The inputs of the outputs that have several.
    several: dict[int, Indices]


class CountTransform(NamedTuple):
    counts: CountData | None
    # The function about inputs that are off the limits of their range, where it can be followed.
    inside: Function
    # The outputs that have several inputs.
    mixed: list[int]


def transform_counts(f: Function, source: CountData, ends: Floats) -> CountTransform:
    """`ends` are those of the inputs' intervals."""
    is_at_limit = ~np.isnan(ends[0]) & ~((ends[0] < f.estimate) & (f.estimate < ends[1]))
    low = np.where(np.isneginf(ends[0]), np.minimum(ends[1], 1) - 2, ends[0])
    ends = np.array([low, np.where(np.isposinf(ends[1]), 2 * np.maximum(low, 0) + 2, ends[1])])
    dependence = _find_dependence(f, ends)
    inside = f.at(np.where(is_at_limit, ends.mean(axis=0), f.estimate)) if is_at_limit.any() else f
    counts = source.with_expressions(_expressions(f, source, dependence))
    # An empty cell may make an output infinite, or 0 / 0. Any other cause leaves it undefined.
    undefined = np.flatnonzero(~np.isfinite(f.value) & ~np.isfinite(inside.value))
    return CountTransform(counts and counts.without(undefined), inside, list(dependence.several))


def _find_dependence(f: Function, ends: Floats) -> Dependence:
    """By moving the inputs between these finite lower and upper ends.

    They are moved with the others at those ends too. At the estimate a minimum ignores all its
    inputs but one, and a product those beside a 0.
    """
    count = len(f.estimate)
    if f.is_elementwise:
        return Dependence(np.arange(count), {})
    if count > _FEW_INPUTS:
        steps = (ends[1] - ends[0]) / 2
        if (sole := f.at(ends[0] + steps * spread_out(count)).sole_inputs(steps)).min() >= 0:
            return Dependence(sole, {})

    centres = f, f.at(ends[0]), f.at(ends[1])

    def responds(span: range) -> Flags:
        changed = np.zeros(len(f.value), bool)
        for centre in centres:
            rows = np.array([centre.estimate] * 2)
            rows[:, span] = ends[:, span]
            outputs = f.where_defined(rows)
            is_same = (outputs == centre.value) | (np.isnan(outputs) & np.isnan(centre.value))
            changed |= ~is_same.all(axis=0)
        return changed

    inputs, spans, pairs = defaultdict(list), [range(count)], 0
    while spans:
        outputs = np.flatnonzero(responds(span := spans.pop()))
        if len(span) > 1:
            spans += [span[len(span) // 2 :], span[: len(span) // 2]] if len(outputs) else []
            continue
        if (pairs := pairs + len(outputs)) > _MOST_PAIRS:
            return Dependence(np.full(len(f.value), -1), {})
        for output in outputs.tolist():
            inputs[output].append(span.start)
    sole = np.array([own[0] if len(own := inputs[at]) == 1 else -1 for at in range(len(f.value))])
    return Dependence(sole, {at: np.array(own) for at, own in inputs.items() if len(own) > 1})


@dataclass(eq=False)
class _Applied:
    f: Function
    outputs: Indices
    # A row for each output, and a column for each operand.
    inputs: Indices
    operands: tuple[Combination, ...]
    # The place of each operand's first leaf, and then their number.
    starts: tuple[int, ...]

    def __call__(self, element: int, leaves: Floats) -> Floats:
        inputs = self.inputs[np.searchsorted(self.outputs, element)]
        operands = zip(self.operands, inputs.tolist(), itertools.pairwise(self.starts), strict=True)
        values = [operand(own, leaves[:, start:stop]) for operand, own, (start, stop) in operands]
        if self.f.is_elementwise:
            return self.f(values[0])
        rows = np.tile(self.f.estimate, (len(leaves), 1))
        rows[:, inputs] = np.transpose(values)
        return self.f.where_defined(rows)[:, element].copy()


def _expressions(f: Function, source: CountData, dependence: Dependence) -> list[Expression]:
    def expression(outputs: Indices, inputs: Indices, parents: list[Expression]) -> Expression:
        operands = [parent.take(own) for parent, own in zip(parents, inputs.T, strict=True)]
        starts = itertools.accumulate((len(own.leaves) for own in operands), initial=0)
        applied = _Applied(
            f, outputs, inputs, tuple(own.combination for own in operands), tuple(starts)
        )
        return Expression(outputs, tuple(leaf for own in operands for leaf in own.leaves), applied)

    expressions, parent_of = [], np.full(len(f.estimate), -1)
    for number, parent in enumerate(source.expressions):
        parent_of[parent.elements] = number
        if len(outputs := np.flatnonzero(np.isin(dependence.sole, parent.elements))):
            expressions.append(expression(outputs, dependence.sole[outputs, None], [parent]))
    for output, inputs in dependence.several.items():
        if len(inputs) <= _MOST_INPUTS and parent_of[inputs].min() >= 0:
            parents = [source.expressions[number] for number in parent_of[inputs]]
            expressions.append(expression(np.array([output]), inputs[None], parents))
    return expressions
