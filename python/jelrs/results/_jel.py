"""The result of `jel`."""

import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core, _gate, _options
from .._calibration import Bartlett, Reference, Resampled, Scaled, ScaledF, SquaredNormal, pick
from .._design import Design
from .._faults import Fault, allocate, announce
from .._findings import shaped, statuses
from .._table import Table
from .._types import Alternative, Floats, Indices
from . import _separation, _text
from ._base import ConfidenceInterval, Hypotheses
from ._deletion import DeletionResult, refuse_columns
from ._test import TestResult

# The range of 5 values misses their mean over 6% of the time.
_FEWEST_UNITS = 6
_UNITS_PER_DIMENSION = 5
_BOUNDARY_POINTS = 200
_CHI_SQUARE = SquaredNormal(1)


class Settings(NamedTuple):
    calibration: str | None = None
    adjusted: bool = False
    n_resamples: int = 0
    seed: int = 0

    @classmethod
    def of(cls, calibration: str | None, adjusted: Any, n_resamples: Any, rng: Any) -> "Settings":
        _options.one_of(calibration, "calibration", (None, "chi2", "f", "bartlett", "bootstrap"))
        adjusted = _options.flag(adjusted, "adjusted")
        if adjusted and calibration in ("bartlett", "bootstrap"):
            raise ValueError(
                f'`adjusted=True` needs the calibration "chi2" or "f", not {calibration!r}'
            )
        if calibration != "bootstrap":
            return cls(calibration, adjusted)
        return cls(
            calibration,
            adjusted,
            _options.integer(n_resamples, "n_resamples", 1),
            _options.seed(rng),
        )

    def check_design(self, design: Design, has_blocks: bool) -> None:
        if has_blocks and (self.adjusted or self.calibration not in (None, "chi2")):
            raise ValueError(
                "`blocks` have their own calibration: leave `calibration` and `adjusted` out"
            )
        if design.stratified and self.calibration == "bootstrap":
            raise ValueError(
                '`calibration="bootstrap"` pools all units, so it cannot respect `strata`: use "f"'
            )

    def choice(self, design: Design, *, joint: bool) -> str:
        has_few_units = design.clusters is not None or design.stratified
        return self.calibration or ("f" if joint or has_few_units else "chi2")


class JelResult(DeletionResult):
    """The empirical likelihood of a statistic's pseudo-values."""

    _settings: Settings

    @classmethod
    def _conclude(cls, table: Table, single_rows: Table | None, settings: Settings) -> Self:
        design = table.subject.design
        if table.census.live is not None or design.n_units < _FEWEST_UNITS:
            units = table.census.live_units(design)
            message = (
                f"`jel` needs at least {_FEWEST_UNITS} units (rows, clusters or blocks), and has "
                f"{units.min()}: use `jackknife`"
            )
            refuse_columns(table, units < _FEWEST_UNITS, message)
        separated = {e: fault for e, fault in table.flat.items() if fault.status == "separated"}
        result = cls._settle(table, single_rows, separated, _settings=settings)
        if settings.calibration == "bootstrap":
            # Now, so that a request that cannot fit is refused by the call that makes it.
            _ = result._reference
        return result

    def _derive(self, table: Table, single_rows: Table | None) -> Self:
        return self._conclude(table, single_rows, self._settings)

    def _check_comparable(self, other: Self) -> None:
        first, second = (
            (
                side._settings.choice(side._table.subject.design, joint=False),
                side._settings.adjusted,
            )
            for side in (self, other)
        )
        if first != second and self._settings[:2] != other._settings[:2]:
            raise ValueError(
                f"`difference` needs the same `calibration` and `adjusted`, not {first} and {second}"
            )
        other._settings.check_design(self._table.subject.design, has_blocks=False)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        table, adjusted, level = (
            self._table,
            self._settings.adjusted,
            _options.level(confidence_level),
        )
        cuts, faults = self._reference.cuts(level), None
        if adjusted:
            unreachable = np.broadcast_to(
                cuts >= _adjusted_ceiling(self._units), table.estimate.shape
            )
            fault = table.subject.fault("too_few_units", _beyond_ceiling(level))
            faults = dict.fromkeys(np.flatnonzero(unreachable).tolist(), fault)
        ends = _core.intervals(table.values, cuts, adjusted, table.subject.workers)
        ends += table.origin
        if table.faults:
            apart = self._separated
            ends[:, apart] = _separation.interval(table.estimate[apart], self._pairs(apart), level)
        return self._interval(ends, faults)

    def test(self, value: Any, alternative: Alternative = "two-sided") -> TestResult:
        table, adjusted, reference = self._table, self._settings.adjusted, self._reference
        tested = self._hypotheses(value, alternative)
        elements = tested.elements
        means = tested.values - table.origin[elements]
        signed = _core.signed_ratios(table.values, elements, means, adjusted, table.subject.workers)
        statistic = reference.statistic(np.abs(signed), elements)
        pvalue = reference.pvalues(signed, elements, alternative)
        if table.faults:
            apart = np.isin(elements, self._separated)
            auc, pairs = table.estimate[elements[apart]], self._pairs(elements[apart])
            statistic[apart], pvalue[apart] = _separation.test(
                auc, pairs, tested.values[apart], alternative
            )
        status = np.where(np.isinf(signed), "outside_hull", "ok")
        weights = functools.partial(_weights, table, tested, adjusted)
        return self._test_result(tested, statistic, pvalue, 1, status=status, weights=weights)

    def joint_test(self, value: Any) -> TestResult:
        """Test all components at once or, for a scalar statistic, all columns of the batch.

        Collinear components lower the degrees of freedom to their rank.
        """
        table, (apart, together) = self._table, self._joint_shape
        values = _gate.floats(value, "value")
        try:
            values = np.broadcast_to(values, apart + together).copy()
        except ValueError:
            raise ValueError(
                f"`value` must have the estimate's shape, {apart + together}, not {values.shape}"
            ) from None
        if np.isnan(values).any():
            raise ValueError("`value` must hold numbers, not NaN")
        count, width = math.prod(apart), math.prod(together)
        means = (values.ravel() - table.origin).reshape(count, width)
        numbers, faults = np.full((3, count), np.nan), {}
        weights = np.full((table.values.shape[1] + self._settings.adjusted, count), np.nan)
        for group in range(count):
            try:
                numbers[:, group] = self._joint(
                    slice(group * width, (group + 1) * width), means[group], weights[:, group]
                )
            except ValueError as refusal:
                if not apart:
                    raise
                known = table.faults.get(group * width, Fault("no_joint_test", ""))
                faults[group] = known._replace(message=str(refusal))
        announce(faults, apart, ())
        statistic, pvalue, rank = numbers
        status = np.where(np.isinf(statistic), "outside_hull", statuses(faults, count))
        return TestResult(
            shaped(statistic, apart),
            shaped(pvalue, apart),
            shaped(np.nan_to_num(rank).astype(int), apart),
            shaped(status, apart),
            shaped(values, apart + together),
            "two-sided",
            self._heading(joint=True),
            functools.partial(np.reshape, weights, (-1, *apart)),
            True,
        )

    def confidence_region(
        self, confidence_level: float = 0.95, components: tuple[int, int] = (0, 1)
    ) -> Floats:
        """Points round the joint region of two components, anticlockwise, with shape (points, 2).

        The other components are left free. A batch of vectors puts its own axes first.
        """
        table, (apart, together) = self._table, self._joint_shape
        level, width = _options.level(confidence_level), math.prod(together)
        chosen = _two_of(components, width)
        regions = []
        for first in range(0, len(table.estimate), width):
            elements = first + chosen
            rows, present, nu = self._joint_rows(elements, "`confidence_region`")
            cut = self._joint_reference(elements, rows, 2, nu).cuts(level).item()
            if self._settings.adjusted and cut >= _adjusted_ceiling(np.count_nonzero(present)):
                raise ValueError(_beyond_ceiling(level))
            points = _core.boundary(
                rows, cut, self._settings.adjusted, _BOUNDARY_POINTS, table.subject.workers
            )
            regions.append(points.T + table.origin[elements])
        return np.reshape(regions, (*apart, _BOUNDARY_POINTS, 2))

    @property
    def _method(self) -> str:
        return self._describe(joint=False)

    def _describe(self, *, joint: bool) -> str:
        design, settings = self._table.subject.design, self._settings
        choice = "block" if design.blocks else settings.choice(design, joint=joint)
        return (
            f"{'adjusted ' * settings.adjusted}jackknife empirical likelihood, {choice} calibration"
        )

    def _heading(self, *, joint: bool = False) -> Any:
        return functools.partial(
            _text.heading, self._table.subject, self._table.census, self._describe(joint=joint)
        )

    @property
    def _units(self) -> Indices:
        subject = self._table.subject
        return subject.per_element(self._table.census.units(subject.design))

    @property
    def _separated(self) -> Indices:
        faults = self._table.faults.items()
        found = [e for e, fault in faults if fault.status == "separated" and e in self._table.flat]
        return np.array(found, np.intp)

    @property
    def _unanswered(self) -> list[int]:
        return list(self._table.faults.keys() - self._separated.tolist())

    def _pairs(self, elements: Indices) -> Indices:
        return pick(self._table.census.rows(self._table.subject.design).min(axis=1), elements)

    @functools.cached_property
    def _reference(self) -> Reference:
        """Of each element alone."""
        table, settings = self._table, self._settings
        subject = table.subject
        if subject.design.blocks is not None:
            scale = _block_scale(subject.design)
            return (
                self._correction.reference(subject, scale) if self._correction else Scaled(1, scale)
            )
        match settings.choice(subject.design, joint=False):
            case "chi2":
                return _CHI_SQUARE
            case "f":
                return ScaledF(
                    1, subject.per_element(table.census.degrees_of_freedom(subject.design))
                )
            case "bartlett":
                return Bartlett(1 + _core.bartlett(table.values, subject.workers) / self._units)
            case _:
                ratios = allocate(
                    (len(table.values), settings.n_resamples), "the ratios of `n_resamples`"
                )
                _core.resampled_ratios(table.values, settings.seed, ratios, subject.workers)
                return Resampled(ratios)

    def _joint(self, elements: slice, mean: Floats, weights: Floats) -> tuple[float, float, int]:
        """The statistic, p-value and rank of these elements together. Fills in their weights."""
        table, adjusted = self._table, self._settings.adjusted
        indices = np.arange(len(table.estimate))[elements]
        rows, present, nu = self._joint_rows(indices, "`joint_test`")
        ratio, rank, found = _core.joint_ratio(rows, mean.tolist(), adjusted, table.subject.workers)
        if len(found):
            weights[np.append(present, True) if adjusted else present] = found
        reference = self._joint_reference(indices, rows, rank, nu)
        ratios, only = np.array([ratio]), np.zeros(1, np.intp)
        return reference.statistic(ratios, only).item(), reference.tail(ratios, only).item(), rank

    def _joint_rows(self, elements: Indices, what: str) -> tuple[Floats, Any, int]:
        """These elements' pseudo-values without the omitted units, the others, and their nu."""
        table, subject = self._table, self._table.subject
        columns = elements // subject.width
        units = pick(table.census.live_units(subject.design), columns).max()
        if units < _UNITS_PER_DIMENSION * len(elements):
            raise ValueError(
                f"{what} of {len(elements)} components needs at least "
                f"{_UNITS_PER_DIMENSION * len(elements)} units, and has {units}: with fewer it "
                "rejects far too often. Use `high_dimensional_mean_test`, or `screen` the columns"
            )
        for element in sorted(table.faults.keys() & elements.tolist()):
            raise ValueError(
                f"{what} needs every element, but at {element}: {table.faults[element].message}"
            )
        self._require_same_rows(what, columns)
        is_run = (np.diff(elements) == 1).all()
        rows = table.values[elements[0] : elements[-1] + 1] if is_run else table.values[elements]
        present = ~np.isnan(rows[0])
        nu = int(pick(table.census.degrees_of_freedom(subject.design), columns)[0])
        return rows if present.all() else np.ascontiguousarray(rows[:, present]), present, nu

    def _joint_reference(self, elements: Indices, rows: Floats, rank: int, nu: int) -> Reference:
        subject, settings = self._table.subject, self._settings
        if subject.design.blocks is not None:
            scale = _block_scale(subject.design)
            if self._correction is None:
                return Scaled(rank, scale)
            return self._correction.joint_reference(elements // subject.width, scale, rank)
        match settings.choice(subject.design, joint=True):
            case "chi2":
                return SquaredNormal(rank)
            case "f" if nu < rank:
                raise ValueError(
                    f"the design has {nu} degrees of freedom, too few to test {rank} components"
                )
            case "f":
                return ScaledF(rank, np.array([nu]))
            case "bartlett" if rank > 1:
                raise ValueError(
                    'the "bartlett" calibration is for one dimension: use "f" or "bootstrap"'
                )
            case "bartlett":
                return Bartlett(1 + _core.bartlett(rows[:1], subject.workers) / rows.shape[1])
            case _:
                ratios = allocate((1, settings.n_resamples), "the ratios of `n_resamples`")
                _core.resampled_joint_ratios(rows, settings.seed, ratios, subject.workers)
                if np.isnan(ratios).any():
                    raise ValueError(
                        "the joint empirical likelihood did not converge on a resample"
                    )
                return Resampled(ratios)


def _weights(table: Table, tested: Hypotheses, adjusted: bool) -> Floats:
    out = allocate((len(tested.elements), table.values.shape[1] + adjusted), "the weights")
    means = tested.values - table.origin[tested.elements]
    _core.weights(table.values, tested.elements, means, adjusted, out, table.subject.workers)
    out[np.isin(tested.elements, list(table.faults))] = np.nan
    return out.T.reshape(-1, *tested.shape)


def _block_scale(design: Design) -> float:
    """n / (Q l), since overlapping blocks use each row several times."""
    assert design.pools.block_share is not None
    return 1 / (design.n_units * design.pools.block_share)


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
