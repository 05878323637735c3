"""What a built-in statistic says of itself. Its kernel is registered in Rust under its name."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from .. import _options
from .._builtin import BuiltinProblem
from .._design import Design
from .._findings import UNBOUNDED, Findings
from .._naming import Axes, text
from .._problem import Keywords
from .._types import Floats, Indices, NanPolicy, Shape, Shaped

# A statistic's arrays by argument name, with the rows along the first axis.
Arrays: TypeAlias = Mapping[str, Floats]

_T = TypeVar("_T")


class Statistic:
    """The base of the built-in statistics, which hold only their parameters."""

    # Arguments that may be left out, all together.
    _optional: ClassVar[tuple[str, ...]] = ()
    # Arguments in which NaN has a meaning of its own.
    _keeps_nan: ClassVar[tuple[str, ...]] = ()
    # Arguments of which only the ranks are used.
    _accepts_infinity: ClassVar[tuple[str, ...]] = ()
    _takes_weights: ClassVar[bool] = False
    _batches: ClassVar[bool] = True
    # Such a statistic reads neighbouring rows, so it has blocks by default and never clusters.
    _serial: ClassVar[bool] = False
    # What a plot calls the two axes, if the statistic on a grid is a curve.
    _curve: ClassVar[tuple[str, str] | None] = None
    # Whether the kernel gives each component as a statistic of its own (`Fitted::point`).
    _is_grid: ClassVar[bool] = False

    def __call__(
        self, *data: Any, axis: int = 0, weights: Any = None, nan_policy: NanPolicy = "raise"
    ) -> Shaped:
        """The estimate, on data given as to the verbs or as one argument for each array."""
        _options.one_of(nan_policy, "nan_policy", ("raise",) if self._serial else ("raise", "omit"))
        keywords = Keywords(axis=axis, nan_policy=nan_policy, weights=weights)
        return BuiltinProblem.pose(self, data[0] if len(data) == 1 else data, keywords).estimate()

    @functools.cached_property
    def _title(self) -> str:
        """The name, and the parameters that are not at their defaults, in brief."""
        fields = getattr(self, "__dataclass_fields__", {}).values()
        values = {field: getattr(self, field.name) for field in fields}
        given = [
            (f.name, value)
            for f, value in values.items()
            if isinstance(value, np.ndarray) or value != f.default
        ]
        listed = ", ".join(f"{name}={_brief(value)}" for name, value in given)
        return type(self).__name__ + (f"({listed})" if given else "")

    @functools.cached_property
    def _kernel(self) -> str:
        return next(
            cls for cls in type(self).__mro__ if cls.__module__.startswith("jelrs.")
        ).__name__

    @property
    def _arguments(self) -> tuple[str, ...]:
        return ("x",)

    @property
    def _matrices(self) -> tuple[str, ...]:
        """Arguments whose columns go to the kernel together. A 1-D one is one column."""
        return ()

    @property
    def _independent(self) -> bool:
        """Whether the arguments are independent samples, or columns of the same rows."""
        return False

    @property
    def _bounds(self) -> tuple[float, float]:
        """Intervals are clipped to this range."""
        return UNBOUNDED

    @property
    def _weights_refusal(self) -> str | None:
        return None if self._takes_weights else "it has no weighted form"

    @property
    def _autoregressive_order(self) -> int | None:
        """The order that `ARResiduals` takes by default."""
        return None

    @property
    def _shuffle_null(self) -> float | None:
        """The true value once the samples, or the paired columns, are shuffled."""
        return None

    def _axes(self, arrays: Arrays, columns: Mapping[str, Sequence[Any]]) -> Axes:
        """Labels for the components. `columns` has those of the arguments that came in frames."""
        return ()

    def _given(self, data: Any) -> "Statistic":
        """The statistic with the `_arguments` that these data have, if it takes any number."""
        return self

    def _shape(self, arrays: Arrays) -> Shape:
        """Of the components. It may refuse arrays whose shapes do not suit the parameters."""
        return ()

    def _design(self, design: Design, arrays: Arrays) -> Design:
        """The design that the data themselves imply, given the one that the keywords do."""
        return design

    def _under(self, design: Design) -> "Statistic":
        """The statistic whose `_bind` serves a call with this design."""
        return self

    def _bind(self, arrays: Arrays) -> object:
        """What the registry in Rust reads `_kernel` and the parameters from."""
        return self

    def _check_order(self, arrays: Arrays) -> None:
        """Refuse arguments that look as if they came in another library's order."""

    def _check_verb(self, verb: str, design: Design, has_blocks: bool) -> None:
        """Refuse a verb or a design that the statistic cannot serve."""

    def _deleted_as(self) -> "Statistic":
        """The statistic whose leave-one-out values stand in for this one's."""
        return self

    def _tests_equation(self, design: Design, has_blocks: bool) -> bool:
        """Whether `jel` solves the kernel's own likelihood, not that of the pseudo-values."""
        return False

    def _tested_as(self) -> "Statistic":
        """The statistic whose kernel holds that likelihood."""
        return self

    def _acceleration(self, rows: Indices) -> Floats | None:
        """BCa's, by column and component, if it follows from each column's number of rows."""
        return None

    def _joint_caveat(self, findings: Findings) -> str | None:
        """A warning for joint tests and regions. It raises if they are refused."""
        return None

    def _members(self, findings: Findings, verb: str) -> Mapping[str, Callable[[], Any]]:
        """Further members of the result, made from the kernel's `findings.extras`."""
        return {}

    def _points_axis(self, field: str) -> Axes:
        """Labels for a statistic that is a vector when this field is a list."""
        points = getattr(self, field)
        return ((field, points),) if isinstance(points, tuple) else ()

    def _set(self, field: str, value: object) -> None:
        """Stores a checked parameter in its plain form."""
        object.__setattr__(self, field, value)

    def _set_points(self, field: str, check: Callable[[Any], _T]) -> tuple[_T, ...]:
        """Stores one checked value, or a tuple of distinct ones, which makes a vector."""
        given = getattr(self, field)
        if np.ndim(given) > 1:
            raise ValueError(
                f"`{field}` must be a number or a flat list, not of shape {np.shape(given)}"
            )
        points = tuple(map(check, np.ravel(given).tolist()))
        if not points or len(set(points)) < len(points):
            raise ValueError(
                f"`{field}` must hold at least one value, and none repeated: {given!r:.80}"
            )
        self._set(field, points if np.ndim(given) else points[0])
        return points


@dataclass(frozen=True)
class DegreesOfFreedom(Statistic):
    """A second moment with the divisor n - ddof."""

    ddof: int = 1

    def __post_init__(self) -> None:
        self._set("ddof", _options.integer(self.ddof, "ddof", 0))

    @property
    def _weights_refusal(self) -> str | None:
        return None if self.ddof <= 1 else "with weights, `ddof` must be 0 or 1"


def _brief(value: Any) -> str:
    if isinstance(value, tuple) and len(value) > 5:
        return f"({text(value[0])}, ..., {text(value[-1])})"
    return str(getattr(value, "__name__", "...")) if callable(value) else repr(value)
