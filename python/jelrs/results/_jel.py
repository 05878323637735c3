"""The result of `jel`."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from .. import _options
from .._calibration import Reference, pick
from .._faults import Fault, Faults, allocate, announce
from .._findings import shaped, statuses
from .._likelihood import Likelihood
from .._settings import Settings
from .._shards import LOCAL, Runner
from .._table import PseudoValues
from .._types import Alternative, Floats, Indices
from . import _separation
from ._base import ConfidenceInterval, Hypotheses
from ._deletion import DeletionResult, refuse_columns
from ._tables import heading
from ._test import TestResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The range of 5 values misses their mean over 6% of the time.
_FEWEST_UNITS = 6
_UNITS_PER_DIMENSION = 5
_BOUNDARY_POINTS = 200
_PROFILE_POINTS = 161


class JelResult(DeletionResult):
    """The empirical likelihood of a statistic's pseudo-values, or of its estimating equation.

    For an equation, the members that need leave-one-out values are those of `jackknife` on the same
    data, computed when first asked for.
    """

    _verb = "jel"
    _settings: Settings
    _jackknife: Callable[[], DeletionResult] | None

    @classmethod
    def _conclude(
        cls,
        likelihood: Likelihood,
        single_rows: Likelihood | None,
        settings: Settings,
        runner: Runner = LOCAL,
        jackknife: Callable[[], DeletionResult] | None = None,
    ) -> Self:
        design = likelihood.subject.design
        if likelihood.census.live is not None or design.n_units < _FEWEST_UNITS:
            units = likelihood.census.live_units(design)
            message = (
                f"`jel` needs at least {_FEWEST_UNITS} units (rows, clusters or blocks), and has "
                f"{units.min()}: use `jackknife`"
            )
            refuse_columns(likelihood, units < _FEWEST_UNITS, message)
        separated = {
            e: fault for e, fault in likelihood.flat.items() if fault.status == "separated"
        }
        result = cls._settle(
            likelihood, single_rows, separated, _settings=settings, _jackknife=jackknife
        )
        if settings.choice(design, joint=False) in ("chi2", "bootstrap"):
            # One is free. The other may not fit, which the call that asks for it should say.
            vars(result)["_reference"] = settings.reference(likelihood, None, runner)
        return result

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        likelihood, level = self._findings, _options.level(confidence_level)
        subject, adjusted = likelihood.subject, self._settings.adjusted
        cuts, endless = self._reference.cuts(level), {}
        if adjusted:
            ceilings = _adjusted_ceiling(
                subject.per_element(likelihood.census.units(subject.design))
            )
            cuts = np.broadcast_to(
                np.where(cuts < ceilings, cuts, np.nan), likelihood.estimate.shape
            ).copy()
            fault = subject.fault("too_few_units", _beyond_ceiling(level))
            endless = dict.fromkeys(np.flatnonzero(np.isnan(cuts)).tolist(), fault)
        with self._watched():
            ends, faults = likelihood.intervals(cuts, adjusted)
        if likelihood.faults:
            apart = self._separated
            ends[:, apart] = _separation.interval(
                likelihood.estimate[apart], self._pairs(apart), level
            )
        return self._interval(ends, faults | endless, is_exact=self._jackknife is not None)

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        likelihood, adjusted, reference = self._findings, self._settings.adjusted, self._reference
        tested = self._hypotheses(value, alternative)
        elements = tested.elements
        with self._watched():
            signed, faults = likelihood.signed_ratios(elements, tested.values, adjusted)
        statistic = reference.statistic(np.abs(signed), elements)
        pvalue = reference.pvalues(signed, elements, alternative)
        if likelihood.faults:
            apart = np.isin(elements, self._separated)
            auc, pairs = likelihood.estimate[elements[apart]], self._pairs(elements[apart])
            statistic[apart], pvalue[apart] = _separation.test(
                auc, pairs, tested.values[apart], alternative
            )
        status = np.where(np.isinf(signed), "outside_hull", "ok")
        weights = functools.partial(_weights, likelihood, tested, adjusted)
        return self._test_result(
            tested, statistic, pvalue, 1, faults=faults, status=status, weights=weights
        )

    def joint_test(self, value: Any) -> TestResult:
        """Test all components at once or, for a scalar statistic, all columns of the batch.

        Collinear components lower the degrees of freedom to their rank.
        """
        likelihood, adjusted, (apart, together) = (
            self._findings,
            self._settings.adjusted,
            self._joint_shape,
        )
        values = self._values(value)
        try:
            values = np.broadcast_to(values, apart + together).copy()
        except ValueError:
            raise ValueError(
                f"`value` must have the estimate's shape, {apart + together}, not {values.shape}"
            ) from None
        if (np.isnan(values.ravel()) & ~np.isnan(likelihood.estimate)).any():
            raise ValueError("`value` must hold numbers, not NaN")

        def test(elements: Indices) -> Floats:
            ratio, rank, weights = likelihood.joint(elements, values.ravel()[elements], adjusted)
            reference = self._joint_reference(elements, rank)
            ratios, only = np.array([ratio]), np.zeros(1, np.intp)
            return np.concatenate(
                [reference.statistic(ratios, only), reference.tail(ratios, only), [rank], weights]
            )

        length = 3 + likelihood.subject.design.n_units + adjusted
        found, faults = self._for_each_group(
            "`joint_test`", np.arange(math.prod(together)), test, length
        )
        statistic, pvalue, rank = found.T[:3].copy()
        return TestResult(
            shaped(statistic, apart),
            shaped(pvalue, apart),
            shaped(np.nan_to_num(rank).astype(int), apart),
            shaped(
                np.where(np.isinf(statistic), "outside_hull", statuses(faults, len(found))), apart
            ),
            shaped(values, apart + together),
            "two-sided",
            self._heading(joint=True),
            functools.partial(np.reshape, found.T[3:], (-1, *apart)),
            True,
            likelihood.subject,
        )

    def confidence_region(
        self, confidence_level: float = 0.95, components: tuple[int, int] = (0, 1)
    ) -> Floats:
        """Points round the joint region of two components, anticlockwise, with shape (points, 2).

        The other components are left free. A batch of vectors puts its own axes first.
        """
        likelihood, adjusted, (apart, together) = (
            self._findings,
            self._settings.adjusted,
            self._joint_shape,
        )
        level, subject = _options.level(confidence_level), likelihood.subject

        def boundary(elements: Indices) -> Floats:
            cut = self._joint_reference(elements, 2).cuts(level).item()
            units = pick(likelihood.census.units(subject.design), elements // subject.width)[0]
            if adjusted and cut >= _adjusted_ceiling(units):
                raise ValueError(_beyond_ceiling(level))
            return likelihood.boundary(elements, cut, adjusted, _BOUNDARY_POINTS).ravel()

        chosen = _two_of(components, math.prod(together))
        found, _ = self._for_each_group(
            "`confidence_region`", chosen, boundary, 2 * _BOUNDARY_POINTS
        )
        return found.reshape(*apart, _BOUNDARY_POINTS, 2)

    def plot_profile(
        self, component: Any = 0, confidence_level: float = 0.95, *, ax: "Axes | None" = None
    ) -> "Axes":
        """The test statistic against the tested value, with the interval that it gives.

        `component` is the position or label of the element to show.
        """
        from .. import _plots

        (element, name), likelihood = self._element(component), self._findings
        if element in self._separated:
            raise ValueError("perfectly separated samples have a bound, but no likelihood to plot")
        low, high = (np.ravel(ends)[element] for ends in self.confidence_interval(confidence_level))
        if not np.isfinite(high - low):
            raise ValueError("the interval has no finite ends to plot between")
        margin = 0.35 * (high - low) or 0.1 * abs(low) or 1
        values = np.clip(
            np.linspace(low - margin, high + margin, _PROFILE_POINTS), *likelihood.subject.bounds
        )
        values = np.unique([*values, low, high])
        elements, reference = np.full(len(values), element), self._reference
        with self._watched():
            signed, _ = likelihood.signed_ratios(elements, values, self._settings.adjusted)
        cut = reference.statistic(
            pick(reference.cuts(confidence_level), elements[:1]), elements[:1]
        )[0]
        statistic = reference.statistic(np.abs(signed), elements)
        cut = min(cut, statistic[np.isfinite(statistic)].max() or cut) if np.isinf(cut) else cut
        return _plots.profile(
            ax,
            values,
            statistic,
            likelihood.estimate[element],
            (low, high),
            cut,
            name,
            confidence_level,
        )

    def plot_region(
        self,
        confidence_level: float = 0.95,
        components: tuple[int, int] = (0, 1),
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The `confidence_region` of two components, and their estimate."""
        from .. import _plots

        subject, (apart, together) = self._findings.subject, self._joint_shape
        if math.prod(apart) > 1:
            raise ValueError("`plot_region` shows one column: pass that column alone to `jel`")
        boundary = self.confidence_region(confidence_level, components).reshape(-1, 2)
        chosen = _two_of(components, math.prod(together))
        names = subject.names(chosen.tolist())
        return _plots.region(
            ax, boundary, self._findings.estimate[chosen], names, subject.title, confidence_level
        )

    def _derive(self, table: PseudoValues, single_rows: PseudoValues | None) -> Self:
        self._settings.check_design(table.subject.design, has_blocks=False)
        return self._conclude(table, single_rows, self._settings)

    def _check_comparable(self, other: Self) -> None:
        first, second = (
            (
                side._settings.choice(side._findings.subject.design, joint=False),
                side._settings.adjusted,
            )
            for side in (self, other)
        )
        if first != second and self._settings[:2] != other._settings[:2]:
            raise ValueError(
                f"`difference` needs the same `calibration` and `adjusted`, not {first} and "
                f"{second}"
            )

    @property
    def _deletions(self) -> DeletionResult:
        if self._jackknife is None:
            return self
        if "_jackknifed" not in vars(self):
            with self._watched():
                vars(self)["_jackknifed"] = self._jackknife()
        return cast("DeletionResult", self._jackknifed)

    @property
    def _method(self) -> str:
        return self._settings.describe(self._findings.subject.design, joint=False)

    def _heading(self, *, joint: bool = False) -> Callable[[], list[str]]:
        subject = self._findings.subject
        method = self._settings.describe(subject.design, joint=joint)
        return functools.partial(heading, subject, self._findings.census, method)

    @property
    def _separated(self) -> Indices:
        faults = self._findings.faults.items()
        found = [
            e for e, fault in faults if fault.status == "separated" and e in self._findings.flat
        ]
        return np.array(found, np.intp)

    @property
    def _unanswered(self) -> list[int]:
        return list(self._findings.faults.keys() - self._separated.tolist())

    def _pairs(self, elements: Indices) -> Indices:
        return pick(self._findings.census.rows(self._findings.subject.design).min(axis=1), elements)

    @functools.cached_property
    def _reference(self) -> Reference:
        return self._settings.reference(self._findings, self._correction)

    def _joint_reference(self, elements: Indices, rank: int) -> Reference:
        return self._settings.joint_reference(self._findings, self._correction, elements, rank)

    def _for_each_group(
        self, what: str, chosen: Indices, work: Callable[[Indices], Floats], length: int
    ) -> tuple[Floats, Faults]:
        """A row of `work` on the `chosen` elements of each group that is taken jointly."""
        likelihood, (apart, together) = self._findings, self._joint_shape
        statistic = likelihood.subject.statistic
        caveat = None if statistic is None else statistic._joint_caveat(likelihood)
        found, faults = allocate((math.prod(apart), length), f"the results of {what}"), {}
        for group in range(len(found)):
            elements = group * math.prod(together) + chosen
            try:
                self._check_joint(what, elements)
                with self._watched():
                    found[group] = work(elements)
            except ValueError as refusal:
                if not apart:
                    raise
                known = likelihood.faults.get(int(elements[0]), Fault("no_joint_test", ""))
                found[group], faults[group] = np.nan, known._replace(message=str(refusal))
        announce(faults, apart, (), [caveat] if caveat else [])
        return found, faults

    def _check_joint(self, what: str, elements: Indices) -> None:
        likelihood, subject = self._findings, self._findings.subject
        columns, needed = elements // subject.width, _UNITS_PER_DIMENSION * len(elements)
        units = pick(likelihood.census.live_units(subject.design), columns).max()
        if units < needed:
            raise ValueError(
                f"{what} of {len(elements)} components needs at least {needed} units, and has "
                f"{units}: with fewer it rejects far too often. Use `high_dimensional_mean_test`, "
                "or `screen` the columns"
            )
        if lost := likelihood.faults.keys() & elements.tolist():
            raise ValueError(
                f"{what} needs every element, but at {min(lost)}: "
                f"{likelihood.faults[min(lost)].message}"
            )
        self._require_same_rows(what, columns)


def _weights(likelihood: Likelihood, tested: Hypotheses, adjusted: bool) -> Floats:
    out = allocate(
        (len(tested.elements), likelihood.subject.design.n_units + adjusted), "the weights"
    )
    likelihood.weights(tested.elements, tested.values, adjusted, out)
    out[np.isin(tested.elements, list(likelihood.faults))] = np.nan
    return out.T.reshape(-1, *tested.shape)


def _adjusted_ceiling(units: Any) -> Any:
    """The adjusted ratio's limit far from the data."""
    a = np.maximum(1, np.log(units) / 2)
    return -2 * (
        units * np.log((units + 1) * a / (units * (a + 1))) + np.log((units + 1) / (a + 1))
    )


def _beyond_ceiling(level: float) -> str:
    return (
        f"too few units for `adjusted=True` at the level {level}: the adjusted ratio never reaches "
        "the cut, so the interval has no end"
    )


def _two_of(components: Any, width: int) -> Indices:
    if width < 2:
        raise ValueError("a `confidence_region` needs two components: use `confidence_interval`")
    chosen = np.asarray(components)
    is_pair = chosen.shape == (2,) and chosen.dtype.kind in "iu"
    if not is_pair or ((chosen < -width) | (chosen >= width)).any() or len(set(chosen % width)) < 2:
        raise ValueError(
            f"`components` must be two different integers below {width}, not {components!r}"
        )
    return chosen.astype(np.intp) % width
