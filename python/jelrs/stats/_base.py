"""What a built-in statistic says of itself. Its kernel is registered in Rust under its name."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from jelrs._design.design import Design
from jelrs._estimates.base import Estimates
from jelrs._estimates.counts import Counted
from jelrs._input.labels import Axes, text
from jelrs._utils.types import UNBOUNDED, Flags, Floats, NanPolicy, Shaped

# A statistic's arrays by argument name, with the rows along the first axis.
Arrays: TypeAlias = Mapping[str, Floats]
# Flags for the lower ends and for the upper, which broadcast to (columns, components).
Sides: TypeAlias = tuple[Flags | bool, Flags | bool]

_T = TypeVar("_T")


class Tags(NamedTuple):
    """What a statistic takes and can do. The verbs branch on these, never on its class."""

    # The names of its arrays, in order.
    arguments: tuple[str, ...] = ("x",)
    # Whether they are independent samples. Otherwise they are columns of the same rows.
    independent: bool = False
    # Arguments that may be left out, all together.
    optional: tuple[str, ...] = ()
    # Arguments whose columns go to the kernel together. A 1-D one is one column.
    matrices: tuple[str, ...] = ()
    # Matrices whose columns each get a slope.
    predictors: tuple[str, ...] = ()
    # Arguments in which NaN has a meaning of its own.
    keeps_nan: tuple[str, ...] = ()
    # Arguments of which only the ranks are used.
    accepts_infinity: tuple[str, ...] = ()
    # Arguments that `_encode` has turned into class codes, which need not be floats.
    encoded: tuple[str, ...] = ()
    # Whether it runs on every column of an array with more dimensions than it needs.
    batches: bool = True
    # Whether it reads neighbouring rows. It then has blocks by default, and never clusters.
    serial: bool = False
    # The order that `ARResiduals` takes by default.
    autoregressive_order: int | None = None

    # Why it takes no weights, or None if it takes them. Rust checks this again.
    weights_refusal: str | None = "it has no weighted form"
    # Why it has no bootstrap, or None if it has one.
    bootstrap_refusal: str | None = None

    # The range of the parameter, to which intervals are clipped.
    bounds: tuple[float, float] = UNBOUNDED
    # The true value once the samples, or the paired columns, are shuffled.
    shuffled_value: float | None = None
    # If it measures how well two samples are ranked, the value of a random ranking.
    chance: float | None = None
    # The parameter that makes the statistic a vector if it is given as a list.
    points: str | None = None
    # What a plot calls its two axes, if that vector is a curve.
    curve: tuple[str, str] | None = None
    # Whether the kernel can give each point as a statistic of its own (`Fitted::point`).
    is_grid: bool = False

    # When `_counted` is asked whether the data are counts. Only a ratio that may be infinite, or a
    # statistic of labels, needs that for its bare estimate.
    counts: Literal["never", "for jel", "always"] = "never"
    # When `jel` solves the kernel's own estimating equation, in place of the pseudo-values.
    equation: Literal["never", "for single rows", "always"] = "never"
    # Whether chi-square covers on that equation, for plain rows, so that the default keeps it.
    is_calibrated: bool = False
    # The statistic whose leave-one-out values stand in for this one's.
    deleted_as: "Statistic | None" = None
    # If it is a sample quantile, the probabilities. BCa's acceleration follows from them.
    quantiles: tuple[float, ...] = ()
    # What it is on tied data: a statistic of the sample with this number, minus any second.
    plain_terms: "tuple[tuple[int, Statistic], ...]" = ()


class Arguments(NamedTuple):
    """A statistic's data."""

    arrays: Arrays
    # The column labels of the arguments that came as frames or named series.
    columns: Mapping[str, Sequence[Any]]
    # Whether several came in a tuple, where they may be in the wrong order.
    may_be_swapped: bool
    # Whether `paired=True` says that the rows of independent samples belong together.
    are_matched: bool


class Statistic:
    """The base of the built-in statistics, which hold only their parameters.

    A built-in statistic is immutable and keeps no data, so one instance serves any number of data
    sets. Pass it to `jelrs.jel`, `jelrs.jackknife` or `jelrs.bootstrap` for intervals and tests, or
    call it for the estimate alone.

    See Also
    --------
    UStatistic : The mean of your own kernel.
    EstimatingEquations : The root of your own equations.
    MaximumLikelihood : The maximum of your own likelihood.

    Notes
    -----
    The base class computes nothing by itself, since each built-in has its kernel in Rust. For a
    statistic of your own, pass a plain function to the verbs.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> variance = stats.Variance(ddof=0)
    >>> isinstance(variance, stats.Statistic)
    True
    >>> x = [1, 2, 3, 5, 8, 13, 4, 6, 2, 9]
    >>> round(variance(x), 3)
    12.81
    >>> np.round(jelrs.jel(x, variance).confidence_interval(), 3).tolist()
    [3.356, 38.843]
    """

    # Statistics cannot import the layer that runs them, so `jelrs._api.estimate` fills this in.
    _estimate: ClassVar[Callable[["Statistic", Any, int, Any, NanPolicy], Shaped]]

    def __call__(
        self, *data: Any, axis: int = 0, weights: Any = None, nan_policy: NanPolicy = "raise"
    ) -> Shaped:
        """Compute the estimate alone, with no deletions or resamples.

        Parameters
        ----------
        *data : array_like, tuple or dict
            The data as the verbs take them: one array, a tuple of arrays, or a dict keyed by the
            statistic's argument names. Or one argument for each array.
        axis : int, default 0
            The axis along which the observations run.
        weights : array_like or tuple of array_like, optional
            Each row's sampling weight, for a statistic that takes weights. Their scale does not
            matter. Independent samples take a tuple, with one array for each.
        nan_policy : {"raise", "omit"}, default "raise"
            "raise" refuses missing values, and "omit" drops their rows column by column. The
            statistics of a time series take only "raise".

        Returns
        -------
        float or numpy.ndarray
            A float for a scalar statistic of one data set. Otherwise an array with the batch's axes
            first and the statistic's components last.

        Raises
        ------
        ValueError
            If the data or the keywords do not suit the statistic. The message names the cause.

        See Also
        --------
        jelrs.jel : The estimate with intervals and tests.

        Examples
        --------
        >>> import numpy as np
        >>> from jelrs import stats
        >>> round(stats.Pearson()([1, 2, 3, 4, 5], [2, 1, 4, 3, 7]), 3)
        0.824
        >>> round(stats.Mean()([1, 2, 6], weights=[2, 1, 1]), 3)
        2.5

        Each column of a matrix gets its own estimate:

        >>> table = [[1, 10], [2, np.nan], [6, 30]]
        >>> stats.Mean()(table, nan_policy="omit").round(3).tolist()
        [3.0, 20.0]
        """
        return self._estimate(data[0] if len(data) == 1 else data, axis, weights, nan_policy)

    # A statistic overrides `_tags`, and those of the next methods that it needs.

    @functools.cached_property
    def _tags(self) -> Tags:
        return Tags()

    def _tags_for(self, data: Any) -> Tags:
        """The tags, where the names of the arguments depend on the data."""
        return self._tags

    def _encode(self, given: dict[str, Any], axis: int) -> tuple["Statistic", dict[str, Any]]:
        """A copy that knows the data's classes, and the arguments with their labels as codes.

        The other methods are then called on that copy.
        """
        return self, given

    def _components(self, arguments: Arguments) -> Axes:
        """The labelled axis of a vector, or nothing for a scalar. Refuses unsuitable data."""
        return () if self._tags.points is None else self._points_axis(self._tags.points)

    def _design(self, design: Design, arrays: Arrays) -> Design:
        """The design that the data themselves imply, given the one that the keywords do."""
        return design

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        """The object from whose attributes the registry in Rust reads the parameters."""
        return self

    def _for_workers(self, arrays: Arrays) -> Self:
        """The statistic to send to an executor with these data."""
        return self

    def _counted(self, arrays: Arrays, design: Design) -> Counted | None:
        """The columns that are count data, if any are."""
        return None

    def _by_products(
        self, given: Mapping[str, Any], arrays: Arrays, design: Design, axis: int
    ) -> dict[str, Floats]:
        """Those that the kernel cannot give, because they need what `_encode` has dropped."""
        return {}

    def _fingerprint(self, arrays: Arrays, extras: Mapping[str, Floats]) -> Floats | None:
        """Numbers that change if the user's function does, if any cost less than the estimate."""
        return None

    def _check_inference(self) -> None:
        """Refuses parameters that have an estimate, but no valid interval or test."""

    def _open_ends(
        self, estimates: Estimates, by_likelihood: bool, pseudo_values: Callable[[], Floats]
    ) -> Sides | None:
        """The ends that the data cannot bound, if there are any.

        `jel`, which works `by_likelihood`, needs fewer rows in a tail than the other verbs.
        """
        return None

    def _joint_caveat(self, extras: Mapping[str, Floats]) -> str | None:
        """A warning for joint tests and regions, given the kernel's by-products. It may refuse."""
        return None

    # The rest are helpers.

    @functools.cached_property
    def _title(self) -> str:
        """The name, and the parameters that are not at their defaults, in brief."""
        fields = getattr(self, "__dataclass_fields__", {}).values()
        values = {field: getattr(self, field.name) for field in fields}
        given = [
            (f.name, value)
            for f, value in values.items()
            if isinstance(value, np.ndarray) or value != f.default
        ]
        listed = ", ".join(f"{name}={_brief(value)}" for name, value in given)
        return type(self).__name__ + (f"({listed})" if given else "")

    @property
    def _calls_python(self) -> bool:
        """Whether one of its parameters is the user's function."""
        fields = getattr(self, "__dataclass_fields__", ())
        return any(callable(getattr(self, name, None)) for name in fields)

    @functools.cached_property
    def _kernel(self) -> str:
        """The name in the registry, which a user's subclass inherits."""
        return next(
            cls for cls in type(self).__mro__ if cls.__module__.startswith("jelrs.")
        ).__name__

    def _with_parameters(self, **changes: Any) -> object:
        """For `_bind`: the parameters, with these changed or added."""
        return SimpleNamespace(**vars(self) | {"_kernel": self._kernel} | changes)

    def _knowing(self, **facts: Any) -> Self:
        """For `_encode`: a copy with these further attributes."""
        known = copy.copy(self)
        # The tags may depend on the facts.
        vars(known).pop("_tags", None)
        vars(known).update(facts)
        return known

    def _points_axis(self, field: str) -> Axes:
        points = getattr(self, field)
        return ((field, points),) if isinstance(points, tuple) else ()

    def _set(self, field: str, value: object) -> None:
        """Stores a checked parameter in its plain form."""
        object.__setattr__(self, field, value)

    def _set_points(self, field: str, check: Callable[[Any], _T]) -> tuple[_T, ...]:
        """Stores one checked value, or a tuple of distinct ones, which makes a vector."""
        given = getattr(self, field)
        if np.ndim(given) > 1:
            raise ValueError(
                f"`{field}` must be a number or a flat list, not of shape {np.shape(given)}"
            )
        points = tuple(map(check, np.ravel(given).tolist()))
        if not points or len(set(points)) < len(points):
            raise ValueError(
                f"`{field}` must hold at least one value, and none repeated: {given!r:.80}"
            )
        self._set(field, points if np.ndim(given) else points[0])
        return points


def _brief(value: Any) -> str:
    if isinstance(value, tuple) and len(value) > 5:
        return f"({text(value[0])}, ..., {text(value[-1])})"
    return str(getattr(value, "__name__", "...")) if callable(value) else repr(value)
