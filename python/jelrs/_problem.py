"""What the verbs need of a statistic on its data, whether built in or a Python callable."""

import concurrent.futures
import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

from . import _design, _options
from ._design import Design
from ._findings import Replicates, Subject
from ._likelihood import Likelihood
from ._shards import Runner
from ._table import PseudoValues
from ._types import Floats, Indices, NanPolicy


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
    # Whether the statistic must take weights to have strata, as it must when units are deleted.
    strata_need_weights: bool = True

    @classmethod
    def checked(
        cls,
        axis: Any,
        paired: Any,
        vectorized: Any,
        nan_policy: NanPolicy,
        workers: Any,
        executor: Any,
        progress: Any,
        *design: Any,
    ) -> "Keywords":
        if executor is not None and not isinstance(executor, concurrent.futures.Executor):
            raise TypeError(
                "`executor` must be a `concurrent.futures.Executor`, such as Dask's "
                f"`client.get_executor()`, not {type(executor).__name__}"
            )
        return cls(
            axis if type(axis) is int else _options.integer(axis, "axis", -64),
            paired if paired is None else _options.flag(paired, "paired"),
            vectorized if vectorized is None else _options.flag(vectorized, "vectorized"),
            _options.one_of(nan_policy, "nan_policy", ("raise", "omit", "pass")),
            _options.threads(workers),
            executor,
            progress if progress is None else _options.flag(progress, "progress"),
            *design,
        )

    def design(self, rows: Design, title: str, refusal: str | None) -> Design:
        """`rows` with weights, clusters and strata. `refusal` is why `title` takes no weights."""
        if self.weights is not None:
            if refusal:
                raise ValueError(f"{title} does not take `weights`: {refusal}")
            rows = _design.with_weights(rows, self.weights)
        if self.strata is not None and refusal and self.strata_need_weights:
            raise ValueError(
                f"`strata` need a statistic that takes weights, and {title} does not: {refusal}"
            )
        if self.groups is None and self.strata is None:
            return rows
        return _design.with_units(rows, self.groups, self.strata, self.paired, not refusal)


class Problem(ABC):
    subject: Subject
    runner: Runner

    def here(self) -> Self:
        """The problem without its executor, which cannot be pickled and may soon be shut down."""
        if self.runner.executor is None:
            return self
        local = copy.copy(self)
        local.runner = Runner()
        return local

    def shuffle(self, value: Floats, seed: int, firsts: Indices, count: int) -> Floats | None:
        """Signed ratios on shuffles of each column, if shuffling makes `value` the truth.

        `firsts` numbers each column's first shuffle.
        """
        return None

    @property
    @abstractmethod
    def array_count(self) -> int:
        """How many arrays the statistic takes."""

    @abstractmethod
    def tabulate(self, design: Design) -> PseudoValues:
        """The pseudo-values, deleting the units of `design`."""

    def stand_in(self) -> "Problem":
        """The problem whose leave-one-out values stand for this one's."""
        return self

    def equation(self, design: Design) -> Likelihood:
        """What `jel` solves where the statistic says so. The problem must be detached."""
        return self.tabulate(design)

    @abstractmethod
    def replicate(
        self, design: Design, seed: int, count: int, residual_order: int | None
    ) -> Replicates:
        """Bootstrap replicates, NaN where they fail."""

    @abstractmethod
    def replicate_errors(self, seed: int, count: int) -> Floats:
        """The jackknife standard error within each of the same replicates."""

    @abstractmethod
    def detached(self) -> "Problem":
        """The same problem on data that the caller cannot change."""

    @abstractmethod
    def check(self, table: PseudoValues, *, refuse_totals: bool) -> None:
        """Refuse a statistic that the jackknife cannot handle."""


def missing_value(name: str, place: str) -> ValueError:
    return ValueError(
        f"`{name}` has a missing value (NaN, null or masked) at {place}: "
        'pass `nan_policy="omit"` to leave such rows out'
    )


def split(data: Any, single: bool) -> tuple[Any, ...]:
    """The arrays in `data`. A tuple of numbers is one array, if `single` ones are wanted."""
    if not isinstance(data, tuple):
        return (data,)
    is_one_array = not data or isinstance(data[0], str) or not hasattr(data[0], "__len__")
    return (data,) if single and is_one_array else data
