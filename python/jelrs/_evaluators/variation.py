"""Refuses a sample that has the same values in all its rows.

Such a sample adds nothing to any verb's variance, so it would pass for being known exactly.
"""

import numpy as np

from jelrs._core import Status
from jelrs._estimates.base import EstimateInfo, Estimates
from jelrs._input.failures import Failure, Failures


def constant_sample(info: EstimateInfo, sample: int, is_binary: bool) -> Failure:
    """`is_binary` says whether all samples hold only 0 and 1."""
    design, hint = info.design, ""
    if is_binary:
        names = (
            '"proportion" or a metric such as "accuracy"'
            if len(design.names) == 1
            else '"mean_difference", "risk_ratio" or "odds_ratio"'
        )
        hint = f". For 0/1 data, `jel` with its default calibration has an interval for {names}"
    rows = "" if design.weights is None else " over its rows of positive weight"
    return info.failure(
        Status.NO_VARIATION,
        f"no variation: `{design.names[sample]}` is constant{rows}, so the data hold no measure "
        f"of its uncertainty{hint}",
    )


def constant_samples(estimates: Estimates) -> Failures:
    """In the columns where Rust's engine found one."""
    if (found := estimates.extras.get("constant_sample")) is None:
        return {}
    info, width = estimates.info, estimates.info.n_components
    # A statistic of one sample has found that out itself, and may know a cause or keep a vector.
    is_alone = len(info.design.sizes) == 1
    failures: Failures = {}
    for sample, is_binary in np.unique(found[~np.isnan(found[:, 0])], axis=0):
        failure = constant_sample(info, int(sample), bool(is_binary))
        for column in np.flatnonzero((found == (sample, is_binary)).all(axis=1)).tolist():
            if not is_alone or (width == 1 and column not in estimates.failures):
                failures |= dict.fromkeys(range(column * width, (column + 1) * width), failure)
    return failures
