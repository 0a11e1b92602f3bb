"""Workers that are processes on this machine."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import cloudpickle

from nnkit.numerics.threads import thread_count
from nnkit.workers.pool import RemotePool

ATTEMPTS = 3  # a task that takes this many local workers down with it is to blame
THREAD_VARIABLES = (
    "NNKIT_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",  # Accelerate, on macOS
)


class LocalPool(RemotePool):
    """Separate processes, so that the death of one costs only the task that it was running."""

    def __init__(self, jobs: int) -> None:
        from joblib.externals.loky import BrokenProcessPool

        self.crash = BrokenProcessPool
        self.processes = [_Process(max(thread_count() // jobs, 1)) for _ in range(jobs)]
        self.idle: SimpleQueue[_Process] = SimpleQueue()
        for process in self.processes:
            self.idle.put(process)
        self.attendants = ThreadPoolExecutor(jobs)

    def width(self) -> int:
        return len(self.processes)

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        return lambda item: self.attendants.submit(self._run, packed, item)

    def _run(self, packed: bytes, item: Any) -> Any:
        process = self.idle.get()
        try:
            for _ in range(ATTEMPTS - 1):
                try:
                    return process.run(packed, item)
                except self.crash:
                    logging.getLogger("nnkit").info("A worker died; its task runs again.")
            return process.run(packed, item)
        finally:
            self.idle.put(process)

    def close(self) -> None:
        self.attendants.shutdown(wait=False, cancel_futures=True)
        for process in self.processes:
            process.close()
        self.attendants.shutdown()


class _NothingHeld(Exception):
    """A worker was asked to apply its function, and has none."""


class _Process:
    """One worker, started on first use and again after it dies."""

    def __init__(self, threads: int) -> None:
        self.environment = dict.fromkeys(THREAD_VARIABLES, str(threads))
        self.executor: Any = None
        self.holds: bytes | None = None
        self.closed, self.lock = False, threading.Lock()

    def run(self, packed: bytes, item: Any) -> Any:
        try:
            return self._submit(packed, item)
        except _NothingHeld:  # loky quietly replaces a worker whose memory has grown
            self.holds = None
            return self._submit(packed, item)

    def _submit(self, packed: bytes, item: Any) -> Any:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        try:
            with self.lock:
                if self.closed:
                    return None
                self.executor = self.executor or ProcessPoolExecutor(
                    1, initializer=_serve, initargs=(os.getpid(),), env=self.environment
                )
                future = self.executor.submit(_call, item, None if self.holds is packed else packed)
                self.holds = packed
            return future.result()
        except BrokenProcessPool:
            self.executor = self.holds = None
            raise

    def close(self) -> None:
        with self.lock:
            self.closed = True
            if executor := self.executor:
                executor.shutdown(kill_workers=True)


_held: dict[str, Any] = {}  # in a local worker: the function that it applies


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        if sys.platform == "win32" and (process := multiprocessing.parent_process()):
            process.join()  # there a process keeps its parent's number
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _call(item: Any, packed: bytes | None) -> Any:
    """Apply the function that comes packed, or else the one that came last."""
    if packed:
        _held.clear()
        _held["function"] = cloudpickle.loads(packed)
    if not _held:
        raise _NothingHeld
    return _held["function"](item)
