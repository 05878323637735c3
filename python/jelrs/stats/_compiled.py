"""Recognises a compiled kernel, without importing numba, and carries it to other processes."""

import functools
import pickle
import re
import uuid
import weakref
from typing import Any, NamedTuple

_FILTER = re.compile(
    r"int \(double \*, (npy_intp|intptr_t|ssize_t|Py_ssize_t|long long|longlong|long), "
    r"double \*, void \*\)"
)
_OF_DOUBLES = re.compile(r"double \(double(, double){0,3}\)")

# The kernels of this process, by which a copy finds its machine code again.
_LIVE: "weakref.WeakValueDictionary[uuid.UUID, Compiled]" = weakref.WeakValueDictionary()


class Native(NamedTuple):
    """What Rust reads."""

    capsule: object
    doubles: int | None
    # Keeps the machine code alive.
    owner: object


class Compiled:
    """A compiled kernel. In another process a `cfunc` is compiled again, when it is first run."""

    def __init__(self, kernel: Any, wrapped: Any, doubles: int | None) -> None:
        # How many numbers it takes by value, or None if it takes a pointer to all of them.
        self.doubles = doubles
        self.name = getattr(kernel, "__name__", "LowLevelCallable")
        self.key, self.kernel = uuid.uuid4(), kernel
        self.original: Native | None = Native(_capsule(wrapped), doubles, (kernel, wrapped))
        _LIVE[self.key] = self

    def __repr__(self) -> str:
        return str(self.name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"kernel": None, "original": None, "source": self.source}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if (live := _LIVE.get(self.key)) is not None:
            self.original = live.original

    @functools.cached_property
    def source(self) -> bytes | None:
        """A `cfunc`'s Python function, signature and options."""
        if isinstance(self.kernel, tuple):
            return None
        import cloudpickle

        kernel, compiler = self.kernel, self.kernel._compiler
        options = {"locals": dict(compiler.locals), **compiler.targetoptions}
        return bytes(cloudpickle.dumps((kernel.__wrapped__, kernel._sig, options)))

    def native(self) -> Native:
        if self.original is not None:
            return self.original
        if self.source is None:
            raise ValueError(
                "a `scipy.LowLevelCallable` is an address in the process that made it, and cannot "
                "run in another. Leave out `executor`, since it runs on all threads anyway, or "
                "pass a numba `cfunc` or a Python function as the `kernel`"
            )
        kernel, wrapped = _compile(self.source)
        return Native(_capsule(wrapped), self.doubles, (kernel, wrapped))


def recognise(kernel: Any) -> Compiled | None:
    """None for anything but a `scipy.LowLevelCallable` or a numba `cfunc`."""
    if isinstance(kernel, Compiled):
        return kernel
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
    elif not _FILTER.fullmatch(signature):
        raise ValueError(
            "a compiled `kernel` must have the signature `double (double, ...)`, with 1 to 4 "
            f"arguments, or `int (double *, intptr_t, double *, void *)`, not `{signature}`"
        )
    return Compiled(kernel, wrapped, doubles)


def _capsule(wrapped: Any) -> object:
    return tuple.__getitem__(wrapped, 0)


# Compiling takes far longer than most tasks.
@functools.lru_cache(4)
def _compile(source: bytes) -> tuple[Any, Any]:
    import numba
    from scipy import LowLevelCallable

    function, signature, options = pickle.loads(source)
    kernel: Any = numba.cfunc(signature, **options)(function)
    return kernel, LowLevelCallable(kernel.ctypes)
