"""One lazy map that runs in this process, on local processes or on a Dask cluster.

    with workers.start(jobs=2) as pool:
        for result in pool.map(partial(analyse, large_shared_data), slices):
            ...

The function goes to each worker once, with whatever it carries, so keep the items small.
"""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

import cloudpickle

from nnkit import host
from nnkit.errors import FitError, InputError, require
from nnkit.numerics.threads import thread_count

T = TypeVar("T")
R = TypeVar("R")
ATTEMPTS = 3  # a task that takes this many local workers down with it is to blame
MAX_JOBS = 1024
CONNECT_SECONDS = 10
WORKER_SECONDS = 600  # for a cluster's first worker to join
THREAD_VARIABLES = ("NNKIT_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def check_options(jobs: int, scheduler: str | None) -> None:
    if not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}")
    if scheduler and jobs > 1:
        raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")


def start(jobs: int = 1, scheduler: str | None = None) -> AbstractContextManager["Pool"]:
    """A pool of `jobs` local processes, or the Dask cluster at the address `scheduler`."""
    check_options(jobs, scheduler)
    return closing(_Cluster(scheduler) if scheduler else _Local(jobs) if jobs > 1 else Pool())


class Pool:
    """Runs each task in this process, when its result is asked for."""

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        ordered: bool = True,
        on_crash: Callable[[T], R] | None = None,
    ) -> Iterator[R]:
        """`function(item)` for each item, with only a few of them in flight at a time.

        A task whose worker dies runs again. One that kills worker after worker gives
        `on_crash(item)`, or else raises `FitError`. The function's own exceptions pass through.
        """
        return map(function, items)

    def close(self) -> None:
        """Abandon unfinished tasks, and let the workers go."""


class _Remote(Pool):
    """Keeps a bounded number of tasks in flight on other processes."""

    crash: type[Exception]

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        raise NotImplementedError

    def width(self) -> int:
        """How many tasks can run at once."""
        raise NotImplementedError

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        ordered: bool = True,
        on_crash: Callable[[T], R] | None = None,
    ) -> Iterator[R]:
        submit, waiting = self.submitter(_pack(function)), iter(items)
        flying: dict[Future[R], T] = {}
        while True:
            for item in islice(waiting, max(3 * self.width() - len(flying), 0)):
                flying[submit(item)] = item
            if not flying:
                return
            wanted = list(islice(flying, 1 if ordered else None))
            for future in wait(wanted, return_when=FIRST_COMPLETED).done:
                item = flying.pop(future)
                if not isinstance(future.exception(), self.crash):
                    yield future.result()
                elif on_crash:
                    yield on_crash(item)
                else:
                    raise FitError("one task killed each worker that ran it: is memory short?")


def _pack(function: Callable[..., Any]) -> bytes:
    """The function, with the plugins that only this process knows."""
    known = [plugin for kind in host.KINDS for plugin in host.plugins(kind)]
    registered = [(p.name, p.cls) for p in known if p.distribution == host.REGISTERED]
    return cloudpickle.dumps(partial(_with_plugins, registered, function))


def _with_plugins(registered: list[tuple[str, type]], function: Callable[[T], R], item: T) -> R:
    """Registers on each call, since a cluster's workers pass the function among themselves."""
    for name, cls in registered:
        host.register(name, cls)
    return function(item)


class _Local(_Remote):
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


class _Process:
    """One worker, started on first use and again after it dies."""

    def __init__(self, threads: int) -> None:
        self.environment = dict.fromkeys(THREAD_VARIABLES, str(threads))
        self.executor: Any = None
        self.holds: bytes | None = None
        self.closed, self.lock = False, threading.Lock()

    def run(self, packed: bytes, item: Any) -> Any:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        try:
            with self.lock:
                if self.closed:
                    return None
                self.executor = self.executor or ProcessPoolExecutor(
                    1, initializer=_serve, initargs=(os.getpid(),), env=self.environment
                )
                if self.holds is not packed:
                    self.executor.submit(_hold, packed)
                    self.holds = packed
                future = self.executor.submit(_call_held, item)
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
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _hold(packed: bytes) -> None:
    _held.clear()
    _held["packed"] = packed


def _call_held(item: Any) -> Any:
    if "function" not in _held:  # unpacked here, so that a failure reaches the caller
        _held["function"] = cloudpickle.loads(_held["packed"])
        del _held["packed"]
    return _held["function"](item)


class _Cluster(_Remote):
    """A Dask cluster that the user started. Its scheduler reruns the tasks of a dead worker."""

    def __init__(self, address: str) -> None:
        distributed = require("distributed", "dask")
        self.crash = distributed.KilledWorker
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self.threads, self.counted = 0, 0.0

    def width(self) -> int:
        if time.monotonic() > self.counted + 1:  # workers come and go
            self.threads, self.counted = sum(self.client.nthreads().values()), time.monotonic()
        return max(self.threads, 1)

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        if not self.client.nthreads():
            logging.getLogger("nnkit").info("Waiting for a Dask worker to join.")
            try:
                self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError("the cluster has no workers: run `dask worker ADDRESS`") from error
        # A task rather than scattered data, so that the scheduler can rebuild it after a death.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "large graph"
            function = self.client.submit(cloudpickle.loads, packed, pure=False)
        executor = self.client.get_executor(pure=False)
        # As bytes, because Dask would search lists and tuples for tasks of its own.
        return lambda item: executor.submit(_call, function, cloudpickle.dumps(item))

    def close(self) -> None:
        self.client.close()


def _call(function: Callable[[Any], Any], item: bytes) -> Any:
    return function(cloudpickle.loads(item))
