"""Calls the user's function and checks what it returns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from jelrs._input.arrays import as_float_array, is_pandas
from jelrs._utils.types import Floats, Shape


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        # Some compiled functions have no signature.
        return {}


class UserFunction:
    """The first call fixes the shape and labels that all later results must have."""

    def __init__(
        self, function: Callable[..., Any], keys: Sequence[str] | None, vectorized: bool
    ) -> None:
        self.function, self.keys, self.vectorized = function, keys, vectorized
        self.title = getattr(function, "__name__", None) or type(function).__name__
        takes_axis = any(
            p.name == "axis" or p.kind is p.VAR_KEYWORD for p in parameters(function).values()
        )
        self.options = {"axis": -1} if vectorized and takes_axis else {}
        self.is_simple = keys is None and not self.options
        self.shape: Shape = ()
        self.labels: Any = None

    def call(self, arrays: Sequence[Any], weights: Any) -> Any:
        options = self.options if weights is None else self.options | {"weights": weights}
        if self.keys is None:
            return self.function(*arrays, **options)
        return self.function(**dict(zip(self.keys, arrays, strict=True)), **options)

    def first(self, arrays: Sequence[Any], weights: Any) -> Floats:
        value = self.call(arrays, weights)
        numbers = self._numbers(value)
        if numbers.size == 0:
            raise ValueError(
                f"{self.title} returned an empty array: it must return at least one number"
            )
        self.shape, self.labels = numbers.shape, value.axes if is_pandas(value) else None
        return numbers.flatten()

    def one(self, arrays: Sequence[Any], weights: Any) -> Floats | float:
        """The flattened value, which may be the function's own buffer."""
        if self.is_simple and weights is None:
            value = self.function(*arrays)
        else:
            value = self.call(arrays, weights)
        if isinstance(value, float) and not self.shape:
            return value
        if self.labels is not None and is_pandas(value) and value.ndim == len(self.labels):
            # Counts and group summaries come in an order that depends on the rows.
            for axis, labels in enumerate(self.labels):
                if (
                    not value.axes[axis].equals(labels)
                    and labels.is_unique
                    and value.axes[axis].is_unique
                ):
                    value = value.reindex(labels, axis=axis)
        numbers = self._numbers(value)
        if numbers.shape != self.shape:
            raise ValueError(
                f"{self.title} returned the shape {self.shape} on all rows but {numbers.shape} on "
                "others: its result must always have one shape"
            )
        return numbers.ravel() if self.shape else numbers.item()

    def many(self, arrays: Sequence[Any], count: int) -> Floats:
        """A row of values for each of `count` resamples. `count` must not be in `shape`."""
        numbers = self._numbers(self.call(arrays, None))
        if numbers.shape == (*self.shape, count):
            return numbers.reshape(-1, count).T
        if numbers.shape == (count, *self.shape):
            return numbers.reshape(count, -1)
        raise ValueError(
            f"{self.title} was called on {count} resamples at once and returned the shape "
            f"{numbers.shape}, not {(*self.shape, count)}: it must reduce only the last axis. If "
            "it cannot, pass `vectorized=False`"
        )

    def _numbers(self, value: Any) -> Floats:
        if value is None:
            raise TypeError(f"{self.title} returned None: it must return a number or an array")
        return as_float_array(
            np.nan if value is np.ma.masked else value, f"the result of {self.title}"
        )
