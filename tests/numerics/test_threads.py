import pytest

from nnkit.numerics.threads import map_blocks


@pytest.mark.parametrize("threads", "13")
def test_blocks_cover_the_range_in_order(threads, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", threads)
    assert map_blocks(lambda *block: block, 10, 4) == [(0, 4), (4, 8), (8, 10)]


def test_no_block_starts_after_an_interrupt(monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "1")
    started = []

    def work(start, stop):
        started.append(start)
        if start == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        map_blocks(work, 10, 1)
    assert started == [0, 1, 2]
