"""The block length that best estimates a standard error, by the rule of Politis and White."""

import math

import numpy as np

from jelrs import _core
from jelrs._estimates.likelihood import Likelihood


def optimal_length(single_rows: Likelihood, kind: str) -> int:
    """The longest over all elements and series, from the pseudo-values of deleting single rows."""
    info, longest = single_rows.info, 1.0
    for rows in single_rows.series():
        for start, stop in info.design.sample_ranges():
            stationary, circular = _core.optimal_block_lengths(rows[:, start:stop], info.workers)
            longest = np.nanmax(stationary if kind == "stationary" else circular, initial=longest)
    return math.ceil(longest)
