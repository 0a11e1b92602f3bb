"""These hold on any BLAS. `make blas` runs them where each thread has a limit of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from threadpoolctl import ThreadpoolController

from nnkit.numerics.blas import blas_threads, one_blas_thread
from nnkit.numerics.threads import map_blocks

LIBRARIES = ThreadpoolController().select(user_api="blas").lib_controllers


def counts():
    return {library.num_threads for library in LIBRARIES}


USUAL = counts()
pytestmark = pytest.mark.skipif(min(USUAL, default=1) < 2, reason="needs a BLAS on several threads")


def test_the_least_limit_applies_and_none_adds_threads():
    with blas_threads(4096):
        assert counts() == USUAL
        with one_blas_thread(), blas_threads(2):
            assert counts() == {1}
        assert counts() == USUAL


def test_helper_threads_take_on_the_limit(monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "3")
    everyone = Barrier(3, timeout=60)

    def work(start, stop):
        everyone.wait()
        return counts()

    with one_blas_thread(), blas_threads(2):
        assert map_blocks(work, 3, 1) == [{1}] * 3
    assert counts() == USUAL


def test_a_limit_outlasts_an_earlier_one_of_another_thread():
    with ThreadPoolExecutor(1) as other:
        before, limit = other.submit(counts).result(), one_blas_thread()
        with one_blas_thread():
            other.submit(limit.__enter__).result()
        assert other.submit(counts).result() == {1}
        other.submit(limit.__exit__, None, None, None).result()
        assert other.submit(counts).result() == before
    assert counts() == USUAL
