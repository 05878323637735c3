"""Chooses the index and the clusters' labels that the function finds in a resample.

A function that groups by cluster must see each drawn copy as a cluster of its own. One that reads
the labels' values must see the user's. So a label is replaced only if the estimate survives that.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jelrs import _core
from jelrs._design.design import Clusters, Design
from jelrs._evaluators.base import Keywords
from jelrs._input.factorize import Numbered, as_labels, factorize_pairs, first_difference
from jelrs._input.frames import column_labels
from jelrs._utils.types import Codes, Floats

from . import row_order
from .containers import Container
from .frame import Frame
from .probes import Probes
from .refits import Refits

_FIRST_ROWS = 64


def choose_index(probes: Probes, estimate: Floats, keywords: Keywords) -> None:
    """A resample has the index 0, 1, 2, unless the function reads the user's."""
    indexed = [c for c in probes.refits.containers if isinstance(c, Frame) and c.is_pandas]
    is_default = all(np.array_equal(frame.native.index, np.arange(frame.size)) for frame in indexed)
    if not indexed or (is_default and keywords.is_time_series):
        return
    is_read = not (
        is_default or probes.gives(probes.on_rows(probes.rows, probes.weights), estimate)
    )
    if not is_read and probes.gives(probes.on_most(drawn=True), probes.on_most(drawn=False)):
        return
    if is_default and keywords.draws:
        raise row_order.refusal(probes.refits.function.title)
    for frame in indexed:
        frame.keeps_index = True


def choose_labels(probes: Probes, estimate: Floats, design: Design, keywords: Keywords) -> None:
    candidates = list(_cluster_columns(probes.refits, design))

    def survives(columns: Sequence[tuple[Container, int]]) -> bool:
        _relabel(probes.refits, columns)
        return probes.gives(probes.renumbered(), estimate)

    if not candidates or survives(candidates):
        return
    chosen: list[tuple[Container, int]] = []
    for column in candidates if len(candidates) > 1 else ():
        chosen += [column] * survives([*chosen, column])
    _relabel(probes.refits, chosen)
    if keywords.draws and _merges_copies(probes, estimate):
        raise ValueError(
            f"{probes.refits.function.title} groups the rows by the clusters' labels and also "
            "reads their values, so it would take the drawn copies of a cluster for one, and the "
            "standard error would be too small. Give it one column to group by and another to "
            "read, or use `jel` or `jackknife`"
        )


def _merges_copies(probes: Probes, estimate: Floats) -> bool:
    """Whether an output that most deletions change stands still when clusters are repeated."""
    order = next(probes.orders())
    rounding = _core.REFIT_ROUNDING * np.abs(estimate)
    with np.errstate(invalid="ignore"):
        is_still = np.abs(probes.repeated_units(1 + order % 3) - estimate) <= rounding
        if not is_still.any():
            return False
        moves = np.abs([probes.without(unit[None]) - estimate for unit in order[:5]]) > rounding
    return bool((is_still & (moves.mean(axis=0) > 0.7)).any())


def assume_labels(refits: Refits, design: Design, groups: Any) -> None:
    """With no extra calls: a frame's column is relabelled if it is the `groups` of its sample."""
    is_by_sample = refits.independent and isinstance(groups, tuple)
    given = groups if is_by_sample else [groups] * len(refits.containers)
    for (container, clusters, _), own in zip(_by_argument(refits, design), given, strict=True):
        if isinstance(container, Frame) and (names := column_labels(container.native)):
            equal = [at for at, column in enumerate(container.columns()) if _are(column, clusters)]
            named = [at for at in equal if names[at] == getattr(own, "name", None)]
            container.relabelled = named or equal


def _relabel(refits: Refits, columns: Sequence[tuple[Container, int]]) -> None:
    for container in refits.containers:
        container.relabelled = [place for owner, place in columns if owner is container]


def _by_argument(refits: Refits, design: Design) -> Iterator[tuple[Container, Clusters, Codes]]:
    """Each argument, with the cluster and the stratum of each of its rows."""
    clusters = design.clusters
    assert clusters is not None
    for container, first in zip(refits.containers, refits.firsts, strict=True):
        of_row = clusters.of_row[first : first + container.size]
        yield container, clusters._replace(of_row=of_row), design.strata.codes()[of_row]


def _cluster_columns(refits: Refits, design: Design) -> Iterator[tuple[Container, int]]:
    """Those that tell the clusters of a stratum apart, under any labels: codes, names or dates."""
    for container, clusters, strata in _by_argument(refits, design):
        expected, _ = factorize_pairs(strata, clusters.of_row)
        for place, column in enumerate(container.columns()):
            labels = as_labels(column, "data")
            # Measurements tell single rows apart too.
            is_measured = labels.dtype.kind == "f" and not np.array_equal(labels, labels.round())
            if (not is_measured or _are(labels, clusters)) and all(
                _divides(labels[rows], strata[rows], expected[rows])
                for rows in (slice(_FIRST_ROWS), slice(None))
            ):
                yield container, place


def _divides(labels: Any, strata: Codes, clusters: Codes) -> bool:
    try:
        return np.array_equal(factorize_pairs(strata, Numbered.of(labels, "").codes)[0], clusters)
    # What cannot be hashed is no label.
    except TypeError:
        return False


def _are(column: Any, clusters: Clusters) -> bool:
    """Whether the column holds the very labels of `groups`."""
    try:
        return first_difference(as_labels(column, ""), clusters.labels[clusters.of_row]) is None
    except TypeError:
        return False
