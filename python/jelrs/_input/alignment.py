"""Rows and columns pair by position, so labels that say otherwise are refused."""

from collections.abc import Sequence
from typing import Any

_BY_POSITION = "and they are matched by position"


def same_rows(labels: Sequence[Any], names: Sequence[str]) -> Any:
    """The row labels that these paired arguments share, if any has some."""
    labelled = [
        (index, name) for index, name in zip(labels, names, strict=True) if index is not None
    ]
    for index, name in labelled[1:]:
        if not index.equals(labelled[0][0]):
            raise ValueError(
                f"the indexes of `{labelled[0][1]}` and `{name}` differ, and rows are matched by "
                "position: align them first, or pass `.to_numpy()` if the order is right"
            )
    return labelled[0][0] if labelled else None


def require_same_columns(own: Sequence[Any] | None, others: Sequence[Any] | None) -> None:
    """Two sides must have the same labels in the same order, or else none in common."""
    if own is None or others is None or list(own) == list(others):
        return
    _refuse_two_orders(own, others)
    mine, theirs = set(own), set(others)
    if mine & theirs and (apart := [x for x in (*own, *others) if (x in mine) != (x in theirs)]):
        raise ValueError(
            f"the columns' labels overlap in part ({apart[0]!r} is on one side only), "
            f"{_BY_POSITION}: select the same ones on both sides, or pass `.to_numpy()` if the "
            "order is right"
        )


def require_order(own: Sequence[Any], others: Sequence[Any] | None) -> None:
    """Refuses a label that has another place on the other side.

    The default labels 0, 1, 2 and a grid's points are no names, so they may overlap in part.
    """
    if others is None or list(own) == list(others):
        return
    _refuse_two_orders(own, others)
    is_grid = all(isinstance(label, float) for label in (*own, *others))
    if is_grid or any(list(side) == list(range(len(side))) for side in (own, others)):
        return
    mine, theirs = set(own), set(others)
    for label, other in zip(own, others, strict=False):
        if label != other and (label in theirs or other in mine):
            raise ValueError(
                f"the labels overlap in part ({label!r} meets {other!r}), {_BY_POSITION}: give "
                "both sides the same ones"
            )


def _refuse_two_orders(own: Sequence[Any], others: Sequence[Any]) -> None:
    if set(own) != set(others):
        return
    for label, other in zip(own, others, strict=False):
        if label is not other and label != other:
            raise ValueError(
                f"the same labels come in two orders ({label!r} meets {other!r}), {_BY_POSITION}: "
                "reorder one side"
            )
