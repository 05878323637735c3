"""A built-in statistic on its data. All the work is done in Rust."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _design, _gate
from ._census import Census
from ._design import Design
from ._faults import Faults, allocate
from ._findings import Findings, Subject, shaped
from ._problem import Keywords, Problem, missing_value, split
from ._table import Table
from ._types import Floats, Shape, Shaped

if TYPE_CHECKING:
    from .stats import Statistic

_T = TypeVar("_T")


class Request(NamedTuple):
    statistic: "Statistic"
    # Rows along the first axis.
    arrays: Sequence[Floats]
    design: _core.Design
    components: int
    omit: bool
    workers: int | None


class BuiltinProblem(Problem):
    def __init__(
        self, statistic: "Statistic", arrays: Sequence[Floats], subject: Subject, omit: bool
    ) -> None:
        self.statistic, self.arrays, self.subject, self.omit = statistic, arrays, subject, omit

    @classmethod
    def pose(cls, statistic: "Statistic", data: Any, keywords: Keywords) -> "BuiltinProblem":
        title, names = repr(statistic), statistic._arguments
        _check_keywords(statistic, keywords)
        given = _arguments(statistic, data)
        arrays = [_gate.floats(values, name) for values, name in zip(given, names, strict=True)]
        arrays, batch = _rows_first(arrays, names, keywords.axis)
        if batch and not statistic._batches:
            raise ValueError(f"{title} takes one column, not an array of shape {arrays[0].shape}")
        if len(arrays) > 1 and not isinstance(data, Mapping):
            statistic._check_order(arrays)

        sizes = tuple(map(len, arrays))
        labels = tuple([_gate.row_labels(values, keywords.axis) for values in given])
        if len(arrays) == 1 or statistic._independent:
            rows = _design.plain(names, sizes, labels)
        else:
            rows = _design.paired(names, sizes, labels)
        design = keywords.design(rows, title, statistic._weights_refusal)
        if design.weights is not None:
            design = design._replace(weights=_relative(design.weights))
        subject = Subject(
            title, design, batch, statistic._shape(), statistic._bounds, keywords.workers
        )
        return cls(statistic, arrays, subject, keywords.nan_policy == "omit")

    @property
    def array_count(self) -> int:
        return len(self.arrays)

    def estimate(self) -> Shaped:
        subject = self.subject
        out = self._allocate(1, "the estimates")
        refused, *_ = self._run(_core.estimate, subject.design, out)
        subject.announce(_faults(subject, refused))
        return shaped(out, subject.shape)

    def tabulate(self, design: Design) -> Table:
        subject = self._under(design)
        values = self._allocate(design.n_units, "the pseudo-values")
        numbers, (refused, flat, exact, losses) = self._run(_core.tabulate, design, values)
        census = Census.of(design, math.prod(subject.batch), losses)
        faults, flat_faults = _faults(subject, refused), _faults(subject, flat)
        return Table(
            subject, numbers[0], values, faults, census, numbers[1], numbers[2], exact, flat_faults
        )

    def replicate(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Findings:
        subject = self._under(design)
        values = self._allocate(count, "the replicates of `n_resamples`")
        estimate, (refused, _, _, losses) = self._run(
            _core.replicate, design, seed, residual_order, values
        )
        census = Census.of(design, math.prod(subject.batch), losses)
        return Findings(subject, estimate, values, _faults(subject, refused), census)

    def replicate_errors(self, seed: int, count: int) -> Floats:
        errors = self._allocate(count, "the replicates' standard errors")
        self._run(_core.replicate_errors, self.subject.design, seed, errors)
        return errors

    def detached(self) -> "BuiltinProblem":
        arrays = [array.copy("K") for array in self.arrays]
        return BuiltinProblem(self.statistic, arrays, self.subject, self.omit)

    def check(self, table: Table, *, refuse_totals: bool) -> None:
        """Every built-in is smooth enough."""

    def _under(self, design: Design) -> Subject:
        return (
            self.subject if design is self.subject.design else self.subject._replace(design=design)
        )

    def _allocate(self, length: int, what: str) -> Floats:
        return allocate((math.prod(self.subject.shape), length), what)

    def _run(self, kernel: Callable[..., _T], design: Design, *arguments: Any) -> _T:
        subject = self.subject
        request = Request(
            self.statistic, self.arrays, design.native(), subject.width, self.omit, subject.workers
        )
        try:
            return kernel(request, *arguments)
        except _core.MissingValue:
            named = zip(self.statistic._arguments, self.arrays, strict=True)
            name, missing = next((name, found) for name, a in named if (found := np.isnan(a)).any())
            row, *column = np.unravel_index(np.argmax(missing), missing.shape)
            place = f"row {row}" + (f" of column {', '.join(map(str, column))}" if column else "")
            raise missing_value(name, place) from None


def _faults(subject: Subject, found: Sequence[tuple[int, str, str, int | None]]) -> Faults:
    return {element: subject.fault(*cause) for element, *cause in found}  # type: ignore[arg-type]


def _check_keywords(statistic: "Statistic", keywords: Keywords) -> None:
    if keywords.nan_policy == "pass":
        raise ValueError(
            f'`nan_policy="pass"` is for callables that handle NaN: for {statistic} use "omit"'
        )
    if keywords.paired is None or len(statistic._arguments) == 1:
        return
    if not statistic._independent and not keywords.paired:
        raise ValueError(f"{statistic} takes columns of the same rows, so `paired` cannot be False")
    if statistic._independent and keywords.paired and keywords.groups is None:
        raise ValueError(
            f"{statistic} takes independent samples, so `paired=True` needs `groups` that say which "
            "rows belong together. For matched rows, pass `groups=(np.arange(n), np.arange(n))`"
        )


def _arguments(statistic: "Statistic", data: Any) -> tuple[Any, ...]:
    names = statistic._arguments
    if type(data) is np.ndarray and len(names) == 1:
        return (data,)
    call = (
        f"a tuple `({', '.join(names)})`"
        if len(names) > 1
        else "one array, such as `np.column_stack(columns)`"
    )
    if isinstance(data, Mapping):
        if set(data) != set(names):
            raise ValueError(
                f"{statistic} takes a dict with the keys {list(names)}, not {list(data)}"
            )
        return tuple(data[name] for name in names)
    _gate.refuse_list_of_arrays(data, call)
    given = split(data, len(names) == 1)
    if len(given) != len(names):
        found = (
            f"a tuple of {len(given)}" if isinstance(data, tuple) else f"one {type(data).__name__}"
        )
        raise ValueError(f"for {statistic}, `data` must be {call}, not {found}")
    return given


def _rows_first(
    arrays: Sequence[Floats], names: Sequence[str], axis: int
) -> tuple[list[Floats], Shape]:
    """Views with the rows along the first axis, and the shape of the batch."""
    views, batch = [], ()
    for array, name in zip(arrays, names, strict=True):
        if array.ndim == 0 or array.size == 0:
            found = "is empty" if array.ndim else "is a single value"
            raise ValueError(
                f"`{name}` {found}: it must be an array with a row for each observation"
            )
        if array.ndim > 1:
            array = np.moveaxis(array, normalize_axis_index(axis, array.ndim, "`axis`"), 0)
            if batch and batch != array.shape[1:]:
                raise ValueError(
                    f"the arrays must have the same columns, or be 1-D, but one has {batch} and "
                    f"`{name}` has {array.shape[1:]}"
                )
            batch = array.shape[1:]
        views.append(array)
    if axis and not batch:
        normalize_axis_index(axis, 1, "`axis`")
    return views, batch


def _relative(weights: Floats) -> Floats | None:
    """Scaled exactly, so that their squares cannot overflow. Equal weights are no weights."""
    largest = weights.max()
    return None if weights.min() == largest else np.ldexp(weights, -np.frexp(largest)[1])
