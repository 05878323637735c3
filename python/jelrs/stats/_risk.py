"""Risk measures. `x` holds losses, so large is bad, and a distortion g acts on P(X > x)."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jelrs._design.design import Design
from jelrs._estimates.base import Estimates
from jelrs._estimates.curvature import direction
from jelrs._input.arrays import as_float_array
from jelrs._utils import validation
from jelrs._utils.types import Floats

from ._base import Arrays, Sides, Statistic, Tags
from ._distortion import find_jump, steep_sides

# With fewer rows beyond a shortfall's level, its upper end is open. The first is for `jel` at a
# high level, where the sample is large enough for its calibration.
_FEWEST_BEYOND, _FEWEST_BEYOND_OTHERWISE = 5, 10
# A steep distortion's variance is spread over this many units only if the losses are bounded.
_FEWEST_INFLUENTIAL = 50


class _RiskMeasure(Statistic):
    relative: bool

    def _check_parameters(self, field: str, *bounds: Any) -> None:
        self._set(field, validation.real(getattr(self, field), field, *bounds))
        self._set("relative", validation.flag(self.relative, "relative"))

    @property
    def _steep_sides(self) -> tuple[bool, bool]:
        """Whether an unbounded tail gives the estimate an infinite variance below it, and above."""
        return False, False

    def _open_ends(
        self, estimates: Estimates, by_likelihood: bool, pseudo_values: Callable[[], Floats]
    ) -> Sides | None:
        below, above = self._steep_sides
        if not (below or above):
            return None
        squares = direction(pseudo_values()) ** 2
        is_thin = squares.sum(axis=1) ** 2 < _FEWEST_INFLUENTIAL * (squares**2).sum(axis=1)
        return (is_thin[:, None] & below, is_thin[:, None] & above) if is_thin.any() else None


@dataclass(frozen=True)
class ProportionalHazardsTransform(_RiskMeasure):
    """The risk measure with the distortion g(s) = s^r.

    The data are one sample of losses, `x`, where large is bad. The estimate is a scalar.

    Parameters
    ----------
    r : float
        The power, with 0 < r <= 1. At 1 the measure is the mean, and a smaller r gives more weight
        to large losses.
    relative : bool, default False
        Whether to divide by the mean. The losses must then be non-negative, with at least two
        positive.

    See Also
    --------
    RightTailDeviation : This minus the mean.
    DistortionRisk : Your own distortion.

    Notes
    -----
    g acts on P(X > x). With x(1) <= ... <= x(n), the estimate is

        sum over j of (g((n - j + 1) / n) - g((n - j) / n)) x(j)

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a. With r <= 0.5 the variance is finite only for
    bounded losses, so the upper end is infinite unless the pseudo-values' variance is spread over
    at least 50 units. It takes no weights.

    References
    ----------
    Peng, Qi, Wang and Yang (2012), Insurance: Mathematics and Economics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> losses = rng.exponential(size=2000)
    >>> fit = jelrs.jel(losses, stats.ProportionalHazardsTransform(0.85))
    >>> round(fit.estimate, 3)
    1.194
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.143, 1.254]
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("r", 0, 1, "high")

    @property
    def _steep_sides(self) -> tuple[bool, bool]:
        return False, self.r <= 0.5


@dataclass(frozen=True)
class RightTailDeviation(_RiskMeasure):
    """The risk measure with the distortion g(s) = s^r - s.

    The data are one sample of losses, `x`, where large is bad. The estimate is a scalar.

    Parameters
    ----------
    r : float
        The power, with 0 < r < 1. A smaller r gives more weight to large losses.
    relative : bool, default False
        Whether to divide by the mean. The losses must then be non-negative, with at least two
        positive.

    See Also
    --------
    ProportionalHazardsTransform : This plus the mean.
    DistortionRisk : Your own distortion.

    Notes
    -----
    g acts on P(X > x). With x(1) <= ... <= x(n), the estimate is

        sum over j of (g((n - j + 1) / n) - g((n - j) / n)) x(j)

    It rests on the few largest losses, so it needs thousands of rows, the more so for a small r. A
    Pareto tail of index a needs r > 1/2 + 1/a. With r <= 0.5 the variance is finite only for
    bounded losses, so the upper end is infinite unless the pseudo-values' variance is spread over
    at least 50 units. It takes no weights.

    References
    ----------
    Peng, Qi, Wang and Yang (2012), Insurance: Mathematics and Economics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> losses = rng.exponential(size=2000)
    >>> fit = jelrs.jel(losses, stats.RightTailDeviation(0.75))
    >>> round(fit.estimate, 3)
    0.344
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.323, 0.379]
    """

    r: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("r", 0, 1)

    @property
    def _steep_sides(self) -> tuple[bool, bool]:
        return False, self.r <= 0.5


@dataclass(frozen=True)
class WangTransform(_RiskMeasure):
    """The risk measure with the distortion g(s) = Phi(Phi^-1(s) + shift).

    The data are one sample of losses, `x`, where large is bad. The estimate is a scalar.

    Parameters
    ----------
    shift : float
        Any finite number. At 0 the measure is the mean, and a positive shift gives more weight to
        large losses.
    relative : bool, default False
        Whether to divide by the mean. The losses must then be non-negative, with at least two
        positive.

    See Also
    --------
    DistortionRisk : Your own distortion.

    Notes
    -----
    Phi is the standard normal distribution function, and g acts on P(X > x). With
    x(1) <= ... <= x(n), the estimate is

        sum over j of (g((n - j + 1) / n) - g((n - j) / n)) x(j)

    With a large shift it rests on the few largest losses, and needs thousands of rows. It takes no
    weights.

    References
    ----------
    Peng, Qi, Wang and Yang (2012), Insurance: Mathematics and Economics.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> losses = rng.exponential(size=2000)
    >>> fit = jelrs.jel(losses, stats.WangTransform(0.5))
    >>> round(fit.estimate, 3)
    1.557
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.489, 1.641]
    """

    shift: float
    relative: bool = False

    def __post_init__(self) -> None:
        self._check_parameters("shift")


@dataclass(frozen=True)
class ExpectedShortfall(_RiskMeasure):
    """The mean of the worst 1 - level of the losses.

    The data are one sample of losses, `x`, where large is bad. The estimate is a scalar.

    Parameters
    ----------
    level : float
        Strictly between 0 and 1. At 0.95 the worst 5% are averaged.
    relative : bool, default False
        Whether to divide by the mean. The losses must then be non-negative, with at least two
        positive.

    See Also
    --------
    Quantile : The value at risk.
    DistortionRisk : Your own distortion. This one is g(s) = min(s / (1 - level), 1).

    Notes
    -----
    With q the ceil(n level)-th smallest loss, the estimate is the mean of

        q + max(x - q, 0) / (1 - level)

    Deletions hold q fixed, and the bootstrap recomputes it. It takes no weights.

    It rests on the rows beyond the level, so a high level needs thousands of rows. With fewer than
    5 beyond it the upper end is infinite, and so it is with fewer than 10 under `jackknife` and
    `bootstrap`, or at a level below 0.75. Fewer than 2 are refused. A Pareto tail needs an index
    above 2.

    References
    ----------
    Peng, Qi, Wang and Yang (2012), Insurance: Mathematics and Economics.
    The fixed quantile is this package's choice.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> losses = rng.exponential(size=2000)
    >>> fit = jelrs.jel(losses, stats.ExpectedShortfall(0.95))
    >>> round(fit.estimate, 3)
    4.152
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [3.891, 4.537]
    """

    level: float
    relative: bool = False

    _holds_quantile = False

    def __post_init__(self) -> None:
        self._check_parameters("level", 0, 1)

    @functools.cached_property
    def _tags(self) -> Tags:
        if self._holds_quantile:
            return Tags()
        held = copy.copy(self)
        held._set("_holds_quantile", True)
        return Tags(deleted_as=held)

    def _open_ends(
        self, estimates: Estimates, by_likelihood: bool, pseudo_values: Callable[[], Floats]
    ) -> Sides | None:
        fewest = (
            _FEWEST_BEYOND if by_likelihood and self.level >= 0.75 else _FEWEST_BEYOND_OTHERWISE
        )
        sizes, design = estimates.sizes, estimates.info.design
        needed = (fewest - 1e-9) / (1 - self.level)
        if sizes.fewest_rows(design, 0) >= needed:
            return None
        return False, sizes.rows(design) < needed


@dataclass(frozen=True)
class DistortionRisk(_RiskMeasure):
    """The risk measure of your own distortion g.

    The data are one sample of losses, `x`, where large is bad. The estimate is a scalar.

    Parameters
    ----------
    distortion : callable
        g, with g(0) = 0. It maps an array in [0, 1] to finite values of the same shape. It is
        called once for each sample size, and about a dozen times more to check its shape.
    relative : bool, default False
        Whether to divide by the mean. The losses must then be non-negative, with at least two
        positive.

    See Also
    --------
    ExpectedShortfall, ProportionalHazardsTransform, WangTransform : Built-in distortions.
    Quantile : The value at risk, whose distortion has a jump.

    Notes
    -----
    g acts on P(X > x). With x(1) <= ... <= x(n), the estimate is

        sum over j of (g((n - j + 1) / n) - g((n - j) / n)) x(j)

    g need not be monotone or end at 1. A spectral measure with weight phi(p) on the p-quantile has
    g(s) = the integral of phi from 1 - s to 1.

    g must be continuous on [0, 1], since a jump is a quantile, for which the jackknife is
    inconsistent. The verbs refuse a jump of over a millionth of the largest |g|.

    A g that is steep at 0 rests on the few largest losses, and needs thousands of rows. If it is as
    steep as sqrt(s) at either end, that side of the interval is infinite, as for
    `ProportionalHazardsTransform`. It takes no weights.

    References
    ----------
    Peng, Qi, Wang and Yang (2012), Insurance: Mathematics and Economics.

    Examples
    --------
    This distortion gives the mean of the larger of two losses.

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> losses = rng.exponential(size=2000)
    >>> fit = jelrs.jel(losses, stats.DistortionRisk(lambda s: 1 - (1 - s) ** 2))
    >>> round(fit.estimate, 3)
    1.52
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.454, 1.596]
    """

    distortion: Callable[[Floats], Any]
    relative: bool = False

    def __post_init__(self) -> None:
        if not callable(self.distortion):
            raise TypeError(f"`distortion` must be a function, not {self.distortion!r}")
        self._set("relative", validation.flag(self.relative, "relative"))

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        # Deleting single rows needs only two sample sizes. Rust tabulates the distortion for those
        # first, and can then use all its threads without calling Python.
        count = len(arrays["x"])
        is_known = design.has_single_rows and count > 1 and not np.isnan(arrays["x"].min())
        return self._with_parameters(function=self._checked, sizes=(count, count - 1) * is_known)

    def _check_inference(self) -> None:
        if self._jump is not None:
            raise ValueError(
                f"`distortion` jumps at s = {self._jump:.6g}. A jump is a quantile of the losses, "
                "for which this method is inconsistent: use `Quantile` for that part, or make the "
                "distortion continuous"
            )

    @functools.cached_property
    def _jump(self) -> float | None:
        with np.errstate(all="ignore"):
            # A distortion that is not 0 at 0 has a refusal of its own.
            self._checked(np.array([[0.0], [1.0]]))
            return find_jump(self._values)

    @functools.cached_property
    def _steep_sides(self) -> tuple[bool, bool]:
        with np.errstate(all="ignore"):
            return steep_sides(self._values)

    def _values(self, shares: Floats) -> Floats:
        values = as_float_array(self.distortion(shares), "distortion")
        if values.shape != shares.shape:
            raise ValueError(
                f"`distortion` must return an array of its argument's shape, {shares.shape}, "
                f"not {values.shape}"
            )
        return values

    def _checked(self, column: Floats) -> Floats:
        """The distortion of a column of shares that rise evenly from 0 to 1."""
        values = self._values(column[:, 0])
        if not np.isfinite(values).all():
            place = int(np.argmin(np.isfinite(values)))
            share = place / (len(values) - 1)
            raise ValueError(f"`distortion` must be finite, but is {values[place]} at {share:g}")
        if abs(values[0]) > 1e-12:
            raise ValueError(f"`distortion` must be 0 at 0, not {values[0]:g}")
        return values
