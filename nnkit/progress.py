"""Progress on long work, shown only when a command asks for it."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

__all__ = ["track"]

T = TypeVar("T")
QUIET_SECONDS = 1.0  # work that ends sooner shows nothing
LOG_SECONDS = 10.0  # between lines, when there is no terminal to draw on

enabled = ContextVar("progress", default=False)


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield the items, with a bar on standard error once they prove slow. Bars do not nest."""
    if not enabled.get():
        yield from items
        return
    bar, due = None, time.monotonic() + QUIET_SECONDS
    enabled.set(False)
    try:
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() > due and done < total:
                due, bar = time.monotonic() + LOG_SECONDS, bar or _bar(description, total, done)
                if bar.console.is_terminal:
                    bar.start()
                else:
                    logging.getLogger("nnkit").info("%s: %d of %d", description, done, total)
            if bar:
                bar.update(bar.task_ids[0], completed=done)
    finally:
        enabled.set(True)
        if bar and bar.live.is_started:
            bar.stop()


def _bar(description: str, total: int, done: int) -> Any:
    """Quick work does not wait for the library."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    bar.add_task(description, total=total, completed=done)
    return bar
