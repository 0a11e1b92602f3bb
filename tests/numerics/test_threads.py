import os

import pytest

from nnkit.numerics import threads
from nnkit.numerics.threads import map_blocks, thread_count


@pytest.mark.parametrize("count", "13")
def test_blocks_cover_the_range_in_order(count, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", count)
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


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "50000\n"}, 2),
    ],
)
def test_a_containers_quota_is_honoured(files, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(threads, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    for name in ("NNKIT_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    assert thread_count() == expected
