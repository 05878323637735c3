"""The pseudo-values of a function of a statistic."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from jelrs._design.sample_sizes import SampleSizes
from jelrs._input.arrays import as_float_array
from jelrs._utils.types import Floats

from .base import EstimateInfo
from .lazy import DerivedPseudoValues, LazyPseudoValues
from .pseudo_values import DensePseudoValues, PseudoValues


def transform(function: Callable[[Any], Any], source: PseudoValues) -> PseudoValues:
    """`function` gets the whole estimate, and then each whole leave-one-out value."""
    if isinstance(source, LazyPseudoValues) and isinstance(function, np.ufunc):
        info = _renamed(function, source.info)
        return DerivedPseudoValues.of(
            info, source.sizes, functools.partial(_transform, function), source
        )
    return _transform(function, source.dense())


def _renamed(function: Callable[[Any], Any], info: EstimateInfo) -> EstimateInfo:
    name, labels = getattr(function, "__name__", "f"), info.labels
    curve = labels.curve and (labels.curve[0], f"{name}({labels.curve[1]})")
    return info.derived(f"{name}({info.title})")._replace(labels=labels._replace(curve=curve))


def _transform(function: Callable[[Any], Any], source: DensePseudoValues) -> DensePseudoValues:
    info, left = source.info, source.leave_one_out()
    # An element that lacks a unit does not change when it is deleted.
    inputs = np.vstack(
        [source.estimate, np.where(np.isnan(left), source.estimate[:, None], left).T]
    )
    outputs = _apply(function, inputs.reshape(-1, *info.shape))
    shape = outputs.shape[1:]
    outputs = outputs.reshape(len(outputs), -1).T
    estimate, left = outputs[:, 0].copy(), outputs[:, 1:]

    sizes, failures = source.sizes, {}
    if shape == info.shape:
        failures = {e: failure for e, failure in source.failures.items() if np.isnan(estimate[e])}
    if sizes.present is not None and (
        shape != info.shape or _mixes_columns(source, estimate, left)
    ):
        sizes = SampleSizes.merged(
            info.design, *(array.max(0)[None] for array in sizes.filled(info.design))
        )
    if shape != info.shape:
        info = info._replace(
            batch=(),
            components=shape,
            labels=info.labels._replace(columns=None, components=(), curve=None),
        )
    return DensePseudoValues.from_deletions(
        _renamed(function, info), sizes, estimate, left, failures
    )


def _mixes_columns(source: DensePseudoValues, estimate: Floats, left: Floats) -> bool:
    """Whether some output moved when a unit that its own column lacks was deleted."""
    absent = ~source.info.per_element(source.sizes.filled(source.info.design)[1])
    return bool((absent & (np.abs(left - estimate[:, None]) > 0)).any())


def _apply(function: Callable[[Any], Any], inputs: Floats) -> Floats:
    def call(row: Any) -> Any:
        value = function(row)
        return value if isinstance(value, float) else as_float_array(value, name).copy()

    name = "the result of `f`"
    with np.errstate(all="ignore"):
        return as_float_array(
            function(inputs) if isinstance(function, np.ufunc) else list(map(call, inputs)), name
        )
