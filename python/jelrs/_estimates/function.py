"""The user's function of an estimate, as given to `transform`."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from jelrs._input.arrays import as_float_array
from jelrs._input.failures import UNDEFINED
from jelrs._input.outputs import Outputs
from jelrs._utils.types import Flags, Floats, Indices, Shape

from .recheck import Recheck

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def spread_out(count: int) -> Floats:
    """Factors between 1/2 and 1 that all differ, so that steps cannot cancel in a contrast."""
    return np.asarray((1 + np.arange(count) * _GOLDEN_RATIO % 1) / 2)


class Function:
    def __init__(self, function: Callable[[Any], Any], estimate: Floats, shape: Shape) -> None:
        self.function, self.estimate, self.input_shape = function, estimate, shape
        self.name: str = getattr(function, "__name__", "f")
        self.is_elementwise = isinstance(function, np.ufunc)
        with np.errstate(all="ignore"):
            self.outputs, value = Outputs.first("`f`", function(estimate.reshape(shape).copy()[()]))
        self.shape, self.value = value.shape, value.flatten()

    def __call__(self, inputs: Floats) -> Floats:
        """On each estimate along the first axis."""

        def call(row: Any) -> Any:
            value = self.function(row)
            return value if isinstance(value, float) else self.outputs.read(value).copy()

        with np.errstate(all="ignore"):
            outputs = self.function(inputs) if self.is_elementwise else list(map(call, inputs))
            return as_float_array(outputs, "the result of `f`")

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle

        return vars(self) | {"function": cloudpickle.dumps(self.function)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        import cloudpickle

        vars(self).update(state, function=cloudpickle.loads(state["function"]))

    def freeze(self) -> None:
        """Copies the function, to be called when a lambda's loop variable, say, has moved on."""
        if not self.is_elementwise:
            # A function that cannot be copied is still worth calling.
            with contextlib.suppress(Exception):
                self.__setstate__(self.__getstate__())

    def recheck(self) -> Recheck | None:
        """For what `freeze` cannot copy, such as the globals of an imported module."""
        return None if self.is_elementwise else Recheck.of(self.name, self._value_again)

    def _value_again(self) -> Floats:
        return np.asarray(self.where_defined(self.estimate[None])[0])

    @property
    def scales(self) -> Floats:
        """The size of each input, or 1 if it has none."""
        return np.where(np.abs(self.estimate) > 0, np.abs(self.estimate), 1)

    @functools.cached_property
    def keeps_places(self) -> bool:
        """Whether no output depends on an input other than the one in its own place."""
        if self.is_elementwise or self.shape != self.input_shape:
            return self.is_elementwise
        steps = 0.1 * self.scales
        halves = (half for pair in self._halves() for half in pair)
        return not any((self.responds(steps * half) & ~half).any() for half in halves)

    def _halves(self) -> Iterator[tuple[Flags, Flags]]:
        """The inputs in two groups for each binary digit of their position."""
        places = np.arange(len(self.estimate))
        for digit in range((len(places) - 1).bit_length()):
            is_set = (places >> digit) & 1 == 1
            yield ~is_set, is_set

    def at(self, estimate: Floats) -> Self:
        """The same function, about other inputs."""
        moved = object.__new__(type(self))
        vars(moved).update(vars(self), estimate=estimate)
        moved.value = self.where_defined(estimate[None])[0]
        return moved

    def where_defined(self, inputs: Floats) -> Floats:
        """Flat outputs for each row of flat inputs, and NaN for a row outside the domain."""
        outputs = np.full((len(inputs), len(self.value)), np.nan)
        for row, out in zip(inputs, outputs, strict=True):
            with contextlib.suppress(*UNDEFINED):
                out[:] = self(row.reshape(1, *self.input_shape).copy()).ravel()
        return outputs

    def responds(self, steps: Floats) -> Flags:
        """Which outputs change when the inputs move by about these steps, either way."""
        shift = steps * spread_out(len(steps))
        outputs = self.where_defined(self.estimate + np.array([shift, -shift]))
        return np.asarray(((outputs != self.value) & ~np.isnan(outputs)).any(axis=0))

    def sole_inputs(self, steps: Floats) -> Indices:
        """For each output, the one input that it depends on, or -1. `steps` are sizeable changes.

        An output of one input responds to just one of each pair of `_halves`, and so spells out
        that input's position.
        """
        places = np.arange(len(self.estimate))
        if self.is_elementwise:
            return places
        found, is_sole = np.zeros(len(self.value), np.intp), np.ones(len(self.value), bool)
        for digit, halves in enumerate(self._halves()):
            responds = [self.responds(steps * half) for half in halves]
            is_sole &= responds[0] != responds[1]
            found += responds[1] << digit
        return np.where(is_sole & (found < len(places)), found, -1)

    def alone(self, outputs: Indices, inputs: Indices, values: Floats) -> Floats:
        """For each row of `values`, these `outputs` when their sole `inputs` take those values."""
        if self.is_elementwise:
            return self(values)
        if len(inputs) == 1:
            return self._together(outputs, inputs, values)
        # One call can give every input a value, so a call is needed for each repeat of an input.
        order = np.argsort(inputs, kind="stable")
        repeats = np.arange(len(order)) - np.searchsorted(inputs[order], inputs[order])
        found = np.empty(values.shape)
        for repeat in range(repeats.max(initial=-1) + 1):
            which = order[repeats == repeat]
            found[:, which] = self._together(outputs[which], inputs[which], values[:, which])
        return found

    def _together(self, outputs: Indices, inputs: Indices, values: Floats) -> Floats:
        rows = np.tile(self.estimate, (len(values), 1))
        rows[:, inputs] = values
        try:
            return self(rows.reshape(-1, *self.input_shape)).reshape(len(rows), -1)[:, outputs]
        except UNDEFINED:
            if values.size == 1:
                return np.full((1, 1), np.nan)
        # One input outside the domain must not spoil the other rows, or the others' outputs.
        if len(values) > 1:
            return np.vstack([self._together(outputs, inputs, row[None]) for row in values])
        halves = (np.array_split(each, 2, axis=-1) for each in (outputs, inputs, values))
        return np.hstack([self._together(*half) for half in zip(*halves, strict=True)])
