from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._builtin import Request
from ._pools import Pools
from ._types import Codes, Flags, Floats, Indices

__all__ = [
    "CANCELLED",
    "Design",
    "MissingValue",
    "bartlett",
    "boundary",
    "estimate",
    "first_autocorrelations",
    "flat",
    "gains",
    "intervals",
    "joint_ratio",
    "number_labels",
    "optimal_block_lengths",
    "replicate",
    "replicate_errors",
    "resampled_joint_ratios",
    "resampled_ratios",
    "residuals",
    "signed_ratios",
    "simulate_autoregression",
    "spread",
    "tabulate",
    "weights",
]

_Fault: TypeAlias = tuple[int, str, str, int | None]
_Report: TypeAlias = tuple[
    list[_Fault],
    list[_Fault],
    list[tuple[int, int, float]],
    list[tuple[int, list[int], bytes, bytes]],
]

CANCELLED: float

class MissingValue(Exception): ...

@final
class Design:
    def __new__(
        cls,
        sizes: Sequence[int],
        pools: Pools,
        weights: Floats | None,
        clusters: tuple[Codes, bool] | None,
        blocks: tuple[int, int, bool] | None,
    ) -> Self: ...
    @property
    def sizes(self) -> list[int]: ...
    @property
    def weights(self) -> Floats | None: ...
    @property
    def cluster_of_row(self) -> Codes | None: ...
    @property
    def pools(self) -> tuple[list[int], Codes | None, list[bool], float | None]: ...
    @property
    def deletes_single_rows(self) -> bool: ...
    def live_units(self) -> Flags: ...
    def omitting(self, kept: Flags) -> tuple[Design, Codes | None]: ...
    def deletion(self, unit: int) -> tuple[Flags, Floats | None]: ...
    def resample(self, seed: int, replicate: int) -> tuple[Indices, Design]: ...
    def draw_rows(self, seed: int, first: int, out: Indices, workers: int | None) -> None: ...

def number_labels(labels: NDArray[np.int64]) -> tuple[Codes, Codes]: ...
def estimate(request: Request, out: Floats) -> _Report: ...
def tabulate(request: Request, out: Floats) -> tuple[Floats, _Report]: ...
def replicate(
    request: Request, seed: int, residual_order: int | None, out: Floats
) -> tuple[Floats, _Report]: ...
def replicate_errors(request: Request, seed: int, out: Floats) -> None: ...
def spread(table: Floats, estimates: Floats, pools: Pools, workers: int | None) -> Floats: ...
def residuals(
    table: Floats, estimates: Floats, pools: Pools, out: Floats, workers: int | None
) -> None: ...
def gains(table: Floats, pools: Pools, out: Floats, workers: int | None) -> None: ...
def flat(table: Floats, noise: Floats, pools: Pools, workers: int | None) -> Flags: ...
def first_autocorrelations(table: Floats, start: int, stop: int, workers: int | None) -> Floats: ...
def optimal_block_lengths(table: Floats, start: int, stop: int, workers: int | None) -> Floats: ...
def intervals(table: Floats, cuts: Floats, adjusted: bool, workers: int | None) -> Floats: ...
def signed_ratios(
    table: Floats, elements: Indices, means: Floats, adjusted: bool, workers: int | None
) -> Floats: ...
def weights(
    table: Floats,
    elements: Indices,
    means: Floats,
    adjusted: bool,
    out: Floats,
    workers: int | None,
) -> None: ...
def bartlett(table: Floats, workers: int | None) -> Floats: ...
def joint_ratio(
    table: Floats, mean: Sequence[float], adjusted: bool, workers: int | None
) -> tuple[float, int, Floats]: ...
def boundary(
    table: Floats, cut: float, adjusted: bool, count: int, workers: int | None
) -> Floats: ...
def resampled_ratios(table: Floats, seed: int, out: Floats, workers: int | None) -> None: ...
def resampled_joint_ratios(table: Floats, seed: int, out: Floats, workers: int | None) -> None: ...
def simulate_autoregression(
    series: Floats, order: int, seed: int, first: int, out: Floats, workers: int | None
) -> None: ...
