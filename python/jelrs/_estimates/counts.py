"""Count data: which cell each row is in, and how elements follow from the cells' counts.

A *leaf* is one component of a count statistic on one column. An element of `jel` is a leaf, and one
of a difference or a transform combines several. Rust crosses the variables of all its leaves.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from jelrs import _core
from jelrs._design.design import Design
from jelrs._design.sample_sizes import SampleSizes
from jelrs._utils.arrays import as_table
from jelrs._utils.types import Floats, Indices

from .base import EstimateInfo, Estimates
from .prepared import Prepared


class Counted(NamedTuple):
    """What a statistic says of its arguments, if they are count data."""

    # Its attributes name the formula in Rust, and `levels` counts each variable's.
    kernel: SimpleNamespace
    # Of one or two variables, rows first. Of two on the same rows, the first is the true label.
    codes: tuple[NDArray[Any], ...]
    # The columns of the batch that the codes are of. None is all.
    columns: Indices | None = None
    # Whether the statistic would give the same deletions on the codes as on its arguments.
    stands_for_data: bool = True


class Variable(NamedTuple):
    """A categorical variable on the rows of one sample."""

    # Rows by columns: bytes, or floats with NaN where it does not cover the row.
    codes: NDArray[Any]
    levels: int
    sample: int
    # Variables with one number have their rows' weights scaled together. A true label has None.
    scaled_with: int | None


class Leaf(NamedTuple):
    # What the registry in Rust makes the formula from.
    kernel: object
    # The places of its first and last variable.
    variables: tuple[int, int]
    # For each element of its expression.
    columns: Indices
    components: Indices


@dataclass(eq=False)
class Signs:
    """The sum of the leaves with these signs, which Rust can work out by itself."""

    signs: tuple[float, ...] = (1.0,)

    def __call__(self, element: int, leaves: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sum(leaves * self.signs, axis=1))


# Gives an element's value for each row of its leaves' values.
Combination: TypeAlias = Callable[[int, Floats], Floats]


class Expression(NamedTuple):
    """Elements that combine their leaves in the same way."""

    # In rising order.
    elements: Indices
    leaves: tuple[Leaf, ...]
    combination: Combination

    def take(self, elements: Indices) -> Self:
        """Some of its elements, in any order."""
        at = np.searchsorted(self.elements, elements)
        leaves = (
            leaf._replace(columns=leaf.columns[at], components=leaf.components[at])
            for leaf in self.leaves
        )
        return type(self)(elements, tuple(leaves), self.combination)


# The elements of an expression, and their counts in Rust.
Table: TypeAlias = tuple[Indices, Prepared[_core.Counts]]


class CountData(NamedTuple):
    design: Design
    variables: tuple[Variable, ...]
    expressions: tuple[Expression, ...]

    @classmethod
    def of(cls, counted: Counted, info: EstimateInfo) -> Self:
        codes, levels = list(map(as_table, counted.codes)), counted.kernel.levels
        variables = [Variable(*own, k, k) for k, own in enumerate(zip(codes, levels, strict=True))]
        if len(codes) > len(info.design.sizes):
            truth, predicted = codes
            if truth.dtype.kind == "f":
                predicted = np.where(np.isnan(truth), np.nan, predicted)
            variables = [Variable(truth, levels[0], 0, None), Variable(predicted, levels[1], 0, 0)]
        width, chosen = info.n_components, counted.columns
        places = np.arange(width * (info.n_columns if chosen is None else len(chosen)))
        columns, components = np.divmod(places, width)
        elements = places if chosen is None else chosen[columns] * width + components
        leaf = Leaf(counted.kernel, (0, len(codes) - 1), columns, components)
        return cls(info.design, tuple(variables), (Expression(elements, (leaf,), Signs()),))

    @property
    def elements(self) -> Indices:
        if len(self.expressions) == 1:
            return self.expressions[0].elements
        return np.sort(np.concatenate([expression.elements for expression in self.expressions]))

    def without(self, elements: Sequence[int] | Indices) -> "CountData | None":
        if not len(elements):
            return self
        kept = (
            expression.take(np.setdiff1d(expression.elements, elements))
            for expression in self.expressions
        )
        return self.with_expressions(
            [expression for expression in kept if len(expression.elements)]
        )

    def with_expressions(self, expressions: Sequence[Expression]) -> "CountData | None":
        return self._replace(expressions=tuple(expressions)) if expressions else None

    def tabulate(self, estimates: Estimates, *, is_whole: bool = False) -> list[Table]:
        """Counts the rows in Rust, and gives `estimates` these elements' estimates and failures.

        If they are the whole of a statistic, it gets their sample sizes too.
        """
        info, tables, omitted = estimates.info, [], []
        for expression in self.expressions:
            prepare = functools.partial(
                _tabulate, self.design, self.variables, expression, info.workers
            )
            (native, report), elements = prepare(), expression.elements
            tables.append((elements, Prepared(prepare, native)))
            estimates.estimate[elements] = report["numbers"][0]
            for place, failure in info.failures(report["failures"]).items():
                estimates.failures[int(elements[place])] = failure
            omitted += [
                (elements[own[0]] // info.n_components, *own[1:]) for own in report["omitted"]
            ]
        if is_whole:
            estimates.sizes = SampleSizes.of(self.design, info.n_columns, omitted)
        return tables


def _tabulate(
    design: Design, variables: Sequence[Variable], expression: Expression, workers: int | None
) -> tuple[_core.Counts, "_core.Report"]:
    places: dict[tuple[int, bytes], int] = {}
    sources: list[tuple[NDArray[Any], Indices, int, int, int | None]] = []

    def source(index: int, columns: Indices) -> int:
        codes, levels, sample, scaled_with = variables[index]
        own = columns if codes.shape[1] > 1 else np.zeros_like(columns)
        if (place := places.setdefault((index, own.tobytes()), len(sources))) == len(sources):
            sources.append((codes, own, levels, sample, scaled_with))
        return place

    leaves = [
        (leaf.kernel, [source(index, leaf.columns) for index in leaf.variables], leaf.components)
        for leaf in expression.leaves
    ]
    # Weak, as `Callback` in Rust asks. `Prepared` keeps the expression.
    combination = weakref.proxy(expression.combination)
    native = (
        combination.signs
        if isinstance(combination, Signs)
        else lambda rows, element: combination(int(element.item()), rows)
    )
    return _core.tabulate(design.native, sources, leaves, native, expression.elements, workers)
