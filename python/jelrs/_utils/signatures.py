"""The parameters of the user's functions."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

_OPTIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    # An annotation may name a type that is imported only for type checkers.
    _OPTIONS = {"annotation_format": annotationlib.Format.FORWARDREF}


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter] | None:
    """None for a compiled function that has no signature."""
    try:
        return inspect.signature(function, **_OPTIONS).parameters
    except (TypeError, ValueError):
        return None
