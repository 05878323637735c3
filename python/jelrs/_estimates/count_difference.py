"""The elements of a difference that are count data, because they are so on both sides."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from jelrs._design import pairing
from jelrs._design.design import Design
from jelrs._utils.types import Flags, Floats

from .counts import Combination, CountData, Expression, Signs, Variable


@dataclass(eq=False)
class _Minus:
    first: Combination
    second: Combination
    # The number of the first's leaves.
    split: int

    def __call__(self, element: int, leaves: Floats) -> Floats:
        first = self.first(element, leaves[:, : self.split])
        with np.errstate(invalid="ignore"):
            return first - self.second(element, leaves[:, self.split :])


def subtract_counts(a: CountData, b: CountData, paired: bool) -> CountData | None:
    joined = _on_same_rows(a, b) if paired else _side_by_side(a, b)
    if joined is None:
        return None
    design, own, others = joined
    variables = list(own)
    places = [_place(variable, variables, len(own)) for variable in others]
    expressions = []
    for first, second in itertools.product(a.expressions, b.expressions):
        if len(common := np.intersect1d(first.elements, second.elements, assume_unique=True)):
            moved = (
                leaf._replace(variables=(places[leaf.variables[0]], places[leaf.variables[1]]))
                for leaf in second.take(common).leaves
            )
            leaves = (*first.take(common).leaves, *moved)
            expressions.append(Expression(common, leaves, _minus(first, second)))
    return CountData(design, tuple(variables), ()).with_expressions(expressions)


def _minus(first: Expression, second: Expression) -> Combination:
    own, other = first.combination, second.combination
    if isinstance(own, Signs) and isinstance(other, Signs):
        return Signs((*own.signs, *(-sign for sign in other.signs)))
    return _Minus(own, other, len(first.leaves))


def _place(variable: Variable, variables: list[Variable], count: int) -> int:
    """Appends it, unless it is a true label that is among the first `count` already."""
    for place, known in enumerate(variables[:count] if variable.scaled_with is None else ()):
        if known[1:] == variable[1:] and np.array_equal(known.codes, variable.codes, True):
            return place
    variables.append(variable)
    return len(variables) - 1


_Joined: TypeAlias = tuple[Design, Sequence[Variable], Sequence[Variable]]


def _side_by_side(a: CountData, b: CountData) -> _Joined:
    shift = len(a.design.sizes)
    moved = [own._replace(sample=own.sample + shift) for own in _scaled_apart(b.variables, a)]
    return pairing.side_by_side(a.design, b.design), a.variables, moved


def _on_same_rows(a: CountData, b: CountData) -> _Joined | None:
    """None if they weigh their common rows differently, so that no one table holds both."""
    if a.design.weights is None and b.design.weights is None:
        return a.design, _scaled_by_sample(a.variables), _scaled_by_sample(b.variables)
    of_a, of_b = pairing.weights(a.design), pairing.weights(b.design).copy()
    in_a, in_b = of_a > 0, of_b > 0
    in_both = in_a & in_b
    for start, stop in a.design.sample_ranges():
        common = start + np.flatnonzero(in_both[start:stop])
        if len(ratios := of_a[common] / of_b[common]):
            if np.ptp(ratios) > 1e-12 * ratios[0]:
                return None
            of_b[start:stop] *= ratios[0]
    design = replace(a.design, weights=np.where(in_a, of_a, of_b))
    own, others = _outside(a, in_b & ~in_a), _outside(b, in_a & ~in_b)
    if in_both.any():
        return design, _scaled_by_sample(own), _scaled_by_sample(others)
    # Subpopulations that share no row are scaled as samples of their own.
    return design, own, _scaled_apart(others, a)


def _outside(counts: CountData, rows: Flags) -> list[Variable]:
    """The variables, without these rows."""
    ranges = list(counts.design.sample_ranges())

    def cut(variable: Variable) -> Variable:
        own = rows[slice(*ranges[variable.sample]), None]
        if variable.scaled_with is None or not own.any():
            return variable
        return variable._replace(codes=np.where(own, np.nan, variable.codes))

    return list(map(cut, counts.variables))


def _scaled_by_sample(variables: Sequence[Variable]) -> list[Variable]:
    return _rescaled(variables, lambda variable, _: variable.sample)


def _scaled_apart(variables: Sequence[Variable], others: CountData) -> list[Variable]:
    first = 1 + max(variable.scaled_with or 0 for variable in others.variables)
    return _rescaled(variables, lambda _, number: first + number)


def _rescaled(
    variables: Sequence[Variable], renumber: Callable[[Variable, int], int]
) -> list[Variable]:
    return [
        own if own.scaled_with is None else own._replace(scaled_with=renumber(own, own.scaled_with))
        for own in variables
    ]
