"""The pseudo-values of a function of a statistic, and their curvature."""

import functools

import numpy as np

from jelrs._core import Status
from jelrs._design.sample_sizes import SampleSizes
from jelrs._utils.memory import start_blas
from jelrs._utils.types import Flags, Floats, Indices, Shape

from .base import EstimateInfo, Estimates
from .curvature import Curvature, deviations, weight_tilts
from .function import Function
from .lazy import DerivedPseudoValues, LazyPseudoValues
from .likelihood import PART_SIZE
from .pseudo_values import DensePseudoValues, PseudoValues

# A shorter tilt is tried where the function is far from linear over the first.
_TILTS = (1, 1 / 16)
# Each output costs two calls on all the inputs, so the product of their numbers is limited.
_MOST_PAIRS = 25_000_000


def transform(f: Function, source: PseudoValues, *, curved: bool) -> PseudoValues:
    """`f` gets the whole estimate, and then each whole leave-one-out value.

    The curvature is found only if `curved`.
    """
    if isinstance(source, LazyPseudoValues) and f.is_elementwise:
        info, sizes = _describe(f, source, source.info.shape, mixes_columns=False)
        each_part = functools.partial(_dense, f, curved)
        return DerivedPseudoValues.of(info, sizes, source.curvature.samples, each_part, source)
    return _dense(f, curved, source.dense())


def estimates_alone(f: Function, source: Estimates, inputs: Indices, is_lost: Flags) -> Estimates:
    """Without their pseudo-values. Each output that is not lost depends on one of the `inputs`."""
    kept = np.flatnonzero(~is_lost)
    mixes = f.shape != source.info.shape or not np.array_equal(inputs[kept], kept)
    info, sizes = _describe(f, source, f.shape, mixes_columns=mixes)
    estimates = Estimates(info, f.value.copy(), {}, sizes)
    if not mixes:
        estimates.refuse({e: failure for e, failure in source.failures.items() if is_lost[e]})
    estimates.refuse(info.failures_where(is_lost, Status.UNDEFINED, "the value is not finite"))
    if len(source.tied):
        estimates.extras["tied"] = np.isin(inputs, source.tied).astype(float)
    return estimates


def refuse_tied_inputs(f: Function, source: Estimates, result: Estimates, kept: Indices) -> None:
    """The deletions of a tied quantile are those of a smooth one, which is no attainable value."""
    if len(tied := source.tied):
        steps = np.zeros(len(source.estimate))
        steps[tied] = 1e-3 * f.scales[tied]
        is_refused = f.responds(steps)
        is_refused[kept] = False
        message = (
            "many rows share the value at a quantile that this depends on, and the jackknife fails "
            "on such ties: use `QuantileRange`, `difference`, or `bootstrap` of a callable"
        )
        result.refuse(result.info.failures_where(is_refused, Status.TIED, message))


def _describe(
    f: Function, source: Estimates, shape: Shape, *, mixes_columns: bool
) -> tuple[EstimateInfo, SampleSizes]:
    """Of the outputs, which have this `shape`."""
    info, sizes, labels = source.info, source.sizes, source.info.labels
    if sizes.present is not None and (shape != info.shape or mixes_columns):
        sizes = SampleSizes.merged(
            info.design, *(array.max(0)[None] for array in sizes.filled(info.design))
        )
    is_labelled = labels.columns is not None or labels.components
    if f.outputs.labels or shape != info.shape or (is_labelled and not f.keeps_places):
        own = f.outputs.axes
        if [list(names) for _, names in own] != [*map(list, info.axes.values())]:
            labels = labels._replace(columns=None, components=own, curve=None)
    if shape != info.shape:
        info = info._replace(batch=(), components=shape)
    curve = labels.curve and (labels.curve[0], f"{f.name}({labels.curve[1]})")
    info = info.derived(f"{f.name}({info.title})")._replace(labels=labels._replace(curve=curve))
    return info, sizes


def _dense(f: Function, curved: bool, source: DensePseudoValues) -> DensePseudoValues:
    left = source.leave_one_out()
    # An element that lacks a unit does not change when it is deleted.
    inputs = np.vstack(
        [source.estimate, np.where(np.isnan(left), source.estimate[:, None], left).T]
    )
    outputs = f(inputs.reshape(-1, *source.info.shape))
    shape = outputs.shape[1:]
    outputs = outputs.reshape(len(outputs), -1).T
    estimate, left = outputs[:, 0].copy(), outputs[:, 1:]

    failures, mixes = {}, shape != source.info.shape
    if not mixes:
        failures = {e: failure for e, failure in source.failures.items() if np.isnan(estimate[e])}
        mixes = source.sizes.present is not None and _mixes_columns(source, estimate, left)
    info, sizes = _describe(f, source, shape, mixes_columns=mixes)
    result = DensePseudoValues.from_deletions(info, sizes, estimate, left, failures)
    if curved:
        samples = source.curvature.samples
        if mixes:
            samples = tuple((first, w.mean(axis=0, keepdims=True)) for first, w in samples)
        result.curvature = Curvature(_curvatures(f, source, result), samples)
    return result


def _mixes_columns(source: DensePseudoValues, estimate: Floats, left: Floats) -> bool:
    """Whether some output moved when a unit that its own column lacks was deleted."""
    absent = ~source.info.per_element(source.sizes.filled(source.info.design)[1])
    return bool((absent & (np.abs(left - estimate[:, None]) > 0)).any())


def _curvatures(f: Function, source: DensePseudoValues, result: DensePseudoValues) -> Floats | None:
    """Tilts the units' weights so that an output moves by about its standard error, either way."""
    width, count = len(source.estimate), len(result.estimate)
    if not f.is_elementwise and width * count > _MOST_PAIRS:
        return None
    tilts = weight_tilts(result.values)
    inputs, outputs = (np.divide(*deviations(side.values)) for side in (source, result))
    predicted = np.sum(tilts * outputs, axis=1)

    def moved(which: Indices, shifts: Floats) -> Floats:
        """Each of these outputs, at its own shift of the inputs."""
        own = source.curvature.own
        if f.is_elementwise:
            return f(source.estimate[which] + _bent(shifts, None if own is None else own[which]))
        found = f.where_defined(source.estimate + _bent(shifts, own))
        return found[np.arange(len(which)), which]

    curvatures, length = np.zeros(count), max(1, PART_SIZE // width)
    pending = np.flatnonzero(predicted > 0)
    with np.errstate(all="ignore"):
        for tilt in _TILTS:
            is_settled = np.zeros(count, bool)
            for which in np.split(pending, range(length, len(pending), length)):
                if f.is_elementwise:
                    shifts = tilt * np.sum(tilts[which] * inputs[which], axis=1)
                else:
                    start_blas()
                    shifts = tilt * tilts[which] @ inputs.T
                up, down = (moved(which, way * shifts) - result.estimate[which] for way in (1, -1))
                slope = up / 2 - down / 2
                is_settled[which] = np.abs(np.log2(slope / (tilt * predicted[which]))) < 1
                curvatures[which] = np.where(is_settled[which], (up + down) / 2 / slope / slope, 0)
            pending = pending[~is_settled[pending]]
    return curvatures


def _bent(shifts: Floats, curvatures: Floats | None) -> Floats:
    """Inputs that are curved themselves move further one way than the other."""
    if curvatures is None:
        return shifts
    bent: Floats = shifts * (1 + np.clip(curvatures * shifts, -0.5, 0.5))
    return bent
