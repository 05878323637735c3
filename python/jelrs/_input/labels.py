"""The labels that a result takes from frames and from its statistic."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jelrs._utils.types import Shape

from .arrays import as_frame, is_pandas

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

    def axes(self, batch: Shape, components: Shape) -> dict[str, Sequence[Any]]:
        """The name and labels of every axis of the estimate. The default labels count from 0."""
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

    @property
    def variable(self) -> str:
        """The names of the series that the data came as."""
        return ", ".join(dict.fromkeys(str(name) for _, name in self.series))

    def minus(self, other: "Labels") -> "Labels":
        """Of a difference, whose two sides are matched by position."""
        same_axes = len(self.components) == len(other.components)
        pairs = zip(self.components, other.components, strict=True) if same_axes else ()
        components = tuple(
            (name, matched(own, others, "-") or ()) for (name, own), (_, others) in pairs
        )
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
        if type(values) is np.ndarray or (library := _library(values)) is None:
            continue
        is_named = len(getattr(values, "shape", ())) == 1 and getattr(values, "name", None) not in (
            None,
            "",
        )
        series = ((argument, values.name),) if is_named else ()
        labels = Labels(series=labels.series + series, library=labels.library or library)
    return labels


def value_axes(pandas_axes: Sequence[Any] | None) -> Axes:
    """From the axes of a pandas object that a function returned."""
    names = ("component",) if len(pandas_axes or ()) == 1 else ("row", "component")
    return tuple(
        (name, labels.tolist()) for name, labels in zip(names, pandas_axes or (), strict=False)
    )


def require_order(own: Sequence[Any], others: Sequence[Any]) -> None:
    """Refuses the same labels in two orders. Different sets of labels pair by position."""
    known = set(own)
    for mine, other in zip(own, others, strict=False):
        if other != mine and other in known and set(others) == known:
            raise ValueError(
                f"the same labels come in two orders ({mine!r} meets {other!r}), and they are "
                "matched by position: reorder one side"
            )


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


def _library(values: Any) -> str | None:
    modules = (cls.__module__.partition(".")[0] for cls in type(values).__mro__)
    return next((name for name in modules if name in ("pandas", "polars", "pyarrow")), None)


def column_labels(values: Any, axis: int) -> Sequence[Any] | None:
    """The labels across the observations, if `values` is a frame."""
    if _library(values) is None or len(getattr(values, "shape", ())) != 2:
        return None
    if is_pandas(values):
        return list(values.axes[1 - axis % 2].tolist())
    return list(as_frame(values).columns) if axis % 2 == 0 else None


def matched(
    own: Sequence[Any] | None, others: Sequence[Any] | None, sign: str
) -> Sequence[Any] | None:
    """Labels for two sides that pair by position. Unequal ones are joined by `sign`."""
    if own is None or others is None or list(own) == list(others):
        return others if own is None else own
    require_order(own, others)
    return [
        a if a == b else f"{text(a)} {sign} {text(b)}" for a, b in zip(own, others, strict=True)
    ]
