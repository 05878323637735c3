"""Parameters that the user defines by a function: estimating equations and maximum likelihood."""

import inspect
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from jelrs._design.design import Design
from jelrs._input.arrays import as_float_array, split_arrays
from jelrs._input.labels import Axes, numbered
from jelrs._utils import signatures, validation
from jelrs._utils.arrays import as_table
from jelrs._utils.types import Floats

from ._base import Arguments, Arrays, Statistic, Tags
from ._matrices import like_arguments

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class _OfFunction(Statistic):
    """A statistic of `function(theta, *columns)`, where each column may be a matrix."""

    # The field that holds the function, and whether that may return several columns.
    _function_name: ClassVar[str]
    _returns_columns: ClassVar[bool]

    if TYPE_CHECKING:

        @property
        def start(self) -> Any: ...

    def __post_init__(self) -> None:
        function = getattr(self, self._function_name)
        if not callable(function):
            raise TypeError(
                f"`{self._function_name}` must be a function of theta and the data, not "
                f"{type(function).__name__}"
            )
        start = as_float_array(self.start, "start")
        if start.ndim > 1 or start.size == 0 or not np.isfinite(start).all():
            raise ValueError(
                f"`start` must be a flat list of finite numbers, one for each parameter, not "
                f"{self.start!r:.80}"
            )
        self._set("start", tuple(start.ravel().tolist()))

    def _tags_for(self, data: Any) -> Tags:
        names, fewest, is_open = _data_parameters(getattr(self, self._function_name))
        count = len(data) if isinstance(data, Mapping) else len(split_arrays(data, True))
        if count < max(fewest, 1) or (count > len(names) and not is_open):
            wanted = f"the arrays ({', '.join(names)})" if names else "no array"
            raise ValueError(
                f"`{self._function_name}` takes theta and then {wanted}, but `data` has {count}: "
                "several arrays go in a tuple"
            )
        others = [f"column {index}" for index in range(len(names), count)]
        if isinstance(data, Mapping):
            others = [name for name in data if name not in names]
        arguments = (*names, *others)[:count]
        return self._tags._replace(arguments=arguments, matrices=arguments)

    def _components(self, arguments: Arguments) -> Axes:
        return numbered("component", (len(self.start),)) if len(self.start) > 1 else ()

    def _fingerprint(self, arrays: Arrays, extras: Mapping[str, Floats]) -> Floats | None:
        if "parameters" not in extras:
            return None
        tables = [as_table(array) for array in arrays.values()]
        rows = ~np.any([np.isnan(table).any(axis=1) for table in tables], axis=0)
        theta = extras["parameters"][:1].T.copy()
        values = self._adapter(arrays)(theta, *(table[rows] for table in tables))
        return np.append(values.sum(axis=0), np.abs(values).sum(axis=0))

    def _adapter(self, arrays: Arrays) -> Callable[..., Floats]:
        """The function as Rust calls it. Its arrays are copies, so it may change them."""
        # The collector cannot see a cycle through Rust. A result keeps the statistic itself.
        name, statistic = self._function_name, weakref.proxy(self)
        dimensions = 1 + self._returns_columns

        @np.errstate(all="ignore")
        def adapter(theta: Floats, *matrices: Floats) -> Floats:
            value = getattr(statistic, name)(
                theta[:, 0], *like_arguments(matrices, arrays.values())
            )
            rows, found = len(matrices[0]), as_float_array(value, f"{name}(...)")
            if found.shape[:1] != (rows,) or found.ndim > dimensions:
                wanted = f"({rows},) or ({rows}, r)" if dimensions > 1 else f"({rows},)"
                hint = ": return the terms, not their sum" if found.ndim == 0 else ""
                raise ValueError(
                    f"`{name}` must return a row for each observation, with shape {wanted}, but "
                    f"returned shape {found.shape}{hint}"
                )
            return np.asfortranarray(found)

        if any(array.size == 0 for array in arrays.values()):
            raise ValueError(f"an array for `{name}` has no columns")
        return adapter


@dataclass(frozen=True)
class EstimatingEquations(_OfFunction):
    """The theta at which the rows of `g(theta, *columns)` have mean zero.

    The data are one array or a tuple of paired columns, each of which may be a matrix. A dict is
    matched to the names of `g`'s parameters. The estimate holds the entries of theta that
    `interest` picks. It is a scalar for one index, or for None if theta has one entry.

    Results also have `parameters`, all of theta, and `overidentification`. That is the test of the
    model if there are more equations than parameters, and otherwise None.

    Parameters
    ----------
    g : callable
        Returns shape (n, r), or (n,) for one equation, with r at least p = `len(start)`. Row i
        depends on row i of the data alone, and smoothly on theta. A value that is not finite means
        that theta is outside the parameter space.
    start : sequence of float
        Where the search begins. `g` must be finite there. If there are several roots, start near
        the one you mean.
    interest : int or sequence of int, optional
        An index into theta, or a list of them. The others are nuisance parameters. The default is
        all of theta.
    method : {"profile", "jackknife", "one-step"}, default "profile"
        How `jel` gets rid of the nuisance parameters. "profile" minimises over them. "jackknife"
        solves equation k for parameter k and jackknifes the other equations, in O(n^2). "one-step"
        does that with one Newton step for each deletion, in O(n).

    See Also
    --------
    MaximumLikelihood : For a log density in place of equations.
    Quantile : For a quantile, whose equation is a step and is refused here.

    Notes
    -----
    For r = p the estimate is the root of the sum of the rows. For r > p it minimises their
    empirical likelihood ratio, and that least ratio tests the model on r - p degrees of freedom.
    Derivatives are taken numerically. `jackknife`, `bootstrap` and `difference` solve the whole
    estimate again, whatever `method` says.

    In small samples the intervals undercover and the model test rejects too often. It refuses fewer
    than r + 2 units, linearly dependent equations, and parameters that are not identified. It takes
    no weights.

    References
    ----------
    Qin and Lawless (1994), Annals of Statistics, for "profile".
    Li, Peng and Qi (2011), Canadian Journal of Statistics, for "jackknife".
    Peng (2012), Canadian Journal of Statistics, for the idea of "one-step".

    Examples
    --------
    A slope from two instruments, with the intercept as a nuisance parameter:

    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> z = np.c_[np.ones(200), rng.normal(size=(200, 2))]
    >>> error = rng.normal(size=200)
    >>> x = z @ [0, 1, 1] + error
    >>> y = 1 + 2 * x + error
    >>> def g(theta, y, x, z):
    ...     return z * (y - theta[0] - theta[1] * x)[:, None]
    >>> fit = jelrs.jel((y, x, z), stats.EstimatingEquations(g, [0, 0], interest=1))
    >>> round(fit.estimate, 3)
    2.041
    >>> np.round(fit.confidence_interval(), 3).tolist()
    [1.941, 2.131]
    >>> round(fit.overidentification.pvalue, 3)
    0.083
    """

    g: Callable[..., Any]
    start: Sequence[float]
    interest: int | Sequence[int] | None = None
    method: Literal["profile", "jackknife", "one-step"] = "profile"

    _function_name = "g"
    _returns_columns = True
    _tags = Tags(batches=False, equation="always")

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.one_of(self.method, "method", ("profile", "jackknife", "one-step"))
        if self.interest is not None:
            self._set_points("interest", self._index)

    def _index(self, index: Any) -> int:
        count = len(self.start)
        if (checked := validation.integer(index, "interest", -count)) >= count:
            raise ValueError(f"`interest` must index the {count} parameters, but holds {index}")
        return checked % count

    def _components(self, arguments: Arguments) -> Axes:
        if self.interest is None:
            return super()._components(arguments)
        return (("parameter", self.interest),) if isinstance(self.interest, tuple) else ()

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        interest = range(len(self.start)) if self.interest is None else self.interest
        return self._with_parameters(
            function=self._adapter(arrays),
            interest=np.ravel(interest).tolist(),
            method=self.method if for_equation else None,
        )


@dataclass(frozen=True)
class MaximumLikelihood(_OfFunction):
    """The local maximum, reached from `start`, of the sum of `logpdf(theta, *columns)`.

    The data are one array or a tuple of paired columns, each of which may be a matrix. A dict is
    matched to the names of `logpdf`'s parameters. The estimate is theta: a vector of p entries, or
    a scalar if p = 1.

    Results also have `log_likelihood`, `scores` (n, p) and the observed `information` (p, p).

    Parameters
    ----------
    logpdf : callable
        Returns the n log densities, not their sum, and a value that is not finite outside the
        parameter space. Entry i depends on row i of the data alone, and smoothly on theta.
    start : sequence of float
        Where the search begins, with an entry for each parameter. `logpdf` must be finite there.

    See Also
    --------
    EstimatingEquations : Give it the score for the profile empirical likelihood.

    Notes
    -----
    `jel` uses the pseudo-values of the estimate. So if the model is wrong, the intervals still
    cover the value that fits best. A result's `bias_corrected` removes the bias of order 1/n.
    Derivatives are taken numerically.

    It refuses fewer than p + 2 rows, parameters that are not identified, and a maximum on a
    boundary or at a corner, as for the uniform and Laplace laws. It takes no weights.

    References
    ----------
    Quenouille (1956), Biometrika, for the bias correction.
    Jing, Yuan and Zhou (2009), JASA 104.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> from jelrs import stats
    >>> rng = np.random.default_rng(0)
    >>> def weibull(theta, x):
    ...     shape, scale = theta
    ...     return np.log(shape / scale) + (shape - 1) * np.log(x / scale) - (x / scale) ** shape
    >>> x = 2 * rng.weibull(1.5, size=200)
    >>> fit = jelrs.jel(x, stats.MaximumLikelihood(weibull, [1, 1]))
    >>> fit.estimate.round(3).tolist()
    [1.563, 2.191]
    >>> low, high = fit.confidence_interval()
    >>> low.round(3).tolist(), high.round(3).tolist()
    ([1.334, 1.989], [1.728, 2.402])
    """

    logpdf: Callable[..., Any]
    start: Sequence[float]

    _function_name = "logpdf"
    _returns_columns = False
    _tags = Tags(batches=False)

    def _bind(self, arrays: Arrays, design: Design, for_equation: bool) -> object:
        return self._with_parameters(function=self._adapter(arrays))


def _data_parameters(function: Callable[..., Any]) -> tuple[list[str], int, bool]:
    """The names of the parameters after theta, how many are required, and if more may follow."""
    if (accepted := signatures.parameters(function)) is None:
        return [], 0, True
    parameters = accepted.values()
    named = [parameter for parameter in parameters if parameter.kind in _POSITIONAL][1:]
    required = sum(parameter.default is parameter.empty for parameter in named)
    is_open = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
    return [parameter.name for parameter in named], required, is_open
