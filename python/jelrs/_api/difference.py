"""The difference between two results."""

from typing import TypeVar

from jelrs._estimates.difference import subtract
from jelrs._utils import validation
from jelrs.results import JackknifeResult, JelResult

_Result = TypeVar("_Result", JelResult, JackknifeResult)


def difference(a: _Result, b: _Result, *, paired: bool) -> _Result:
    """The result for a's parameter minus b's, from two results of `jel` or two of `jackknife`.

    With `paired=True` both were computed on the same rows, in the same design, and each unit is
    deleted from both at once. With `paired=False` their samples are independent.

    Examples
    --------
    >>> from jelrs import jel
    >>> before, after = [4, 7, 5, 9, 6, 8, 3], [6, 8, 5, 12, 9, 9, 5]
    >>> round(difference(jel(after), jel(before), paired=True).estimate, 3)
    1.714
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
    difference = subtract(a._pseudo_values, b._pseudo_values, paired)
    first, second = a._single_row_pseudo_values, b._single_row_pseudo_values
    return a._derive(difference, first and second and subtract(first, second, paired))
