"""Type aliases."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Codes: TypeAlias = NDArray[np.uint32]
Shape: TypeAlias = tuple[int, ...]

# A Python scalar for a scalar statistic of one column, and otherwise an array.
Shaped: TypeAlias = Any

Alternative: TypeAlias = Literal["two-sided", "less", "greater"]
NanPolicy: TypeAlias = Literal["raise", "omit", "pass"]

# The range of a parameter that may take any value.
UNBOUNDED = (-math.inf, math.inf)
