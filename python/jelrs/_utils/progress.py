"""A progress bar for calls that turn out to be long. Rust and Python loops report to it alike."""

import contextvars
import functools
import math
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

_T = TypeVar("_T")

# Seconds before a bar appears by itself.
DELAY = 2.0
_STEPS = 1000

_current: contextvars.ContextVar["Watch | None"] = contextvars.ContextVar("watch", default=None)


class Watch:
    """Shows the progress of one call. `progress=True` shows it at once, False never."""

    def __init__(self, progress: bool | None, title: str) -> None:
        self.progress, self.title = progress, title
        self.bar: Any = None

    def __enter__(self) -> None:
        # A call from inside the user's function is a step of the outer call, not a job to show.
        is_shown = self.progress is not False and _current.get() is None
        self.due = time.monotonic() + (0 if self.progress else DELAY) if is_shown else math.inf
        self.token = _current.set(self)

    def __exit__(self, *error: object) -> None:
        _current.reset(self.token)
        if self.bar is not None:
            self.bar.close()

    def show(self, share: float) -> None:
        steps = int(share * _STEPS)
        if self.bar is None:
            if not _can_show(sys.stderr, anywhere=bool(self.progress)):
                self.due = math.inf
                return
            self.bar = _bar_class()(
                desc=self.title,
                total=_STEPS,
                initial=steps,
                leave=False,
                miniters=0,
                bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            )
        elif steps < self.bar.n:
            # The call has gone on to its next long loop.
            self.bar.reset()
        self.bar.update(steps - self.bar.n)


def report(share: float) -> None:
    """Says how much of the running loop is done."""
    watch = _current.get()
    if watch is not None and time.monotonic() >= watch.due:
        watch.show(share)


def track(items: Iterable[_T], count: int) -> Iterator[_T]:
    for done, item in enumerate(items):
        report(done / count)
        yield item


def _can_show(stream: Any, anywhere: bool) -> bool:
    """Whether the stream is open and, unless any will do, a terminal's or a notebook's."""
    if stream is None or getattr(stream, "closed", False):
        return False
    is_notebook = type(stream).__module__.startswith("ipykernel")
    return anywhere or is_notebook or (hasattr(stream, "isatty") and stream.isatty())


@functools.cache
def _bar_class() -> Any:
    from tqdm.auto import tqdm
    from tqdm.std import TqdmDefaultWriteLock  # type: ignore[attr-defined]

    # tqdm's whole lock would fix the start method of `multiprocessing`, so this takes the half that
    # is for threads. Nor does it need the monitor, a thread that would outlive the call.
    return type("Bar", (tqdm,), {"_lock": TqdmDefaultWriteLock.th_lock, "monitor_interval": 0})
