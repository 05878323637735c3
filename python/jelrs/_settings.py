"""`jel`'s choice of calibration, and the reference law that it gives."""

from typing import Any, NamedTuple

import numpy as np

from . import _core, _options
from ._calibration import Bartlett, Reference, Resampled, Scaled, ScaledF, SquaredNormal, pick
from ._correction import Correction
from ._design import Design
from ._faults import allocate
from ._likelihood import Likelihood
from ._shards import LOCAL, Runner
from ._types import Floats, Indices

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
        if design.blocks is not None:
            return "block"
        has_few_units = design.clusters is not None or design.stratified
        return self.calibration or ("f" if joint or has_few_units else "chi2")

    def describe(self, design: Design, *, joint: bool) -> str:
        calibration = self.choice(design, joint=joint)
        return (
            f"{'adjusted ' * self.adjusted}jackknife empirical likelihood, {calibration} "
            "calibration"
        )

    def reference(
        self, likelihood: Likelihood, correction: Correction | None, runner: Runner = LOCAL
    ) -> Reference:
        """Of each element alone."""
        subject, census = likelihood.subject, likelihood.census
        match self.choice(subject.design, joint=False):
            case "chi2":
                return _CHI_SQUARE
            case "f":
                return ScaledF(1, subject.per_element(census.degrees_of_freedom(subject.design)))
            case "block":
                scale = _block_scale(subject.design)
                return correction.reference(subject, scale) if correction else Scaled(1, scale)
            case "bartlett":
                constants = [
                    _core.bartlett(likelihood.rows(span), subject.workers)
                    for span in likelihood.spans()
                ]
                return Bartlett(
                    1
                    + np.concatenate(constants) / subject.per_element(census.units(subject.design))
                )
            case _:
                ratios = allocate(
                    (len(likelihood.estimate), self.n_resamples), "the ratios of `n_resamples`"
                )
                resample_ratios(
                    likelihood, self.seed, np.zeros(len(ratios), np.intp), ratios, runner
                )
                return Resampled(ratios)

    def joint_reference(
        self, likelihood: Likelihood, correction: Correction | None, elements: Indices, rank: int
    ) -> Reference:
        """Of these elements together, which have the same units."""
        subject, columns = likelihood.subject, elements // likelihood.subject.width
        nu = pick(likelihood.census.degrees_of_freedom(subject.design), columns[:1])
        match self.choice(subject.design, joint=True):
            case "chi2":
                return SquaredNormal(rank)
            case "f" if nu[0] < rank:
                raise ValueError(
                    f"the design has {nu[0]} degrees of freedom, too few to test {rank} components"
                )
            case "f":
                return ScaledF(rank, nu)
            case "block":
                scale = _block_scale(subject.design)
                return (
                    correction.joint_reference(columns, scale, rank)
                    if correction
                    else Scaled(rank, scale)
                )
            case "bartlett" if rank > 1:
                raise ValueError(
                    'the "bartlett" calibration is for one dimension: use "f" or "bootstrap"'
                )
            case "bartlett":
                row = likelihood.complete_rows(elements[:1])[0]
                return Bartlett(1 + _core.bartlett(row, subject.workers) / row.shape[1])
            case _:
                ratios = allocate((1, self.n_resamples), "the ratios of `n_resamples`")
                _core.resampled_joint_ratios(
                    likelihood.complete_rows(elements)[0], self.seed, ratios, subject.workers
                )
                if np.isnan(ratios).any():
                    raise ValueError(
                        "the joint empirical likelihood did not converge on a resample"
                    )
                return Resampled(ratios)


def resample_ratios(
    likelihood: Likelihood, seed: int, firsts: Indices, out: Floats, runner: Runner
) -> None:
    """Fills a row of `out` for each element. `firsts` numbers each element's first resample."""
    workers = likelihood.subject.workers

    def resample(part: tuple[Floats, Indices, int]) -> Floats:
        ratios = np.empty((len(part[0]), part[2]))
        _core.resampled_ratios(part[0], seed, part[1], ratios, workers)
        return ratios

    for span in likelihood.spans():
        rows, own = likelihood.rows(span), firsts[span]
        if runner.executor is None:
            _core.resampled_ratios(rows, seed, own, out[span], workers)
        elif len(rows) == 1:
            parts = [(rows, own + part.start, len(part)) for part in runner.split([out.shape[1]])]
            out[span] = np.hstack(runner.map(resample, parts))
        else:
            parts = [(rows[part], own[part], out.shape[1]) for part in runner.split([len(rows)])]
            out[span] = np.vstack(runner.map(resample, parts))


def _block_scale(design: Design) -> float:
    """n / (Q l), since overlapping blocks use each row several times."""
    assert design.pools.block_share is not None
    return 1 / (design.n_units * design.pools.block_share)
