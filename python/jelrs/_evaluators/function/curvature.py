"""The second-order coefficient of the user's function along its own influence direction."""

import math

import numpy as np

from jelrs._estimates.curvature import weight_tilts
from jelrs._utils.types import Floats, Indices

from .probes import Probes

# The copies of all units together. Whole copies can then follow a tilt closely.
_FEWEST_COPIES = 256
# Large clusters get fewer copies, since a function's memory may be quadratic in its rows.
_MOST_ROWS = 8192


def curvatures(probes: Probes, pseudo_values: Floats, biases: Floats) -> Floats:
    """From a row of pseudo-values for each component. 0 where the function is not smooth enough."""
    count, found = pseudo_values.shape[1], np.zeros(len(pseudo_values))
    copies = math.ceil(_FEWEST_COPIES / count)
    if not probes.refits.weighted:
        copies = min(copies, _MOST_ROWS // len(probes.rows))
    copies = max(2, copies)

    def value(extra: Indices) -> Floats:
        if not probes.refits.weighted:
            return probes.repeated_units(copies + extra)
        clusters = probes.design.cluster_of_row
        return probes.reweighted(1 + (extra if clusters is None else extra[clusters]) / copies)

    middle = value(np.zeros(count, np.intp))
    for component, tilts in enumerate(weight_tilts(pseudo_values)):
        if not tilts.any():
            continue
        z = pseudo_values[component] - pseudo_values[component].mean()
        # The length of z, with no square that could overflow.
        length = np.sum(tilts / np.sqrt(np.sum(tilts**2)) * z)
        # A bias above the standard error is the mark of a threshold inside the function.
        if abs(biases[component]) > length / math.sqrt(count * (count - 1)):
            continue
        extra = _rounded(copies * tilts)
        predicted = np.sum(extra / (copies * count) * z)
        with np.errstate(all="ignore"):
            up, down = (value(e)[component] - middle[component] for e in (extra, -extra))
            step = (up - down) / 2
            if 0.5 <= step / predicted <= 2:
                found[component] = (up + down) / 2 / step / step
    return np.where(np.isfinite(found), found, 0.0)


def _rounded(values: Floats) -> Indices:
    """By their running sum in rising order, so that many small values do not all round to 0."""
    order, rounded = np.argsort(values, kind="stable"), np.empty(len(values), np.intp)
    rounded[order] = np.diff(np.rint(np.cumsum(values[order])), prepend=0)
    return rounded
