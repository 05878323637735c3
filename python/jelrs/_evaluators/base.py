"""What the verbs need of a statistic on its data, whether built in or the user's function."""

import concurrent.futures
import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from jelrs._design import survey
from jelrs._design.design import Design
from jelrs._estimates.base import EstimateInfo, Estimates
from jelrs._estimates.counts import CountData, Counted
from jelrs._estimates.likelihood import Likelihood
from jelrs._estimates.pseudo_values import PseudoValues
from jelrs._estimates.recheck import Recheck
from jelrs._estimates.replicates import Replicates
from jelrs._utils.dispatcher import Dispatcher
from jelrs._utils.types import Floats, Indices, NanPolicy
from jelrs.stats._base import Statistic, Tags

from .variation import constant_samples


class Keywords(NamedTuple):
    """The keywords that the verbs share."""

    axis: int = 0
    paired: bool | None = None
    vectorized: bool | None = None
    nan_policy: NanPolicy = "raise"
    workers: int | None = None
    executor: concurrent.futures.Executor | None = None
    progress: bool | None = None
    weights: Any = None
    groups: Any = None
    strata: Any = None
    # Whether the verb draws resamples. The others delete units.
    draws: bool = False
    # Whether the rows are in time order, so that none may be omitted or moved.
    is_time_series: bool = False
    # Whether the user's function may be probed by a few extra calls.
    check: bool = True

    def by_sample(self, data: Any, names: Sequence[str], order: Sequence[str]) -> Self:
        """With a tuple for each keyword that is a dict, in the order of the samples' `names`.

        `order` is that of the statistic's own arguments.
        """
        tuples = {}
        for keyword, value in self._per_row().items():
            if isinstance(value, Mapping):
                if set(value) != set(names):
                    raise ValueError(
                        f"as a dict, `{keyword}` needs the keys {list(names)}, not {list(value)}"
                    )
                tuples[keyword] = tuple(value[name] for name in names)
            elif isinstance(value, tuple) and isinstance(data, Mapping) and [*data] != [*order]:
                raise ValueError(
                    f"`data` has its keys in the order {list(data)}, and the statistic in the "
                    f"order {list(order)}, so a tuple of `{keyword}` could mean either: pass "
                    f"`{keyword}` as a dict with the same keys"
                )
        return self._replace(**tuples) if tuples else self  # type: ignore[arg-type]

    def _per_row(self) -> dict[str, Any]:
        return {"weights": self.weights, "groups": self.groups, "strata": self.strata}

    def design(self, rows: Design, title: str, weights_refusal: str | None) -> Design:
        """`rows` with the weights, clusters and strata, for the statistic called `title`."""
        if self.weights is None and self.groups is None and self.strata is None:
            return rows
        if self.weights is not None and weights_refusal:
            raise ValueError(f"{title} does not take `weights`: {weights_refusal}")
        survey.require_same_rows(rows, self._per_row())
        if self.weights is not None:
            rows = survey.with_weights(rows, self.weights)
        # Deleting a unit of a stratum reweights the others. The bootstrap can do without that.
        if self.strata is not None and weights_refusal and not self.draws:
            raise ValueError(
                f"`strata` need a statistic that takes weights, and {title} does not: "
                f"{weights_refusal}"
            )
        if self.groups is None and self.strata is None:
            return rows
        return survey.with_units(rows, self.groups, self.strata, self.paired, not weights_refusal)


class Evaluator(ABC):
    """A method that takes a `design` takes that of `info`, or the same rows split into blocks."""

    info: EstimateInfo
    dispatcher: Dispatcher
    # The user's function has no statistic, and the default tags.
    statistic: Statistic | None = None
    tags: Tags = Tags()
    # Those that need no kernel.
    by_products: Mapping[str, Floats] = {}

    @property
    @abstractmethod
    def is_one_series(self) -> bool:
        """Whether the statistic reads one number from each row."""

    @abstractmethod
    def pseudo_values(self, design: Design) -> PseudoValues:
        """From deleting each unit of `design`."""

    @abstractmethod
    def replicates(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        """Bootstrap replicates, NaN where they fail."""

    @abstractmethod
    def replicate_errors(self, seed: int, count: int) -> Floats:
        """The jackknife standard error within each of the same replicates."""

    def equation(self, design: Design) -> Likelihood:
        """What `jel` solves where the tags say so. It keeps this evaluator's data."""
        return self.pseudo_values(design)

    def find_counts(self) -> Counted | None:
        """The columns that are count data. If all are, `info` gets the range of such data."""
        return None

    def count_data(self) -> CountData | None:
        """The same, as elements that no longer share memory with the caller's data."""
        return None

    def shuffles(self, value: Floats) -> bool:
        """Whether shuffling makes `value` true."""
        null = self.tags.shuffled_value
        return null is not None and np.allclose(value, null, rtol=1e-12, atol=0)

    def shuffled_ratios(
        self, value: Floats, seed: int, firsts: Indices, count: int
    ) -> Floats | None:
        """Signed ratios on shuffles of each column, or None unless shuffling makes `value` true.

        `firsts` numbers each column's first shuffle.
        """
        return None

    def check_variation(self, estimates: Estimates) -> None:
        """Refuses the elements that rest on a constant sample."""
        if failures := constant_samples(estimates):
            estimates.overrule(failures)

    def check(self, pseudo_values: PseudoValues, *, refuse_totals: bool) -> None:
        """Refuses a statistic, or data, that the jackknife cannot handle."""
        self.check_variation(pseudo_values)

    def check_replicates(self, replicates: Replicates, seed: int) -> None:
        """Refuses a statistic, or data, that the bootstrap cannot handle."""
        self.check_variation(replicates)

    def recheck(self, estimates: Estimates) -> Recheck | None:
        """For a result that will call the user's function again, a check that it is unchanged."""
        return None

    def curvature(self, pseudo_values: PseudoValues) -> Floats | None:
        """Each element's curvature, where finding it takes more calls. None is zero."""
        return None

    def for_deletions(self) -> "Evaluator":
        """The evaluator whose leave-one-out values stand in for this one's."""
        return self

    def for_draws(self) -> "Evaluator":
        """The evaluator to bootstrap. For a total, each sample is a stratum, drawn as one."""
        return self

    def detached(self) -> "Evaluator":
        """The same, on data that the caller cannot change."""
        return self

    def local(self) -> Self:
        """The same without its executor, which cannot be pickled and may soon be shut down."""
        if self.dispatcher.executor is None:
            return self
        local = copy.copy(self)
        local.dispatcher = Dispatcher()
        return local
