"""Calls the user's function and checks what it returns."""

import copy
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from jelrs._input.outputs import Outputs
from jelrs._utils.signatures import parameters
from jelrs._utils.types import Floats, Shape

_T = TypeVar("_T")

# NumPy's name, and scikit-learn's.
_WEIGHTS = ("weights", "sample_weight")


class UserFunction:
    """The first call fixes the shape and labels that all later results must have."""

    def __init__(self, function: Callable[..., Any], keys: Sequence[str] | None) -> None:
        self.function, self.keys, accepted = function, keys, parameters(function) or {}
        self.title: str = getattr(function, "__name__", None) or type(function).__name__
        self.parameters = list(accepted)
        self.positional = [p.name for p in accepted.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self.required = [p.name for p in accepted.values() if p.default is inspect.Parameter.empty]
        self.weights_name = next((name for name in _WEIGHTS if name in accepted), None)
        # A method such as `pd.Series.std` has an axis, but takes no array.
        self.has_axis = "axis" in accepted and self.parameters[0] != "self"
        self.takes_axis = self.has_axis or any(p.kind is p.VAR_KEYWORD for p in accepted.values())
        # Whether it has an axis without being told one.
        self.has_own_axis = (isinstance(function, partial) and "axis" in function.keywords) or (
            self.has_axis and type(accepted["axis"].default) is int
        )
        self.options: dict[str, Any] = {}
        self.outputs = Outputs(self.title)

    @property
    def shape(self) -> Shape:
        return self.outputs.shape

    @property
    def argument_order(self) -> list[str]:
        """A dict's keys, in the order of the function's parameters."""
        keys = self.keys or ()
        named = [name for name in self.parameters if name in keys]
        return named + [key for key in keys if key not in named]

    def along(self, axis: int) -> Self:
        """A copy that is told this axis, if it can be."""
        told = copy.copy(self)
        told.options = {"axis": axis} if self.takes_axis else {}
        return told

    def call(self, arrays: Sequence[Any], weights: Any) -> Any:
        options = self.options
        if weights is not None and self.weights_name:
            if self.keys is not None and isinstance(weights, tuple):
                weights = tuple(weights[self.keys.index(key)] for key in self.argument_order)
            options = options | {self.weights_name: weights}
        if self.keys is None:
            return self.function(*arrays, **options)
        return self.function(**dict(zip(self.keys, arrays, strict=True)), **options)

    def first(self, arrays: Sequence[Any], weights: Any) -> Floats:
        self.outputs, numbers = Outputs.first(self.title, self.call(arrays, weights))
        return numbers.flatten()

    def one(self, arrays: Sequence[Any], weights: Any) -> Floats | float:
        """The flattened value, which may be the function's own buffer."""
        if weights is None and self.keys is None and not self.options:
            value = self.function(*arrays)
        else:
            value = self.call(arrays, weights)
        shape = self.outputs.shape
        if isinstance(value, float) and not shape:
            return value
        numbers = self.outputs.read(value)
        if numbers.shape != shape:
            raise ValueError(
                f"{self.title} returned the shape {shape} on all rows but {numbers.shape} on "
                "others: its result must always have one shape"
            )
        return numbers.ravel() if shape else numbers.item()

    def many(self, arrays: Sequence[Any], count: int) -> Floats:
        """A row of values for each of `count` resamples. `count` must not be in `shape`."""
        numbers = self.outputs.read(self.call(arrays, None))
        if numbers.shape == (*self.shape, count):
            return numbers.reshape(-1, count).T
        if numbers.shape == (count, *self.shape):
            return numbers.reshape(count, -1)
        raise ValueError(
            f"{self.title} was called on {count} resamples at once and returned the shape "
            f"{numbers.shape}, not {(*self.shape, count)}: it must reduce only the last axis. If "
            "it cannot, pass `vectorized=False`"
        )

    def trial(self, arrays: Sequence[Any], weights: Any) -> tuple[Outputs, Floats] | Exception:
        """What `first` would find, or the exception. It fixes nothing for later calls."""

        def first() -> tuple[Outputs, Floats]:
            outputs, numbers = Outputs.first(self.title, self.call(arrays, weights))
            return outputs, numbers.copy()

        return quietly(first)


def quietly(call: Callable[[], _T]) -> _T | Exception:
    """Its value or its exception. The user did not ask for the call, so it may not end the verb."""
    try:
        with np.errstate(all="ignore"):
            return call()
    except MemoryError:
        # The result must not depend on how much memory is left.
        raise
    except Exception as error:
        return error
