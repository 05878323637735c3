"""What calling a built-in statistic does: it gives the estimate alone."""

from typing import Any

from jelrs._evaluators.base import Keywords
from jelrs._evaluators.builtin import BuiltinEvaluator
from jelrs._utils import validation
from jelrs._utils.types import NanPolicy, Shaped
from jelrs.stats import Statistic


def estimate(
    statistic: Statistic, data: Any, axis: int, weights: Any, nan_policy: NanPolicy
) -> Shaped:
    serial = statistic._tags.serial
    validation.one_of(nan_policy, "nan_policy", ("raise",) if serial else ("raise", "omit"))
    keywords = Keywords(axis=axis, nan_policy=nan_policy, weights=weights, is_time_series=serial)
    return BuiltinEvaluator.from_data(statistic, data, keywords).estimate()


Statistic._estimate = estimate
