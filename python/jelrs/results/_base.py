"""The members that the results of all verbs share."""

import contextlib
import functools
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import _correction, _gate, _naming, _options, _progress
from .._calibration import Reference
from .._correction import BlockReport, Correction
from .._faults import Fault, Faults, JelWarning, allocate
from .._findings import UNBOUNDED, Findings, frozen, shaped, statuses
from .._types import Alternative, Floats, Indices, Shape, Shaped
from ._tables import Sheet, Tabular, heading
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConfidenceInterval(NamedTuple):
    low: Shaped
    high: Shaped


class Unavailable(AttributeError, ValueError):
    """A member that this statistic, verb or design does not give."""


class Hypotheses(NamedTuple):
    """A tested value, broadcast against the elements and flattened."""

    shape: Shape
    elements: Indices
    values: Floats
    alternative: Alternative


class Result(Tabular, ABC):
    """Immutable. Members have the shape batch + components, and are floats for a scalar."""

    _verb: ClassVar[str]
    _findings: Findings
    _correction: Correction | None

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"results are immutable: cannot set {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"results are immutable: cannot delete {name!r}")

    def __getattr__(self, name: str) -> Any:
        """The members that only some statistics give, such as a regression's `leverage`."""
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        members = self._members()
        if name not in members:
            raise Unavailable(
                f"`{self._verb}` of {self._findings.subject.title} has no member `{name}` here"
            )
        return frozen(members[name]())

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._members()]

    def _members(self) -> Mapping[str, Callable[[], Any]]:
        statistic = self._findings.subject.statistic
        return {} if statistic is None else statistic._members(self._findings, self._verb)

    @property
    def estimate(self) -> Shaped:
        """The statistic on all the data."""
        return self._member(self._findings.estimate)

    @property
    def standard_error(self) -> Shaped:
        return self._member(self._spread[0])

    @property
    def bias(self) -> Shaped:
        return self._member(self._spread[1])

    @property
    def bias_corrected(self) -> Shaped:
        """The estimate minus its bias."""
        return self._member(self._findings.estimate - self._spread[1])

    @property
    def covariance(self) -> Shaped:
        """Between the components or, for a scalar statistic, between the columns of the batch."""
        return frozen(self._covariance)

    @property
    def status(self) -> Shaped:
        """ "ok", or the cause of an element's NaN."""
        return self._member(statuses(self._findings.faults, len(self._findings.estimate)))

    @property
    def n(self) -> Shaped:
        """The rows used: a tuple for several samples, and arrays if columns lost different rows."""
        sizes = self._findings.census.rows(self._findings.subject.design)
        counts = tuple(self._count(sample) for sample in sizes.T)
        return counts if len(counts) > 1 else counts[0]

    @property
    def n_units(self) -> Shaped:
        """The rows, clusters or blocks that are deleted or drawn, in all samples together."""
        return self._count(self._findings.census.units(self._findings.subject.design))

    @property
    def blocks(self) -> BlockReport | None:
        """The blocks used and their correction, or None without `blocks`."""
        return _correction.report(self._findings.subject, self._correction)

    @property
    def block_length(self) -> int | None:
        plan = self._findings.subject.design.blocks
        return None if plan is None else plan.length

    @abstractmethod
    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Each element's interval, clipped to the range of the parameter."""

    @abstractmethod
    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        """Test each element against `value`, which is broadcast.

        `alternative` is "less" or "greater" for a parameter that is less or greater than `value`.
        """

    def to_frame(self, confidence_level: float = 0.95) -> Any:
        """A row for each element, in the frame library that the data came in.

        For arrays it is the first of pandas, polars and pyarrow that is installed.
        """
        subject, unknown = self._findings.subject, math.nan
        low, high = self.confidence_interval(confidence_level)
        columns = {"estimate": self.estimate, "standard_error": unknown, "bias": unknown}
        # A tied quantile has an interval, but no jackknife.
        with contextlib.suppress(ValueError):
            columns |= {"standard_error": self.standard_error, "bias": self.bias}
        rows = self._findings.census.rows(subject.design).sum(axis=1)
        n = subject.per_element(rows).reshape(subject.shape) if len(rows) > 1 else rows[0]
        columns |= {"low": low, "high": high, "n": n, "status": self.status}
        if subject.labels.series and not subject.batch:
            columns = {"column": subject.labels.variable, **columns}
        if self.block_length is not None:
            columns["block_length"] = self.block_length
        return Sheet.of((), subject.labels, subject.batch, subject.components, columns).frame()

    def plot(self, confidence_level: float = 0.95, *, ax: "Axes | None" = None) -> "Axes":
        """A band for a curve such as `ROC` on a grid, and otherwise a forest plot."""
        from .. import _plots

        subject, estimate = self._findings.subject, self._findings.estimate
        low, high = map(np.ravel, self.confidence_interval(confidence_level))
        if subject.labels.curve is None or subject.width == 1:
            names = subject.names(range(len(estimate)))
            return _plots.forest(
                ax, names, estimate, (low, high), subject.caption, confidence_level
            )
        curves = subject.labels._replace(components=()).of_elements(
            subject.batch, (), range(math.prod(subject.batch))
        )
        rows = np.reshape([estimate, low, high], (3, -1, subject.width))
        points = np.array(subject.labels.components[0][1])
        return _plots.bands(
            ax,
            points,
            curves,
            rows,
            subject.labels.curve,
            subject.labels.variable,
            confidence_level,
        )

    @property
    @abstractmethod
    def _method(self) -> str: ...

    @property
    @abstractmethod
    def _spread(self) -> Floats:
        """A row of standard errors and a row of biases, and perhaps more."""

    @abstractmethod
    def _covariances(self, out: Floats) -> None:
        """Fills each square of `out` from the next run of elements."""

    def _sheet(self) -> Sheet:
        columns, lines = {"estimate": self.estimate}, self._heading()()
        if self._correction is not None:
            lines.append(self._correction.describe())
        with warnings.catch_warnings(action="ignore", category=JelWarning):
            with contextlib.suppress(ValueError):
                columns["std error"] = self.standard_error
            try:
                columns["95% low"], columns["95% high"] = self.confidence_interval()
            except ValueError as refusal:
                lines.append(f"no 95% interval: {refusal}")
        if self._findings.faults:
            columns["status"] = self.status
        subject = self._findings.subject
        return Sheet.of(lines, subject.labels, subject.batch, subject.components, columns)

    def _watched(self) -> _progress.Watch:
        """For a member whose work may be long."""
        return _progress.Watch(self._findings.subject.progress, self._verb)

    def _element(self, which: Any) -> tuple[int, str]:
        """The element at a position or with a label, and what a plot calls it."""
        subject, count = self._findings.subject, len(self._findings.estimate)
        if isinstance(which, int | np.integer) and -count <= which < count:
            element = int(which) % count
        elif (label := _naming.text(which)) in (names := subject.names(range(count))):
            element = names.index(label)
        else:
            raise ValueError(
                f"`component` must be a label or a position below {count}, not {which!r}"
            )
        if element in self._unanswered:
            raise ValueError(
                f"this element has no answer: {self._findings.faults[element].message}"
            )
        name = ", ".join(subject.names([element]))
        return element, f"{subject.caption}: {name}" if name else subject.caption

    def _heading(self) -> Callable[[], list[str]]:
        return functools.partial(
            heading, self._findings.subject, self._findings.census, self._method
        )

    def _member(self, values: NDArray[Any]) -> Shaped:
        return frozen(shaped(values, self._findings.subject.shape))

    def _by_unit(self, values: Floats) -> Floats:
        """A table with a row for each element, turned so that its own axis comes first."""
        turned: Floats = frozen(values.T.reshape(-1, *self._findings.subject.shape))
        return turned

    def _count(self, counts: Indices) -> Shaped:
        if counts.min() == counts.max():
            return int(counts[0])
        return frozen(counts.reshape(self._findings.subject.batch))

    @property
    def _joint_shape(self) -> tuple[Shape, Shape]:
        """The axes that joint methods run over one by one, and those that they take together."""
        subject = self._findings.subject
        return (subject.batch, subject.components) if subject.components else ((), subject.batch)

    def _require_same_rows(self, what: str, columns: Any = slice(None)) -> None:
        subject, census = self._findings.subject, self._findings.census
        if subject.components or census.sizes is None or len(census.sizes) == 1:
            return
        for per_column in census.filled(subject.design):
            if (per_column[columns] != per_column[columns][:1]).any():
                raise ValueError(
                    f'{what} needs the same rows in every column, but under `nan_policy="omit"` '
                    "the columns lost different rows: drop the incomplete rows first"
                )

    @functools.cached_property
    def _covariance(self) -> Shaped:
        self._require_same_rows("`covariance`")
        apart, together = self._joint_shape
        width = math.prod(together)
        out = allocate((math.prod(apart), width, width), "the covariances")
        with np.errstate(over="ignore"):
            self._covariances(out)
        if np.isinf(out).any():
            raise ValueError("the covariance is too large for a float: rescale the data")
        return shaped(out, (*apart, width, width) if together else ())

    def _interval(
        self, ends: Floats, faults: Faults | None = None, *, is_exact: bool = False
    ) -> ConfidenceInterval:
        """Clips the rows of lower and upper ends, and refuses those with `faults` or no width.

        An equation's interval `is_exact`: it may be a single point, or have an infinite end.
        """
        subject, known = self._findings.subject, self._findings.faults
        if subject.bounds is not UNBOUNDED:
            ends = np.minimum(np.maximum(ends, subject.bounds[0]), subject.bounds[1])
        if not (known or faults or subject.shape):
            low, high = ends.ravel().tolist()
            if -math.inf < low < high < math.inf:
                return ConfidenceInterval(low, high)
        found = dict(faults or {})
        usable = (
            ends[0] <= ends[1] if is_exact else (ends[0] < ends[1]) & np.isfinite(ends).all(axis=0)
        )
        for element in np.flatnonzero(~usable).tolist():
            found.setdefault(element, self._unusable(*ends[:, element]))
        found = {element: fault for element, fault in found.items() if element not in known}
        subject.announce(found)
        ends[:, [*self._unanswered, *found]] = np.nan
        return ConfidenceInterval(shaped(ends[0], subject.shape), shaped(ends[1], subject.shape))

    def _unusable(self, low: float, high: float) -> Fault:
        kind = "has zero width" if low == high else "is not finite"
        message = (
            f"the interval {kind}: the data hold too little variation for this method and level"
        )
        return self._findings.subject.fault("no_variation", message)

    @property
    def _unanswered(self) -> list[int]:
        return list(self._findings.faults)

    def _values(self, value: Any) -> Floats:
        subject = self._findings.subject
        if subject.shape and (index := _gate.row_labels(value)) is not None and value.ndim == 1:
            *_, labels = subject.labels.axes(subject.batch, subject.components).values()
            _naming.require_order(labels, index.tolist())
        return _gate.floats(value, "value")

    def _hypotheses(self, value: Any, alternative: Alternative) -> Hypotheses:
        _options.one_of(alternative, "alternative", ("two-sided", "less", "greater"))
        own, values = self._findings.subject.shape, self._values(value)
        elements = np.arange(math.prod(own)).reshape(own)
        try:
            elements, values = np.broadcast_arrays(elements, values)
        except ValueError:
            raise ValueError(
                f"`value` has shape {values.shape}, which does not broadcast with the "
                f"estimate's, {own}"
            ) from None
        tested = Hypotheses(values.shape, elements.flatten(), values.flatten(), alternative)
        if (np.isnan(tested.values) & ~np.isnan(self._findings.estimate[tested.elements])).any():
            raise ValueError("`value` must be a number, not NaN")
        return tested

    def _test_result(
        self,
        tested: Hypotheses,
        statistic: Floats,
        pvalue: Floats,
        df: Shaped,
        *,
        faults: Faults | None = None,
        status: NDArray[np.str_] | None = None,
        weights: Callable[[], Floats] | None = None,
    ) -> TestResult:
        """`faults` are new with this test. `status` is that of the tests that have an answer."""
        findings = self._findings
        found = {e: fault for e, fault in (faults or {}).items() if e not in findings.faults}
        findings.subject.announce(found)
        own = statuses(found | findings.faults, len(findings.estimate))[tested.elements]
        if found or findings.faults:
            lost = np.isin(tested.elements, [*self._unanswered, *found])
            statistic, pvalue = np.where(lost, np.nan, statistic), np.where(lost, np.nan, pvalue)
        if status is not None:
            own = np.where(own == "ok", status, own)
        numbers = (shaped(array, tested.shape) for array in (statistic, pvalue, own, tested.values))
        statistic, pvalue, own, values = numbers
        df = shaped(df, tested.shape) if isinstance(df, np.ndarray) else df
        return TestResult(
            statistic,
            pvalue,
            df,
            own,
            values,
            tested.alternative,
            self._heading(),
            weights,
            False,
            findings.subject,
        )

    def _wald_ends(self, reference: Reference, level: float) -> Floats:
        reach = np.sqrt(reference.cuts(level)) * self._spread[0]
        return np.array([self._findings.estimate - reach, self._findings.estimate + reach])

    def _t_statistics(self, tested: Hypotheses) -> Floats:
        with np.errstate(all="ignore"):
            errors: Floats = self._spread[0, tested.elements]
            return (self._findings.estimate[tested.elements] - tested.values) / errors

    def _wald_test(self, reference: Reference, tested: Hypotheses, df: Shaped) -> TestResult:
        t = self._t_statistics(tested)
        with np.errstate(over="ignore"):
            pvalues = reference.pvalues(t * np.abs(t), tested.elements, tested.alternative)
        return self._test_result(tested, t, pvalues, df)
