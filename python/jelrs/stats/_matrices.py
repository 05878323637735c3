"""What the statistics that take matrices share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from jelrs._utils.types import Floats

from ._base import Arguments, Statistic


def column_count(matrix: Floats) -> int:
    return math.prod(matrix.shape[1:])


def column_names(name: str, arguments: Arguments) -> Sequence[Any]:
    """A frame's own, or else x0, x1 and so on."""
    count = column_count(arguments.arrays[name])
    return arguments.columns.get(name) or [f"{name.lower()}{j}" for j in range(count)]


def like_arguments(matrices: Iterable[Floats], arguments: Iterable[Floats]) -> list[Floats]:
    """Rust hands a function only matrices. One that stands for a 1-D argument becomes 1-D again."""
    pairs = zip(matrices, arguments, strict=True)
    return [matrix if argument.ndim > 1 else matrix[:, 0] for matrix, argument in pairs]


def swapped(statistic: Statistic, evidence: str) -> str:
    """The message that refuses scikit-learn's order."""
    return (
        f"{statistic._title} takes `({', '.join(statistic._tags.arguments)})`, with the response "
        f"first, but {evidence}: these look like `(X, y)`"
    )
