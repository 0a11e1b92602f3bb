"""The lazy map itself, in this process or with a few tasks in flight on others."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import cloudpickle

from nnkit import host
from nnkit.errors import FitError

T = TypeVar("T")
R = TypeVar("R")
WATCH_SECONDS = 1.0  # between looks at how many workers there are


class Pool:
    """Runs each task in this process, when its result is asked for."""

    #: What a task raises when its workers have died.
    crash: type[Exception] | tuple[()] = ()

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
        submit, waiting = self.starter(function), iter(items)
        flying: dict[Future[R], T] = {}
        while True:
            for item in islice(waiting, max(self.capacity() - len(flying), 0)):
                flying[submit(item)] = item
            if not flying:
                return
            wanted = list(islice(flying, 1 if ordered else None))
            for future in wait(wanted, WATCH_SECONDS, FIRST_COMPLETED).done:
                item = flying.pop(future)
                if not isinstance(future.exception(), self.crash):
                    yield future.result()
                elif on_crash:
                    yield on_crash(item)
                else:
                    raise FitError("one task killed each worker that ran it: is memory short?")

    def starter(self, function: Callable[[T], R]) -> Callable[[T], Future[R]]:
        """What starts the task for an item."""
        return partial(_finished, function)

    def capacity(self) -> int:
        """How many tasks may be in flight."""
        return 1

    def close(self) -> None:
        """Abandon unfinished tasks, and let the workers go."""


class RemotePool(Pool):
    """Keeps a bounded number of tasks in flight on other processes."""

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        raise NotImplementedError

    def width(self) -> int:
        """How many tasks can run at once."""
        raise NotImplementedError

    def starter(self, function: Callable[[T], R]) -> Callable[[T], Future[R]]:
        return self.submitter(_pack(function))

    def capacity(self) -> int:
        return 3 * self.width()


def _finished(function: Callable[[T], R], item: T) -> Future[R]:
    future: Future[R] = Future()
    future.set_result(function(item))
    return future


def _pack(function: Callable[..., Any]) -> bytes:
    """The function, with the plugins that only this process knows."""
    known = [plugin for kind in host.KINDS for plugin in host.plugins(kind)]
    registered = [(p.name, p.cls, p.extensions) for p in known if p.distribution == host.REGISTERED]
    return cloudpickle.dumps(partial(_with_plugins, registered, function))


def _with_plugins(registered: list[tuple[Any, ...]], function: Callable[[T], R], item: T) -> R:
    """Registers on each call, since a cluster's workers pass the function among themselves."""
    for arguments in registered:
        host.register(*arguments)
    return function(item)
