"""Results as tables: plain text, HTML, and frames."""

import importlib.util
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jelrs._design.sample_sizes import SampleSizes
from jelrs._estimates.base import EstimateInfo
from jelrs._input.labels import text
from jelrs._utils.types import Shape

# A longer table shows this many rows at each end.
_EDGE_ROWS = 6
_LIBRARIES = ("pandas", "polars", "pyarrow")


def heading(info: EstimateInfo, sizes: SampleSizes, method: str) -> list[str]:
    design = info.design
    samples = zip(design.names, sizes.rows(design).T, strict=True)
    facts = [f"{name}: n = {_span(rows)}" for name, rows in samples]
    facts += [f"{argument} is {name}" for argument, name in info.labels.series]
    if design.weights is not None:
        facts.append("weighted")
    if design.clusters is not None:
        facts.append(f"{_span(sizes.units(design))} clusters")
    if design.stratified:
        facts.append(f"{len(design.strata.sizes)} strata")
    if (blocks := design.blocks) is not None:
        facts.append(f"{blocks.kind} blocks of length {blocks.length}, step {blocks.step}")
    return [f"{info.title}: {method}", "; ".join(facts)]


class Table(NamedTuple):
    """Some lines, then a row for each element. A column has the elements' shape, or one value."""

    lines: Sequence[str]
    # Each axis's name and labels.
    axes: Mapping[str, Sequence[Any]]
    columns: Mapping[str, Any]
    library: str | None
    # The elements to show, if not those at both ends.
    shown: Sequence[int] | None = None

    @classmethod
    def of(cls, lines: Sequence[str], info: EstimateInfo, columns: Mapping[str, Any]) -> "Table":
        return cls(lines, info.axes, columns, info.labels.library)

    @property
    def shape(self) -> Shape:
        return tuple(map(len, self.axes.values()))

    def text(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
        return "\n".join([*map(text, self.lines), *table, *self._rest()])

    def html(self) -> str:
        import html

        def row(cells: Sequence[str], tag: str) -> str:
            return (
                "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
            )

        head, *body = self._cells()
        lines = "<br>".join(html.escape(text(line)) for line in self.lines)
        # These classes keep MathJax from reading dollar signs in labels.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{lines}</p><table>'
            f"<thead>{row(head, 'th')}</thead><tbody>{''.join(row(cells, 'td') for cells in body)}"
            f"</tbody></table>{''.join(f'<p>{line}</p>' for line in self._rest())}</div>"
        )

    def frame(self) -> Any:
        import narwhals as nw

        library: Any = self.library or next(filter(importlib.util.find_spec, _LIBRARIES), None)
        if library is None:
            raise ImportError("`to_frame` needs pandas, polars or pyarrow: install one of them")
        places = np.indices(self.shape).reshape(len(self.shape), math.prod(self.shape))
        data: dict[str, Any] = {
            name: _of_one_type(labels)[at].tolist()
            for (name, labels), at in zip(self.axes.items(), places, strict=True)
        }
        for name, values in self.columns.items():
            flat = np.broadcast_to(values, self.shape).flatten()
            data[name] = flat.tolist() if flat.dtype.kind == "U" else flat
        return nw.from_dict(data, backend=library).to_native()

    def _elements(self) -> Sequence[int]:
        count = math.prod(self.shape)
        if self.shown is not None or count <= 2 * _EDGE_ROWS + 1:
            return range(count) if self.shown is None else self.shown
        return [*range(_EDGE_ROWS), *range(count - _EDGE_ROWS, count)]

    def _rest(self) -> list[str]:
        hidden = math.prod(self.shape) - len(self._elements())
        return [f"and {hidden:,} more rows: see to_frame()"] if hidden else []

    def _cells(self) -> list[list[str]]:
        rows = [[*self.axes, *self.columns]]
        for element in self._elements():
            place = np.unravel_index(element, self.shape)
            labels = [labels[int(at)] for labels, at in zip(self.axes.values(), place, strict=True)]
            values = [
                np.broadcast_to(column, self.shape)[place] for column in self.columns.values()
            ]
            rows.append(list(map(text, labels + values)))
        return rows


def _of_one_type(labels: Sequence[Any]) -> Any:
    """Labels that every frame library can hold in one column."""
    kinds = set(map(type, labels))
    is_plain = len(kinds) == 1 and not issubclass(kinds.pop(), tuple | frozenset)
    return np.fromiter(labels if is_plain else map(str, labels), object, len(labels))


def _span(counts: Any) -> str:
    return (
        str(counts.min()) if counts.min() == counts.max() else f"{counts.min()} to {counts.max()}"
    )


class Tabular:
    """Prints as a table, in a terminal and in a notebook."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
