"""Keeps BLAS off its own threads, whose number would change results in the last digits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be found)
from threadpoolctl import ThreadpoolController

_lock, _users, _original = threading.Lock(), 0, list[int]()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _set_threads(counts: list[int]) -> list[int]:
    """Give each library its count, and return those that they had."""
    libraries = _libraries().lib_controllers
    before = [library.num_threads for library in libraries]
    # threadpoolctl obeys only the thread that last set a count, until that one leaves a limit.
    with _libraries().select(user_api=[]).limit():
        for library, count in zip(libraries, counts, strict=True):
            library.set_num_threads(count)
    return before


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so it is restored when its last user leaves."""
    global _users, _original
    with _lock:
        if not _users:
            _original = _set_threads([1] * len(_libraries().lib_controllers))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _set_threads(_original)
