"""The drawings. Only `plot` methods import this, since it needs matplotlib, the `plot` extra."""

import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from jelrs._input.labels import text
from jelrs._utils.types import Floats, Indices

Ends: TypeAlias = tuple[Any, Any]

# Labels come from the user's data, and must not be read as mathematics.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": "--", "zorder": 1}
# More rows than this cannot each have a legible label.
_MOST_LABELS = 40
_UNITS_NAMED = 3


def forest(
    ax: Axes | None, names: Sequence[str], estimate: Floats, ends: Ends, title: str, level: float
) -> Axes:
    rows, is_crowded = np.arange(len(names)), len(names) > _MOST_LABELS
    ax = _axes(ax, height=min(1.1 + 0.24 * len(names), 7))
    (points,) = ax.plot(estimate, rows, "o", markersize=1.5 if is_crowded else 4.5, zorder=3)
    # An infinite end runs to the edge of the axes, which the finite numbers set.
    known = np.concatenate([estimate, *ends])
    ax.update_datalim([(value, 0) for value in known[np.isfinite(known)]])
    ax.autoscale_view()
    shown = np.clip(ends, *ax.set_xlim(ax.get_xlim())) if np.isinf(ends).any() else ends
    ax.hlines(rows, *shown, color=points.get_color(), linewidth=0.5 if is_crowded else 1.4)
    named = rows[:: -(-len(rows) // _MOST_LABELS)]
    _name_ticks(ax, named, [names[row] for row in named])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return _label(ax, f"{title}, with {_percent(level)} interval")


def hits(
    ax: Axes | None,
    names: Sequence[str],
    estimate: Floats,
    ends: Ends,
    qvalue: Floats,
    null: Floats,
    title: str,
    level: float,
) -> Axes:
    if not names:
        raise ValueError("no column has an answer to plot: see `status`")
    ax = forest(ax, names, estimate, ends, title, level)
    if np.ptp(null) == 0:
        ax.axvline(null[0], **_GUIDE)
    for row, q in enumerate(qvalue[:_MOST_LABELS] if len(qvalue) <= _MOST_LABELS else ()):
        ax.text(
            1.02, row, f"q = {q:.2g}", transform=ax.get_yaxis_transform(), va="center", size="small"
        )
    return ax


def bands(
    ax: Axes | None,
    points: Floats,
    names: Sequence[str],
    rows: Floats,
    axes: tuple[str, str],
    variable: str,
    level: float,
) -> Axes:
    """`points` has a row for each curve, as have the estimates and both ends in `rows`."""
    ax, lines = _axes(ax), []
    for curve in np.stack([points, *rows], axis=1):
        at, middle, low, high = curve[:, np.argsort(curve[0])]
        lines += ax.plot(at, middle, marker="o" if len(at) <= 12 else "", markersize=4)
        ax.fill_between(at, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    if 1 < len(names) <= 10:
        # Set afterwards, since matplotlib hides a label that starts with an underscore.
        entries = ax.legend(lines, ["."] * len(lines), frameon=False).get_texts()
        for entry, name in zip(entries, names, strict=True):
            entry.set(text=name, **_PLAIN)
    title = f"{variable}: " * bool(variable) + f"pointwise {_percent(level)} intervals"
    ax.set_title(_wrapped(title), size="medium", **_PLAIN)
    return _label(ax, *axes)


def profile(
    ax: Axes | None,
    values: Floats,
    statistic: Floats,
    estimate: float,
    ends: Ends,
    critical: float,
    name: str,
    level: float,
) -> Axes:
    ax = _axes(ax)
    (curve,) = ax.plot(values, statistic)
    ax.axhline(critical, **_GUIDE)
    ax.vlines(ends, 0, critical, **_GUIDE)
    ax.plot(estimate, 0, "o", color=curve.get_color(), clip_on=False, zorder=3)
    note = f"{_percent(level)} interval: {ends[0]:.4g} to {ends[1]:.4g}"
    ax.annotate(
        note,
        (np.mean(ends), critical),
        (0, 4),
        textcoords="offset points",
        ha="center",
        size="small",
        **_PLAIN,
    )
    ax.set_ylim(0, 2.5 * critical)
    return _label(ax, name, "-2 log likelihood ratio")


def region(
    ax: Axes | None,
    boundary: Floats,
    estimate: Floats,
    names: Sequence[str],
    title: str,
    level: float,
) -> Axes:
    ax = _axes(ax)
    (outline,) = ax.plot(*np.vstack([boundary, boundary[:1]]).T)
    ax.fill(*boundary.T, color=outline.get_color(), alpha=0.2, linewidth=0)
    ax.plot(*estimate, "o", color=outline.get_color())
    ax.set_title(_wrapped(f"{title}: {_percent(level)} confidence region"), size="medium", **_PLAIN)
    return _label(ax, *names)


def influence(
    ax: Axes | None, changes: Floats, unit_name: Any, kind: str, name: str, relative: bool
) -> Axes:
    ax, units = _axes(ax), np.arange(len(changes))
    is_crowded = len(units) > 500
    (points,) = ax.plot(
        units, changes, "o", markersize=1.5 if is_crowded else 3, rasterized=is_crowded
    )
    if not is_crowded:
        ax.vlines(units, 0, changes, color=points.get_color(), linewidth=0.7)
    ax.axhline(0, color="0.45", linewidth=0.8)
    for unit in np.argsort(-np.abs(changes))[:_UNITS_NAMED].tolist():
        side = 1 if unit < 0.8 * len(units) else -1
        ax.annotate(
            text(unit_name(unit)),
            (unit, changes[unit]),
            (4 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            size="small",
            **_PLAIN,
        )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if relative:
        ax.yaxis.set_major_formatter(PercentFormatter())
    return _label(ax, f"deleted {kind}", f"change in {name}")


def distribution(
    ax: Axes | None, replicates: Floats, estimate: float, ends: Ends, name: str, level: float
) -> Axes:
    ax = _axes(ax)
    ax.hist(replicates, bins=min(60, max(10, int(np.sqrt(len(replicates))))), alpha=0.55)
    middle = ax.axvline(estimate, color="0.15", linewidth=1.2)
    edges = [ax.axvline(end, color="0.15", linewidth=1, linestyle="--") for end in ends]
    ax.legend(
        [middle, edges[0]],
        ["estimate", f"{_percent(level)} interval"],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2,
        frameon=False,
    )
    return _label(ax, name, "replicates")


def _axes(ax: Axes | None, height: float = 3.6) -> Axes:
    if ax is None:
        _, ax = pyplot.subplots(figsize=(5.6, height), layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def _name_ticks(ax: Axes, rows: Indices, names: Sequence[str]) -> None:
    """Ticks are made anew on a redraw and on axes that share these, so their text is escaped."""
    if rcParams["text.parse_math"]:
        names = [name.replace("$", r"\$") for name in names]
    for shared in ax.get_shared_y_axes().get_siblings(ax):
        shared.set_yticks(rows, names, usetex=False)


def _label(ax: Axes, across: str, up: str = "") -> Axes:
    ax.set_xlabel(_wrapped(across), **_PLAIN)
    ax.set_ylabel(_wrapped(up, 44), **_PLAIN)
    return ax


def _wrapped(label: str, width: int = 60) -> str:
    return textwrap.fill(text(label), width, break_long_words=False, break_on_hyphens=False)


def _percent(level: float) -> str:
    return f"{100 * level:.6g}%"
