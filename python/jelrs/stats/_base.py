"""What a built-in statistic says of itself. Its kernel is registered in Rust under its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from .. import _options
from .._builtin import BuiltinProblem
from .._findings import UNBOUNDED
from .._problem import Keywords
from .._types import Floats, NanPolicy, Shape, Shaped


class Statistic:
    """The base of the built-in statistics, which hold only their parameters."""

    _arguments: ClassVar[tuple[str, ...]] = ("x",)
    # Whether the arguments are independent samples, or columns of the same rows.
    _independent: ClassVar[bool] = False
    # Intervals are clipped to this range.
    _bounds: ClassVar[tuple[float, float]] = UNBOUNDED
    _takes_weights: ClassVar[bool] = False
    # Such a statistic accepts infinite values.
    _ranks_only: ClassVar[bool] = False
    _batches: ClassVar[bool] = True
    # Such a statistic reads neighbouring rows, so it has blocks by default and never clusters.
    _serial: ClassVar[bool] = False

    def __call__(
        self, *data: Any, axis: int = 0, weights: Any = None, nan_policy: NanPolicy = "raise"
    ) -> Shaped:
        """The estimate, on data given as to the verbs or as one argument for each array."""
        _options.one_of(nan_policy, "nan_policy", ("raise",) if self._serial else ("raise", "omit"))
        keywords = Keywords(axis=axis, nan_policy=nan_policy, weights=weights)
        return BuiltinProblem.pose(self, data[0] if len(data) == 1 else data, keywords).estimate()

    @property
    def _kernel(self) -> str:
        return type(self).__name__

    @property
    def _weights_refusal(self) -> str | None:
        return None if self._takes_weights else "it has no weighted form"

    @property
    def _autoregressive_order(self) -> int | None:
        """The order that `ARResiduals` takes by default."""
        return None

    def _shape(self) -> Shape:
        """Of the components."""
        return ()

    def _check_order(self, arrays: Sequence[Floats]) -> None:
        """Refuse arguments that look as if they came in another library's order."""

    def _set(self, field: str, value: object) -> None:
        """Stores a checked parameter in its plain form."""
        object.__setattr__(self, field, value)


@dataclass(frozen=True)
class DegreesOfFreedom(Statistic):
    """A second moment with the divisor n - ddof."""

    ddof: int = 1

    def __post_init__(self) -> None:
        self._set("ddof", _options.integer(self.ddof, "ddof", 0))

    @property
    def _weights_refusal(self) -> str | None:
        return None if self.ddof <= 1 else "with weights, `ddof` must be 0 or 1"
