"""Quantiles of tied data, where a smooth quantile lies between the values that can occur."""

import numpy as np

from jelrs._core import Status
from jelrs._estimates.base import Estimates
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._evaluators.builtin import BuiltinEvaluator
from jelrs._inference.block_correction import BlockCorrection
from jelrs._inference.calibration import Calibration
from jelrs._inference.methods import Method
from jelrs._inference.mover import Mover, Term
from jelrs._utils.types import Indices
from jelrs.results import JelResult

# Below this correlation, treating two estimates as independent undercovers.
_OPPOSED = -0.2


def refuse_ties(estimates: Estimates) -> None:
    """For `jackknife`, whose symmetric interval cannot follow the steps of tied data."""
    if len(tied := estimates.tied):
        message = (
            "many rows share the value at the quantile, and the jackknife's interval fails on such "
            "ties: use `jel` with `Quantile`, `QuantileDifference` or `QuantileRange`"
        )
        estimates.refuse(dict.fromkeys(tied.tolist(), estimates.info.failure(Status.TIED, message)))


def plain_quantiles(
    evaluator: BuiltinEvaluator, estimates: Estimates, tied: Indices, calibration: Calibration
) -> Method:
    """For the `tied` elements of a smooth quantile, or of a difference of two."""
    plan, terms = estimates.info.design.blocks, []
    for sample, statistic in evaluator.tags.plain_terms:
        alone = evaluator.of_sample(sample, statistic)
        rows, correction = calibration.for_equation(alone.info.design), None
        likelihood = alone.equation(rows if plan is None else rows.in_blocks(plan))
        if plan is not None and plan.correct:
            correction = BlockCorrection.of(
                likelihood.info, alone.equation(rows).series(), stretches=calibration.name is None
            )
        method = calibration.method(likelihood, correction, evaluator.dispatcher)
        terms.append(Term(method, likelihood.estimate).only(tied))
    if len(terms) == 1:
        return terms[0].method
    return Mover(terms[0], terms[1], is_opposed=np.zeros(len(tied), bool))


def combine_intervals(
    a: JelResult, b: JelResult, difference: PseudoValues, tied: Indices, paired: bool
) -> Mover:
    """For the `tied` elements of a `difference`, which get the plain estimates and are marked."""
    first, second = (Term(side._inference, side._estimates.estimate).only(tied) for side in (a, b))
    # A side that is not tied itself brought the estimate of its smooth quantile.
    difference.move_estimates(tied, first.estimate - second.estimate)
    difference.extras["tied"] = np.isin(np.arange(len(difference.estimate)), tied).astype(float)
    is_opposed = np.zeros(len(tied), bool)
    if paired:
        of_a, of_b, of_both = a._spread[0, tied], b._spread[0, tied], difference.spread()[0, tied]
        with np.errstate(all="ignore"):
            correlation = (of_a / of_b + of_b / of_a - of_both / of_a * (of_both / of_b)) / 2
        is_opposed = (correlation < _OPPOSED) & np.isfinite(correlation)
    return Mover(first, second, is_opposed)
