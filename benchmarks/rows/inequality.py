"""Statistics of one sorted sample, beside the sort alone."""

import numpy as np

import jelrs
from harness import Job, row
from jelrs import stats

SIZE = 1_000_000


def beside_argsort(name, statistic, target=1 / 1.5, label=None):
    def build(rng):
        x = rng.lognormal(size=SIZE)
        is_ranked = isinstance(statistic, stats.RankedSetMean)
        data = (x, rng.integers(1, 6, SIZE).astype(float)) if is_ranked else x
        return Job(lambda: jelrs.jel(data, statistic).confidence_interval(), lambda: np.argsort(x))

    build.__name__ = name
    row(f"{label or name.replace('_', ' ')}, n = 1,000,000", "`np.argsort`", target)(build)


beside_argsort("gini", stats.Gini(), 1, "Gini")
beside_argsort("mean_difference", stats.GiniMeanDifference(), label="Gini's mean difference")
beside_argsort("mean_absolute_deviation", stats.MeanAbsoluteDeviation())
beside_argsort("probability_weighted_moment", stats.ProbabilityWeightedMoment(3))
beside_argsort("ranked_set_mean", stats.RankedSetMean())
beside_argsort("proportional_hazards_transform", stats.ProportionalHazardsTransform(0.85))
beside_argsort("right_tail_deviation", stats.RightTailDeviation(0.75))
beside_argsort("wang", stats.WangTransform(0.5), label="Wang transform")
beside_argsort("relative_wang", stats.WangTransform(0.5, True), label="relative Wang transform")
beside_argsort("expected_shortfall", stats.ExpectedShortfall(0.95))
beside_argsort(
    "distortion_in_python",
    stats.DistortionRisk(lambda s: s * (2 - s)),
    label="a distortion in Python",
)
