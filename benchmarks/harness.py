"""What a benchmark row is, and how one is measured."""

import ctypes
import importlib
import pkgutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROWS: dict[str, "Row"] = {}


@dataclass
class Job:
    """Both calls go from raw arrays to the answer."""

    ours: Callable[[], object]
    peer: Callable[[], object]
    # Peak memory is reported as a multiple of these arrays, if any are given.
    inputs: tuple[np.ndarray, ...] = ()


@dataclass
class Row:
    job: str
    peer: str
    # The peer's time over ours. Below 1 it allows us more time than the peer.
    target: float
    build: Callable[[np.random.Generator], Job]
    # The most extra memory, as a multiple of the input.
    memory: float | None


def row(job: str, peer: str, target: float, memory: float | None = None) -> Callable:
    def register(build: Callable[[np.random.Generator], Job]) -> None:
        ROWS[build.__name__] = Row(job, peer, target, build, memory)

    return register


def chosen_rows(words: list[str]) -> dict[str, Row]:
    """Those whose name or file contains one of the words, or all if there are none."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "rows")]):
        importlib.import_module(f"rows.{module.name}")
    return {
        name: row
        for name, row in ROWS.items()
        if not words or any(word in f"{row.build.__module__}.{name}" for word in words)
    }


def seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """The median time of a warm call. A slow call is run twice."""
    call()
    times, deadline = [], time.perf_counter() + budget
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def extra_memory(job: Job) -> float:
    """The rise of resident memory during a call, over the input's size. Linux only."""

    def kilobytes(field: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field))

    # Memory that glibc keeps for reuse would not show as a rise.
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    # Writing 5 resets the high-water mark.
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    job.ours()
    return 1024 * (kilobytes("VmHWM") - before) / sum(array.nbytes for array in job.inputs)
