"""The result of a test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._findings import Subject, frozen
from .._types import Alternative, Floats, Shaped
from ._tables import Sheet, Tabular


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
    _subject: Subject | None = None

    def __post_init__(self) -> None:
        for field in ("statistic", "pvalue", "df", "status", "null_value"):
            object.__setattr__(self, field, frozen(getattr(self, field)))

    @property
    def weights(self) -> Floats:
        """The maximising weight of each unit, along the first axis, and NaN where there is none.

        With `adjusted=True` the appended row's weight comes last.
        """
        weights: Floats = frozen(self._found_weights)
        return weights

    @cached_property
    def _found_weights(self) -> Floats:
        if self._weights is None:
            raise ValueError("only a test from `jel` has `weights`")
        return self._weights()

    def to_frame(self) -> Any:
        """A row for each test, in the frame library that the data came in."""
        return self._sheet().frame()

    def _sheet(self) -> Sheet:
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
        shape, subject = np.shape(self.pvalue), self._subject
        axes = {} if subject is None else subject.labels.axes(subject.batch, subject.components)
        # A joint test has no axis of components, and a broadcast value adds axes in front.
        own = list(axes.items())[: len(shape)]
        extra = len(shape) - len(own)
        if tuple(len(labels) for _, labels in own) != shape[extra:]:
            own, extra = [], len(shape)
        added = {f"test{axis or ''}": range(size) for axis, size in enumerate(shape[:extra])}
        return Sheet(
            [*self._heading(), kind], added | dict(own), columns, subject and subject.labels.library
        )
