"""How the rows were sampled: their samples, weights, clusters, strata or blocks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jelrs import _core
from jelrs._input.alignment import same_rows
from jelrs._input.factorize import show_label
from jelrs._utils.types import Codes, Floats

from .strata import Strata

# Rust numbers rows with 32 bits.
_MOST_ROWS = 2**31


class Clusters(NamedTuple):
    of_row: Codes
    labels: NDArray[Any]
    # Whether a row's cluster follows from its position, as in the grouped jackknife.
    positional: bool


class BlockPlan(NamedTuple):
    """`jelrs.Blocks` with its defaults filled in."""

    length: int
    step: int
    kind: str
    correct: bool


@dataclass(eq=False)
class Design:
    """Never changed once made, because `native` is built from it once."""

    # The name, number of rows and pandas index of each sample.
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    row_labels: tuple[Any, ...]
    strata: Strata
    weights: Floats | None = None
    clusters: Clusters | None = None
    # Whether the strata are the user's `strata`, and not just the samples.
    stratified: bool = False
    blocks: BlockPlan | None = None
    # Whether an equation's rows count each cluster by its size.
    weighs_by_size: bool = False
    # The user's label of each stratum.
    stratum_labels: NDArray[Any] | None = None
    _native: _core.Design | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": None}

    @property
    def n_units(self) -> int:
        return sum(self.strata.sizes)

    @property
    def degrees_of_freedom(self) -> int:
        """Units minus strata, if every unit has positive weight."""
        return self.n_units - (len(self.strata.sizes) if self.stratified else 1)

    @property
    def has_single_rows(self) -> bool:
        """Whether each unit is one row."""
        return self.clusters is None and self.blocks is None

    @property
    def rare_class_hint(self) -> str:
        """For a message on failed resamples, where strata could prevent them."""
        hint = ". If resamples lose a rare class, pass the classes as `strata=`, which keeps each"
        return hint if self.has_single_rows and not self.stratified else ""

    def sample_ranges(self) -> Iterator[tuple[int, int]]:
        """The first row of each sample, and the row after its last."""
        return itertools.pairwise(itertools.accumulate(self.sizes, initial=0))

    @property
    def native(self) -> _core.Design:
        if self._native is None:
            clusters, blocks = self.clusters, self.blocks
            self._native = _core.Design(
                self.sizes,
                self.strata,
                self.weights,
                clusters and (clusters.of_row, clusters.positional),
                blocks and (blocks.length, blocks.step, blocks.kind == "stationary"),
                self.weighs_by_size,
            )
        return self._native

    def in_blocks(self, plan: BlockPlan) -> "Design":
        overhang = plan.length - 1 if plan.kind in ("moving", "nonoverlapping") else 0
        counts = [-((overhang - size) // plan.step) for size in self.sizes]
        strata = Strata(counts, block_share=plan.length / sum(self.sizes))
        return replace(self, strata=strata, blocks=plan)

    def label_unit(self, unit: int) -> Any:
        """A cluster's label, a row's index label, or else the unit's number."""
        if self.clusters is not None:
            return self.clusters.labels[unit]
        if self.blocks is None:
            for (start, stop), labels in zip(self.sample_ranges(), self.row_labels, strict=True):
                if labels is not None and start <= unit < stop:
                    return labels[unit - start]
        return unit

    def name_unit(self, unit: int) -> str:
        if self.clusters is not None:
            return f"cluster {show_label(self.clusters.labels, unit)}"
        counts = self.strata.sizes if self.blocks else self.sizes
        sample = int(np.searchsorted(np.cumsum(counts), unit, side="right"))
        place = unit - sum(counts[:sample])
        where = f" of `{self.names[sample]}`" if len(counts) > 1 else ""
        if self.blocks is None:
            return f"row {place}{where}"
        return f"block {place}{where}, which starts at row {place * self.blocks.step}"


def independent(
    names: tuple[str, ...], sizes: tuple[int, ...], row_labels: tuple[Any, ...]
) -> Design:
    if sum(sizes) > _MOST_ROWS:
        raise ValueError(f"there are {sum(sizes):,} rows, and the limit is {_MOST_ROWS:,}")
    return Design(names, sizes, row_labels, Strata(sizes))


def paired(names: tuple[str, ...], sizes: tuple[int, ...], row_labels: tuple[Any, ...]) -> Design:
    """The one sample that these columns of the same rows make."""
    if len(set(sizes)) > 1:
        found = ", ".join(f"`{name}` has {size}" for name, size in zip(names, sizes, strict=True))
        raise ValueError(f"paired columns must have the same length, but {found} rows")
    return independent((", ".join(names),), sizes[:1], (same_rows(row_labels, names),))
