"""The pseudo-values of the difference between two statistics, from their deletions."""

import functools
from typing import Any

import numpy as np

from jelrs._core import Status
from jelrs._design import pairing
from jelrs._design.sample_sizes import WHOLE, SampleSizes
from jelrs._utils.types import Floats

from .base import EstimateInfo, Estimates
from .curvature import Curvature, UnitWeights, direction
from .lazy import DerivedPseudoValues, LazyPseudoValues
from .pseudo_values import Changes, DensePseudoValues, PseudoValues


def check_subtraction(a: Estimates, b: Estimates, paired: bool) -> None:
    if a.info.shape != b.info.shape:
        raise ValueError(
            f"`difference` needs results of one shape, not {a.info.shape} and {b.info.shape}"
        )
    if a.info.design.blocks != b.info.design.blocks:
        raise ValueError(
            "`difference` needs the same `blocks` in both results, with the same length"
        )
    if paired:
        _require_same_units(a, b)
    else:
        pairing.refuse_subpopulations(a.info.design, b.info.design)


def subtract(a: PseudoValues, b: PseudoValues, paired: bool) -> PseudoValues:
    """If `paired`, each unit is deleted from both at once. Otherwise each has its own units."""
    if isinstance(a, LazyPseudoValues) or isinstance(b, LazyPseudoValues):
        each_part = functools.partial(_subtract_dense, paired)
        return DerivedPseudoValues.of(
            *describe(a, b, paired), _samples(a, b, paired), each_part, a, b
        )
    return _subtract_dense(paired, a.dense(), b.dense())


def describe(a: Estimates, b: Estimates, paired: bool) -> tuple[EstimateInfo, SampleSizes]:
    design = a.info.design if paired else pairing.side_by_side(a.info.design, b.info.design)
    info = a.info.derived(f"{a.info.title} - {b.info.title}")._replace(
        design=design, labels=a.info.labels.minus(b.info.labels)
    )
    if a.sizes.positive_weight is None and b.sizes.positive_weight is None:
        return info, WHOLE
    first, second = a.sizes.filled(a.info.design), b.sizes.filled(b.info.design)
    if paired:
        sizes = SampleSizes.merged(design, *map(np.maximum, first, second))
    else:
        sizes = SampleSizes(*map(_concatenate_units, first, second))
    return info, sizes if _lost_rows(a, b) else SampleSizes(positive_weight=sizes.positive_weight)


def _subtract_dense(paired: bool, a: DensePseudoValues, b: DensePseudoValues) -> DensePseudoValues:
    (changes_a, left_a), (changes_b, left_b) = _deletions(a), _deletions(b)
    if paired:
        values, left = changes_a.values - changes_b.values, left_a - left_b
    else:
        values = np.hstack([changes_a.values, -changes_b.values])
        left = np.hstack([left_a - b.estimate[:, None], a.estimate[:, None] - left_b])
    changes = Changes(values, changes_a.rounding + changes_b.rounding)
    result = DensePseudoValues.from_deletions(
        *describe(a, b, paired), a.estimate - b.estimate, left, b.failures | a.failures, changes
    )
    if paired and result.degenerate:
        _mark_identical(result, a, changes.rounding)
    own = None
    if a.curvature.own is not None or b.curvature.own is not None:
        own = _own_curvature(a.curvature.own, b.curvature.own, changes_a.values, changes)
    result.curvature = Curvature(own, _samples(a, b, paired))
    return result


def _mark_identical(difference: DensePseudoValues, a: PseudoValues, rounding: Floats) -> None:
    """Where the two sides agree on all the data and without each unit."""
    is_zero = np.abs(difference.estimate) <= rounding + 4 * np.spacing(np.abs(a.estimate))
    same = [element for element in difference.degenerate if is_zero[element]]
    difference.estimate[same] = difference.origin[same] = 0
    message = "the two results are identical on these rows, so their difference has no interval"
    difference.degenerate |= dict.fromkeys(same, difference.info.failure(Status.IDENTICAL, message))


def _samples(a: PseudoValues, b: PseudoValues, paired: bool) -> UnitWeights:
    shift = 0 if paired else a.info.design.n_units
    return *a.curvature.samples, *((shift + first, w) for first, w in b.curvature.samples)


def _own_curvature(
    of_a: Floats | None, of_b: Floats | None, changes_a: Floats, changes: Changes
) -> Floats:
    """When the difference moves by d, `a` moves by some share of d and `b` by that minus d."""
    tilts = direction(changes.values)
    with np.errstate(all="ignore"):
        of_first = np.sum(tilts[:, : changes_a.shape[1]] * changes_a, axis=1)
        share = of_first / np.sum(tilts * changes.values, axis=1)
        first, second = (0.0 if own is None else own for own in (of_a, of_b))
        own: Floats = first * share**2 - second * (share - 1) ** 2
    return np.nan_to_num(own)


def _deletions(side: DensePseudoValues) -> tuple[Changes, Floats]:
    """The changes and the leave-one-out values. Deleting an omitted unit changes nothing."""
    changes = side.changes()
    if side.sizes.present is not None:
        changes.values[np.isnan(changes.values)] = 0
    return changes, side.leave_one_out(changes)


def _concatenate_units(first: Any, second: Any) -> Any:
    columns = max(len(first), len(second))
    return np.hstack([np.broadcast_to(side, (columns, side.shape[1])) for side in (first, second)])


def _lost_rows(a: Estimates, b: Estimates) -> bool:
    return a.sizes.present is not None or b.sizes.present is not None


def _require_same_units(a: Estimates, b: Estimates) -> None:
    designs = a.info.design, b.info.design
    if mismatch := pairing.mismatch(*designs):
        raise ValueError(f"a paired `difference` needs results with the same {mismatch}")
    if _lost_rows(a, b) and any(side.clusters and side.clusters.positional for side in designs):
        raise ValueError(
            "with a number for `groups`, omitted rows move the others between groups: for a paired "
            "`difference`, pass labels such as `np.arange(n) % 10`"
        )
