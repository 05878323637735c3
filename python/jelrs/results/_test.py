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

    Attributes
    ----------
    statistic
        From `jel`, -2 log R. From the other verbs, (estimate - value) / standard error.
    pvalue, df
        `df` is None from `bootstrap`.
    status
        "ok", "outside_hull" where no weighting of the pseudo-values has the tested mean, or the
        status of an element that has no answer.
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
        """The maximising weight of each unit, along the first axis, and NaN where there is none.

        With `adjusted=True` the appended row's weight comes last.
        """
        return read_only(self._found_weights)

    @cached_property
    def _found_weights(self) -> Floats:
        if self._weights is None:
            raise ValueError("only a test from `jel` has `weights`")
        return self._weights()

    def to_frame(self) -> Any:
        """A row for each test, in the frame library that the data came in."""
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
        axes = {} if info is None else info.labels.axes(info.batch, info.components)
        # A joint test has no axis of components, and a broadcast value adds axes in front.
        own = list(axes.items())[: len(shape)]
        extra = len(shape) - len(own)
        if tuple(len(labels) for _, labels in own) != shape[extra:]:
            own, extra = [], len(shape)
        added = {f"test{axis or ''}": range(size) for axis, size in enumerate(shape[:extra])}
        return Table(
            [*self._heading(), kind], added | dict(own), columns, info and info.labels.library
        )
