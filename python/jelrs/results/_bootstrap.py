"""The result of `bootstrap`."""

import contextlib
import functools
import math
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np

from .. import _core, _options
from .._calibration import Reference, SquaredNormal
from .._correction import Correction
from .._faults import MOST_FAILED, Faults
from .._findings import Replicates, frozen, shaped
from .._pools import Pools
from .._problem import Problem
from .._table import REFIT_NOISE, cross_products
from .._types import Alternative, Floats, Indices, Shaped
from ._base import ConfidenceInterval, Result
from ._pivots import BiasCorrected, Distribution, Percentile, Pivot, Reflected
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method: TypeAlias = Literal["bca", "percentile", "basic", "normal", "studentized"]


class BootstrapResult(Result):
    """A statistic's bootstrap replicates, and the intervals and tests that they give.

    `method` is "bca" by default for independent units. Under `blocks` or `scheme` it is "normal",
    widened by the block correction, and "bca" and "studentized" are refused.
    """

    _verb = "bootstrap"
    _findings: Replicates
    _problem: Problem
    _seed: int
    _residual_order: int | None
    _n_failed: Indices

    @classmethod
    def _conclude(
        cls,
        replicates: Replicates,
        problem: Problem,
        seed: int,
        correction: Correction | None,
        residual_order: int | None,
    ) -> Self:
        subject, values = replicates.subject, replicates.values
        failed = np.isnan(values)
        n_failed = np.count_nonzero(
            failed.reshape(-1, subject.width, values.shape[1]).any(axis=1), axis=1
        )
        replicates.refuse(
            too_many_failures(replicates, np.count_nonzero(failed, axis=1), "replicates")
        )
        noise = 4 * REFIT_NOISE * np.abs(replicates.estimate)
        flat = _core.flat(values, noise, Pools([values.shape[1]]), subject.workers)
        fault = subject.fault(
            "no_variation",
            "no variation: the replicates are all equal, as for constant data or perfectly "
            "separated samples, so the bootstrap has no measure of uncertainty",
        )
        replicates.mark_constant(dict.fromkeys(np.flatnonzero(flat).tolist(), fault))
        subject.announce(
            replicates.faults,
            replicates.notes + (correction.notes(subject.design) if correction else []),
        )
        result = cls(
            _findings=replicates,
            _problem=problem.here(),
            _seed=seed,
            _correction=correction,
            _residual_order=residual_order,
            _n_failed=n_failed,
        )
        if problem.runner.executor is not None and not result._is_serial:
            # The default interval needs the jackknife, and the executor may be gone by then.
            with contextlib.suppress(ArithmeticError, ValueError):
                vars(result)["_jackknife"] = _jackknife(problem)
        return result

    @property
    def bootstrap_distribution(self) -> Floats:
        """The replicates along the first axis, with NaN for any that failed."""
        return self._by_unit(self._findings.values)

    @property
    def n_failed(self) -> Shaped:
        """For each column, the replicates left out because the statistic was undefined on them."""
        return frozen(shaped(self._n_failed, self._findings.subject.batch))

    def confidence_interval(
        self, confidence_level: float = 0.95, method: Method | None = None
    ) -> ConfidenceInterval:
        level, method = _options.level(confidence_level), self._choose(method)
        if method == "normal":
            return self._interval(self._wald_ends(self._normal(), level))
        tail = (1 - level) / 2
        if tail * (self._count_drawn + 1) < 1 - 1e-9:
            raise ValueError(
                f"at a `confidence_level` of {level}, each tail holds less than one of the "
                f"{self._count_drawn} replicates: `n_resamples` must be at least "
                f"{math.ceil(1 / tail - 1 - 1e-9)}"
            )
        pivot, faults = self._pivot(method)
        return self._interval(pivot.ends(np.array([[tail], [1 - tail]])), faults)

    def test(
        self, value: Any, alternative: Alternative = "two-sided", method: Method | None = None
    ) -> TestResult:
        """Test each element against `value`, by inverting the interval of that `method`."""
        tested, method = self._hypotheses(value, alternative), self._choose(method)
        if method == "normal":
            return self._wald_test(self._normal(), tested, None)
        pivot, faults = self._pivot(method)
        # The replicates cannot show a smaller share than one of them.
        below, above = np.maximum(
            pivot.tails(tested.elements, tested.values), 1 / (self._count_drawn + 1)
        )
        both = np.minimum(1, 2 * np.minimum(below, above))
        pvalue = {"greater": below, "less": above, "two-sided": both}[alternative]
        return self._test_result(tested, self._t_statistics(tested), pvalue, None, faults=faults)

    def plot_distribution(
        self,
        component: Any = 0,
        confidence_level: float = 0.95,
        method: Method | None = None,
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """A histogram of the replicates, with the estimate and its interval.

        `component` is the position or label of the element to show.
        """
        from .. import _plots

        element, name = self._element(component)
        low, high = (
            np.ravel(ends)[element] for ends in self.confidence_interval(confidence_level, method)
        )
        values, estimate = self._findings.values[element], self._findings.estimate[element]
        return _plots.distribution(
            ax, values[~np.isnan(values)], estimate, (low, high), name, confidence_level
        )

    @property
    def _count_drawn(self) -> int:
        return len(self._findings.values[0])

    @property
    def _is_serial(self) -> bool:
        return self._findings.subject.design.blocks is not None or self._residual_order is not None

    @property
    def _method(self) -> str:
        drawn = f" of AR({self._residual_order}) residuals" if self._residual_order else ""
        return (
            f"bootstrap, {self._count_drawn} resamples{drawn}, {self._choose(None)} interval "
            "by default"
        )

    def _choose(self, method: Any) -> Method:
        if method is None:
            return "normal" if self._is_serial else "bca"
        # SciPy spells it "BCa".
        chosen: Method = "bca" if method == "BCa" else method
        _options.one_of(chosen, "method", ("bca", "percentile", "basic", "normal", "studentized"))
        if self._is_serial and chosen in ("bca", "studentized"):
            raise ValueError(
                f"the {chosen} interval assumes independent rows, so it is refused under `blocks` "
                'or `scheme`: use the default, "percentile" or "basic"'
            )
        return chosen

    def _normal(self) -> Reference:
        return (
            self._correction.reference(self._findings.subject, 1.0)
            if self._correction
            else SquaredNormal(1)
        )

    def _pivot(self, method: Method) -> tuple[Pivot, Faults]:
        """The method's pivot, and the elements that it cannot serve."""
        findings = self._findings
        if method == "percentile":
            return Percentile(self._distribution), {}
        if method == "basic":
            errors = Distribution(findings.values - findings.estimate[:, None])
            return Reflected(errors, findings.estimate, np.ones_like(findings.estimate)), {}
        with self._watched():
            return self._bias_corrected if method == "bca" else self._studentized

    @functools.cached_property
    def _distribution(self) -> Distribution:
        return Distribution(self._findings.values)

    @functools.cached_property
    def _jackknife(self) -> tuple[Floats, Floats, Faults]:
        return _jackknife(self._problem)

    @functools.cached_property
    def _bias_corrected(self) -> tuple[Pivot, Faults]:
        findings, subject = self._findings, self._findings.subject
        rows = findings.census.rows(subject.design)[:, 0]
        acceleration = None if subject.statistic is None else subject.statistic._acceleration(rows)
        faults: Faults = {}
        if acceleration is None:
            _, acceleration, faults = self._jackknife
        else:
            acceleration = np.broadcast_to(
                acceleration, (math.prod(subject.batch), subject.width)
            ).ravel()
        pivot = BiasCorrected(self._distribution, findings.estimate, self._rounding, acceleration)
        message = (
            "all replicates lie on one side of the estimate, so BCa is undefined: see "
            '`method="basic"`'
        )
        one_sided = np.flatnonzero(np.isinf(pivot.bias)).tolist()
        return pivot, dict.fromkeys(
            one_sided, findings.subject.fault("undefined", message)
        ) | faults

    @functools.cached_property
    def _studentized(self) -> tuple[Pivot, Faults]:
        findings, (error, _, faults) = self._findings, self._jackknife
        pools = findings.subject.design.pools
        if pools.reweighted and min(pools.sizes) < 3:
            raise ValueError(
                "a studentized interval needs 3 units in every stratum: a resample draws one fewer"
            )
        # A replicate and its standard error must be of one statistic, on the same rows.
        problem, drawn = self._problem.stand_in(), findings
        if problem is not self._problem:
            drawn = problem.replicate(findings.subject.design, self._seed, self._count_drawn, None)
        misses = drawn.values - drawn.estimate[:, None]
        errors = problem.replicate_errors(self._seed, self._count_drawn)
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(
                (errors == 0) & (np.abs(misses) <= self._rounding[:, None]), 0.0, misses / errors
            )
        pivot = Reflected(Distribution(t), findings.estimate, error)
        failed = too_many_failures(
            findings, self._count_drawn - pivot.errors.counts, "replicates' jackknives"
        )
        fault = findings.subject.fault(
            "no_variation", "the jackknife standard error is zero, so nothing can be studentized"
        )
        return pivot, failed | dict.fromkeys(np.flatnonzero(error == 0).tolist(), fault) | faults

    @property
    def _rounding(self) -> Floats:
        """How near to the estimate a replicate is tied with it."""
        errors: Floats = self._spread[0]
        return REFIT_NOISE / 4 * np.abs(self._findings.estimate) + 1e-11 * errors

    # The replicates' standard deviation is the jackknife error of their mean, times a root.
    @functools.cached_property
    def _spread(self) -> Floats:
        findings = self._findings
        spread = _core.spread(
            findings.values, findings.estimate, Pools([self._count_drawn]), findings.subject.workers
        )
        return np.array([spread[0] * self._root_counts, 0.0 - spread[1]])

    def _covariances(self, out: Floats) -> None:
        findings, rows = self._findings, np.empty_like(self._findings.values)
        _core.residuals(
            findings.values,
            findings.estimate,
            Pools([self._count_drawn]),
            rows,
            findings.subject.workers,
        )
        cross_products(rows * self._root_counts[:, None], out)

    @property
    def _root_counts(self) -> Floats:
        counts: Floats = np.sum(~np.isnan(self._findings.values), axis=1, dtype=float)
        return np.sqrt(counts)


def _jackknife(problem: Problem) -> tuple[Floats, Floats, Faults]:
    """Standard errors and accelerations, both 0 where deletions change nothing."""
    table = problem.tabulate(problem.subject.design)
    spread = table.spread()
    spread[:, list(table.flat)] = 0
    hint = '. This method needs the jackknife; `method="percentile"` does not'
    faults = {e: fault._replace(message=fault.message + hint) for e, fault in table.faults.items()}
    return spread[0], spread[3], faults


def too_many_failures(findings: Replicates, failed: Indices, what: str) -> Faults:
    count = findings.values.shape[1]
    return {
        element: findings.subject.fault(
            "many_failures",
            f"{failed[element]} of {count} {what} failed, which is over {MOST_FAILED:.0%}: the "
            "statistic is undefined on too many resamples",
        )
        for element in np.flatnonzero(failed > MOST_FAILED * count).tolist()
    }
