"""U-statistics of the user's own kernel."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jelrs._design.design import Design
from jelrs._input.arrays import as_float_array
from jelrs._input.labels import Axes, numbered
from jelrs._utils import validation
from jelrs._utils.types import Floats, Indices, Shape

from ._base import Arguments, Arrays, Statistic, Tags
from ._compiled import Compiled, recognise
from ._matrices import like_arguments

# The kernel is first called on this many choices, to learn the shape of its values.
_TRIAL = 7
# A kernel that a worker compiles is checked on at most this many choices.
_CHECKED = 100_000


@dataclass(frozen=True)
class UStatistic(Statistic):
    """The mean of your own `kernel` over all choices of distinct rows.

    The data are one array or a tuple of independent samples, as `degree` says. In a dict they are
    named `x`, or `x1`, `x2` and so on. Each is 1-D or has a row for each observation, and is never
    a batch. The estimate is a scalar, or a vector if the kernel gives one.

    Parameters
    ----------
    kernel : callable, scipy.LowLevelCallable or numba cfunc
        It gets the chosen rows, the first sample's first, and must be symmetric within each
        sample's arguments. Its signatures are in the Notes.
    degree : int or sequence of int
        An integer takes one array, and chooses that many rows. A tuple (m_1, ..., m_k) takes k
        samples, and chooses m_s rows of sample s. A sample needs more rows than its degree.

    See Also
    --------
    GiniMeanDifference, Kendall, AUC, VUS : Statistics of pairs or triples that need only sorting.

    Notes
    -----
    The kernel is one of:

    - a Python function of arrays that each hold B observations, with shape (B,) or (B, p). It
      returns shape (B,), or (B, d) for a vector;
    - a `scipy.LowLevelCallable` or numba `cfunc`, which runs on all threads at once. Its signature
      is `double (double, ...)`, for 1-D data and up to 4 arguments, or
      `int (double *rows, intptr_t size, double *value, void *user_data)`. The second gets the
      chosen rows one after another, writes one value, and returns 1.

    If a compiled kernel raises, as on a division by zero, the call is refused. Values must be
    finite. Under `bootstrap` that includes equal arguments, since a resample may hold a row twice.

    There may be up to 1e10 choices. All leave-one-out values come from one pass over them, in
    memory proportional to the data. It takes no weights.

    For a degenerate kernel, whose mean given any one row is constant, the jackknife's variance is
    unreliable. If it is below 8 rho s^2, a 95% interval is at least the normal one with that
    variance. Here s^2 is the variance of the kernel's values, and rho the largest chance that a
    choice holds two given rows. That is conservative for such a kernel, and rarely binds otherwise.

    References
    ----------
    Jing, Yuan and Zhou (2009), JASA 104.
    Qi (2018), Biostatistics and Biometrics Open Access Journal 7(2), for several samples.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> round(stats.UStatistic(np.minimum, 2)(np.arange(101)), 6)
    33.0

    The mean distance between two points in a unit square:

    >>> points = np.random.default_rng(0).uniform(size=(100, 2))
    >>> distance = stats.UStatistic(lambda a, b: np.linalg.norm(a - b, axis=1), 2)
    >>> fit = jelrs.jel(points, distance)
    >>> round(fit.estimate, 3)
    0.548
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [0.515, 0.584]
    """

    kernel: Any
    degree: int | Sequence[int]

    def __post_init__(self) -> None:
        is_several = np.ndim(self.degree) == 1 and np.size(self.degree) > 0
        given = np.ravel(self.degree).tolist() if is_several else [self.degree]
        degrees = tuple(validation.integer(degree, "degree", 1) for degree in given)
        self._set("degree", degrees if is_several else degrees[0])
        compiled = self._compiled
        if compiled is None and not callable(self.kernel):
            raise TypeError(
                "`kernel` must be a function, a `scipy.LowLevelCallable` or a numba `cfunc`, "
                f"not {self.kernel!r}"
            )
        if compiled is not None and compiled.doubles not in (None, sum(degrees)):
            raise ValueError(
                f"`kernel` takes {compiled.doubles} arguments, but `degree` gives it {sum(degrees)}"
            )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"kernel": self._compiled or self.kernel}

    @functools.cached_property
    def _compiled(self) -> Compiled | None:
        return recognise(self.kernel)

    @property
    def _degrees(self) -> tuple[int, ...]:
        return (self.degree,) if isinstance(self.degree, int) else tuple(self.degree)

    @functools.cached_property
    def _tags(self) -> Tags:
        count = len(self._degrees)
        names = ("x",) if count == 1 else tuple(f"x{sample + 1}" for sample in range(count))
        return Tags(names, independent=True, matrices=names)

    def _components(self, arguments: Arguments) -> Axes:
        return numbered("component", self._value_shape(arguments.arrays))

    def _value_shape(self, arrays: Arrays) -> Shape:
        for (name, array), degree in zip(arrays.items(), self._degrees, strict=True):
            if array.size == 0 or len(array) <= degree:
                raise ValueError(
                    f"{self._title}: too few rows: `{name}` has shape {array.shape}, and needs "
                    f"more rows than its degree, {degree}"
                )
        if self._compiled is not None:
            if self._compiled.doubles and any(array.size > len(array) for array in arrays.values()):
                raise ValueError(
                    "a `kernel` of doubles needs 1-D data. For rows of several numbers use the "
                    "signature `int (double *, intptr_t, double *, void *)`"
                )
            return ()
        trial = []
        for array, degree in zip(arrays.values(), self._degrees, strict=True):
            rows = _complete_rows(array)
            # Without a complete row, the data are refused before the shape matters.
            if not len(rows):
                return ()
            trial += [array[rows[(np.arange(_TRIAL) + k) % len(rows)]] for k in range(degree)]
        return self._values(trial).shape[1:]

    def _for_workers(self, arrays: Arrays) -> Self:
        """With some rows and their estimate, by which a worker checks what it has compiled."""
        if self._compiled is None:
            return self
        most, samples = int(_CHECKED ** (1 / sum(self._degrees))), []
        for array, degree in zip(arrays.values(), self._degrees, strict=True):
            rows = _complete_rows(array)
            samples.append(array[rows[:: max(1, len(rows) // max(most, degree + 3))]])
        return self._knowing(_check=(samples, self(*samples)))

    def _refuse_other_kernel(self) -> None:
        samples, expected = vars(self)["_check"]
        found = UStatistic(self.kernel, self.degree)(*samples)
        if not math.isclose(found, expected, rel_tol=1e-9):
            raise ValueError(
                "the `cfunc` gives other values where a worker compiles it again, as when a "
                "variable that it reads has changed since. Define it again, or leave out `executor`"
            )

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        compiled = self._compiled
        if compiled is not None and compiled.original is None and "_check" in vars(self):
            self._refuse_other_kernel()
        samples = zip(arrays.values(), self._degrees, strict=True)
        slots = [array for array, degree in samples for _ in range(degree)]
        return self._with_parameters(
            degrees=self._degrees,
            components=math.prod(self._value_shape(arrays)),
            compiled=compiled and compiled.native(),
            function=lambda *rows: np.asfortranarray(self._values(like_arguments(rows, slots))),
        )

    def _values(self, arguments: Sequence[Floats]) -> Floats:
        count, values = len(arguments[0]), as_float_array(self.kernel(*arguments), "kernel")
        if values.shape[:1] != (count,) or values.ndim > 2 or values.size == 0:
            raise ValueError(
                f"`kernel` must be vectorized: for {count} choices it must return the shape "
                f"({count},) or ({count}, d), not {values.shape}"
            )
        return values


def _complete_rows(array: Floats) -> Indices:
    return np.flatnonzero(np.isfinite(array).reshape(len(array), -1).all(axis=1))
