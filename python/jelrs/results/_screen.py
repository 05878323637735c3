"""The result of `screen`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from jelrs._estimates.base import EstimateInfo
from jelrs._utils import validation
from jelrs._utils.arrays import read_only
from jelrs._utils.types import Indices, Shaped

from ._tables import Table, Tabular

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEMBERS = ("estimate", "low", "high", "pvalue", "qvalue", "status")
_ROWS_PRINTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class ScreenResult(Tabular):
    """One test for each column, in the order of the columns.

    Attributes
    ----------
    low, high
        `jel`'s default interval, which need not agree with the resampled `pvalue`.
    qvalue
        The p-value adjusted over the columns that have an answer.
    """

    estimate: Shaped
    low: Shaped
    high: Shaped
    pvalue: Shaped
    qvalue: Shaped
    status: Shaped
    _value: Shaped
    _level: float
    _info: EstimateInfo
    _lines: list[str]

    def __post_init__(self) -> None:
        for member in _MEMBERS:
            object.__setattr__(self, member, read_only(getattr(self, member)))

    def to_frame(self) -> Any:
        """A row for each column, in the frame library that the data came in."""
        return self._table().frame()

    def plot(self, top: int = 20, *, ax: "Axes | None" = None) -> "Axes":
        """The intervals of the `top` columns with the smallest p-values."""
        from . import _plots

        hits = self._ranking()[: validation.integer(top, "top", 1)]
        hits = hits[~np.isnan(np.ravel(self.pvalue)[hits])]
        estimate, low, high, qvalue, value = (
            np.ravel(member)[hits]
            for member in (self.estimate, self.low, self.high, self.qvalue, self._value)
        )
        names = self._info.names(hits.tolist())
        return _plots.hits(
            ax, names, estimate, (low, high), qvalue, value, self._info.title, self._level
        )

    def _ranking(self) -> Indices:
        """By p-value, and among equal ones by distance from the tested value."""
        distance = np.abs(np.ravel(self.estimate) - np.ravel(self._value))
        return np.lexsort((-distance, np.ravel(self.pvalue)))

    def _table(self) -> Table:
        info = self._info
        found = (
            f"{np.count_nonzero(self.qvalue <= 0.05)} of {np.size(self.qvalue)} have q <= 0.05; "
            "smallest p first"
        )
        columns = {member: getattr(self, member) for member in _MEMBERS}
        table = Table.of([*self._lines, found], info.labels, info.batch, info.components, columns)
        return table._replace(shown=self._ranking()[:_ROWS_PRINTED].tolist())
