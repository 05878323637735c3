"""The result of a test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jelrs._estimates.base import EstimateInfo
from jelrs._utils.arrays import read_only
from jelrs._utils.types import Alternative, Floats, Shaped

from ._tables import Table, Tabular


@dataclass(frozen=True, eq=False, repr=False)
class TestResult(Tabular):
    """A test of one value for each element, or of all of them jointly.

    A result's `test`, `joint_test` and `overidentification` return it, and so does
    `high_dimensional_mean_test`. It is immutable and prints as a table. Besides the
    attributes it has `to_frame()` and, from `jel`, the maximising `weights`.

    Attributes
    ----------
    statistic : float or ndarray
        From `jel`, -2 log R, which under `blocks` is scaled and corrected. From the other
        verbs, (estimate - value) / standard error.
    pvalue : float or ndarray
        With an entry for each test, as `statistic` and `status` have.
    df : int, float, ndarray or None
        From `jel`, the number of dimensions tested, whatever the calibration. From
        `jackknife`, the degrees of freedom of t. From `bootstrap`, None.
    status : str or ndarray of str
        "ok", "outside_hull" where no weighting of the pseudo-values has the tested mean, or
        the status of an element that has no answer.
    null_value : float or ndarray
        The tested value, after broadcasting.
    alternative : {"two-sided", "less", "greater"}
        The alternative hypothesis. A joint test is two-sided.

    Examples
    --------
    >>> import jelrs
    >>> test = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9]).test(4)
    >>> round(test.statistic, 3), test.df, round(test.pvalue, 3), test.status
    (1.689, 1, 0.226, 'ok')
    """

    __test__ = False

    statistic: Shaped
    pvalue: Shaped
    df: Shaped
    status: Shaped
    null_value: Shaped
    alternative: Alternative
    _heading: Callable[[], list[str]]
    _weights: Callable[[], Floats] | None = None
    _is_joint: bool = False
    _info: EstimateInfo | None = None

    def __post_init__(self) -> None:
        for field in ("statistic", "pvalue", "df", "status", "null_value"):
            object.__setattr__(self, field, read_only(getattr(self, field)))

    @property
    def weights(self) -> Floats:
        """The weights of the units that maximise the likelihood under the null hypothesis.

        Returns
        -------
        weights : ndarray
            The units along the first axis, then the shape of `pvalue`, and NaN where there is
            no weight, as outside the hull. With `adjusted=True` the appended row's weight
            comes last.

        Raises
        ------
        ValueError
            For a test from `jackknife` or `bootstrap`, and for `overidentification`.

        Examples
        --------
        They move the mean to the tested value.

        >>> import jelrs
        >>> x = [1, 2, 3, 5, 8, 13]
        >>> weights = jelrs.jel(x).test(4).weights
        >>> weights.round(3)
        array([0.249, 0.214, 0.187, 0.15 , 0.116, 0.084])
        >>> round(float(weights @ x), 3)
        4.0
        """
        return read_only(self._found_weights)

    @cached_property
    def _found_weights(self) -> Floats:
        if self._weights is None:
            raise ValueError("only a test from `jel` has `weights`")
        return self._weights()

    def to_frame(self) -> Any:
        """A row for each test, in the frame library that the data came in.

        Returns
        -------
        frame : DataFrame or Table
            Of pandas, polars or pyarrow, whichever the data came in. For arrays it is the
            first of those that is installed.
            The labels come first, then `null_value`, `statistic`, `df`, `pvalue` and `status`.
            A joint test has no `null_value`, and a bootstrap test no `df`.

        Raises
        ------
        ImportError
            If none of the three libraries is installed.

        Examples
        --------
        >>> import jelrs
        >>> tests = jelrs.jel([1, 2, 3, 5, 8, 13, 4, 6, 2, 9]).test([4, 6, 8])
        >>> tests.to_frame().round(3)
           test  null_value  statistic  df  pvalue status
        0     0         4.0      1.689   1   0.226     ok
        1     1         6.0      0.263   1   0.620     ok
        2     2         8.0      3.216   1   0.107     ok
        """
        return self._table().frame()

    def _table(self) -> Table:
        columns = {
            "statistic": self.statistic,
            "df": self.df,
            "pvalue": self.pvalue,
            "status": self.status,
        }
        if self.df is None:
            del columns["df"]
        if self._is_joint:
            kind = f"joint test of the null value {' '.join(str(self.null_value).split())}"
        else:
            kind, columns = (
                f"test, alternative: {self.alternative}",
                {"null_value": self.null_value, **columns},
            )
        shape, info = np.shape(self.pvalue), self._info
        axes = {} if info is None else info.axes
        # A joint test has no axis of components, and a broadcast value adds axes in front.
        own = list(axes.items())[: len(shape)]
        extra = len(shape) - len(own)
        if tuple(len(labels) for _, labels in own) != shape[extra:]:
            own, extra = [], len(shape)
        added = {f"test{axis or ''}": range(size) for axis, size in enumerate(shape[:extra])}
        return Table(
            [*self._heading(), kind], added | dict(own), columns, info and info.labels.library
        )
