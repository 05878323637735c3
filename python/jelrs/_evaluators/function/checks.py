"""Refuses functions that the jackknife cannot handle: quantiles, extremes, totals and constants.

A sample quantile takes only a few leave-one-out values, and so does a proportion. They differ once
every row is repeated, so that a unit can be deleted one copy at a time. A smooth function of
proportions then moves a little with each copy. An order statistic stands still for most of them.
"""

import functools

import numpy as np

from jelrs import _core
from jelrs._core import Status
from jelrs._estimates.base import EstimateInfo
from jelrs._evaluators.variation import constant_sample
from jelrs._input.failures import Failures
from jelrs._utils.types import Flags, Floats, Indices

from .additivity import has_hidden_step
from .containers import Container
from .probes import Probes

_MOST_CLASSES = 12
# A smooth function can stay unchanged for one step, at its turning point.
_MOST_STILL_STEPS = 1


class Checks:
    def __init__(self, probes: Probes, info: EstimateInfo, estimate: Floats) -> None:
        self.probes, self.info, self.estimate = probes, info, estimate

    def constant_sample(self) -> Failures:
        """The columns in which a sample has the same values in all its rows of positive weight."""
        probes = self.probes
        counted = probes.rows if probes.design.weights is None else probes.rows[probes.weights > 0]
        arguments = [
            (container, counted[places] - first)
            for container, places, first in probes.refits.by_argument(counted)
        ]
        samples = [[each] for each in arguments] if probes.refits.independent else [arguments]
        failures: Failures = {}
        for sample, own in enumerate(samples):
            columns = functools.reduce(np.logical_and, (self._is_constant(*each) for each in own))
            if columns.any() and not self._is_total_of(sample):
                is_binary = all(c.is_binary(rows) for c, rows in arguments)
                failure = constant_sample(self.info, sample, is_binary)
                elements = np.flatnonzero(columns.repeat(self.info.n_components)).tolist()
                failures = dict.fromkeys(elements, failure) | failures
        return failures

    def _is_constant(self, container: Container, rows: Indices) -> Flags:
        """For each column of the batch."""
        if not self.info.batch or container.ndim == 1:
            return np.full(self.info.n_columns, container.is_constant(rows))
        values = container.take(rows)
        return np.asarray(values == values[..., :1]).all(axis=-1).ravel()

    def _is_total_of(self, sample: int) -> bool:
        """A total of constant values, such as a population's size, varies with the weights."""
        design = self.probes.design
        if not self.probes.refits.weighted or (
            design.weights is None and design.deletes_single_rows
        ):
            return False
        is_own = np.arange(len(design.sizes)) == sample
        return self.probes.is_total(self.estimate, is_own.repeat(design.sizes))

    def still_samples(self, left: Floats) -> Failures:
        """The columns none of whose outputs changes with any deletion from one of the samples."""
        names, is_finite = self.info.design.names, np.asarray(np.isfinite(left).all(axis=1))
        if len(names) == 1 or not is_finite.any():
            return {}
        estimate, failures = self.estimate[:, None], Failures()
        with np.errstate(invalid="ignore"):
            moves = np.abs(left - estimate) > _core.REFIT_ROUNDING * np.abs(estimate)
        for name, units in zip(names, self._units_by_sample(), strict=True):
            moving = (moves[:, units].any(axis=1) & is_finite).reshape(self.info.n_columns, -1)
            if (is_still := ~moving.any(axis=1).repeat(moving.shape[1]) & is_finite).any():
                message = (
                    f"no variation: no deletion from `{name}` changes it, as for a tied quantile, "
                    "an extreme or separated samples, so the jackknife would take that sample as "
                    "known exactly. Use a built-in or `bootstrap`, or pass `check=False`"
                )
                failures = (
                    self.info.failures_where(is_still, Status.NO_VARIATION, message) | failures
                )
        return failures

    def _units_by_sample(self) -> list[Indices]:
        """Samples may share clusters."""
        design, clusters = self.info.design, self.probes.design.cluster_of_row
        sizes = self.probes.design.sizes if design.blocks is None else design.strata.sizes
        units = np.arange(sum(sizes)) if clusters is None else clusters.astype(np.intp)
        return np.split(units, np.cumsum(sizes)[:-1])

    def refuse_totals(self) -> None:
        """A total of weighted rows passes, since a deletion raises the other rows' weights."""
        count = len(self.probes.rows)

        def scales(copies: int) -> Flags:
            value = self.probes.repeated(np.full(count, copies), 1 / copies)
            return np.isclose(value, copies * self.estimate, rtol=1e-9, atol=0)

        is_total = (self.estimate != 0) & scales(2)
        if not is_total.any():
            return
        # Rounding error can double as well, so a total must stand out from what one row changes.
        change = self.probes.repeated(np.minimum(np.arange(count), 1)) - self.estimate
        if (is_total & scales(3) & ~(np.abs(self.estimate) < 1e-12 * np.abs(change))).any():
            raise ValueError(
                f"{self.info.title} is a total without weights: it doubles when every row is "
                "repeated, so its pseudo-values do not centre on it. Sum with a `weights` "
                "parameter, as in `lambda x, weights: x @ weights`, use a mean and scale the "
                "interval, or pass `check=False`"
            )

    def refuse_steps(self, left: Floats) -> None:
        """`left` has a row of leave-one-out values for each component."""
        for component, values in enumerate(left):
            if not np.isfinite(values).all():
                continue
            rounding = _core.REFIT_ROUNDING * max(
                abs(self.estimate[component]), np.abs(values).max()
            )
            distinct, units = _classes(values, rounding)
            moving = units[np.abs(distinct - self.estimate[component]) > rounding]
            if len(moving) == 0 and len(left) == 1:
                how = "has no variation when a row is deleted, like constant data,"
            elif len(units) <= min(_MOST_CLASSES, len(values) / 2) and self._stand_still(
                moving, component, rounding
            ):
                how = "moves in steps, like"
            else:
                continue
            which = f" (its output {component})" if len(left) > 1 else ""
            raise ValueError(
                f"{self.info.title}{which} {how} a sample quantile or an extreme, "
                "for which the jackknife is inconsistent. Use `stats.Quantile` or `bootstrap`, or "
                "pass `check=False`"
            )

    def hidden_steps(self, left: Floats) -> Failures:
        """The components that hold a step which `refuse_steps` cannot see."""
        units = self._separate_units()
        return self.info.failures_where(
            has_hidden_step(self.probes, self.estimate, left[:, units], units),
            Status.NOT_SMOOTH,
            "deleting several units does not change it by the sum of their single deletions, as "
            "when a quantile or another step is inside it, so the jackknife is unreliable. Use "
            "`bootstrap` or a built-in such as `stats.Quantile`, or pass `check=False`",
        )

    def _separate_units(self) -> Indices:
        """Those that count: of positive weight and, if they are blocks, sharing no row."""
        counts, design = self.probes.design.positive_weight_units(), self.info.design
        if design.blocks is not None:
            length, step, *_ = design.blocks
            starts = step * np.concatenate([np.arange(size) for size in design.strata.sizes])
            fits = starts + length <= np.repeat(design.sizes, design.strata.sizes)
            counts &= fits & (starts % (step * -(-length // step)) == 0)
        return np.flatnonzero(counts)

    def _stand_still(self, units: Indices, component: int, rounding: float) -> bool:
        """Whether a third of them do. Of a tail mean's, only the one outside the tail does."""
        still = 0
        for unit in units:
            with np.errstate(invalid="ignore"):
                steps = np.diff(self.probes.fading(unit[None])[:, component])
            still += int(np.count_nonzero(np.abs(steps) <= rounding) > _MOST_STILL_STEPS)
            if 3 * still >= len(units):
                return True
        return False


def _classes(values: Floats, rounding: float) -> tuple[Floats, Indices]:
    """The values that differ by more than rounding, and a unit that has each."""
    order = np.argsort(values)
    units = order[np.diff(values[order], prepend=-np.inf) > rounding]
    return values[units], units
