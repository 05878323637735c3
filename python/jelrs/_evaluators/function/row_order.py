"""Refuses a function whose value on the same rows depends on chance or on their order.

Such changes would be counted as sampling error.
"""

import itertools

import numpy as np

from jelrs import _core
from jelrs._estimates.recheck import agree
from jelrs._utils.types import Floats

from .probes import Probes
from .resamples import Resamples

_FIRST_ORDERS, _ALL_ORDERS = 3, 32
# Noise with this share of the variance has raised the standard error by a tenth.
_MOST_NOISE = 1 - 1 / 1.1**2
# A first change under this share of the standard error needs no closer look.
_NEGLIGIBLE = 1e-3
# As a share of the largest output.
_ROUNDING = 1e-9


def check(probes: Probes, estimate: Floats, error: Floats, is_doubtful: bool = False) -> None:
    """`error` is the noise of one call that would explain the whole standard error."""
    sizes = np.nan_to_num(np.abs(estimate) + error, posinf=0)
    # An output that is only rounding error, such as the mean of residuals, moves with the order.
    has_answer = (sizes > _ROUNDING * sizes.max()) & (error > _core.REFIT_ROUNDING * sizes)
    if not has_answer.any():
        return
    values = (probes.in_order(order)[has_answer] for order in probes.orders())
    estimate, error = estimate[has_answer], error[has_answer]
    first = list(itertools.islice(values, _FIRST_ORDERS))
    # A function that cannot take a resample at all is no concern of this check.
    moves = (
        not agree(np.where(np.isnan(v), estimate, v), estimate, _NEGLIGIBLE * error) for v in first
    )
    if not (is_doubtful or any(moves)):
        return
    found = np.array([*first, *itertools.islice(values, _ALL_ORDERS - _FIRST_ORDERS)])
    with np.errstate(over="ignore"):
        # The estimate has the noise too.
        noise = np.mean(np.nan_to_num((found - estimate) / error) ** 2, axis=0) / 2
    if (noise > _MOST_NOISE).any():
        raise refusal(probes.refits.function.title)


def refusal(title: str) -> ValueError:
    return ValueError(
        f"{title} gives another value when the same rows are shuffled or renumbered, so it is "
        "random or depends on their order, and its standard error would be wrong. Read only the "
        "rows that it is given, sort or label its outputs, and leave chance out of it. For a time "
        "series use `blocks`; to go on all the same, pass `check=False`"
    )


def moves_outlier(resamples: Resamples, values: Floats, errors: Floats) -> bool:
    """Whether the furthest replicate changes once its rows are in the data's order.

    Outputs in the order of first appearance seldom swap if one group is rare, so a few shuffles
    would miss it. But a swap is far out among the replicates.
    """
    with np.errstate(all="ignore"):
        distances = np.abs(values - values[:, :1]) / errors[:, None]
    distances = np.where(np.isfinite(distances), distances, 0).max(axis=0)
    # The first replicate may be the odd one itself.
    number = int(np.argmax(np.abs(distances - np.median(distances))))
    found, replicate = resamples.in_row_order(number), values[:, number]
    counted = np.isfinite(errors) & np.isfinite(replicate) & ~np.isnan(found)
    return not agree(found[counted], replicate[counted], _NEGLIGIBLE * errors[counted])
