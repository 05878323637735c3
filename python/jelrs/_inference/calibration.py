"""`jel`'s choice of calibration, and the null distribution that it gives."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs import _core
from jelrs._design.design import Design
from jelrs._estimates.base import Estimates
from jelrs._estimates.likelihood import Likelihood, Rule
from jelrs._estimates.prepared import ProfileLikelihood
from jelrs._utils import validation
from jelrs._utils.arrays import allocate, pick
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import Floats, Indices

from .block_correction import BlockCorrection
from .floors import Floored, Floors
from .methods import LikelihoodRatio, Method
from .null_distributions import (
    Bartlett,
    ChiSquare,
    NullDistribution,
    Resampled,
    ScaledChiSquare,
    ScaledF,
    student,
)

_CHI_SQUARE = ChiSquare(1)
_RATIOS = "the ratios of `n_resamples`"


class Calibration(NamedTuple):
    # None is the default, "corrected", unless `adjusted` leaves a published one to the design.
    name: str | None = None
    adjusted: bool = False
    n_resamples: int = 0
    seed: int = 0
    # Whether count data get the score interval, as they do unless the user has chosen.
    scores_counts: bool = False

    @classmethod
    def from_keywords(cls, name: str | None, adjusted: Any, n_resamples: Any, rng: Any) -> Self:
        names = (None, "corrected", "chi2", "f", "bartlett", "bootstrap")
        validation.one_of(name, "calibration", names)
        adjusted = validation.flag(adjusted, "adjusted")
        if adjusted and name in ("corrected", "bartlett", "bootstrap"):
            raise ValueError(f'`adjusted=True` needs the calibration "chi2" or "f", not {name!r}')
        if name != "bootstrap":
            is_open = name is None and not adjusted
            return cls(None if name == "corrected" else name, adjusted, 0, 0, is_open)
        count = validation.integer(n_resamples, "n_resamples", 1)
        return cls(name, adjusted, count, validation.seed(rng))

    def check_design(self, design: Design, has_blocks: bool) -> None:
        if has_blocks and (self.adjusted or self.name not in (None, "chi2")):
            raise ValueError(
                "`blocks` have their own calibration: leave `calibration` and `adjusted` out"
            )
        if design.stratified and self.name == "bootstrap":
            raise ValueError(
                '`calibration="bootstrap"` pools all units, so it cannot respect `strata`: use the '
                'default, or "f"'
            )

    def choice(self, estimates: Estimates, *, joint: bool) -> str:
        design = estimates.info.design
        if design.blocks is not None:
            return "block"
        if self.name is not None or joint:
            return self.name or "f"
        if self.adjusted:
            return "f" if design.clusters is not None or design.stratified else "chi2"
        is_calibrated = isinstance(estimates, ProfileLikelihood) and estimates.is_calibrated
        return "chi2" if is_calibrated else "corrected"

    def rule(self, design: Design) -> Rule:
        if self.adjusted:
            return "adjusted"
        if self.name is not None:
            return "centred" if self.name == "bootstrap" else "plain"
        if design.blocks is not None:
            return "centred" if design.blocks.correct else "plain"
        return "corrected"

    def for_equation(self, design: Design) -> Design:
        """An equation has no curvature to correct, so its rows allow for large clusters."""
        is_needed = design.clusters is not None and self.rule(design) == "corrected"
        return replace(design, weighs_by_size=True) if is_needed else design

    @property
    def is_published(self) -> bool:
        """Whether it is as its paper has it, with no centring, curvature or floors."""
        return self.adjusted or self.name not in (None, "bootstrap")

    def describe(self, estimates: Estimates, *, joint: bool) -> str:
        name = self.choice(estimates, joint=joint)
        return f"{'adjusted ' * self.adjusted}jackknife empirical likelihood, {name} calibration"

    def method(
        self, likelihood: Likelihood, correction: BlockCorrection | None, dispatcher: Dispatcher
    ) -> Method:
        """For each element alone."""
        choice, rule = self.choice(likelihood, joint=False), self.rule(likelihood.info.design)
        if choice == "chi2" and rule == "corrected":
            rule = "plain"
        null = self._null_distribution(choice, likelihood, correction, dispatcher)
        method = LikelihoodRatio(likelihood, rule, null, isinstance(likelihood, ProfileLikelihood))
        if self.is_published or (floors := Floors.of(likelihood)) is None:
            return method
        # Where chi-square covers on an equation, it errs only beyond all the rows.
        return Floored(method, floors.endless() if choice == "chi2" else floors)

    def _null_distribution(
        self,
        choice: str,
        likelihood: Likelihood,
        correction: BlockCorrection | None,
        dispatcher: Dispatcher,
    ) -> NullDistribution:
        info, sizes = likelihood.info, likelihood.sizes
        match choice:
            case "corrected" | "f":
                if sizes.positive_weight is None:
                    return student(info.design.degrees_of_freedom)
                return ScaledF(1, info.per_element(sizes.degrees_of_freedom(info.design)))
            case "chi2":
                return _CHI_SQUARE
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
        match self.choice(likelihood, joint=True):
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


def resample_ratios(
    likelihood: Likelihood, seed: int, firsts: Indices, out: Floats, dispatcher: Dispatcher
) -> None:
    """Fills a row of `out` for each element. `firsts` numbers each element's first resample."""
    workers = likelihood.info.workers

    def resample(inputs: tuple[Floats, Indices], part: Floats) -> None:
        _core.resampled_ratios(inputs[0], seed, inputs[1], part, workers)

    def resample_one(row: Floats, first: Indices, span: range, part: Floats) -> None:
        resample((row, first + span.start), part)

    def inputs(rows: Floats, firsts: Indices, span: range) -> tuple[Floats, Indices]:
        return rows[span.start : span.stop], firsts[span.start : span.stop]

    for elements in likelihood.spans():
        data = likelihood.rows(elements), firsts[elements]
        # One element is split by its resamples, and several by element.
        if len(data[0]) == 1:
            dispatcher.fill(out[elements], 1, functools.partial(resample_one, *data))
        else:
            dispatcher.fill(out[elements], 0, resample, functools.partial(inputs, *data))


def _block_scale(design: Design) -> float:
    """n / (blocks * length), since overlapping blocks use each row several times."""
    assert design.strata.block_share is not None
    return 1 / (design.n_units * design.strata.block_share)
