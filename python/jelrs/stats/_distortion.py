"""Probes of the user's distortion: for jumps, and for how steep its ends are."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from jelrs._utils.types import Floats

Distortion: TypeAlias = Callable[[Floats], Floats]

# A jump below this share of the distortion's range is not told from single-precision rounding.
_LEAST_JUMP = 1e-6
# Primes, so that the steps of a staircase cannot fall evenly into the cells.
_FIRST_CELLS, _PARTS = 61, 17
# The last cells are 8e-15 wide, which is about as fine as floats near 1 can be.
_ROUNDS = 10
_OVERLAP = 2.5e-16
_MOST_CELLS = _FIRST_CELLS * _PARTS
# A rise is a jump if it keeps this share of its size while its cell narrows in `_LAG` rounds.
_KEPT, _LAG = 0.9, 3
_NEAR_END = 2.0**-40
# Below this, a change over `_NEAR_END` is that of a finite slope, or rounding.
_LEAST_STEEP = 1e-9


def find_jump(g: Distortion) -> float | None:
    """The place of a jump in [0, 1], if there is one.

    Each round splits the cells, and keeps the parts whose rise differs most from that of their
    neighbours. The excess of a continuous function shrinks with its cell, and that of a jump stays.
    """
    lows, width = np.arange(_FIRST_CELLS) / _FIRST_CELLS, 1 / _FIRST_CELLS
    history, least = np.empty((0, _FIRST_CELLS)), None
    for _ in range(_ROUNDS):
        # Neighbouring cells overlap, so that rounding leaves no gap for a jump to hide in.
        width = (width + 2 * _OVERLAP) / _PARTS
        shares = lows[:, None] + (width * np.arange(-1, _PARTS + 2) - _OVERLAP)
        values = g(shares.clip(0, 1).ravel()).reshape(shares.shape)
        if least is None:
            least = _LEAST_JUMP * np.abs(values[np.isfinite(values)]).max(initial=0)
            if _jumps_near_zero(g, least):
                return 0.0
        excess = np.abs(np.diff(values, 3)).ravel() / 2
        kept = np.flatnonzero(excess > least)
        if not len(kept):
            return None
        if len(kept) > _MOST_CELLS:
            kept = np.sort(kept[np.argpartition(excess[kept], -_MOST_CELLS)[-_MOST_CELLS:]])
        lows = shares[:, 1:-2].ravel()[kept]
        history = np.vstack([history[:, kept // _PARTS], excess[kept]])
    is_jump = history[-1] > _KEPT * history[-1 - _LAG]
    return round(abs(float(lows[is_jump][0])), 12) if is_jump.any() else None


def _jumps_near_zero(g: Distortion, least: float) -> bool:
    """Floats go far finer at 0. On a log scale a power's rises grow, but a jump stands out."""
    rises = np.abs(np.diff(g(np.append(0, 10.0 ** np.arange(-300, -9, 5)))))
    return bool((rises[:-1] > np.maximum(least, 100 * rises[1:])).any())


def steep_sides(g: Distortion) -> tuple[bool, bool]:
    """Whether losses beyond the sample's range could lower the measure without bound, and raise it.

    That is so where g leaves an end of [0, 1] at least as steeply as a square root.
    """
    steps = np.array([0, _NEAR_END, 2 * _NEAR_END])
    at_zero, at_one = g(np.concatenate([steps, 1 - steps[::-1]])).reshape(2, 3)
    sides = [False, False]
    # A larger loss moves the measure as g leaves 0, and a smaller one as g leaves 1.
    for near, further in (at_zero[1:] - at_zero[0], at_one[1::-1] - at_one[2]):
        if abs(near) > _LEAST_STEEP and abs(further) < 2**0.501 * abs(near):
            sides[int(near > 0)] = True
    return sides[0], sides[1]
