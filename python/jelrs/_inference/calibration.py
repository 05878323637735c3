"""`jel`'s choice of calibration, and the null distribution that it gives."""

import functools
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs import _core
from jelrs._design.design import Design
from jelrs._estimates.likelihood import Likelihood
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, pick
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import Floats, Indices

from .block_correction import BlockCorrection
from .null_distributions import (
    Bartlett,
    ChiSquare,
    NullDistribution,
    Resampled,
    ScaledChiSquare,
    ScaledF,
)

_CHI_SQUARE = ChiSquare(1)
_RATIOS = "the ratios of `n_resamples`"


class Calibration(NamedTuple):
    # None leaves the choice to the design.
    name: str | None = None
    adjusted: bool = False
    n_resamples: int = 0
    seed: int = 0

    @classmethod
    def from_keywords(cls, name: str | None, adjusted: Any, n_resamples: Any, rng: Any) -> Self:
        validation.one_of(name, "calibration", (None, "chi2", "f", "bartlett", "bootstrap"))
        adjusted = validation.flag(adjusted, "adjusted")
        if adjusted and name in ("bartlett", "bootstrap"):
            raise ValueError(f'`adjusted=True` needs the calibration "chi2" or "f", not {name!r}')
        if name != "bootstrap":
            return cls(name, adjusted)
        count = validation.integer(n_resamples, "n_resamples", 1)
        return cls(name, adjusted, count, validation.seed(rng))

    def check_design(self, design: Design, has_blocks: bool) -> None:
        if has_blocks and (self.adjusted or self.name not in (None, "chi2")):
            raise ValueError(
                "`blocks` have their own calibration: leave `calibration` and `adjusted` out"
            )
        if design.stratified and self.name == "bootstrap":
            raise ValueError(
                '`calibration="bootstrap"` pools all units, so it cannot respect `strata`: use "f"'
            )

    def choice(self, design: Design, *, joint: bool) -> str:
        if design.blocks is not None:
            return "block"
        has_few_units = design.clusters is not None or design.stratified
        return self.name or ("f" if joint or has_few_units else "chi2")

    def describe(self, design: Design, *, joint: bool) -> str:
        name = self.choice(design, joint=joint)
        return f"{'adjusted ' * self.adjusted}jackknife empirical likelihood, {name} calibration"

    def null_distribution(
        self, likelihood: Likelihood, correction: BlockCorrection | None, dispatcher: Dispatcher
    ) -> NullDistribution:
        """Of each element's ratio alone."""
        info, sizes = likelihood.info, likelihood.sizes
        match self.choice(info.design, joint=False):
            case "chi2":
                return _CHI_SQUARE
            case "f":
                return ScaledF(1, info.per_element(sizes.degrees_of_freedom(info.design)))
            case "block":
                scale = _block_scale(info.design)
                if correction is None:
                    return ScaledChiSquare(1, scale)
                return correction.null_distribution(info, scale)
            case "bartlett":
                spans = likelihood.spans()
                constants = [_core.bartlett(likelihood.rows(s), info.workers) for s in spans]
                units = info.per_element(sizes.units(info.design))
                return Bartlett(1 + np.concatenate(constants) / units)
            case _:
                ratios = allocate((len(likelihood.estimate), self.n_resamples), _RATIOS)
                firsts = np.zeros(len(ratios), np.intp)
                resample_ratios(likelihood, self.seed, firsts, ratios, dispatcher)
                return Resampled(ratios)

    def joint_null_distribution(
        self,
        likelihood: Likelihood,
        correction: BlockCorrection | None,
        elements: Indices,
        rank: int,
    ) -> NullDistribution:
        """Of the ratio of these elements together, which have the same units."""
        info, columns = likelihood.info, elements // likelihood.info.n_components
        nu = pick(likelihood.sizes.degrees_of_freedom(info.design), columns[:1])
        match self.choice(info.design, joint=True):
            case "chi2" | "block":
                return asymptotic_distribution(info.design, correction, columns, rank)
            case "f" if nu[0] < rank:
                raise ValueError(
                    f"the design has {nu[0]} degrees of freedom, too few to test {rank} components"
                )
            case "f":
                return ScaledF(rank, nu)
            case "bartlett" if rank > 1:
                raise ValueError(
                    'the "bartlett" calibration is for one dimension: use "f" or "bootstrap"'
                )
            case "bartlett":
                row, _ = likelihood.complete_rows(elements[:1])
                return Bartlett(1 + _core.bartlett(row, info.workers) / row.shape[1])
            case _:
                ratios = allocate((1, self.n_resamples), _RATIOS)
                rows, _ = likelihood.complete_rows(elements)
                _core.resampled_joint_ratios(rows, self.seed, ratios, info.workers)
                if np.isnan(ratios).any():
                    raise ValueError(
                        "the joint empirical likelihood did not converge on a resample"
                    )
                return Resampled(ratios)


def asymptotic_distribution(
    design: Design, correction: BlockCorrection | None, columns: Indices, rank: int
) -> NullDistribution:
    """Chi-square for a joint ratio of these columns, scaled and corrected under blocks."""
    if design.blocks is None:
        return ChiSquare(rank)
    if correction is None:
        return ScaledChiSquare(rank, _block_scale(design))
    return correction.joint_null_distribution(columns, _block_scale(design), rank)


def adjusted_ceiling(units: Any) -> Any:
    """The adjusted ratio's limit far from the data."""
    a = np.maximum(1, np.log(units) / 2)
    return -2 * (
        units * np.log((units + 1) * a / (units * (a + 1))) + np.log((units + 1) / (a + 1))
    )


def beyond_ceiling(level: float) -> str:
    return (
        f"too few units for `adjusted=True` at the level {level}: the adjusted ratio never reaches "
        "the cut, so the interval has no end"
    )


def resample_ratios(
    likelihood: Likelihood, seed: int, firsts: Indices, out: Floats, dispatcher: Dispatcher
) -> None:
    """Fills a row of `out` for each element. `firsts` numbers each element's first resample."""
    workers = likelihood.info.workers

    def resample(inputs: tuple[Floats, Indices], part: Floats) -> None:
        _core.resampled_ratios(inputs[0], seed, inputs[1], part, workers)

    def inputs(rows: Floats, firsts: Indices, span: range) -> tuple[Floats, Indices]:
        if len(rows) == 1:
            return rows, firsts + span.start
        return rows[span.start : span.stop], firsts[span.start : span.stop]

    for elements in likelihood.spans():
        rows = likelihood.rows(elements)
        # One element is split by its resamples, and several by element.
        axis, of_span = int(len(rows) == 1), functools.partial(inputs, rows, firsts[elements])
        dispatcher.fill(out[elements], axis, resample, of_span)


def _block_scale(design: Design) -> float:
    """n / (blocks * length), since overlapping blocks use each row several times."""
    assert design.strata.block_share is not None
    return 1 / (design.n_units * design.strata.block_share)
