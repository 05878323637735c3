"""What the smoothed statistics share: points, ranges and a bandwidth."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from .. import _options
from .._findings import Findings, shaped
from .._naming import Axes
from .._types import Shape
from ._base import Arrays, Statistic


class Smoothed(Statistic):
    """Its results have the member `bandwidth`: the one used, for each element."""

    bandwidth: float | None
    # The field whose value, if a list, makes the statistic a vector.
    _points_field: ClassVar[str]

    def _set_bandwidth(self, *, may_be_zero: bool = False) -> None:
        if self.bandwidth is not None:
            self._set(
                "bandwidth",
                _options.real(self.bandwidth, "bandwidth", 0, closed="low" * may_be_zero),
            )

    def _shape(self, arrays: Arrays) -> Shape:
        return tuple(np.shape(getattr(self, self._points_field)))

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        return self._points_axis(self._points_field) if self._shape(arrays) else ()

    def _members(self, findings: Findings, verb: str) -> Mapping[str, Callable[[], Any]]:
        if "bandwidth" not in findings.extras:
            return {}
        # A difference of two quantiles has a bandwidth for each, along a last axis.
        widths, shape = findings.extras["bandwidth"], findings.subject.shape
        pair = (2,) if len(widths) > len(findings.estimate) else ()
        return {"bandwidth": functools.partial(shaped, widths, shape + pair)}


def probability_range(ends: Any, name: str, closed: str = "") -> tuple[float, float]:
    if np.shape(ends) != (2,):
        raise ValueError(f"`{name}` must be a pair (low, high), not {ends!r}")
    low, high = (_options.real(end, name, 0, 1, closed) for end in ends)
    if low >= high:
        raise ValueError(f"`{name}` must be a pair (low, high) with low < high, not {ends!r}")
    return low, high
