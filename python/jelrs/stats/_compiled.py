"""Recognises a compiled kernel, without importing numba."""

import re
from typing import Any, NamedTuple

_FILTER = re.compile(
    r"int \(double \*, (npy_intp|intptr_t|ssize_t|Py_ssize_t|long long|longlong|long), "
    r"double \*, void \*\)"
)
_OF_DOUBLES = re.compile(r"double \(double(, double){0,3}\)")


class Compiled(NamedTuple):
    capsule: object
    # How many numbers it takes by value, or None if it takes a pointer to all of them.
    doubles: int | None
    # Keeps the machine code alive.
    owner: object


def recognise(kernel: Any) -> Compiled | None:
    """None for anything but a `scipy.LowLevelCallable` or a numba `cfunc`."""
    is_cfunc = hasattr(kernel, "address") and hasattr(kernel, "ctypes")
    if not (is_cfunc or isinstance(kernel, tuple)):
        return None
    from scipy import LowLevelCallable

    wrapped: Any = LowLevelCallable(kernel.ctypes) if is_cfunc else kernel
    if not isinstance(wrapped, LowLevelCallable):
        return None
    signature, doubles = wrapped.signature, None
    if _OF_DOUBLES.fullmatch(signature):
        doubles = signature.count("double") - 1
        if is_cfunc and _may_raise(kernel):
            raise ValueError(
                "this `cfunc` may raise, and would then return 0 as if that were its value. "
                'Compile it with `error_model="numpy"` and no `raise` or `cache`, or return 1 from '
                "`intc(CPointer(float64), intp, CPointer(float64), voidptr)`"
            )
    elif not _FILTER.fullmatch(signature):
        raise ValueError(
            "a compiled `kernel` must have the signature `double (double, ...)`, with 1 to 4 "
            f"arguments, or `int (double *, intptr_t, double *, void *)`, not `{signature}`"
        )
    return Compiled(tuple.__getitem__(wrapped, 0), doubles, (kernel, wrapped))


def _may_raise(cfunc: Any) -> bool:
    """numba reports an exception by this call, and optimises it away if there can be none."""
    code = cfunc.inspect_llvm()
    return not re.search(r"define .*cfunc", code) or bool(
        re.search(r"call .*@PyErr_WriteUnraisable", code)
    )
