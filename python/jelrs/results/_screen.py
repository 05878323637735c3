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

    `screen` returns it. It is immutable, and prints the 10 columns with the smallest
    p-values. `to_frame()` has them all, and `plot()` draws the top ones. Every attribute has
    the estimate's shape.

    Attributes
    ----------
    estimate : float or ndarray
        The statistic on all the data.
    low : float or ndarray
        The lower end of `jel`'s default interval, which is not adjusted for the number of
        columns and need not agree with the resampled `pvalue`.
    high : float or ndarray
        The upper end of that interval.
    pvalue : float or ndarray
        From the shuffled or resampled ratios, pooled over the columns.
    qvalue : float or ndarray
        The p-value adjusted over the columns that have an answer.
    status : str or ndarray of str
        "ok", "separated" for a perfect ranking, or the cause of a column's NaN.

    See Also
    --------
    screen : Makes this result, and gives the method.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> table = np.random.default_rng(0).normal([1, 0, 0.5, 0], size=(40, 4))
    >>> result = jelrs.screen(table, "mean", 0, rng=0)
    >>> result.estimate.round(2)
    array([0.93, 0.11, 0.4 , 0.13])
    >>> (result.qvalue <= 0.05).tolist()
    [True, False, True, False]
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
        """A row for each column, in the frame library that the data came in.

        Returns
        -------
        frame : DataFrame or Table
            Of pandas, polars or pyarrow, whichever the data came in. For arrays it is the
            first of those that is installed.
            The labels come first, then `estimate`, `low`, `high`, `pvalue`, `qvalue` and
            `status`. The rows keep the order of the data's columns.

        Raises
        ------
        ImportError
            If none of the three libraries is installed.

        Examples
        --------
        >>> import numpy as np
        >>> import pandas as pd
        >>> import jelrs
        >>> table = np.random.default_rng(0).normal([1, 0, 0.5, 0], size=(40, 4))
        >>> result = jelrs.screen(pd.DataFrame(table, columns=list("abcd")), "mean", 0, rng=0)
        >>> result.to_frame().query("qvalue <= 0.05")["column"].tolist()
        ['a', 'c']
        """
        return self._table().frame()

    def plot(self, top: int = 20, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the intervals of the `top` columns with the smallest p-values, with matplotlib.

        Parameters
        ----------
        top : int, default 20
            The most columns to show. Up to 40 are marked with their q-values.
        ax : matplotlib.axes.Axes or None, default None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        ValueError
            If no column has an answer.

        Examples
        --------
        >>> import numpy as np
        >>> import jelrs
        >>> table = np.random.default_rng(0).normal([1, 0, 0.5, 0], size=(40, 4))
        >>> ax = jelrs.screen(table, "mean", 0, rng=0).plot(top=2)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['0', '2']
        """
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
        table = Table.of([*self._lines, found], info, columns)
        return table._replace(shown=self._ranking()[:_ROWS_PRINTED].tolist())
