import pytest

from nnkit.gridding.running.delivery import _unshared


@pytest.mark.parametrize(
    "elapsed, all_threads, this_thread, alone",
    [(8, 8, 8, 8), (2, 8, 2, 0), (5, 8, 5, 4), (40, 8, 2, 2)],
)
def test_only_work_that_threads_cannot_share_calls_for_processes(
    monkeypatch, elapsed, all_threads, this_thread, alone
):
    monkeypatch.setenv("NNKIT_THREADS", "4")
    assert _unshared(elapsed, all_threads, this_thread) == alone
