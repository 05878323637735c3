"""A progress bar for calls that turn out to be long. Rust and Python loops report to it alike."""

import contextvars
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
        self.due = time.monotonic() + (0 if self.progress else DELAY) if is_shown else float("inf")
        self.token = _current.set(self)

    def __exit__(self, *error: object) -> None:
        _current.reset(self.token)
        if self.bar is not None:
            self.bar.close()

    def show(self, share: float) -> None:
        steps = int(share * _STEPS)
        if self.bar is not None and steps < self.bar.n:
            # The call has gone on to its next long loop.
            self.bar.reset()
        if self.bar is None:
            from tqdm.auto import tqdm

            # With `disable=None`, tqdm shows nothing unless it writes to a terminal.
            is_wanted = self.progress or "ipykernel" in sys.modules
            self.bar = tqdm(
                desc=self.title,
                total=_STEPS,
                initial=steps,
                leave=False,
                miniters=0,
                disable=False if is_wanted else None,
                bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            )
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
