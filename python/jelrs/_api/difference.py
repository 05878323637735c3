"""The difference between two results."""

from functools import partial
from typing import TypeVar

import numpy as np

from jelrs._estimates.base import Estimates
from jelrs._estimates.count_difference import subtract_counts
from jelrs._estimates.difference import check_subtraction, describe, subtract
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._inference.floors import subtract_floors
from jelrs._inference.score import score_method
from jelrs._utils import validation
from jelrs.results import JackknifeResult, JelResult

from .ties import combine_intervals

_Result = TypeVar("_Result", JelResult, JackknifeResult)


def difference(a: _Result, b: _Result, *, paired: bool) -> _Result:
    """The result for a's parameter minus b's, from two results of `jel` or two of `jackknife`.

    Parameters
    ----------
    a, b : JelResult or JackknifeResult
        Two results of the same verb, with the same shape and `blocks` and, from `jel`, the
        same `calibration` and `adjusted`. Their statistics may differ.
    paired : bool
        True if both were computed on the same rows, in the same design. Each unit is then
        deleted from both at once. False if their samples are independent.

    Returns
    -------
    result : JelResult or JackknifeResult
        Of the same class as `a` and `b`. Its intervals are not clipped to a range.

    Raises
    ------
    TypeError
        For any other result. To bootstrap a difference, use `stats.MeanDifference` or a
        callable.
    ValueError
        If the results do not match, or if `paired=False` is given for two subpopulations of
        one design, which are not independent.

    See Also
    --------
    JelResult.transform : A ratio or a contrast within one result.

    Notes
    -----
    The statistics are not computed again. With A and B the estimates, and A(-i) and B(-i)
    those without unit i, the leave-one-out values of A - B are

        paired        A(-i) - B(-i)
        independent   A(-i) - B for the units of a, and A - B(-i) for those of b

    In a paired difference, a row that only one side omitted changes nothing on that side.

    Two results of `jel` on count data give the score interval: Mee's for two proportions, and
    McNemar's test for two accuracies on the same rows. Other results that are identical on the
    same rows give the status "identical", an estimate of 0, p = 1 for `test(0)`, and no interval.

    Where a quantile of `jel` is tied, the estimate is the difference of the plain quantiles, and
    the interval combines the two intervals, as for `stats.QuantileDifference`.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> before, after = [4, 7, 5, 9, 6, 8, 3], [6, 8, 5, 12, 9, 9, 5]
    >>> gain = jelrs.difference(jelrs.jel(after), jelrs.jel(before), paired=True)
    >>> round(gain.estimate, 3)
    1.714
    >>> [round(end, 3) for end in gain.confidence_interval()]
    [0.736, 2.535]

    The Gini indices of two independent samples:

    >>> rng = np.random.default_rng(0)
    >>> north = jelrs.jel(rng.lognormal(sigma=1.0, size=300), "gini")
    >>> south = jelrs.jel(rng.lognormal(sigma=0.8, size=200), "gini")
    >>> gap = jelrs.difference(north, south, paired=False)
    >>> [round(end, 3) for end in gap.confidence_interval()]
    [0.073, 0.216]
    """
    paired = validation.flag(paired, "paired")
    kinds = f"{type(a).__name__} and {type(b).__name__}"
    if not all(isinstance(side, JelResult | JackknifeResult) for side in (a, b)):
        raise TypeError(
            f"`difference` takes two results of `jel` or two of `jackknife`, not {kinds}. To "
            "bootstrap a difference, use `stats.MeanDifference` or a callable"
        )
    if type(a) is not type(b):
        raise ValueError(f"`difference` needs two results of the same verb, not {kinds}")
    a._check_comparable(b)
    check_subtraction(a._estimates, b._estimates, paired)
    counts = None
    if isinstance(a, JelResult) and a._counts is not None and b._counts is not None:
        counts = subtract_counts(a._counts, b._counts, paired)
        if counts is not None and len(counts.elements) == len(a._estimates.estimate):
            estimates = Estimates.blank(*describe(a._estimates, b._estimates, paired))
            method, deletions = score_method(counts, estimates), partial(_subtract, a, b, paired)
            result = a._without_deletions(estimates, method, a._calibration, deletions, counts)
            return result._rechecking(*a._rechecks, *b._rechecks)
    difference = _subtract(a, b, paired)
    first, second = a._single_row_pseudo_values, b._single_row_pseudo_values
    single_rows = first and second and subtract(first, second, paired)
    if not isinstance(a, JelResult):
        return a._derive(difference, single_rows)
    rechecks = *a._rechecks, *b._rechecks
    if len(tied := np.union1d(a._estimates.tied, b._estimates.tied)):
        mover = combine_intervals(a, b, difference, tied, paired)
        result = a._derive(difference, single_rows, counts)
        return result._overridden(tied, mover)._rechecking(*rechecks)
    result = a._derive(difference, single_rows, counts)
    # Pseudo-values alone call no function again.
    return result if counts is None else result._rechecking(*rechecks)


def _subtract(a: _Result, b: _Result, paired: bool) -> PseudoValues:
    difference = subtract(a._pseudo_values, b._pseudo_values, paired)
    difference.extras |= subtract_floors(a._pseudo_values, b._pseudo_values)
    return difference
