"""Results as plain-text tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._census import Census
from .._findings import Subject
from .._types import Shape

# A longer table shows this many rows at each end.
_EDGE_ROWS = 6


def heading(subject: Subject, census: Census, method: str) -> list[str]:
    design = subject.design
    samples = zip(design.names, census.rows(design).T, strict=True)
    facts = [f"{name}: n = {_span(sizes)}" for name, sizes in samples]
    if design.weights is not None:
        facts.append("weighted")
    if design.clusters is not None:
        facts.append(f"{_span(census.units(design))} clusters")
    if design.stratified:
        facts.append(f"{len(design.pools.sizes)} strata")
    if design.blocks is not None:
        facts.append(
            f"{design.blocks.kind} blocks of length {design.blocks.length}, step "
            f"{design.blocks.step}"
        )
    return [f"{subject.title}: {method}", "; ".join(facts)]


def table(lines: Sequence[str], shape: Shape, columns: Mapping[str, Any]) -> str:
    """`lines`, then a row for each element. Each column has that shape, or is one value for all."""
    count = math.prod(shape)
    is_long = count > 2 * _EDGE_ROWS + 1
    shown = [*range(_EDGE_ROWS), *range(count - _EDGE_ROWS, count)] if is_long else range(count)
    cells = [
        [name, *(_cell(np.broadcast_to(values, shape).flat[element]) for element in shown)]
        for name, values in columns.items()
    ]
    if shape:
        cells.insert(0, ["", *(",".join(map(str, np.unravel_index(e, shape))) for e in shown)])
    widths = [max(map(len, column)) for column in cells]
    rows = ["  ".join(map(str.rjust, row, widths)) for row in zip(*cells, strict=True)]
    if is_long:
        rows.insert(_EDGE_ROWS + 1, f"... {count - 2 * _EDGE_ROWS:,} more")
    return "\n".join([*lines, *rows])


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _span(counts: Any) -> str:
    return (
        str(counts.min()) if counts.min() == counts.max() else f"{counts.min()} to {counts.max()}"
    )
