"""The kernels' one thread policy. Pools live for one call, so `fork` is safe."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from nnkit.errors import InputError
from nnkit.numerics.statistics import ceil_div

__all__ = ["map_blocks", "thread_count"]

T = TypeVar("T")
_pool = threading.local()  # in a helper thread, `failures` is its pool's list
#: What helper threads enter, to take on a setting that holds for their caller's thread alone.
helper_context: ContextVar[Callable[[], AbstractContextManager[Any]]] = ContextVar(
    "helper_context", default=nullcontext
)
CGROUP = Path("/sys/fs/cgroup")
QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]  # versions 2 and 1


def thread_count() -> int:
    """NNKIT_THREADS, else OMP_NUM_THREADS (which worker pools set), else the usable cores."""
    if setting := os.environ.get("NNKIT_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"NNKIT_THREADS must be a positive whole number, not {setting!r}")
        return int(setting)
    if (shared := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(shared), 1)
    return usable_cores()


def usable_cores() -> int:
    """Those that the process may run on, or fewer if its container has a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _quota(CGROUP) or cores or 1)


@cache
def _quota(cgroup: Path) -> int | None:
    """In cores, as in `joblib.cpu_count`, whose import would add 35 ms to every command."""
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # no quota is written "max" or -1
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return ceil_div(quota, period)
    return None


def map_blocks(work: Callable[[int, int], T], size: int, block: int) -> list[T]:
    """`work(start, stop)` for each block of range(size), on threads, with results in order.

    The blocks do not depend on the thread count, so results do not either. Ctrl-C acts between
    blocks: aim for 1 to 100 ms each, with the GIL released.
    """
    if size <= block:
        return [work(0, size)] if size else []
    results: list[Any] = [None] * ceil_div(size, block)
    waiting = iter(range(len(results)))
    failures: list[BaseException] = []
    inherited = helper_context.get()

    def drain(context: Callable[[], AbstractContextManager[Any]] = nullcontext) -> None:
        try:
            with context():
                for index in waiting:
                    if failures:
                        return
                    results[index] = work(index * block, min((index + 1) * block, size))
        except BaseException as error:
            failures.append(error)

    def assist() -> None:
        _pool.failures = failures
        drain(inherited)

    helpers = [
        threading.Thread(target=assist) for _ in range(min(thread_count(), len(results)) - 1)
    ]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        try:
            helper.join()
        except KeyboardInterrupt as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return results


def check_stop() -> None:
    """Call it within a block that takes long: it raises once another thread has failed."""
    if getattr(_pool, "failures", None):
        raise InterruptedError
