"""Finds a quantile or another step that is hidden inside a larger function.

Deleting several units changes a smooth function by nearly the sum of their single deletions. An
order statistic moves by the gaps between its neighbours instead, which single deletions do not see.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from jelrs import _core
from jelrs._utils.types import Flags, Floats, Indices

from .probes import Probes

_FEWEST_UNITS = 20
_SETS = 32
# Sets are drawn until each component has enough without its dominant units, or this many.
_MOST_DRAWS = 8 * _SETS
_DOMINANT_SHARE = 0.1
# How many of a suspect component's sets are searched for a jump.
_PATHS = 12
# As a share of the typical error of the sum.
_LEAST_JUMP = 0.2


def has_hidden_step(probes: Probes, estimate: Floats, left: Floats, units: Indices) -> Flags:
    """For each component. `left` has a row of its values without each of the disjoint `units`."""
    suspect = _fails(probes, estimate, left, units[:, None])
    if not suspect.any() or probes.has_equal_units:
        return suspect
    # A trimmed mean rounds the number of rows that it trims. With unequal units that rounding
    # is not additive either, so a suspect is tried again on equal groups of unweighted rows.
    plain = probes.plain()
    groups = _equal_groups(plain.design.sizes, len(units))
    left = np.transpose([plain.without(group) for group in groups])
    return suspect & _fails(plain, plain.reweighted(1.0), left, groups)


def _fails(probes: Probes, estimate: Floats, left: Floats, groups: Indices) -> Flags:
    """Each row of `groups` has the design's units that one column of `left` is without."""
    count, failed = len(groups), np.zeros(len(left), bool)
    if count < _FEWEST_UNITS:
        return failed
    size = round(math.sqrt(count))
    strata = probes.design.stratum_of_unit[groups[:, 0]].astype(np.intp)
    with np.errstate(all="ignore"):
        scale = np.abs(left - estimate[:, None]).max(axis=1)
        varies = np.isfinite(scale) & (scale > size * _core.REFIT_ROUNDING * np.abs(estimate))
        if not varies.any():
            return failed
        single = (left - estimate[:, None]) / scale[:, None]
        sets, serves = _choose_sets(_dominant(single), varies, strata, size)
        if len(sets) < _SETS // 2:
            return failed
        changes = (np.array([probes.without(groups[each]) for each in sets]) - estimate) / scale
        serves &= np.isfinite(changes)
        error = _variance(changes - [_predicted(single, strata, each) for each in sets], serves)
        spread = np.maximum(_variance(changes, serves), size * single.var(axis=1))
        suspect = (serves.sum(axis=0) >= _SETS // 2) & (error > (0.02 + 3 / count) * spread)

        # Leverage bends a regression as much. But it has no jump while a set fades out.
        searched = serves & suspect & (serves.cumsum(axis=0) <= _PATHS)
        for each, components in zip(sets, searched, strict=True):
            if (components & ~failed).any():
                path = probes.fading(groups[each])[:-1] / scale
                jump = np.abs(np.diff(path, 4, axis=0)).max(axis=0)
                failed |= components & (jump > _LEAST_JUMP * np.sqrt(error))
    return failed


def _dominant(single: Floats) -> Flags:
    """The units that are kept out of the sets: deleting several rare events is not additive."""
    squares = (single - single.mean(axis=1, keepdims=True)) ** 2
    dominant: Flags = squares > _DOMINANT_SHARE * squares.sum(axis=1, keepdims=True)
    np.put_along_axis(dominant, np.argpartition(squares, -2, axis=1)[:, -2:], True, axis=1)
    return dominant


def _choose_sets(
    dominant: Flags, tested: Flags, strata: Indices, size: int
) -> tuple[list[Indices], Flags]:
    """The sets, and a row for each of the components that it serves. Components share the calls."""
    sets, serves, wanted = [], [], _SETS * tested
    for places in itertools.islice(_random_sets(strata, size), _MOST_DRAWS):
        if (served := (wanted > 0) & ~dominant[:, places].any(axis=1)).any():
            sets.append(places)
            serves.append(served)
            wanted -= served
            if not wanted.any():
                break
    return sets, np.array(serves)


def _random_sets(strata: Indices, size: int) -> Iterator[Indices]:
    """They take from each stratum in proportion, and are the same in every call."""
    rng, rising, sizes = np.random.default_rng(0), np.sort(strata), np.bincount(strata)
    rank = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[rising]

    def taken(start: float) -> Flags:
        quotas = np.diff(np.floor(np.cumsum(sizes) * size / len(strata) + start), prepend=0)
        return np.asarray(rank < np.minimum(quotas, sizes - 1)[rising])

    usual = taken(0.5)
    while True:
        # Many small strata take turns.
        places = usual if len(sizes) <= size else taken(rng.random())
        yield np.argsort(strata + rng.random(len(strata)))[places]


def _predicted(single: Floats, strata: Indices, places: Indices) -> Floats:
    """The change that deleting these units together would make to a mean."""
    own = strata[places]
    whole, gone = np.bincount(strata)[own], np.bincount(own)[own]
    return np.asarray(np.einsum("ij,j", single[:, places], (whole - 1) / (whole - gone)))


def _equal_groups(sizes: list[int], count: int) -> Indices:
    """About `count` rows of row numbers, each within one sample. A few rows are left over."""
    length, firsts = sum(sizes) // count, itertools.accumulate(sizes, initial=0)
    return np.vstack(
        [
            first + np.arange(size - size % length).reshape(length, -1).T
            for first, size in zip(firsts, sizes, strict=False)
        ]
    )


def _variance(values: Floats, counted: Flags) -> Floats:
    """Of each column's counted values."""
    count = counted.sum(axis=0)
    mean = values.sum(axis=0, where=counted) / count
    return np.asarray(((values - mean) ** 2).sum(axis=0, where=counted) / count)
