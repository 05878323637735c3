"""The labels that a result takes from frames and from its statistic."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jelrs._utils.types import Shape

from .alignment import require_order, require_same_columns
from .frames import library

# What each axis of the components is called, and its labels.
Axes: TypeAlias = tuple[tuple[str, Sequence[Any]], ...]


class Labels(NamedTuple):
    columns: Sequence[Any] | None = None
    components: Axes = ()
    # Each argument that came as a named series, and that name.
    series: tuple[tuple[str, Any], ...] = ()
    # The frame library that the data came in.
    library: str | None = None
    # What a plot calls its two axes, if the estimate is a curve along the components' labels.
    curve: tuple[str, str] | None = None
    # Each argument that came as a table, and its columns' labels, for messages.
    tables: tuple[tuple[str, Sequence[Any]], ...] = ()

    def axes(self, batch: Shape, components: Shape) -> dict[str, Sequence[Any]]:
        """The name and labels of every axis of the estimate. The default labels count from 0."""
        if len(self.components) > len(components):
            # A transform has mixed the columns, so its own outputs name every axis.
            return dict(self.components)
        named = [] if self.columns is None else [("column", self.columns)]
        return dict(
            [
                *(named or numbered("column", batch)),
                *(self.components or numbered("component", components)),
            ]
        )

    def of_elements(self, batch: Shape, components: Shape, elements: Sequence[int]) -> list[str]:
        axes = self.axes(batch, components).values()
        places = zip(*np.unravel_index(elements, batch + components), strict=True) if axes else [()]
        return [
            ", ".join(text(labels[at]) for labels, at in zip(axes, place, strict=True))
            for place in places
        ]

    def name_columns(self, message: str) -> str:
        """Puts a table's labels in place of the positions that a kernel knows."""
        labels = next((own for name, own in self.tables if f"`{name}`" in message), None)
        if labels is None:
            return message
        return re.sub(
            r"(?<!`)column (\d+)", lambda at: f"column {labels[int(at[1])]!r:.60}", message
        )

    @property
    def variable(self) -> str:
        """The names of the series that the data came as."""
        return ", ".join(dict.fromkeys(str(name) for _, name in self.series))

    def minus(self, other: "Labels") -> "Labels":
        """Of a difference, whose two sides are matched by position."""
        same_axes = len(self.components) == len(other.components)
        pairs = zip(self.components, other.components, strict=True) if same_axes else ()
        components: Axes = ()
        for (name, own), (_, others) in pairs:
            require_order(own, others)
            components += ((name, _side_by_side(own, others, "-")),)
        # A batch may meet the labelled outputs of a callable or a transform.
        for first, second in ((self, other), (other, self)):
            if first.columns is not None and second.columns is None and not first.components:
                for _, others in second.components[:1]:
                    require_same_columns(first.columns, others)
        curve = None
        if self.curve and self.components == other.components:
            curve = self.curve[0], f"difference in {self.curve[1]}"
        return Labels(
            matched(self.columns, other.columns, "-"),
            components,
            (),
            self.library or other.library,
            curve,
        )


NO_LABELS = Labels()


def data_labels(given: Mapping[str, Any]) -> Labels:
    """The frame library that the data came in, and the names of its series."""
    labels = NO_LABELS
    for argument, values in given.items():
        if type(values) is np.ndarray or (source := library(values)) is None:
            continue
        is_named = len(getattr(values, "shape", ())) == 1 and getattr(values, "name", None) not in (
            None,
            "",
        )
        series = ((argument, values.name),) if is_named else ()
        labels = Labels(series=labels.series + series, library=labels.library or source)
    return labels


def text(label: Any) -> str:
    """A label on one line, with its control characters spelled out."""
    shown = f"{label:.6g}" if isinstance(label, float) else str(label)
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in shown)


def numbered(name: str, shape: Shape) -> Axes:
    """The default labels, which count from 0."""
    return tuple(
        (name if len(shape) == 1 else f"{name}_{axis}", range(size))
        for axis, size in enumerate(shape)
    )


def matched(
    own: Sequence[Any] | None, others: Sequence[Any] | None, sign: str
) -> Sequence[Any] | None:
    """The columns' labels for two sides that pair by position."""
    if own is None or others is None:
        return others if own is None else own
    require_same_columns(own, others)
    return _side_by_side(own, others, sign)


def _side_by_side(own: Sequence[Any], others: Sequence[Any], sign: str) -> Sequence[Any]:
    """Unequal labels are joined by `sign`."""
    if list(own) == list(others):
        return own
    return [
        a if a == b else f"{text(a)} {sign} {text(b)}" for a, b in zip(own, others, strict=True)
    ]
