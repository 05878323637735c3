"""How the designs of two results go together in their difference."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._input.factorize import first_difference, show_label
from jelrs._utils.types import Floats

from .design import Clusters, Design


def side_by_side(a: Design, b: Design) -> Design:
    """The design of both as independent samples."""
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
        a.strata.join(b.strata, a.blocks and a.blocks.length / sum(sizes)),
        None
        if a.weights is None and b.weights is None
        else np.concatenate([weights(a), weights(b)]),
        clusters,
        a.stratified or b.stratified,
        a.blocks,
    )


def _clusters(design: Design) -> Clusters:
    if design.clusters is not None:
        return design.clusters
    rows = np.arange(sum(design.sizes), dtype=np.uint32)
    return Clusters(rows, rows, positional=False)


def weights(design: Design) -> Floats:
    return np.ones(sum(design.sizes)) if design.weights is None else design.weights


def mismatch(a: Design, b: Design) -> str | None:
    """What the two designs must share to have the same units, but do not."""
    if a.sizes != b.sizes:
        return f"rows in each sample, not {a.sizes} and {b.sizes}"
    for first, second in zip(a.row_labels, b.row_labels, strict=True):
        if first is not None and second is not None and not first.equals(second):
            return "row labels, but their indexes differ"
    if (a.clusters or b.clusters) and not np.array_equal(_clusters(a).of_row, _clusters(b).of_row):
        return "`groups`"
    if a.stratified != b.stratified or list(a.strata.sizes) != list(b.strata.sizes):
        return "`strata`"
    if a.stratified and not np.array_equal(a.strata.codes(), b.strata.codes()):
        return "`strata`"
    of_a, of_b = (side.clusters and side.clusters.labels for side in (a, b))
    return _unlike("groups", of_a, of_b) or _unlike("strata", a.stratum_labels, b.stratum_labels)


def _unlike(name: str, own: NDArray[Any] | None, others: NDArray[Any] | None) -> str | None:
    """Equal codes need not stand for equal labels, as when one side's rows are reversed."""
    if own is None or others is None or (place := first_difference(own, others)) is None:
        return None
    return (
        f"`{name}`, but the label {show_label(own, place)} meets {show_label(others, place)}: put "
        "the rows of both in one order"
    )


def refuse_subpopulations(a: Design, b: Design) -> None:
    if (a.weights is None and b.weights is None) or mismatch(a, b):
        return
    in_a, in_b = weights(a) > 0, weights(b) > 0
    is_labelled = a.clusters is not None or a.stratified
    if not (in_a & in_b).all() and (is_labelled or not (in_a & in_b).any()):
        raise ValueError(
            "these are two subpopulations of one design, which are not independent: pass "
            "`paired=True`"
        )
