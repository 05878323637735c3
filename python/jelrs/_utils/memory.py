"""The refusal for want of memory, and checks before the libraries that cannot refuse.

OpenBLAS, which NumPy and SciPy each bring, exits or retries forever when it cannot map a buffer.
"""

import functools
import mmap
import os
import sys
from typing import Any

import numpy as np

# In MB. A build of OpenBLAS maps up to this much at its first product, and keeps it.
_BLAS_BUFFER = 132
_STACK = 9
# Importing `scipy.special` maps its libraries, and a stack and a buffer for each BLAS thread.
_SCIPY, _SCIPY_THREAD = 64, 42


class TooLarge(MemoryError, ValueError):
    """The refusal of a request, before any work. Running out midway is a plain `MemoryError`."""


def _require(megabytes: int, what: str) -> None:
    try:
        mmap.mmap(-1, megabytes << 20).close()
    except OSError:
        raise MemoryError(
            f"{what} needs {megabytes} MB of memory, which is more than is left"
        ) from None


def start_blas() -> None:
    """To be called before every matrix product or decomposition."""
    _map_blas_buffer()
    # After a fork, it starts its threads again at any large product.
    _require(_STACK * _blas_threads(), "NumPy's linear algebra")


@functools.cache
def _map_blas_buffer() -> None:
    _require(_BLAS_BUFFER, "NumPy's linear algebra")
    # Smaller products do without the buffer.
    rows = np.ones((3, 5000))
    rows @ rows.T


@functools.cache
def scipy_special() -> Any:
    """The module, which is imported at first use to keep `import jelrs` quick."""
    if "scipy.special" not in sys.modules:
        _require(_SCIPY + _SCIPY_THREAD * _blas_threads(), "importing SciPy")
    from scipy import special

    return special


@functools.cache
def _blas_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked) if asked.isdecimal() and int(asked) else cores, cores, 64)
