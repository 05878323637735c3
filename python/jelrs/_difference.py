"""The difference between two results, from their deletions."""

import functools
from typing import Any, TypeVar

import numpy as np

from . import _options
from ._census import WHOLE, Census
from ._design import Clusters, Design
from ._findings import Subject
from ._table import DerivedTable, LazyTable, PseudoValues, Table
from ._types import Floats
from .results import JackknifeResult, JelResult

_Result = TypeVar("_Result", JelResult, JackknifeResult)


def difference(a: _Result, b: _Result, *, paired: bool) -> _Result:
    """The result for a's parameter minus b's, from two results of `jel` or two of `jackknife`.

    With `paired=True` both were computed on the same rows, in the same design, and each unit is
    deleted from both at once. With `paired=False` their samples are independent.

    Examples
    --------
    >>> from jelrs import jel
    >>> before, after = [4, 7, 5, 9, 6, 8, 3], [6, 8, 5, 12, 9, 9, 5]
    >>> round(difference(jel(after), jel(before), paired=True).estimate, 3)
    1.714
    """
    paired = _options.flag(paired, "paired")
    kinds = f"{type(a).__name__} and {type(b).__name__}"
    if not all(isinstance(side, JelResult | JackknifeResult) for side in (a, b)):
        raise TypeError(
            f"`difference` takes two results of `jel` or two of `jackknife`, not {kinds}. To "
            "bootstrap a difference, use `stats.MeanDifference` or a callable"
        )
    if type(a) is not type(b):
        raise ValueError(f"`difference` needs two results of the same verb, not {kinds}")
    a._check_comparable(b)
    first, second = a._table, b._table
    if first.subject.shape != second.subject.shape:
        raise ValueError(
            f"`difference` needs results of one shape, not {first.subject.shape} and "
            f"{second.subject.shape}"
        )
    if first.subject.design.blocks != second.subject.design.blocks:
        raise ValueError(
            "`difference` needs the same `blocks` in both results, with the same length"
        )
    single_rows = None
    if a._table_of_rows is not None and b._table_of_rows is not None:
        single_rows = _subtract(a._table_of_rows, b._table_of_rows, paired)
    return a._derive(_subtract(first, second, paired), single_rows)


def _subtract(a: PseudoValues, b: PseudoValues, paired: bool) -> PseudoValues:
    if paired:
        _require_same_units(a, b)
    else:
        _refuse_subpopulations(a.subject.design, b.subject.design)
    if isinstance(a, LazyTable) or isinstance(b, LazyTable):
        return DerivedTable.of(*_combined(a, b, paired), functools.partial(_table, paired), a, b)
    return _table(paired, a.dense(), b.dense())


def _combined(a: PseudoValues, b: PseudoValues, paired: bool) -> tuple[Subject, Census]:
    design = a.subject.design if paired else _joined(a.subject.design, b.subject.design)
    subject = a.subject.derived(f"{a.subject.title} - {b.subject.title}")._replace(
        design=design, labels=a.subject.labels.minus(b.subject.labels)
    )
    if a.census.live is None and b.census.live is None:
        return subject, WHOLE
    first, second = a.census.filled(a.subject.design), b.census.filled(b.subject.design)
    if paired:
        census = Census.merged(
            design, np.maximum(first[0], second[0]), first[1] | second[1], first[2] | second[2]
        )
    else:
        census = Census(*map(_side_by_side, first, second))
    lost_rows = a.census.present is not None or b.census.present is not None
    return subject, census if lost_rows else Census(live=census.live)


def _table(paired: bool, a: Table, b: Table) -> Table:
    (deleted_a, noise_a, left_a), (deleted_b, noise_b, left_b) = _deletions(a), _deletions(b)
    if paired:
        deletions, left = deleted_a - deleted_b, left_a - left_b
    else:
        deletions = np.hstack([deleted_a, -deleted_b])
        left = np.hstack([left_a - b.estimate[:, None], a.estimate[:, None] - left_b])
    subject, census = _combined(a, b, paired)
    return Table.from_deletions(
        subject,
        a.estimate - b.estimate,
        left,
        census,
        faults=b.faults | a.faults,
        deletions=deletions,
        noise=noise_a + noise_b,
    )


def _deletions(table: Table) -> tuple[Floats, Floats, Floats]:
    """T - T(-i), its rounding, and T(-i). A unit that the table lacks changes nothing."""
    deletions, noise = table.deletions()
    if table.census.present is not None:
        deletions[np.isnan(deletions)] = 0
    return deletions, noise, table.leave_one_out(deletions)


def _side_by_side(first: Any, second: Any) -> Any:
    columns = max(len(first), len(second))
    return np.hstack([np.broadcast_to(side, (columns, side.shape[1])) for side in (first, second)])


def _joined(a: Design, b: Design) -> Design:
    sizes = a.sizes + b.sizes
    clusters = None
    if a.clusters is not None or b.clusters is not None:
        first, second = _clusters(a), _clusters(b)
        clusters = Clusters(
            np.concatenate([first.of_row, second.of_row + np.uint32(a.n_units)]),
            np.concatenate([first.labels, second.labels], dtype=object),
            first.positional or second.positional,
        )
    return Design(
        tuple(f"{side}: {name}" for side, design in (("a", a), ("b", b)) for name in design.names),
        sizes,
        a.row_labels + b.row_labels,
        a.pools.join(b.pools, a.blocks and a.blocks.length / sum(sizes)),
        None
        if a.weights is None and b.weights is None
        else np.concatenate([_weights(a), _weights(b)]),
        clusters,
        a.stratified or b.stratified,
        a.blocks,
    )


def _clusters(design: Design) -> Clusters:
    if design.clusters is not None:
        return design.clusters
    rows = np.arange(sum(design.sizes), dtype=np.uint32)
    return Clusters(rows, rows, positional=False)


def _weights(design: Design) -> Floats:
    return np.ones(sum(design.sizes)) if design.weights is None else design.weights


def _mismatch(a: Design, b: Design) -> str | None:
    """How the two designs' units differ."""
    if a.sizes != b.sizes:
        return f"rows in each sample, not {a.sizes} and {b.sizes}"
    for first, second in zip(a.row_labels, b.row_labels, strict=True):
        if first is not None and second is not None and not first.equals(second):
            return "row labels, but their indexes differ"
    if (a.clusters or b.clusters) and not np.array_equal(_clusters(a).of_row, _clusters(b).of_row):
        return "`groups`"
    if a.stratified != b.stratified or list(a.pools.sizes) != list(b.pools.sizes):
        return "`strata`"
    return (
        "`strata`"
        if a.stratified and not np.array_equal(a.pools.codes(), b.pools.codes())
        else None
    )


def _require_same_units(a: PseudoValues, b: PseudoValues) -> None:
    design = a.subject.design
    if mismatch := _mismatch(design, b.subject.design):
        raise ValueError(f"a paired `difference` needs results with the same {mismatch}")
    lost_rows = a.census.present is not None or b.census.present is not None
    if lost_rows and any(
        side.clusters and side.clusters.positional for side in (design, b.subject.design)
    ):
        raise ValueError(
            "with a number for `groups`, omitted rows move the others between groups: for a paired "
            "`difference`, pass labels such as `np.arange(n) % 10`"
        )


def _refuse_subpopulations(a: Design, b: Design) -> None:
    if (a.weights is None and b.weights is None) or _mismatch(a, b):
        return
    in_a, in_b = _weights(a) > 0, _weights(b) > 0
    is_labelled = a.clusters is not None or a.stratified
    if not (in_a & in_b).all() and (is_labelled or not (in_a & in_b).any()):
        raise ValueError(
            "these are two subpopulations of one design, which are not independent: pass "
            "`paired=True`"
        )
