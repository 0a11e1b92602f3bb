"""Limits BLAS's own threads, whose number would change results in the last digits.

Most builds have one limit for the process. MKL and OpenMP builds have one for each thread.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be found)
from threadpoolctl import LibController, ThreadpoolController

from nnkit.numerics.threads import helper_context

_lock = threading.Lock()


class _SharedLimits:
    """The limits in force on some libraries. The least applies, until the last one is lifted."""

    def __init__(self, libraries: list[LibController], nothing: ThreadpoolController) -> None:
        self._libraries, self._nothing = libraries, nothing
        self.limits: list[int] = []
        self._original: list[int] = []
        self._counts: list[int] = []

    def impose(self, limit: int) -> None:
        if not self.limits:
            self._original = self._counts = [library.num_threads for library in self._libraries]
        self.limits.append(limit)
        self._apply()

    def lift(self, limit: int) -> None:
        self.limits.remove(limit)
        self._apply()

    def _apply(self) -> None:
        counts = [min([original, *self.limits]) for original in self._original]
        if counts != self._counts:
            # threadpoolctl obeys only the last thread to set a count, until it leaves a limit.
            with self._nothing.limit():
                for library, count in zip(self._libraries, counts, strict=True):
                    library.set_num_threads(count)
            self._counts = counts


class _OwnLimits(_SharedLimits, threading.local):
    """The same, with a record for each thread."""


@cache
def _scopes() -> tuple[_SharedLimits, _OwnLimits]:
    blas = ThreadpoolController().select(user_api="blas")
    own = [
        library
        for library in blas.lib_controllers
        if library.info(debugging_info=True)["thread_limit_scope"] == "current_thread"
    ]
    shared = [library for library in blas.lib_controllers if library not in own]
    nothing = blas.select(user_api=[])
    return _SharedLimits(shared, nothing), _OwnLimits(own, nothing)


@contextmanager
def blas_threads(most: int) -> Iterator[None]:
    """Holds in this thread, and in those that it starts with `map_blocks`."""
    with _lock:
        shared, own = _scopes()
        shared.impose(most)
        own.impose(most)
    token = helper_context.set(partial(blas_threads, min(own.limits)))
    try:
        yield
    finally:
        helper_context.reset(token)
        with _lock:
            shared.lift(most)
            own.lift(most)


def one_blas_thread() -> AbstractContextManager[None]:
    return blas_threads(1)
