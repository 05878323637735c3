"""Adds the user's `weights`, `groups` and `strata` to a design."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jelrs._input.alignment import same_rows
from jelrs._input.arrays import as_float_array
from jelrs._input.factorize import Numbered, factorize, factorize_pairs, show_label
from jelrs._input.frames import row_labels
from jelrs._utils import validation
from jelrs._utils.types import Codes

from .design import Clusters, Design, independent
from .strata import Strata


def require_same_rows(design: Design, keywords: Mapping[str, Any]) -> None:
    """The indexes of the keywords must agree with the data's, and with each other."""
    given = {
        name: _per_sample(design, keyword, name)
        for name, keyword in keywords.items()
        if not (keyword is None or isinstance(keyword, numbers.Number))
    }
    for sample, (name, labels) in enumerate(zip(design.names, design.row_labels, strict=True)):
        indexes = (row_labels(arrays[sample]) for arrays in given.values())
        same_rows([labels, *indexes], [name, *given])


def with_weights(design: Design, weights: Any) -> Design:
    given = [as_float_array(own, "weights") for own in _per_sample(design, weights, "weights")]
    samples = _one_for_each_row(design, given, "weights")
    for sample in samples:
        if not 0 <= sample.min() <= (largest := sample.max()) < np.inf:
            row = np.argmin(np.isfinite(sample) & (sample >= 0))
            raise ValueError(
                f"`weights` must be finite and not negative or missing, but row {row} is "
                f"{sample[row]}"
            )
        if largest == 0:
            raise ValueError("`weights` are all zero in a sample")
    return replace(design, weights=np.concatenate(samples))


def with_units(
    design: Design, groups: Any, strata: Any, paired: bool | None, reweight: bool
) -> Design:
    """Adds clusters and strata. A cluster label means a different cluster in each stratum."""
    sample = design.strata.codes()
    stratum, stratum_labels = np.zeros_like(sample), None
    if strata is not None:
        stratum, stratum_labels = _numbered(design, strata, "strata")
    clusters, first_rows = None, np.arange(len(sample), dtype=np.uint32)
    if groups is not None:
        by_position = isinstance(groups, numbers.Number)
        code, labels = (
            _by_position(design, groups) if by_position else _numbered(design, groups, "groups")
        )
        of_row, first_rows = factorize_pairs(stratum, code)
        if len(design.sizes) > 1 and not by_position:
            _check_pairing(code[sample != sample[first_rows][of_row]], labels, paired)
        if len(design.sizes) > 1 and not paired:
            of_row, first_rows = factorize_pairs(sample, of_row)
        clusters = Clusters(of_row, labels[code[first_rows]], by_position and strata is None)
        if paired:
            sample = np.zeros_like(sample)

    of_unit, first_units = factorize_pairs(sample[first_rows], stratum[first_rows])
    sizes = np.bincount(of_unit)
    if sizes.min() < 2:
        row = first_rows[first_units[np.argmin(sizes)]]
        if stratum_labels is None:
            raise ValueError("`groups` must divide each sample into at least 2 clusters, not 1")
        raise ValueError(
            f"stratum {show_label(stratum_labels, stratum[row])} has only one unit, so its "
            "variance is unknown: merge it with a similar stratum"
        )
    if stratum_labels is None:
        return replace(design, strata=Strata(sizes.tolist()), clusters=clusters)
    in_strata = Strata(sizes.tolist(), of_unit, [True] * len(sizes) if reweight else ())
    own = stratum_labels[stratum[first_rows[first_units]]]
    return replace(design, strata=in_strata, clusters=clusters, stratified=True, stratum_labels=own)


def sample_alone(design: Design, sample: int) -> Design:
    """One sample and its clusters, from a design with no weights, strata or blocks."""
    if len(design.sizes) == 1:
        return design
    own = slice(sample, sample + 1)
    rows = independent(design.names[own], design.sizes[own], design.row_labels[own])
    if (clusters := design.clusters) is None:
        return rows
    start, stop = list(design.sample_ranges())[sample]
    codes = clusters.of_row[start:stop]
    groups = len(np.unique(codes)) if clusters.positional else codes
    return with_units(rows, groups, None, None, reweight=False)


def _check_pairing(shared: Codes, labels: NDArray[Any], paired: bool | None) -> None:
    """`shared` has the labels that are in several samples."""
    if paired is None and len(shared):
        raise ValueError(
            f"the label {show_label(labels, shared[0])} is in the `groups` of several samples: "
            "pass `paired=True` if it is one cluster, or `paired=False` if the clusters are "
            "unrelated"
        )
    if paired and not len(shared):
        raise ValueError(
            "`paired=True` matches clusters by label, but the samples' `groups` share none: give "
            'both the same kind of label (1 is not "1"), or pass `paired=False`'
        )


def _by_position(design: Design, groups: Any) -> tuple[Codes, NDArray[Any]]:
    count = validation.integer(groups, "groups", 2)
    if count > min(design.sizes):
        raise ValueError(f"`groups={count}` exceeds the {min(design.sizes)} rows of a sample")
    codes = [np.arange(size, dtype=np.uint32) % np.uint32(count) for size in design.sizes]
    return np.concatenate(codes), np.arange(count)


def _numbered(design: Design, labels: Any, name: str) -> Numbered:
    samples = [Numbered.of_rows(sample, name) for sample in _per_sample(design, labels, name)]
    codes = _one_for_each_row(design, [sample.codes for sample in samples], name)
    return factorize(list(map(Numbered, codes, (sample.labels for sample in samples))), name)


def _per_sample(design: Design, keyword: Any, name: str) -> Sequence[Any]:
    count = len(design.sizes)
    samples = (keyword,) if count == 1 else keyword
    if not isinstance(samples, tuple) or len(samples) != count:
        raise ValueError(
            f"`{name}` must be a tuple with one array for each sample: ({', '.join(design.names)})"
        )
    return samples


def _one_for_each_row(
    design: Design, samples: Sequence[NDArray[Any]], name: str
) -> list[NDArray[Any]]:
    """As 1-D arrays. A table of one column is that column."""
    for sample, sample_name, size in zip(samples, design.names, design.sizes, strict=True):
        if sample.shape not in ((size,), (size, 1)):
            raise ValueError(
                f"`{name}` must have one entry for each of the {size} rows of `{sample_name}`, "
                f"but has shape {sample.shape}"
            )
    return [sample.reshape(-1) for sample in samples]
