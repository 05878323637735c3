"""How the rows were sampled: their samples, weights, clusters, strata or blocks."""

import itertools
import numbers
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _gate, _labels, _options
from ._pools import Pools
from ._types import Codes, Floats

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


class Design(NamedTuple):
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    row_labels: tuple[Any, ...]
    pools: Pools
    weights: Floats | None = None
    clusters: Clusters | None = None
    stratified: bool = False
    blocks: BlockPlan | None = None

    @property
    def n_units(self) -> int:
        return sum(self.pools.sizes)

    def series(self) -> Iterator[tuple[int, int]]:
        """The first row of each sample, and the row after its last."""
        return itertools.pairwise(itertools.accumulate(self.sizes, initial=0))

    def native(self) -> _core.Design:
        clusters, blocks = self.clusters, self.blocks
        return _core.Design(
            self.sizes,
            self.pools,
            self.weights,
            clusters and (clusters.of_row, clusters.positional),
            blocks and (blocks.length, blocks.step, blocks.kind == "stationary"),
        )

    def in_blocks(self, plan: BlockPlan) -> "Design":
        overhang = plan.length - 1 if plan.kind in ("moving", "nonoverlapping") else 0
        counts = [-((overhang - size) // plan.step) for size in self.sizes]
        pools = Pools(counts, block_share=plan.length / sum(self.sizes))
        return self._replace(pools=pools, blocks=plan)

    def label_unit(self, unit: int) -> Any:
        """A cluster's label, a row's index label, or else the unit's number."""
        if self.clusters is not None:
            return self.clusters.labels[unit]
        if self.blocks is None:
            for (start, stop), labels in zip(self.series(), self.row_labels, strict=True):
                if labels is not None and start <= unit < stop:
                    return labels[unit - start]
        return unit

    def name_unit(self, unit: int) -> str:
        if self.clusters is not None:
            return f"cluster {_labels.show(self.clusters.labels, unit)}"
        counts = self.pools.sizes if self.blocks else self.sizes
        sample = int(np.searchsorted(np.cumsum(counts), unit, side="right"))
        place = unit - sum(counts[:sample])
        where = f" of `{self.names[sample]}`" if len(counts) > 1 else ""
        if self.blocks is None:
            return f"row {place}{where}"
        return f"block {place}{where}, which starts at row {place * self.blocks.step}"


def plain(names: tuple[str, ...], sizes: tuple[int, ...], row_labels: tuple[Any, ...]) -> Design:
    if sum(sizes) > _MOST_ROWS:
        raise ValueError(f"there are {sum(sizes):,} rows, and the limit is {_MOST_ROWS:,}")
    return Design(names, sizes, row_labels, Pools(sizes))


def paired(names: tuple[str, ...], sizes: tuple[int, ...], row_labels: tuple[Any, ...]) -> Design:
    """The one sample that these columns of the same rows make."""
    if len(set(sizes)) > 1:
        found = ", ".join(f"`{name}` has {size}" for name, size in zip(names, sizes, strict=True))
        raise ValueError(f"paired columns must have the same length, but {found} rows")
    return plain((", ".join(names),), sizes[:1], (_gate.same_rows(row_labels, names),))


def with_weights(design: Design, weights: Any) -> Design:
    samples = [
        _gate.floats(sample, "weights") for sample in _per_sample(design, weights, "weights")
    ]
    _check_lengths(design, samples, "weights")
    for sample in samples:
        if not 0 <= sample.min() <= (largest := sample.max()) < np.inf:
            row = np.argmin(np.isfinite(sample) & (sample >= 0))
            raise ValueError(
                f"`weights` must be finite and not negative or missing, but row {row} is "
                f"{sample[row]}"
            )
        if largest == 0:
            raise ValueError("`weights` are all zero in a sample")
    return design._replace(weights=np.concatenate(samples))


def with_units(
    design: Design, groups: Any, strata: Any, paired: bool | None, reweight: bool
) -> Design:
    """Adds clusters and strata. A cluster label means a different cluster in each stratum."""
    sample = design.pools.codes()
    stratum, stratum_labels = np.zeros_like(sample), None
    if strata is not None:
        stratum, stratum_labels = _numbered(design, strata, "strata")
    clusters, first_rows = None, np.arange(len(sample), dtype=np.uint32)
    if groups is not None:
        by_position = isinstance(groups, numbers.Number)
        code, labels = (
            _by_position(design, groups) if by_position else _numbered(design, groups, "groups")
        )
        of_row, first_rows = _labels.cross(stratum, code)
        if len(design.sizes) > 1 and not paired:
            shared = sample != sample[first_rows][of_row]
            if paired is None and not by_position and shared.any():
                raise ValueError(
                    f"the label {_labels.show(labels, code[np.argmax(shared)])} is in the `groups` "
                    "of several samples: pass `paired=True` if it is one cluster, or "
                    "`paired=False` if the clusters are unrelated"
                )
            of_row, first_rows = _labels.cross(sample, of_row)
        clusters = Clusters(of_row, labels[code[first_rows]], by_position and strata is None)
        if paired:
            sample = np.zeros_like(sample)

    pool, first_units = _labels.cross(sample[first_rows], stratum[first_rows])
    sizes = np.bincount(pool)
    if sizes.min() < 2:
        row = first_rows[first_units[np.argmin(sizes)]]
        if stratum_labels is None:
            raise ValueError("`groups` must divide each sample into at least 2 clusters, not 1")
        raise ValueError(
            f"stratum {_labels.show(stratum_labels, stratum[row])} has only one unit, so its "
            "variance is unknown: merge it with a similar stratum"
        )
    if strata is None:
        return design._replace(pools=Pools(sizes.tolist()), clusters=clusters)
    pools = Pools(sizes.tolist(), pool, [True] * len(sizes) if reweight else ())
    return design._replace(pools=pools, clusters=clusters, stratified=True)


def _by_position(design: Design, groups: Any) -> tuple[Codes, NDArray[Any]]:
    count = _options.integer(groups, "groups", 2)
    if count > min(design.sizes):
        raise ValueError(f"`groups={count}` exceeds the {min(design.sizes)} rows of a sample")
    codes = [np.arange(size, dtype=np.uint32) % np.uint32(count) for size in design.sizes]
    return np.concatenate(codes), np.arange(count)


def _numbered(design: Design, labels: Any, name: str) -> tuple[Codes, NDArray[Any]]:
    samples = [_labels.as_array(sample, name) for sample in _per_sample(design, labels, name)]
    _check_lengths(design, samples, name)
    return _labels.number(samples, name)


def _per_sample(design: Design, keyword: Any, name: str) -> Sequence[Any]:
    count = len(design.sizes)
    samples = (keyword,) if count == 1 else keyword
    if not isinstance(samples, tuple) or len(samples) != count:
        raise ValueError(
            f"`{name}` must be a tuple with one array for each sample: ({', '.join(design.names)})"
        )
    for sample, sample_name, labels in zip(samples, design.names, design.row_labels, strict=True):
        _gate.same_rows([labels, _gate.row_labels(sample)], [sample_name, name])
    return samples


def _check_lengths(design: Design, samples: Sequence[NDArray[Any]], name: str) -> None:
    for sample, sample_name, size in zip(samples, design.names, design.sizes, strict=True):
        if sample.shape != (size,):
            raise ValueError(
                f"`{name}` must have one entry for each of the {size} rows of `{sample_name}`, "
                f"but has shape {sample.shape}"
            )
