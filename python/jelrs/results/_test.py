"""The result of a test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from .._findings import frozen
from .._types import Alternative, Floats, Shaped
from . import _text


@dataclass(frozen=True, eq=False, repr=False)
class TestResult:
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

    def __repr__(self) -> str:
        columns = {
            "statistic": self.statistic,
            "df": self.df,
            "pvalue": self.pvalue,
            "status": self.status,
        }
        if self.df is None:
            del columns["df"]
        if self._is_joint:
            kind = f"joint test of the null value {self.null_value}"
        else:
            kind, columns = (
                f"test, alternative: {self.alternative}",
                {"null value": self.null_value, **columns},
            )
        return _text.table([*self._heading(), kind], getattr(self.pvalue, "shape", ()), columns)
